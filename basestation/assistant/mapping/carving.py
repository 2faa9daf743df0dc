"""Takes a frame's rays into the map: where they passed, nothing stands, and where they were lost, it is dark."""

import math
from typing import Any

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import (
    CELL_M,
    NEVER,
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
_STEP_M = 0.1
_OVER_PEAK_M = 0.06
_MAX_DARK_VOTES = 100


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def carve(cells: Array, depth: Array, masked: Array, view: View, dark_frames: int) -> float:
    """Call after `fuse`. `dark_frames` in a row erase a surface. Returns the share of surfaces that were dark."""
    first_i, last_i, first_j, last_j = _cells_in_view(depth, view)
    looked = dark = 0
    for i in range(first_i, last_i + 1):
        for j in range(first_j, last_j + 1):
            index, lap = locate(i, j)
            cell, x, y = cells[index], (i + 0.5) * CELL_M, (j + 0.5) * CELL_M
            claim(cell, lap)
            if cell.peak_votes:
                _check_peak(cell, x, y, depth, masked, view)
            if cell.votes < TRUSTED_VOTES:
                _bound(cell, x, y, depth, masked, view)
            elif cell.frame == view.number:
                looked += 1
            elif _look(x, y, cell.height, depth, masked, view) == _DARK:
                dark += cell.dark_votes == 0
                cell.dark_votes += 1
                if cell.dark_votes >= dark_frames:
                    cell.votes = cell.rival_votes = 0
                    cell.eclipsed, cell.clear = True, UNBOUNDED
    return dark / max(looked + dark, 1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _cells_in_view(depth: Array, view: View) -> tuple[int, int, int, int]:
    """The bounds of the camera's pyramid, down to a metre below the ground that it sees."""
    fx, fy, cx, cy = view.lens
    low, high = np.zeros(2), np.zeros(2)
    for u in (0, depth.shape[1]):
        for v in (0, depth.shape[0]):
            ray = view.rotation[:, 0] * (u - cx) / fx + view.rotation[:, 1] * (v - cy) / fy + view.rotation[:, 2]
            corner = ray[:2] * (max(view.origin[2] - view.ground, 0.0) + 0.5) / max(-ray[2], 0.01) / CELL_M
            low, high = np.minimum(low, corner), np.maximum(high, corner)
    low = np.floor(view.origin[:2] / CELL_M + np.maximum(low, -REACH_CELLS))
    high = np.floor(view.origin[:2] / CELL_M + np.minimum(high, REACH_CELLS))
    return int(low[0]), int(high[0]), int(low[1]), int(high[1])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _check_peak(cell: Any, x: float, y: float, depth: Array, masked: Array, view: View) -> None:
    """A ray just over a peak shows that it is a top. A ray through it shows that it has gone."""
    hit = cell.hit if cell.frame == view.number else NEVER
    if hit < cell.peak - _OVER_PEAK_M:
        found = _look(x, y, cell.peak, depth, masked, view)
        if found == _OUT_OF_VIEW and hit == NEVER and cell.peak - cell.foot > _STEP_M and not cell.capped:
            found = _look(x, y, min(max(cell.foot, cell.height + _STEP_M), cell.peak), depth, masked, view)
        if found == _EMPTY and hit > NEVER:
            cell.peak = hit
        elif found == _EMPTY:
            cell.peak_votes = max(cell.peak_votes - 2, 0)
    if not cell.capped and hit < cell.peak + _OVER_PEAK_M:
        cell.capped = _look(x, y, cell.peak + _OVER_PEAK_M + 4 * cell.sigma, depth, masked, view) == _EMPTY


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _bound(cell: Any, x: float, y: float, depth: Array, masked: Array, view: View) -> None:
    """Without a surface, look for the lowest ray that passes over the cell."""
    height = cell.height if cell.eclipsed else view.ground
    found = _look(x, y, height, depth, masked, view)
    if found == _DARK:
        cell.dark_votes = min(cell.dark_votes + 1, _MAX_DARK_VOTES)
    while found != _OUT_OF_VIEW and height < cell.clear:
        if found == _EMPTY:
            cell.clear = height
            return
        height += _STEP_M
        found = _look(x, y, height, depth, masked, view)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _look(x: float, y: float, z: float, depth: Array, masked: Array, view: View) -> int:
    """Judged by nine pixels, so that neither a thin pole nor one false depth misleads it."""
    fx, fy, cx, cy = view.lens
    r = view.rotation
    x, y, z = x - view.origin[0], y - view.origin[1], z - view.origin[2]
    ahead = r[0, 2] * x + r[1, 2] * y + r[2, 2] * z
    if ahead < _STEP_M:
        return _OUT_OF_VIEW
    across = fx * (r[0, 0] * x + r[1, 0] * y + r[2, 0] * z) / ahead + cx + 0.5
    down = fy * (r[0, 1] * x + r[1, 1] * y + r[2, 1] * z) / ahead + cy + 0.5
    if not (1 <= across < depth.shape[1] - 1 and 1 <= down < depth.shape[0] - 1):
        return _OUT_OF_VIEW
    u, v = np.uint64(across - 1), np.uint64(down - 1)
    nearest, ranged = 65535, 0
    for row in range(3):
        for column in range(3):
            millimetres = np.int64(depth[v + np.uint64(row), u + np.uint64(column)])
            ranged += millimetres > 0
            nearest = min(nearest, (millimetres - 1) & 65535)  # so that a hole counts as far
    if ranged >= 6:
        return _EMPTY if nearest / 1000 > ahead + 0.015 + noise_at(ahead, view.noise_at_1m) else _HIDDEN
    unfair = ahead < _MIN_DARK_RANGE_M or across < fx * _MAX_BASELINE_M / ahead or masked[int(down), int(across)]
    return _HIDDEN if ranged > 1 or unfair else _DARK
