"""Measures the rig, the room and the controls."""
