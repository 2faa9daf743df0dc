"""Sweeps a disc over the map: what it passes over, and where it is stopped. Places and radii are in cells."""

import math

import numpy as np
from numba import njit

from alight.geometry import Array

Cell = tuple[float, float]
_ROUGHNESS = 1.2  # cells: how far the bumps of a mapped wall stand out
_FRICTION = 0.2  # a nearly square contact stops the drone, where sliding would send it off to one side
_MAX_CONTACTS = 3


@njit(cache=True, nogil=True, inline="always")
def _span(low: float, high: float, radius: float, size: int) -> range:
    return range(max(0, math.ceil(min(low, high) - radius)), min(size, math.floor(max(low, high) + radius) + 1))


@njit(cache=True, nogil=True)
def highest(tops: Array, start: Cell, end: Cell, radius: float, below: float = np.inf) -> float:
    """The highest top within `radius` of a line, of those that are no higher than `below`."""
    di, dj = end[0] - start[0], end[1] - start[1]
    top = -np.inf
    for i in _span(start[0], end[0], radius, len(tops)):
        for j in _span(start[1], end[1], radius, len(tops)):
            if top < tops[i, j] <= below:
                along = min(max(((i - start[0]) * di + (j - start[1]) * dj) / (di * di + dj * dj + 1e-9), 0.0), 1.0)
                if (i - start[0] - along * di) ** 2 + (j - start[1] - along * dj) ** 2 < radius * radius:
                    top = tops[i, j]
    return top


@njit(cache=True, nogil=True)
def nearest(tops: Array, centre: Cell, radius: float, above: float) -> tuple[float, float, float]:
    """The distance to the nearest top over `above`, or else `radius`; and the sum of the ways away from all such."""
    least, away_i, away_j = radius, 0.0, 0.0
    for i in _span(centre[0], centre[0], radius, len(tops)):
        for j in _span(centre[1], centre[1], radius, len(tops)):
            distance = math.hypot(i - centre[0], j - centre[1]) if tops[i, j] > above else radius
            if distance < radius:
                least, weight = min(least, distance), (radius - distance) / max(distance, 1.0)
                away_i, away_j = away_i + (centre[0] - i) * weight, away_j + (centre[1] - j) * weight
    return least, away_i, away_j


@njit(cache=True, nogil=True)
def obstacles(tops: Array, centre: Cell, travel: float, above: float, body: float, berth: float, skip: float) -> Array:
    """A row for each top over `above` that a move of `travel` may meet: its offset, and two radii to keep from it.

    The radii are for running into it and for sliding along it. A drone may stay inside the berth of a top, but come
    no nearer to it, and that excuses no other top. Tops within `skip` are left out.
    """
    reach = travel + body + berth
    rows, count = np.empty((min(int(2 * reach + 2), len(tops)) ** 2, 4)), 0
    for i in _span(centre[0], centre[0], reach, len(tops)):
        for j in _span(centre[1], centre[1], reach, len(tops)):
            distance = math.hypot(i - centre[0], j - centre[1]) if tops[i, j] > above else -1.0
            if distance >= skip:
                rows[count, 0], rows[count, 1] = i - centre[0], j - centre[1]
                rows[count, 2], rows[count, 3] = min(body + berth, distance), min(body + berth - _ROUGHNESS, distance)
                count += 1
    return rows[:count]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def slide(rows: Array, legs: Array) -> tuple[float, float, bool]:
    """Where a move of several straight legs ends that slides along these obstacles, and whether it met any."""
    i, j, met = 0.0, 0.0, False
    for leg in legs:
        i, j, stopped = _slide_leg(rows, i, j, leg[0], leg[1])
        met |= stopped
    return i, j, met


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _slide_leg(rows: Array, i: float, j: float, di: float, dj: float) -> tuple[float, float, bool]:
    for contact in range(_MAX_CONTACTS):
        column = 3 if contact else 2
        share, met = _first_contact(rows, column, i, j, di, dj)
        i, j, di, dj = i + share * di, j + share * dj, (1 - share) * di, (1 - share) * dj
        if met < 0:
            return i, j, contact > 0
        ni, nj = _normal(rows, column, met, i, j)
        into = max(di * ni + dj * nj, 0.0)
        di, dj = di - into * ni, dj - into * nj
        kept = max(1 - _FRICTION * into / (math.hypot(di, dj) + 1e-9), 0.0)
        di, dj = kept * di, kept * dj
    return i, j, True


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _first_contact(rows: Array, column: int, i: float, j: float, di: float, dj: float) -> tuple[float, int]:
    share, met, length = 1.0, -1, di * di + dj * dj
    for n in range(len(rows)):
        ci, cj = rows[n, 0] - i, rows[n, 1] - j
        closing = ci * di + cj * dj
        spread = closing * closing - length * (ci * ci + cj * cj - rows[n, column] ** 2)
        if closing > 1e-6 and spread > 0:
            first = (closing - math.sqrt(spread)) / length
            if first < share:
                share, met = first, n
    return max(share, 0.0), met


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _normal(rows: Array, column: int, met: int, i: float, j: float) -> Cell:
    """Toward the obstacle that was met, averaged over its neighbours, since cells make a straight wall jagged."""
    mi, mj = rows[met, 0] - i, rows[met, 1] - j
    ni, nj = mi, mj
    for n in range(len(rows)):
        ci, cj = rows[n, 0] - i, rows[n, 1] - j
        if ci * mi + cj * mj > 0 and ci * ci + cj * cj < (rows[n, column] + 2 * _ROUGHNESS) ** 2:
            ni, nj = ni + ci, nj + cj
    length = math.hypot(ni, nj) + 1e-9
    return ni / length, nj / length
