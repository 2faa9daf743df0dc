"""The only flight code that knows NED. North is x, so each conversion is its own inverse.

With motion capture that is the arena's x. With flow or GPS, arena.py turns the result into the arena.
"""

from alight.geometry import Vector


def flip(vector: Vector) -> Vector:
    """A position, a velocity, or roll, pitch and yaw: from forward-left-up to north-east-down, or back."""
    return vector[0], -vector[1], -vector[2]
