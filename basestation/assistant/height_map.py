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
def _locate(i: int, j: int) -> tuple[np.uint64, int]:
    """A cell's place in the torus, unsigned so that numba tests no sign, and which lap of it this is."""
    return np.uint64((i & _SIZE - 1) << _BITS | j & _SIZE - 1), (i >> _BITS & 1023) << 10 | j >> _BITS & 1023


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fuse(cells: Array, points: Array, origin: Array) -> None:
    # In single precision and nearly without branches, which noise would make unpredictable.
    f = np.float32
    touched, variances, count = np.empty(len(points) + 1, np.uint32), np.empty(len(points) + 1, f), np.uint64(0)
    camera_x, camera_y, camera_z = f(origin[0]), f(origin[1]), f(origin[2])
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        aside = (x - camera_x) * (x - camera_x) + (y - camera_y) * (y - camera_y)
        if (aside > f(_REACH_M**2)) | (z < f(-0.25)):
            continue
        c, tile = _locate(math.floor(x / CELL_M), math.floor(y / CELL_M))
        cell = cells[c]
        known = (cell[_TILE] == f(tile)) & (cell[_VOTES] > 0)
        cell[_VOTES], cell[_TILE] = cell[_VOTES] * f(known), f(tile)
        # Judged by the range to what the map believes, so that a false near point is not taken for a precise one.
        expected = cell[_HEIGHT] if known else z
        sigma = f(NOISE_AT_1M) * (aside + (camera_z - expected) * (camera_z - expected)) + f(0.001)
        touched[count], variances[count] = c, sigma * sigma
        count += np.uint64(cell[_AGREEING] + cell[_OTHERS] == 0)
        excess = (z - expected) * (z - expected) - f(0.015**2) - f(7) * sigma * sigma
        tally = np.uint64(_AGREEING if known & (excess * cell[_WEIGHT] < f(7)) else _OTHERS)
        cell[tally] += f(1)
        cell[tally + np.uint64(1)] += z  # its sum

    for n in range(count):
        cell, weight = cells[touched[n]], f(1) / variances[n]
        if cell[_AGREEING] >= cell[_OTHERS]:
            total = cell[_WEIGHT] + weight
            cell[_HEIGHT] += (cell[_AGREEING_SUM] / cell[_AGREEING] - cell[_HEIGHT]) * weight / total
            cell[_WEIGHT] = min(total, max(cell[_WEIGHT], f(_MEMORY_FRAMES) * weight))
            cell[_VOTES] = min(cell[_VOTES] + f(1), f(_MOST_VOTES))
        elif cell[_VOTES] > 1:
            cell[_VOTES] -= f(1)
        else:
            cell[_HEIGHT], cell[_WEIGHT], cell[_VOTES] = cell[_OTHERS_SUM] / cell[_OTHERS], weight, 1
        cell[_AGREEING] = cell[_AGREEING_SUM] = cell[_OTHERS] = cell[_OTHERS_SUM] = 0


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
