"""When a person walks away, the cameras see most of them go. This forgets the parts that were out of view."""

import math
from typing import Any

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import (
    CELL_M,
    LASTING_DARK_VOTES,
    NEVER,
    TRUSTED_PEAK_VOTES,
    View,
    is_rising,
    locate,
)

DEPARTURE_S = 2.0  # for so long after something has gone, the rest of it may follow
MIN_DEPARTED_CELLS = 6
_MAJORITY = 2  # times as much must have gone as is left, so that a table or a wall beside it stays
_GROUNDED_M = 0.3
_RECENT_FRAMES = 4
_BLOCK, _BLOCKS, _NEAR_BLOCKS = 4, 24, 3  # cells in a block, blocks across, and those within a body's width


@njit(cache=True, nogil=True)
def forget_departed(cells: Array, view: View) -> None:
    side = _BLOCK * _BLOCKS
    first_i, first_j = math.floor(view.origin[0] / CELL_M) - side // 2, math.floor(view.origin[1] / CELL_M) - side // 2
    departed, left = np.zeros((_BLOCKS, _BLOCKS), np.int32), np.zeros((_BLOCKS, _BLOCKS), np.int32)
    unconfirmed = []
    for i in range(side):
        for j in range(side):
            index, lap = locate(first_i + i, first_j + j)
            cell, a, b = cells[index], i // _BLOCK, j // _BLOCK
            if cell.lap != lap:
                continue
            if cell.peak_votes < TRUSTED_PEAK_VOTES:
                left[a, b] += cell.dark_votes >= LASTING_DARK_VOTES
                departed[a, b] += view.time - cell.departed_at < DEPARTURE_S
                continue
            # A body over legs rises from mid-air. A wall rises from the ground, and a table floats but does not rise.
            floating = cell.solid_from - min(cell.foot, cell.height) > _GROUNDED_M
            rising = is_rising(cell) and cell.peak - cell.foot > _GROUNDED_M / 2
            left[a, b] += floating != rising
            if (floating or is_rising(cell)) and not _is_hit(cell, view):
                unconfirmed.append((index, a, b))
    for index, a, b in unconfirmed:
        rows, columns = (
            slice(max(a - _NEAR_BLOCKS, 0), a + _NEAR_BLOCKS + 1),
            slice(max(b - _NEAR_BLOCKS, 0), b + _NEAR_BLOCKS + 1),
        )
        if departed[rows, columns].sum() >= max(MIN_DEPARTED_CELLS, _MAJORITY * left[rows, columns].sum()):
            cells[index].peak_votes = 0


@njit(cache=True, nogil=True, inline="always")
def _is_hit(cell: Any, view: View) -> bool:
    return cell.hit > NEVER and view.number - cell.frame < _RECENT_FRAMES
