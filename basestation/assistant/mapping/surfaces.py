"""Finds the level surfaces in a window of the map, and what lies round each."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.moments import principal_axis
from basestation.assistant.mapping.window import Window

RAISED_M = 0.035  # a lower step is part of the same surface
LARGE_M = 1.08  # a metre, and the map's error: a longer surface has no middle worth flying to
MAX_SLOPE = math.tan(math.radians(5))
_EDGE_ROOM_M = 0.25  # kept from the ends of a long platform
_USUAL_HEIGHT_M = 0.12  # the paper's; taken for a platform whose ground gives no depth
_MIN_CELLS = 9
_SAME_SURFACE_M = 0.022
_MAX_BEND_M = 0.0012  # from cell to cell, so that a surface follows a warped map but does not climb a ramp
_BEARINGS = 24
_BLURRED_CELLS = 2  # beside a side, whose points raise them
_LOOK_ROUND_CELLS, _DARK_GROUND_CELLS = 28, 6


@dataclass(frozen=True, eq=False)
class Surface:
    """A connected stretch at one height, as the rectangle that has its spread."""

    label: int  # of its cells
    middle: Array  # x, y, height
    lengths: Array  # shorter first
    axes: Array  # a row for each length
    area_m2: float
    level: bool
    cut_off: bool  # much of its outline has not been in view
    base_m: float | None  # the height of the ground that it stands on; None unless it is raised
    dark_round: Array | None  # if that ground gives no depth, some of its cells

    @property
    def large(self) -> bool:
        return bool(self.lengths[0] > LARGE_M)

    @property
    def ringed_by_dark(self) -> bool:
        return self.dark_round is not None and len(self.dark_round) >= _BEARINGS - 2

    def landing_point(self, position: Array) -> Array:
        """The middle, except that along a side over LARGE_M the drone keeps its place."""
        if self.lengths[1] <= LARGE_M:
            return self.middle.copy()
        along = self.axes @ (position[:2] - self.middle[:2])
        slack = np.where(self.lengths > LARGE_M, self.lengths / 2 - _EDGE_ROOM_M, 0.0)
        return self.middle + np.append(np.clip(along, -slack, slack) @ self.axes, 0.0)

    def covers(self, point: Array, margin_m: float = 0.0) -> bool:
        return bool((np.abs(self.axes @ (point[:2] - self.middle[:2])) < self.lengths / 2 + margin_m).all())


def find_surfaces(window: Window, min_area_m2: float) -> tuple[Array, list[Surface]]:
    """Each cell's label, which is -1 off every surface, and the surfaces of at least this area."""
    labels, moments = _label(window.heights, window.sigmas)
    wide = np.flatnonzero(moments[:, 0] * CELL_M**2 >= min_area_m2).tolist()
    return labels, [_describe(window, labels, label, moments[label]) for label in wide]


def _describe(window: Window, labels: Array, label: int, moments: Array) -> Surface:
    count, i, j, height, ii, ij, jj, ih, jh = moments.tolist()
    angle, greater, lesser = principal_axis(ii, ij, jj)
    short, long = (math.sqrt(12 * max(variance, 0) + 1) * CELL_M for variance in (lesser, greater))
    area_m2 = count * CELL_M**2
    slope = math.hypot(jj * ih - ij * jh, ii * jh - ij * ih) / (ii * jj - ij * ij + 1e-9) / CELL_M
    base_m, dark_round, unseen = _look_round(window, labels, label, i, j, height)
    return Surface(
        label=label,
        middle=np.array([window.corner[0] + i * CELL_M, window.corner[1] + j * CELL_M, height]),
        lengths=np.array([short, long]),
        axes=np.array([(-math.sin(angle), math.cos(angle)), (math.cos(angle), math.sin(angle))]),
        area_m2=area_m2,
        level=slope < MAX_SLOPE,
        cut_off=unseen > _BEARINGS // 4,
        base_m=None if math.isnan(base_m) else base_m,
        dark_round=dark_round if len(dark_round) else None,
    )


@njit(cache=True, nogil=True)
def _look_round(
    window: Window, labels: Array, label: int, i: float, j: float, height: float
) -> tuple[float, Array, int]:
    """Walk off the surface in every direction.

    Returns its base, or NaN; the dark cells, if most ways end in those; and how many ways end out of view.
    """
    size, heights, dark, bounds, unseen = len(labels), window.heights, window.dark, window.bounds, 0
    bases, lower, others = np.empty(_BEARINGS), 0, 0
    dark_cells, darks = np.empty((_BEARINGS, 2), np.int64), 0
    for bearing in range(_BEARINGS):
        di, dj = math.cos(bearing * math.tau / _BEARINGS), math.sin(bearing * math.tau / _BEARINGS)
        step = edge = unranged = ranged = 0
        found, found_dark, out_of_view = np.nan, False, False
        while step < edge + _LOOK_ROUND_CELLS:
            a, b = round(i + di * step), round(j + dj * step)
            if not (0 <= a < size and 0 <= b < size):
                break
            if labels[a, b] == label:
                edge, unranged, ranged, found = step, 0, 0, np.nan
                found_dark = out_of_view = False
            elif np.isnan(found) and not found_dark:
                unranged += dark[a, b]
                out_of_view |= step - edge == 3 and bounds[a, b] == np.inf and not dark[a, b]
                if unranged >= _DARK_GROUND_CELLS:
                    found_dark, dark_cells[darks, 0], dark_cells[darks, 1] = True, a, b
                elif labels[a, b] >= 0:
                    ranged += 1
                    found = heights[a, b] if ranged > _BLURRED_CELLS else np.nan
            step += 1
        unseen += out_of_view
        if found_dark:
            darks += 1
        elif found < height - RAISED_M:
            bases[lower] = found
            lower += 1
        elif not np.isnan(found):
            others += 1
    if darks >= _BEARINGS // 2 and darks > 1.5 * (lower + others):
        return height - _USUAL_HEIGHT_M, dark_cells[:darks], unseen
    raised = lower >= _BEARINGS // 6 and lower + darks > others
    return np.median(bases[:lower]) if raised else np.nan, dark_cells[:0], unseen


@njit(cache=True, nogil=True)
def _label(heights: Array, sigmas: Array) -> tuple[Array, Array]:
    """Each cell's surface, and each surface's count, mean i, j and height, and covariances ii, ij, jj, ih and jh."""
    size = len(heights)
    flat, noise = heights.ravel(), sigmas.ravel()
    labels, moments, count = np.full(size * size, -1, np.int16), np.empty((size * size // _MIN_CELLS + 1, 9)), 0
    queue, levels = np.empty(size * size, np.uint32), np.empty(size * size, np.float32)
    for seed_i in range(1, size - 1):
        for seed in range(seed_i * size + 1, seed_i * size + size - 1):
            if labels[seed] >= 0 or np.isnan(flat[seed]) or not _is_seed(flat, noise, labels, seed, size):
                continue
            labels[seed], queue[0], levels[0], queued, done = count, seed, flat[seed], 1, 0
            si = sj = sh = ii = ij = jj = ih = jh = 0.0
            while done < queued:
                here = queue[done]
                i, j, h = float(here // np.uint32(size)), float(here % np.uint32(size)), float(flat[here])
                level = levels[done] + min(max(0.25 * (h - levels[done]), -_MAX_BEND_M), _MAX_BEND_M)
                done += 1
                si, sj, sh = si + i, sj + j, sh + h
                ii, ij, jj, ih, jh = ii + i * i, ij + i * j, jj + j * j, ih + i * h, jh + j * h
                if 0 < i < size - 1 and 0 < j < size - 1:
                    for offset in (-size, size, -1, 1):
                        near = np.uint64(here + offset)
                        if labels[near] < 0 and abs(flat[near] - level) < _SAME_SURFACE_M + 0.4 * noise[near]:
                            labels[near], queue[queued], levels[queued] = count, near, level
                            queued += 1
            i, j, h = si / done, sj / done, sh / done
            row = moments[count]
            row[0], row[1], row[2], row[3] = done, i, j, h
            row[4], row[5], row[6] = ii / done - i * i, ij / done - i * j, jj / done - j * j
            row[7], row[8] = ih / done - i * h, jh / done - j * h
            count += 1
    return labels.reshape(size, size), moments[:count]


@njit(cache=True, nogil=True, inline="always")
def _is_seed(heights: Array, sigmas: Array, labels: Array, seed: int, size: int) -> bool:
    """Whether nine free cells are at one height here. No side or edge is that flat."""
    for row in (seed - size, seed, seed + size):
        for near in range(row - 1, row + 2):
            if labels[near] >= 0 or not abs(heights[near] - heights[seed]) < 0.008 + 0.3 * sigmas[seed]:
                return False
    return True
