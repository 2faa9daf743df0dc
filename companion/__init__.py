"""The drone's service: cameras, autopilot and command watchdog."""
