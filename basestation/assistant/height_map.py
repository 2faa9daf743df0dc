"""The ground's height, remembered from every frame of the flight."""

import math

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.cloud import Cloud

CELL_M = 0.025
NOISE_AT_1M = 0.012  # a D435's, in metres; it grows with the square of the range
_BITS = 8  # the map is a torus of 256 cells, 6.4 m, a side, so it follows the drone anywhere in constant memory
_SIZE = 1 << _BITS
_REACH_M = 1.7
_MOST_VOTES, _TRUSTED_VOTES = 6, 2
_MEMORY_FRAMES = 12
_WIDEST_HOLE = 8  # cells; a wider gap stays unknown
_HEIGHT, _WEIGHT, _VOTES, _TILE, _AGREEING, _AGREEING_SUM, _OTHERS, _OTHERS_SUM = range(8)


class HeightMap:
    """Each frame votes on each cell, so false depths are outvoted and a moved platform is soon believed."""

    def __init__(self) -> None:
        self._cells = np.zeros((_SIZE * _SIZE, 8), np.float32)

    def add(self, cloud: Cloud) -> None:
        _fuse(self._cells, cloud.points, cloud.origin)

    def window(self, centre: Array, half_cells: int) -> tuple[Array, Array]:
        """Cleaned heights around a point, indexed [x, y] and NaN where unknown, and the middle of cell [0, 0]."""
        i, j = math.floor(centre[0] / CELL_M) - half_cells, math.floor(centre[1] / CELL_M) - half_cells
        return _window(self._cells, i, j, 2 * half_cells + 1), (np.array([i, j]) + 0.5) * CELL_M


@njit(cache=True, nogil=True, inline="always")
def _locate(i: int, j: int) -> tuple[int, int]:
    """A cell's place in the torus, and which lap of it this is."""
    return (i & _SIZE - 1) << _BITS | j & _SIZE - 1, (i >> _BITS & 1023) << 10 | j >> _BITS & 1023


@njit(cache=True, nogil=True, fastmath=True)
def _fuse(cells: Array, points: Array, origin: Array) -> None:
    touched, variances = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
    count = 0
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        aside = (x - origin[0]) ** 2 + (y - origin[1]) ** 2
        if aside > _REACH_M**2 or z < -0.25:
            continue
        c, tile = _locate(math.floor(x / CELL_M), math.floor(y / CELL_M))
        if cells[c, _TILE] != tile:
            cells[c, _VOTES], cells[c, _TILE] = 0, tile
        # Judged by the range to what the map believes, so that a false near point is not taken for a precise one.
        expected = cells[c, _HEIGHT] if cells[c, _VOTES] > 0 else z
        variance = (NOISE_AT_1M * (aside + (origin[2] - expected) ** 2) + 0.001) ** 2
        if cells[c, _AGREEING] + cells[c, _OTHERS] == 0:
            touched[count], variances[count] = c, variance
            count += 1
        agrees = cells[c, _VOTES] > 0 and (z - expected) ** 2 < 0.015**2 + 7 * (variance + 1 / cells[c, _WEIGHT])
        cells[c, _AGREEING if agrees else _OTHERS] += 1
        cells[c, _AGREEING_SUM if agrees else _OTHERS_SUM] += z

    for n in range(count):
        c, weight = touched[n], 1 / variances[n]
        if cells[c, _AGREEING] >= cells[c, _OTHERS]:
            total = cells[c, _WEIGHT] + weight
            cells[c, _HEIGHT] += (cells[c, _AGREEING_SUM] / cells[c, _AGREEING] - cells[c, _HEIGHT]) * weight / total
            cells[c, _WEIGHT] = min(total, max(cells[c, _WEIGHT], _MEMORY_FRAMES * weight))
            cells[c, _VOTES] = min(cells[c, _VOTES] + 1, _MOST_VOTES)
        elif cells[c, _VOTES] > 1:
            cells[c, _VOTES] -= 1
        else:
            cells[c, _HEIGHT], cells[c, _WEIGHT], cells[c, _VOTES] = (
                cells[c, _OTHERS_SUM] / cells[c, _OTHERS],
                weight,
                1,
            )
        for field in range(_AGREEING, _OTHERS_SUM + 1):
            cells[c, field] = 0


@njit(cache=True, nogil=True)
def _window(cells: Array, first_i: int, first_j: int, size: int) -> Array:
    heights = np.empty((size, size), np.float32)
    for i in range(size):
        for j in range(size):
            c, tile = _locate(first_i + i, first_j + j)
            known = cells[c, _TILE] == tile and cells[c, _VOTES] >= _TRUSTED_VOTES
            heights[i, j] = cells[c, _HEIGHT] if known else np.nan
    return _clean_rows_and_turn(_clean_rows_and_turn(heights))


@njit(cache=True, nogil=True)
def _clean_rows_and_turn(heights: Array) -> Array:
    """Along each row, bridge small holes between equal heights and take the median of three. Then transpose."""
    size = len(heights)
    turned = np.empty_like(heights)
    for i in range(size):
        last = -size
        for j in range(size):
            if not np.isnan(heights[i, j]):
                if 1 < j - last <= _WIDEST_HOLE + 1 and (j - last == 2 or abs(heights[i, j] - heights[i, last]) < 0.03):
                    heights[i, last + 1 : j] = min(heights[i, j], heights[i, last])
                last = j
        for j in range(size):
            a, b, c = heights[i, max(j - 1, 0)], heights[i, j], heights[i, min(j + 1, size - 1)]
            if np.isnan(a + b + c):
                turned[j, i] = np.nan if np.isnan(a) and np.isnan(c) else b
            else:
                turned[j, i] = max(min(a, b), min(max(a, b), c))
    return turned
