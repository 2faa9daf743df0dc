"""The map round the drone as plain images, cleaned of noise."""

from typing import NamedTuple

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import (
    CELL_M,
    LASTING_DARK_VOTES,
    PEAK_M,
    TRUSTED_PEAK_VOTES,
    TRUSTED_VOTES,
    UNBOUNDED,
    is_rising,
    locate,
)

_RECENT_S = 1.5  # long enough for a platform that rolls at 5 cm/s to change three rows of cells
_MIN_THING_CELLS = 4  # of nine; a line along an edge has three
_SHADED = 3  # two frames in a row from one camera
_WIDEST_HOLE = 2  # cells; a wider one could hide something that tips the drone


class Window(NamedTuple):
    """Images indexed [x, y], in arena heights."""

    heights: Array  # of the surface; NaN where none has been measured
    sigmas: Array  # the noise of the frames that measured it
    peaks: Array  # what was seen above it; else -inf
    rising: Array  # if that goes on up out of view, how much of it has been seen; else 0
    bounds: Array  # without a surface, the most that anything there can reach; else -inf
    dark: Array  # looked at, and got no depth
    eclipsed: Array  # dark, to one camera or both, where a surface has been measured
    glimpsed: Array  # measured, but only at the rim of the view
    changed: Array  # lately
    corner: Array  # the middle of cell [0, 0]

    @property
    def middle(self) -> Array:
        return self.corner + len(self.heights) // 2 * CELL_M

    def shifted(self, shift: Array) -> "Window":
        return self._replace(corner=self.corner + shift[:2])

    def cell(self, point: Array) -> tuple[float, float]:
        return float(point[0] - self.corner[0]) / CELL_M, float(point[1] - self.corner[1]) / CELL_M


@njit(cache=True, nogil=True)
def cut_window(cells: Array, first_i: int, first_j: int, size: int, drift: float, time: float) -> Window:
    shape = size, size
    heights, sigmas = np.full(shape, np.nan, np.float32), np.zeros(shape, np.float32)
    peaks, bounds = np.full(shape, -np.inf, np.float32), np.full(shape, np.inf, np.float32)
    rising, dark = np.zeros(shape, np.float32), np.zeros(shape, np.bool_)
    eclipsed, changed = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
    glimpsed = np.zeros(shape, np.bool_)
    lasting = []
    for i in range(size):
        for j in range(size):
            index, lap = locate(first_i + i, first_j + j)
            cell = cells[index]
            if cell.lap != lap:
                continue
            sigmas[i, j] = cell.sigma
            if cell.votes >= TRUSTED_VOTES:
                heights[i, j], bounds[i, j] = cell.height - drift, -np.inf
                glimpsed[i, j] = not cell.inspected
                eclipsed[i, j] = cell.shade >= _SHADED
                changed[i, j] = time - cell.changed_at < _RECENT_S
            else:
                dark[i, j], eclipsed[i, j] = cell.dark_votes >= TRUSTED_VOTES, cell.eclipsed
                if cell.dark_votes >= LASTING_DARK_VOTES:
                    lasting.append((i, j))
                if cell.clear < UNBOUNDED:
                    bounds[i, j] = cell.clear - drift
            if cell.peak_votes >= TRUSTED_PEAK_VOTES:
                if not cell.peak - drift < heights[i, j] + PEAK_M / 2:
                    peaks[i, j] = cell.peak - drift
                rising[i, j] = max(cell.peak - cell.foot, CELL_M) if is_rising(cell) else 0.0
            if cell.pole_votes:
                peaks[i, j] = rising[i, j] = np.inf
    doubtful = np.isnan(heights) | eclipsed
    heights = _clean_rows_and_turn(_clean_rows_and_turn(heights))
    wide_bounds = _erode(bounds)
    for i, j in lasting:  # no cleaning removes these
        # Only the middle of a small black thing is dark in every frame, so the doubtful cells round it are part of it.
        for a in range(max(i - _WIDEST_HOLE, 0), min(i + _WIDEST_HOLE + 1, size)):
            for b in range(max(j - _WIDEST_HOLE, 0), min(j + _WIDEST_HOLE + 1, size)):
                if doubtful[a, b]:
                    heights[a, b] = np.nan
        if dark[max(i - 1, 0) : i + 2, max(j - 1, 0) : j + 2].sum() >= _MIN_THING_CELLS:
            wide_bounds[i, j] = bounds[i, j]
    corner = np.array([first_i + 0.5, first_j + 0.5]) * CELL_M
    eclipsed, glimpsed, changed = _erode(eclipsed), _erode(glimpsed), _erode(changed)
    return Window(heights, sigmas, peaks, rising, wide_bounds, dark, eclipsed, glimpsed, changed, corner)


@njit(cache=True, nogil=True)
def _erode(image: Array) -> Array:
    """The least of each nine cells. Noise and stereo shadows leave thin lines along edges, and this removes them."""
    rows, eroded = image.copy(), image.copy()
    for i in range(1, len(image) - 1):
        above, here, below, out = image[i - 1], image[i], image[i + 1], rows[i]
        for j in range(len(here)):
            out[j] = min(above[j], here[j], below[j])
    for i in range(len(image)):
        left, here, right, out = rows[i], rows[i, 1:], rows[i, 2:], eroded[i, 1:]
        for j in range(len(right)):
            out[j] = min(left[j], here[j], right[j])
    return eroded


@njit(cache=True, nogil=True)
def _clean_rows_and_turn(heights: Array) -> Array:
    """Along each row, bridge small holes between equal heights and take the median of three. Then transpose."""
    size = len(heights)
    turned = np.empty_like(heights)
    for i in range(size):
        row, last = heights[i], -size
        for j in range(size):
            if not np.isnan(row[j]):
                if 1 < j - last <= _WIDEST_HOLE + 1 and (j - last == 2 or abs(row[j] - row[last]) < 0.03):
                    row[last + 1 : j] = min(row[j], row[last])
                last = j
        a = b = row[0]
        for j in range(size):
            c = row[min(j + 1, size - 1)]
            if np.isnan(a + b + c):
                turned[j, i] = np.nan if np.isnan(a) and np.isnan(c) else b
            else:
                turned[j, i] = max(min(a, b), min(max(a, b), c))
            a, b = b, c
    return turned
