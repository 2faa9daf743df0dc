"""Finds thin, tall things that give no depth. They hide too little ground to leave a dark patch on the map.

Seen from above, anything upright is a line that points at the place right below the camera. So a thin run of holes
that points there, and runs out of the picture, is taken for a pole. Its foot is at the inner end.
"""

import math
from collections import deque

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import (
    CELL_M,
    LASTING_POLE_VOTES,
    View,
    claim,
    locate,
    noise_at,
)

_MIN_LENGTH, _MAX_HALF_WIDTH = 0.11, 0.13  # in focal lengths
_MIN_THIN_SHARE = 0.6  # of its length
_MIN_SLENDERNESS = 2.5  # its length over its width; holes that come at random are round
_BLURRED = 2  # pixels beside an edge
_VOTES_A_SIGHTING = 4
_SAME_POLE_M = 0.06
_REMEMBERED_FRAMES, _MIN_AGREEING = 6, 2
_MANY_HOLES, _RATE_GAIN = (0.1, 0.2, 0.3), 0.2


class BlackPoles:
    """The latest sightings. A pole is put on the map once several frames agree on its foot."""

    def __init__(self) -> None:
        self._earlier: deque[Array] = deque(maxlen=_REMEMBERED_FRAMES)
        self._hole_share = _MANY_HOLES[0]

    def update(self, cells: Array, depth: Array, masked: Array, view: View) -> None:
        feet = _find_feet(depth, masked, view)
        if len(feet):
            distances = (np.linalg.norm(feet[:, None, :2] - earlier[:, :2], axis=2) for earlier in self._earlier)
            agreeing = sum(((each < _SAME_POLE_M).any(axis=1) for each in distances), np.zeros(len(feet)))
            mark_poles(cells, feet[agreeing >= self._needed()])
        self._earlier.append(feet)
        self._hole_share += (1 - np.count_nonzero(depth) / depth.size - self._hole_share) * _RATE_GAIN

    def _needed(self) -> int:
        """The more holes a camera has, the more often some line up by chance."""
        return _MIN_AGREEING + sum(self._hole_share > share for share in _MANY_HOLES)


@njit(cache=True, nogil=True)
def mark_poles(cells: Array, feet: Array) -> None:
    for i, j in set([(math.floor(x / CELL_M), math.floor(y / CELL_M)) for x, y, _ in feet]):  # noqa: C403 (numba's)
        index, lap = locate(i, j)
        cell = cells[index]
        claim(cell, lap)
        cell.pole_votes = min(cell.pole_votes + _VOTES_A_SIGHTING, 2 * LASTING_POLE_VOTES)


@njit(cache=True, nogil=True, error_model="numpy")
def _find_feet(depth: Array, masked: Array, view: View) -> Array:
    fx, fy, cx, cy = view.lens
    rows, columns = depth.shape
    feet, count = np.empty((2 * (rows + columns), 3)), 0
    if view.ahead[2] > -0.5:
        return feet[:0]
    below_u, below_v = cx + fx * view.right[2] / view.ahead[2], cy + fy * view.down[2] / view.ahead[2]
    inset = columns // 16  # at the sides, clear of the blank band
    half_width = round(_MAX_HALF_WIDTH * fx)
    for n in range(len(feet)):  # round the picture's rim
        if n < 2 * columns:
            u, v = n // 2, rows - 2 if n % 2 else 1
        else:
            u, v = columns - 1 - inset if n % 2 else inset, n // 2 - columns
        if depth[v, u] or masked[v, u] or not inset <= u < columns - inset:
            continue
        distance = math.hypot(below_u - u, below_v - v)
        du, dv = (below_u - u) / distance, (below_v - v) / distance
        length = 0
        while length < distance - half_width and _pixel(depth, u + du * length, v + dv * length) == 0:
            length += 1
        if length < _MIN_LENGTH * fx:
            continue
        foot_u, foot_v = u + du * length, v + dv * length
        ahead, beyond_px = _beside(depth, foot_u, foot_v, du, dv, half_width)
        if ahead > 0 and beyond_px < 2 and _is_thin(depth, u, v, du, dv, length, half_width, view.noise_at_1m):
            for axis in range(3):
                ray = view.right[axis] * (foot_u - cx) / fx + view.down[axis] * (foot_v - cy) / fy + view.ahead[axis]
                feet[count, axis] = view.origin[axis] + ahead * ray
            count += 1
    return feet[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _is_thin(depth: Array, u: int, v: int, du: float, dv: float, length: int, reach: int, noise_at_1m: float) -> bool:
    """Whether a run of holes is shaped like a pole. It gives up early, since a black floor is full of long runs."""
    thick = area = 0
    for step in range(length):
        left, left_px = _beside(depth, u + du * step, v + dv * step, -dv, du, reach)
        right, right_px = _beside(depth, u + du * step, v + dv * step, dv, -du, reach)
        # The same ground shows on both sides of a pole. A stereo shadow has something nearer on one.
        thick += not (min(left, right) > 0 and abs(left - right) < 0.03 + 4 * noise_at(left, noise_at_1m))
        area += 1 + left_px + right_px
        if length - thick < _MIN_THIN_SHARE * length or length * length < _MIN_SLENDERNESS * area:
            return False
    return True


@njit(cache=True, nogil=True, inline="always")
def _pixel(depth: Array, u: float, v: float) -> int:
    """Millimetres; 0 for a hole, and -1 outside the picture."""
    row, column = round(v), round(u)
    return int(depth[row, column]) if 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1] else -1


@njit(cache=True, nogil=True)
def _beside(depth: Array, u: float, v: float, du: float, dv: float, reach: int) -> tuple[float, int]:
    """The range of the ground just beyond a hole, in this direction; or 0 if there is none in reach.

    Also how many pixels the hole goes on for.
    """
    ranged = extent = 0
    for step in range(1, reach + _BLURRED):
        millimetres = _pixel(depth, u + du * step, v + dv * step)
        ranged += millimetres > 0
        extent += ranged == 0
        if ranged == _BLURRED:
            return millimetres / 1000, extent
    return 0.0, extent
