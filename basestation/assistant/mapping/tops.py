"""How high things reach over each cell: what was seen there, and what may be there unseen."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import ndimage

from alight.geometry import Array
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.surfaces import RAISED_M, Surface
from basestation.assistant.mapping.sweeps import Cell
from basestation.assistant.mapping.window import Window

_SIDE_M, _SIDE_SIGMAS = 0.06, 2.5  # noise scatters a side this far from the top that it belongs to
_SIDE_SLACK_M = 0.08
_MIN_ECLIPSED_CELLS = 6
_MIN_OVERFLOWN_CELLS = 100
PROBABLY_TALL_M, _SURELY_TALL_M = 0.25, 0.45  # of a side in view; a lower one is most often a platform's
_EIGHT_WAYS = np.ones((3, 3), bool)


class Tops(NamedTuple):
    """Images of heights, indexed as the window is. -inf is nothing, and +inf reaches the ceiling."""

    certain: Array  # what the cameras have shown to be there
    seen: Array  # that, and what probably stands there: a low side with no top in view, or a dark thing
    feared: Array  # that, and every side without a top, and whatever may stand in a patch without depth
    unseen: Array  # whatever may stand where no camera has looked, or behind something


def find_tops(window: Window, labels: Array, platforms: list[Surface], position: Array, reach_m: float) -> Tops:
    """What lies within `reach_m` of the drone is known to be lower than it is."""
    centre, reach = window.cell(position), reach_m / CELL_M
    measured, rising, unseen, dark_cells = _tops(window, labels, centre, reach)
    certain = seen = feared = measured
    if rising.any():
        sides = _SURELY_TALL_M, PROBABLY_TALL_M, 0.0
        certain, seen, feared = (np.where(rising > side, np.float32(np.inf), measured) for side in sides)
    if not dark_cells:
        return Tops(certain, seen, feared, unseen)

    patches, count = ndimage.label(window.dark | window.eclipsed, _EIGHT_WAYS)
    standing, underneath, overflown = _judge_patches(patches, count, window, centre, reach)
    limits = np.where(underneath, position[2] - 2 * RAISED_M, np.inf).astype(np.float32)
    for top in platforms:
        if top.dark_round is not None and top.base_m is not None:
            # What surrounds a platform is the ground. Black walls may half surround it, but no ray passes over them.
            ground = patches[tuple(top.dark_round.T)]
            ground = ground if top.ringed_by_dark else ground[overflown[ground] | underneath[ground]]
            limits[ground], standing[ground] = np.minimum(limits[ground], top.base_m), False
    possible = np.where(window.dark, np.minimum(window.bounds, limits[patches]), np.float32(-np.inf))
    if standing.any():
        seen = np.where(standing[patches], np.maximum(seen, possible), seen)
    return Tops(certain, seen, np.maximum(feared, possible), unseen)


@njit(cache=True, nogil=True)
def _tops(window: Window, labels: Array, centre: Cell, reach: float) -> tuple[Array, Array, Array, int]:
    """The measured tops; the sides that rise to no known top; the unseen cells' bounds; and a count of dark cells."""
    size, heights = len(labels), window.heights
    measured, rising, unseen, dark_cells = window.peaks.copy(), window.rising.copy(), window.bounds.copy(), 0
    for i in range(size):
        for j in range(size):
            if heights[i, j] > measured[i, j]:
                measured[i, j] = heights[i, j]
            if window.dark[i, j]:
                dark_cells += unseen[i, j] > -np.inf
                unseen[i, j] = -np.inf
            if rising[i, j]:
                top, near = -np.inf, round((_SIDE_M + _SIDE_SIGMAS * window.sigmas[i, j]) / CELL_M)
                for a in range(max(i - near, 0), min(i + near + 1, size)):
                    for b in range(max(j - near, 0), min(j + near + 1, size)):
                        if labels[a, b] >= 0:
                            top = max(top, heights[a, b])
                if top >= measured[i, j] - _SIDE_SLACK_M or math.hypot(i - centre[0], j - centre[1]) < reach:
                    rising[i, j] = 0.0
    return measured, rising, unseen, dark_cells


@njit(cache=True, nogil=True)
def _judge_patches(
    patches: Array, count: int, window: Window, centre: Cell, reach: float
) -> tuple[Array, Array, Array]:
    """Which dark patches stand up and hide measured ground, which lie under the drone, and which rays passed over."""
    hidden, bounded = np.zeros(count + 1, np.int32), np.zeros(count + 1, np.int32)
    underneath = np.zeros(count + 1, np.bool_)
    for i in range(len(patches)):
        for j in range(len(patches)):
            patch = patches[i, j]
            if patch:
                hidden[patch] += window.eclipsed[i, j]
                bounded[patch] += window.dark[i, j] and np.isfinite(window.bounds[i, j])
                underneath[patch] |= window.dark[i, j] and math.hypot(i - centre[0], j - centre[1]) < reach
    return (hidden >= _MIN_ECLIPSED_CELLS) & ~underneath, underneath, bounded >= _MIN_OVERFLOWN_CELLS
