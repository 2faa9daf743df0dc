"""How high things reach over each cell: what was seen there, and what may be there unseen."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import ndimage

from alight.geometry import Array
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.surfaces import RAISED_M, Surface
from basestation.assistant.mapping.window import Window

_SIDE_M, _SIDE_SIGMAS = 0.06, 2.5  # noise scatters a side this far from the top that it belongs to
_SIDE_SLACK_M = 0.08
_MIN_ECLIPSED_CELLS = 12


class Tops(NamedTuple):
    """Images of heights, indexed as the window is. -inf is nothing, and +inf reaches the ceiling."""

    seen: Array  # what the cameras have shown to be there
    feared: Array  # that, and whatever may stand in a patch without depth
    unseen: Array  # whatever may stand where no camera has looked, or behind something


def find_tops(window: Window, labels: Array, surfaces: list[Surface], position: Array, reach_m: float) -> Tops:
    """What lies within `reach_m` of the drone is known to be lower than it is."""
    centre, reach = window.cell(position), reach_m / CELL_M
    seen, unseen, dark_cells = _tops(window, labels, centre, reach)
    if not dark_cells:
        return Tops(seen, seen, unseen)

    patches, count = ndimage.label(window.dark)
    standing, underneath = _judge_patches(patches, count, window.eclipsed, centre, reach)
    limits = np.where(underneath, position[2] - 2 * RAISED_M, np.inf).astype(np.float32)
    for surface in surfaces:
        if surface.dark_round is not None:  # what surrounds a platform is the ground, and no obstacle
            ground = patches[tuple(surface.dark_round.T)]
            limits[ground], standing[ground] = np.minimum(limits[ground], surface.base_m), False
    possible = np.where(window.dark, np.minimum(window.bounds, limits[patches]), np.float32(-np.inf))
    return Tops(np.where(standing[patches], np.maximum(seen, possible), seen), np.maximum(seen, possible), unseen)


@njit(cache=True, nogil=True)
def _tops(window: Window, labels: Array, centre: tuple[float, float], reach: float) -> tuple[Array, Array, int]:
    size, heights = len(labels), window.heights
    seen, unseen, dark_cells = window.peaks.copy(), window.bounds.copy(), 0
    for i in range(size):
        for j in range(size):
            if heights[i, j] > seen[i, j]:
                seen[i, j] = heights[i, j]
            if window.dark[i, j]:
                dark_cells += unseen[i, j] > -np.inf
                unseen[i, j] = -np.inf
            if window.rising[i, j] and (i - centre[0]) ** 2 + (j - centre[1]) ** 2 > reach * reach:
                top, near = -np.inf, round((_SIDE_M + _SIDE_SIGMAS * window.sigmas[i, j]) / CELL_M)
                for a in range(max(i - near, 0), min(i + near + 1, size)):
                    for b in range(max(j - near, 0), min(j + near + 1, size)):
                        if labels[a, b] >= 0:
                            top = max(top, heights[a, b])
                if top < seen[i, j] - _SIDE_SLACK_M:
                    seen[i, j] = np.inf
    return seen, unseen, dark_cells


@njit(cache=True, nogil=True)
def _judge_patches(
    patches: Array, count: int, eclipsed: Array, centre: tuple[float, float], reach: float
) -> tuple[Array, Array]:
    """Which dark patches stand up, since they hide ground that was seen before, and which lie under the drone."""
    hidden, underneath = np.zeros(count + 1, np.int32), np.zeros(count + 1, np.bool_)
    for i in range(len(patches)):
        for j in range(len(patches)):
            if patches[i, j]:
                hidden[patches[i, j]] += eclipsed[i, j]
                underneath[patches[i, j]] |= (i - centre[0]) ** 2 + (j - centre[1]) ** 2 < reach * reach
    return (hidden >= _MIN_ECLIPSED_CELLS) & ~underneath, underneath
