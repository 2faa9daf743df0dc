"""The upright boxes and cylinders that every arena is made of, and where they can be stood on."""

import math

import numpy as np
from numba import njit

from alight.geometry import Array

# Columns of a row of solids. A row with no height is padding.
X, Y, HALF_X, HALF_Y, HEIGHT, COS, SIN, ROUND, MATERIAL = range(9)
FLOOR = -1  # stands for the floor wherever a solid's index is expected


def solid(x: float, y: float, size: tuple[float, float, float], heading: float = 0.0, rounded: bool = False) -> Array:
    """A box of this length, width and height, or a cylinder as wide as its length."""
    half_x, half_y = size[0] / 2, size[0 if rounded else 1] / 2
    return np.array([x, y, half_x, half_y, size[2], math.cos(heading), math.sin(heading), rounded, 0.0])


@njit(cache=True, nogil=True, fastmath=True)
def distance_to(solids: Array, index: int, x: float, y: float) -> float:
    """Horizontal distance from a point to a solid; 0 over it."""
    dx, dy = x - solids[index, X], y - solids[index, Y]
    if solids[index, ROUND]:
        return max(0.0, math.sqrt(dx * dx + dy * dy) - solids[index, HALF_X])
    along = max(0.0, abs(solids[index, COS] * dx + solids[index, SIN] * dy) - solids[index, HALF_X])
    across = max(0.0, abs(solids[index, COS] * dy - solids[index, SIN] * dx) - solids[index, HALF_Y])
    return math.sqrt(along * along + across * across)


@njit(cache=True, nogil=True, fastmath=True)
def highest_near(solids: Array, x: float, y: float, radius: float) -> tuple[float, int]:
    """The height and index of the tallest thing within `radius` of a point."""
    top, tallest = 0.0, FLOOR
    for index in range(len(solids)):
        if solids[index, HEIGHT] > top and distance_to(solids, index, x, y) <= radius:
            top, tallest = solids[index, HEIGHT], index
    return top, tallest


@njit(cache=True, nogil=True, fastmath=True)
def support(solids: Array, x: float, y: float, yaw: float, foot_offset: float) -> tuple[float, int, int]:
    """What a drone here would come down on: its height, its index, and how many feet would stand on it."""
    top, surface = highest_near(solids, x, y, foot_offset)  # a post between the feet meets the belly
    feet = 0
    dx, dy = foot_offset * (math.cos(yaw) - math.sin(yaw)), foot_offset * (math.cos(yaw) + math.sin(yaw))
    for _ in range(4):
        height, under = highest_near(solids, x + dx, y + dy, 0.0)
        if height > top:
            top, surface, feet = height, under, 0
        feet += under == surface
        dx, dy = -dy, dx
    return top, surface, feet
