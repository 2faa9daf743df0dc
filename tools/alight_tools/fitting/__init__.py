"""Fits the simulator's pilots and vehicle to measurements."""
