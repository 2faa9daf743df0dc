"""ArduPilot Copter, over MAVLink."""
