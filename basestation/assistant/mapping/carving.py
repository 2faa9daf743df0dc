"""Takes a frame's rays into the map: where they passed, nothing stands, and where they were lost, it is dark."""

import math
from typing import Any

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import (
    CELL_M,
    MAX_VOTES,
    NEVER,
    PEAK_M,
    REACH_CELLS,
    TRUSTED_VOTES,
    UNBOUNDED,
    View,
    claim,
    locate,
    noise_at,
)

_OUT_OF_VIEW, _DARK, _HIDDEN, _EMPTY = range(4)  # what a frame says of a point in space
_MIN_DARK_RANGE_M = 0.42  # nearer, a camera may be too close to range, and its projector glares
_MAX_BASELINE_M = 0.1  # a D455's; it sets the width of the blank band at the picture's left
_NO_DEPTH, _UNSURE = 0, 1  # in place of a range in millimetres
_STEP_M = 0.1
_MAX_DARK_VOTES = 100


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def carve(cells: Array, depth: Array, masked: Array, view: View, dark_frames: int) -> float:
    """Call after `fuse`. `dark_frames` in a row erase a surface. Returns the share of surfaces that were dark."""
    first_i, last_i, first_j, last_j = _cells_in_view(depth, view)
    ranges, looked, dark = _nearest_ranges(depth, masked), 0, 0
    for i in range(first_i, last_i + 1):
        for j in range(first_j, last_j + 1):
            index, lap = locate(i, j)
            cell, x, y = cells[index], (i + 0.5) * CELL_M, (j + 0.5) * CELL_M
            claim(cell, lap)
            if cell.peak_votes:
                _check_peak(cell, x, y, ranges, view)
            if cell.votes < TRUSTED_VOTES:
                _bound(cell, x, y, ranges, view)
            elif cell.frame == view.number:
                looked += 1
            elif _look(x, y, cell.height, ranges, view) == _DARK:
                dark += cell.dark_votes == 0
                cell.dark_votes += 1
                if cell.dark_votes >= dark_frames:
                    cell.votes = cell.rival_votes = 0
                    cell.eclipsed, cell.clear = True, UNBOUNDED
    return dark / max(looked + dark, 1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _cells_in_view(depth: Array, view: View) -> tuple[int, int, int, int]:
    """The bounds of the camera's pyramid, down to half a metre below the ground that it sees."""
    fx, fy, cx, cy = view.lens
    low, high = np.zeros(2), np.zeros(2)
    for u in (0, depth.shape[1]):
        for v in (0, depth.shape[0]):
            ray = np.array(view.right) * (u - cx) / fx + np.array(view.down) * (v - cy) / fy + np.array(view.ahead)
            corner = ray[:2] * (max(view.origin[2] - view.ground, 0.0) + 0.5) / max(-ray[2], 0.01) / CELL_M
            low, high = np.minimum(low, corner), np.maximum(high, corner)
    low = np.floor(np.array(view.origin[:2]) / CELL_M + np.maximum(low, -REACH_CELLS))
    high = np.floor(np.array(view.origin[:2]) / CELL_M + np.minimum(high, REACH_CELLS))
    return int(low[0]), int(high[0]), int(low[1]), int(high[1])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _check_peak(cell: Any, x: float, y: float, ranges: Array, view: View) -> None:
    """A ray just over a peak shows that it is a top. A ray through it shows that it has gone."""
    hit = cell.hit if cell.frame == view.number else NEVER
    if hit < cell.peak - PEAK_M:
        found = _look(x, y, cell.peak, ranges, view)
        if found == _OUT_OF_VIEW and hit == NEVER and cell.solid_from < cell.peak:
            found = _look(x, y, min(max(cell.solid_from, cell.height + _STEP_M), cell.peak), ranges, view)
        if found == _EMPTY and hit > NEVER:
            cell.peak = hit
        elif found == _EMPTY:
            cell.peak_votes = max(cell.peak_votes - 2, 0)
        elif found == _DARK and cell.dark_votes >= MAX_VOTES:  # on a dark floor, this is how its absence looks
            cell.peak_votes -= 1
    if not cell.capped and hit < cell.peak + PEAK_M:
        cell.capped = _look(x, y, cell.peak + PEAK_M + 4 * cell.sigma, ranges, view) == _EMPTY


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bound(cell: Any, x: float, y: float, ranges: Array, view: View) -> None:
    """Without a surface, look for the lowest ray that passes over the cell."""
    height = cell.height if cell.eclipsed else view.ground
    found = _look(x, y, height, ranges, view)
    if found == _DARK:
        cell.dark_votes = min(cell.dark_votes + 1, _MAX_DARK_VOTES)
    while found != _OUT_OF_VIEW and height < cell.clear:
        if found == _EMPTY:
            cell.clear = height
            return
        height += _STEP_M
        found = _look(x, y, height, ranges, view)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _look(x: float, y: float, z: float, ranges: Array, view: View) -> int:
    fx, fy, cx, cy = view.lens
    x, y, z = x - view.origin[0], y - view.origin[1], z - view.origin[2]
    ahead = view.ahead[0] * x + view.ahead[1] * y + view.ahead[2] * z
    u = fx * (view.right[0] * x + view.right[1] * y + view.right[2] * z) / ahead + cx - 0.5
    v = fy * (view.down[0] * x + view.down[1] * y + view.down[2] * z) / ahead + cy - 0.5
    if (ahead < _STEP_M) | (u < 0) | (u >= ranges.shape[1]) | (v < 0) | (v >= ranges.shape[0]):
        return _OUT_OF_VIEW
    millimetres = ranges[np.uint64(v), np.uint64(u)]
    if millimetres == _NO_DEPTH and ahead > _MIN_DARK_RANGE_M and u * ahead > fx * _MAX_BASELINE_M:
        return _DARK
    return _EMPTY if millimetres / 1000 > ahead + 0.015 + noise_at(ahead, view.noise_at_1m) else _HIDDEN


@njit(cache=True, nogil=True)
def _nearest_ranges(depth: Array, masked: Array) -> Array:
    """The least of each nine pixels, so that neither a thin pole nor one false depth misleads it. It has no border."""
    rows, columns = max(depth.shape[0] - 2, 0), max(depth.shape[1] - 2, 0)
    ranges, one = np.empty((rows, columns), np.uint16), np.uint16(1)
    least, counts = np.empty(columns + 2, np.uint16), np.empty(columns + 2, np.uint16)
    for v in range(rows):
        above, here, below, mask, out = depth[v], depth[v + 1], depth[v + 2], masked[v + 1, 1:], ranges[v]
        for u in range(columns + 2):
            # Less one, so that a hole wraps round and counts as far.
            least[u] = min(np.uint16(above[u] - one), np.uint16(here[u] - one), np.uint16(below[u] - one))
            counts[u] = min(above[u], one) + min(here[u], one) + min(below[u], one)
        for u in range(np.uint64(columns)):
            a, b, c = np.uint64(u), np.uint64(u + 1), np.uint64(u + 2)
            ranged, nearest = counts[a] + counts[b] + counts[c], min(least[a], least[b], least[c])
            out[a] = max(nearest, one) if ranged >= 6 else np.uint16(_UNSURE if (ranged > 1) | mask[a] else _NO_DEPTH)
    return ranges
