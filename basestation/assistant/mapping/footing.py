"""Judges whether four feet would stand firm at a place, with room for the propellers. Places are in cells."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.surfaces import MAX_SLOPE
from basestation.assistant.mapping.sweeps import Cell, highest

_MAX_UNMEASURED_CELLS = 1
_MIN_MEASURED_SHARE = 0.15
_BESIDE_TOLERANCES = 1.4  # the ground beside the feet may be this much rougher
_PLANAR_SHARE = 0.88  # of the heights' variance that a plane explains; for a step it is 0.75 at most
_TOLERANCE_PER_SIGMA, _SLOPE_PER_SIGMA = 0.6, 1.5  # what averaging leaves of a frame's noise


class Footing(IntEnum):
    """What the drone would meet if it came straight down."""

    FIRM = 0
    UNEVEN = 1  # an edge, a gap or clutter, under the feet or right beside them
    SLOPED = 2
    CROWDED = 3  # something inside the propellers' berth
    UNMEASURED = 4


class Ground(NamedTuple):
    """The images that footing is judged on."""

    heights: Array
    sigmas: Array
    dark: Array
    seen: Array
    feared: Array


class Stance(NamedTuple):
    """The room that the drone needs. Lengths with no unit are in cells."""

    yaw: float
    altitude_m: float
    feet_ahead: float  # and as far behind the middle
    feet_aside: float
    margin: float  # of ground round the feet
    legs: float  # the radius that must be free of anything higher
    propellers: float  # the radius that must be free of anything over the headroom
    headroom_m: float
    flat_m: float


@njit(cache=True, nogil=True)
def judge(ground: Ground, centre: Cell, stance: Stance) -> tuple[int, float]:
    """A Footing's value, and the height that the feet would meet, which is NaN if none of it is measured."""
    cos, sin = math.cos(stance.yaw), math.sin(stance.yaw)
    reach = int(math.hypot(stance.feet_ahead, stance.feet_aside) + stance.margin) + 1
    count = unmeasured = dark = 0
    low, high, sigma = np.inf, -np.inf, 0.0
    sum_h = sum_i = sum_j = sum_ih = sum_jh = sum_hh = sum_squares = 0.0
    for i in range(round(centre[0]) - reach, round(centre[0]) + reach + 1):
        for j in range(round(centre[1]) - reach, round(centre[1]) + reach + 1):
            di, dj = i - centre[0], j - centre[1]
            ahead = max(abs(cos * di + sin * dj) - stance.feet_ahead, 0.0)
            aside = max(abs(cos * dj - sin * di) - stance.feet_aside, 0.0)
            if ahead * ahead + aside * aside > stance.margin**2:
                continue
            inside = 0 <= i < len(ground.seen) and 0 <= j < len(ground.seen)
            h = ground.heights[i, j] if inside else np.nan
            if np.isnan(h):
                unmeasured += 1
                dark += inside and ground.dark[i, j]
                continue
            count, low, high, sigma = count + 1, min(low, h), max(high, h), sigma + ground.sigmas[i, j]
            sum_h, sum_hh, sum_i, sum_j = sum_h + h, sum_hh + float(h) ** 2, sum_i + di, sum_j + dj
            sum_ih, sum_jh, sum_squares = sum_ih + di * h, sum_jh + dj * h, sum_squares + di * di + dj * dj
    if count == 0:
        return Footing.UNMEASURED.value, np.nan
    mean, sigma = sum_h / count, sigma / count
    tolerance = stance.flat_m + _TOLERANCE_PER_SIGMA * sigma
    rise = math.hypot(sum_ih - sum_i * mean, sum_jh - sum_j * mean) / (sum_squares / 2 + 1e-9)  # in each cell
    steep = unmeasured <= _MAX_UNMEASURED_CELLS and rise / CELL_M > MAX_SLOPE + _SLOPE_PER_SIGMA * sigma
    if steep or max(high - mean, mean - low) > tolerance:
        planar = rise * rise * sum_squares / 2 > _PLANAR_SHARE * (sum_hh - sum_h * mean)
        return Footing.SLOPED.value if planar else Footing.UNEVEN.value, high
    if dark or unmeasured > _MAX_UNMEASURED_CELLS:
        # A patch without depth in ground that has it is a black thing, or its edge.
        patch = dark > 0 and count > _MIN_MEASURED_SHARE * (count + unmeasured)
        return Footing.UNEVEN.value if patch else Footing.UNMEASURED.value, high
    if highest(ground.feared, centre, centre, stance.propellers) > mean + stance.headroom_m:
        return Footing.CROWDED.value, mean
    # Once below the top of what is beside it, going on down is the shorter way.
    if highest(ground.seen, centre, centre, stance.legs, stance.altitude_m) > mean + _BESIDE_TOLERANCES * tolerance:
        return Footing.UNEVEN.value, high
    return Footing.FIRM.value, mean


@njit(cache=True, nogil=True)
def first_firm(
    ground: Ground, centre: Cell, offsets: Array, stance: Stance, low: float, high: float
) -> tuple[int, float]:
    """The index and height of the first offset that is firm at a height from `low` to `high`; or else -1."""
    for n in range(len(offsets)):
        place = centre[0] + offsets[n, 0], centre[1] + offsets[n, 1]
        i, j = round(place[0]), round(place[1])
        if 0 <= i < len(ground.seen) and 0 <= j < len(ground.seen) and low < ground.heights[i, j] < high:
            verdict, height = judge(ground, place, stance)
            if verdict == Footing.FIRM.value and low < height < high:
                return n, height
    return -1, np.nan


@njit(cache=True, nogil=True)
def firm_cells(ground: Ground, candidates: Array, stance: Stance) -> Array:
    firm = np.zeros(candidates.shape, np.bool_)
    for i, j in np.ndindex(candidates.shape):
        if candidates[i, j]:
            firm[i, j] = judge(ground, (float(i), float(j)), stance)[0] == Footing.FIRM.value
    return firm
