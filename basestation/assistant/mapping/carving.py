"""Takes a frame's rays into the map: where they passed, nothing stands, and where they were lost, it is dark."""

import math
from typing import Any

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import (
    CELL_M,
    LASTING_DARK_VOTES,
    LASTING_POLE_VOTES,
    NEVER,
    PEAK_M,
    REACH_CELLS,
    TRUSTED_PEAK_VOTES,
    TRUSTED_VOTES,
    UNBOUNDED,
    View,
    claim,
    is_rising,
    locate,
)
from basestation.assistant.mapping.sight import (
    DARK,
    EMPTY,
    MIN_DARK_RANGE_M,
    OUT_OF_VIEW,
    is_in_view,
    look,
    nearest_ranges,
)

_STEP_M = 0.1
_MAX_DARK_VOTES = 100
_UNDER_CELLS = 12
_INSPECTED_M = 0.25


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def carve(cells: Array, depth: Array, masked: Array, view: View, dark_frames: int) -> tuple[float, int]:
    """Call after `fuse`. `dark_frames` in a row erase a surface.

    Returns the share of surfaces that were dark, and the number of cells that something tall has just left.
    """
    first_i, last_i, first_j, last_j = _cells_in_view(view)
    ranges = nearest_ranges(depth, masked, view.lens[0], not _is_close_over_something(cells, view))
    looked = dark = departed = 0
    now = np.float32(view.time)
    for i in range(first_i, last_i + 1):
        for j in range(first_j, last_j + 1):
            index, lap = locate(i, j)
            cell, x, y = cells[index], (i + 0.5) * CELL_M, (j + 0.5) * CELL_M
            claim(cell, lap)
            if cell.peak_votes:
                rose = is_rising(cell) and cell.peak - cell.foot > _STEP_M
                _check_peak(cell, x, y, ranges, view)
                if rose and cell.peak_votes < TRUSTED_PEAK_VOTES:
                    cell.departed_at = view.time
            departed += cell.departed_at == now
            if cell.frame == view.number and not cell.inspected:
                cell.inspected = is_in_view(x, y, cell.height + _INSPECTED_M, view)
            if cell.changed_at == now:
                _excuse_overhang(cell, x, y, view)
            if cell.pole_votes:
                gone = look(x, y, cell.height + _INSPECTED_M, ranges, view) == EMPTY
                cell.pole_votes -= gone or cell.pole_votes < LASTING_POLE_VOTES
            if cell.votes < TRUSTED_VOTES:
                height = cell.height if cell.eclipsed else view.ground
                if is_in_view(x, y, height, view):
                    _bound(cell, x, y, height, ranges, view)
            elif cell.frame == view.number:
                looked += 1
                cell.shade = max(cell.shade - 1, 0)
            elif is_in_view(x, y, cell.height, view) and look(x, y, cell.height, ranges, view) == DARK:
                dark += cell.dark_votes == 0
                cell.dark_votes += 1
                cell.shade = min(cell.shade + 2, LASTING_DARK_VOTES)
                if cell.dark_votes >= dark_frames:
                    cell.votes = cell.rival_votes = 0
                    cell.eclipsed, cell.clear = True, UNBOUNDED
    return dark / max(looked + dark, 1), departed


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _cells_in_view(view: View) -> tuple[int, int, int, int]:
    """The bounds of the camera's pyramid, down to half a metre below the ground that it sees."""
    fx, fy, cx, cy = view.lens
    low, high = np.zeros(2), np.zeros(2)
    for u in (0, view.size[1]):
        for v in (0, view.size[0]):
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
        found = look(x, y, cell.peak, ranges, view)
        if found == OUT_OF_VIEW and hit == NEVER and cell.solid_from < cell.peak:
            found = look(x, y, min(max(cell.solid_from, cell.height + _STEP_M), cell.peak), ranges, view)
        if found == EMPTY and hit > NEVER:
            cell.peak = hit
        elif found == EMPTY:
            cell.peak_votes = max(cell.peak_votes - 2, 0)
        elif found == DARK and cell.dark_votes >= LASTING_DARK_VOTES:  # on a dark floor, this is how its absence looks
            cell.peak_votes -= 1
    if not cell.capped and hit < cell.peak + PEAK_M:
        cell.capped = look(x, y, cell.peak + PEAK_M + 4 * cell.sigma, ranges, view) == EMPTY


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _excuse_overhang(cell: Any, x: float, y: float, view: View) -> None:
    """A table top that enters or leaves the view replaces the floor under it, though nothing has moved."""
    at_rim = not is_in_view(x, y, max(cell.height, cell.rival) + _STEP_M, view)
    if at_rim and abs(cell.height - cell.rival) > _INSPECTED_M:
        cell.changed_at = NEVER


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bound(cell: Any, x: float, y: float, height: float, ranges: Array, view: View) -> None:
    """Without a surface, look for the lowest ray that passes over the cell."""
    found = look(x, y, height, ranges, view)
    if found == DARK:
        cell.dark_votes = min(cell.dark_votes + 1, _MAX_DARK_VOTES)
    elif cell.dark_votes < LASTING_DARK_VOTES:  # so that holes at random never add up
        cell.dark_votes = max(cell.dark_votes - 1, 0)
    step_m = _STEP_M / 2  # finer near the ground, where a flat stain must be told from a thing
    while found != OUT_OF_VIEW and height < cell.clear:
        if found == EMPTY:
            cell.clear = height
            return
        height += step_m
        step_m = min(step_m + _STEP_M / 4, _STEP_M)
        found = look(x, y, height, ranges, view)


@njit(cache=True, nogil=True)
def _is_close_over_something(cells: Array, view: View) -> bool:
    """What is too near to range leaves a hole, which says nothing of the ground behind it."""
    middle_i, middle_j = math.floor(view.origin[0] / CELL_M), math.floor(view.origin[1] / CELL_M)
    for i in range(middle_i - _UNDER_CELLS, middle_i + _UNDER_CELLS + 1, 2):
        for j in range(middle_j - _UNDER_CELLS, middle_j + _UNDER_CELLS + 1, 2):
            index, lap = locate(i, j)
            cell = cells[index]
            if cell.lap == lap and cell.votes >= TRUSTED_VOTES and view.origin[2] - cell.height < MIN_DARK_RANGE_M:
                return True
    return False
