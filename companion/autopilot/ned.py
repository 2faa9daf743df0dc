"""The only flight code that knows NED. North is the arena's x, so each conversion is its own inverse."""

from alight.geometry import Vector


def flip(vector: Vector) -> Vector:
    """A position, a velocity, or roll, pitch and yaw: from forward-left-up to north-east-down, or back."""
    return vector[0], -vector[1], -vector[2]
