"""The upright boxes and cylinders that every arena is made of, and where they can be stood on."""

import math
from enum import IntEnum

import numpy as np
from numba import njit

from alight.geometry import Array

# Columns of a row of solids. A row with no height is padding, or something that is not there now.
X, Y, HALF_X, HALF_Y, HEIGHT, COS, SIN, ROUND, MATERIAL = range(9)  # HEIGHT is that of its highest point
BASE = 9  # the height of its underside
SLOPE = 10  # how much a box's top rises for each metre of its length
FINISH = 11
THING = 12  # a number that the parts of one object share; 0 for a solid that stands alone
CLUTTER = 13  # 1 if it must not be landed on, whatever its shape
COLUMNS = 14

FLOOR = -1  # stands for the floor wherever a solid's index is expected
_NO_CEILING_M = 1e9


class Finish(IntEnum):
    """What a surface does to a depth camera."""

    MATT = 0
    BLACK = 1  # dark, and no depth
    GLOSSY = 2  # no depth where it reflects a light
    MIRROR = 3  # too far a depth where it reflects a light


def solid(
    x: float,
    y: float,
    size: tuple[float, float, float],
    heading: float = 0.0,
    rounded: bool = False,
    *,
    base: float = 0.0,
    slope: float = 0.0,
    finish: Finish = Finish.MATT,
) -> Array:
    """A box of this length, width and height over its `base`, or a cylinder as wide as its length."""
    half_x, half_y = size[0] / 2, size[0 if rounded else 1] / 2
    row = np.zeros(COLUMNS)
    row[:MATERIAL] = x, y, half_x, half_y, base + size[2], math.cos(heading), math.sin(heading), rounded
    row[BASE], row[SLOPE], row[FINISH] = base, slope, finish
    return row


def parts_of(solids: Array, index: int) -> Array:
    """The indices of all the solids in the same object as this one."""
    thing = solids[index, THING]
    return np.flatnonzero(solids[:, THING] == thing) if thing else np.array([index])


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
def top_near(solids: Array, index: int, x: float, y: float, radius: float) -> float:
    """The height of a solid's highest point within `radius` of a point, which must be that near to it."""
    if solids[index, SLOPE] == 0:
        return solids[index, HEIGHT]
    dx, dy = x - solids[index, X], y - solids[index, Y]
    across = max(0.0, abs(solids[index, COS] * dy - solids[index, SIN] * dx) - solids[index, HALF_Y])
    uphill = solids[index, COS] * dx + solids[index, SIN] * dy + math.sqrt(max(0.0, radius**2 - across**2))
    return solids[index, HEIGHT] - solids[index, SLOPE] * max(0.0, solids[index, HALF_X] - uphill)


@njit(cache=True, nogil=True, fastmath=True)
def highest_under(solids: Array, x: float, y: float, radius: float, ceiling: float) -> tuple[float, int]:
    """The height and index of the tallest solid within `radius` of a point, of those that begin below `ceiling`."""
    top, tallest = 0.0, FLOOR
    for index in range(len(solids)):
        if solids[index, HEIGHT] > top and distance_to(solids, index, x, y) <= radius:
            height = top_near(solids, index, x, y, radius)
            if height > top and solids[index, BASE] < ceiling:
                top, tallest = height, index
    return top, tallest


@njit(cache=True, nogil=True, fastmath=True)
def highest_near(solids: Array, x: float, y: float, radius: float) -> tuple[float, int]:
    """The height and index of the tallest thing within `radius` of a point."""
    return highest_under(solids, x, y, radius, _NO_CEILING_M)


@njit(cache=True, nogil=True, fastmath=True)
def support(
    solids: Array, x: float, y: float, yaw: float, foot_offset: tuple[float, float], ceiling: float = _NO_CEILING_M
) -> tuple[float, int, int]:
    """What a drone here would come down on: its height, its index, and how many feet would stand on it."""
    top, surface = highest_under(solids, x, y, min(foot_offset), ceiling)  # a post between the feet meets the belly
    feet, cos, sin = 0, math.cos(yaw), math.sin(yaw)
    for forward, left in ((1, 1), (-1, 1), (-1, -1), (1, -1)):
        ahead, aside = forward * foot_offset[0], left * foot_offset[1]
        dx, dy = ahead * cos - aside * sin, ahead * sin + aside * cos
        height, under = highest_under(solids, x + dx, y + dy, 0.0, ceiling)
        if height > top:
            feet *= under == surface
            top, surface = height, under
        feet += under == surface
    return top, surface, feet


@njit(cache=True, nogil=True, fastmath=True)
def clearance(solids: Array, x: float, y: float, radius: float, low: float, high: float) -> float:
    """The distance from an upright cylinder, or a disc if `low` is `high`, to the nearest solid; 0 if they touch."""
    least = _NO_CEILING_M
    for index in range(len(solids)):
        if solids[index, HEIGHT] > 0:
            distance = distance_to(solids, index, x, y)
            top = top_near(solids, index, x, y, max(radius, distance))
            vertical = max(0.0, low - top, solids[index, BASE] - high)
            least = min(least, math.hypot(max(0.0, distance - radius), vertical))
    return least
