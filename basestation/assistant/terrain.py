"""Questions about the ground near the drone: what stands on it, how high it is, and where four feet fit."""

import math
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numba import njit

from alight.geometry import Array, euler_from_quaternion
from alight.rig import Rig
from basestation.assistant.height_map import CELL_M, NOISE_AT_1M, HeightMap

RAISED_M = 0.04  # anything lower is floor
LARGE_M = 1.0  # a surface longer than this has no middle worth flying to
_HALF_CELLS = 52
_LEAST_CELLS = 3
_STEP_M = 0.035  # between neighbouring cells of one surface
_LEVEL_M = 0.025  # between feet that stand on one surface
_SEEN_SHARE = 0.8
_FOOT_MARGIN_M = 0.03
_PROPELLER_MARGIN_M = 0.04
_SIDE_MARGIN_M = 0.05  # more, beside something that it must sink past while ground effect pushes it about


Below = Literal["platform", "floor", "edge", "unseen"]


class Footing(Enum):
    FIRM = 0
    UNEVEN = 1
    UNSEEN = 2


@dataclass(frozen=True, eq=False)
class Surface:
    """The top of something raised, as the rectangle that has its spread."""

    middle: Array  # x, y, height
    lengths: Array  # shorter first
    axes: Array  # a row for each length

    @property
    def large(self) -> bool:
        return bool(self.lengths[0] > LARGE_M)

    def landing_point(self, position: Array) -> Array:
        """The middle, except that along a side over LARGE_M the drone keeps its place."""
        along = self.axes @ (position[:2] - self.middle[:2])
        slack = np.where(self.lengths > LARGE_M, self.lengths / 2 - LARGE_M / 4, 0.0)
        return self.middle + np.append(np.clip(along, -slack, slack) @ self.axes, 0.0)


class _Stance(NamedTuple):
    """The room that the drone needs. The three reaches are in cells."""

    yaw: float
    altitude_m: float
    feet: float
    beside: float
    propellers: float
    headroom_m: float


class Terrain:
    def __init__(self, height_map: HeightMap, rig: Rig, position: Array, attitude: Array) -> None:
        self._map, self._rig, self._position = height_map, rig, position
        self._yaw = euler_from_quaternion(attitude)[2]
        self._foot_reach = rig.foot_offset_m * math.sqrt(2) + _FOOT_MARGIN_M

    @cached_property
    def window(self) -> tuple[Array, Array]:
        return self._map.window(self._position, _HALF_CELLS)

    @cached_property
    def _labelled(self) -> tuple[Array, Array]:
        return _label(self.window[0])

    def _cell(self, point: Array) -> tuple[float, float]:
        corner = self.window[1]
        return float(point[0] - corner[0]) / CELL_M, float(point[1] - corner[1]) / CELL_M

    def _surface(self, label: int) -> Surface:
        count, i, j, height, ii, ij, jj = self._labelled[1][label].tolist()
        angle, mean, spread = math.atan2(2 * ij, ii - jj) / 2, (ii + jj) / 2, math.hypot((ii - jj) / 2, ij)
        middle = np.array([*(self.window[1] + (i * CELL_M, j * CELL_M)), height])
        lengths = np.sqrt(12 * np.maximum([mean - spread, mean + spread], 0) + 1) * CELL_M
        if count * CELL_M**2 < 0.6 * lengths[0] * lengths[1]:  # a ring or an L has no top at its middle
            lengths[0] = count * CELL_M**2 / lengths[1]
        return Surface(
            middle, lengths, np.array([(-math.sin(angle), math.cos(angle)), (math.cos(angle), math.sin(angle))])
        )

    def fits(self, surface: Surface) -> bool:
        return bool(surface.lengths[0] > 2 * (self._rig.foot_offset_m + _FOOT_MARGIN_M))

    def platforms(self) -> list[Surface]:
        """Every raised surface that is wide enough for four feet and has a middle."""
        least_cells = (2 * self._rig.foot_offset_m / CELL_M) ** 2
        surfaces = [self._surface(int(label)) for label in np.flatnonzero(self._labelled[1][:, 0] > least_cells)]
        return [surface for surface in surfaces if self.fits(surface) and not surface.large]

    def surface_under(self, point: Array, with_feet: bool = False) -> Surface | None:
        """The tallest raised surface at a point or, `with_feet`, anywhere under a drone there."""
        radius = self._foot_reach + _SIDE_MARGIN_M if with_feet else CELL_M
        _, i, j = _tallest(self.window[0], self._cell(point), self._cell(point), radius / CELL_M)
        label = self._labelled[0][i, j] if i >= 0 else -1
        return self._surface(label) if label >= 0 and self._labelled[1][label, 0] >= _LEAST_CELLS else None

    def tallest(self, start: Array, end: Array, radius: float) -> float:
        """The highest known ground within `radius` of a line; 0 if none is known."""
        return _tallest(self.window[0], self._cell(start), self._cell(end), radius / CELL_M)[0]

    def lowest_flight(self, start: Array, end: Array) -> float:
        """The height of the feet at which they, or the propellers, would meet something along a line."""
        under_propellers = self.tallest(start, end, self._rig.propeller_reach_m + _PROPELLER_MARGIN_M)
        clear_of_propellers = under_propellers - self._rig.propeller_height_m + _PROPELLER_MARGIN_M
        return max(self.tallest(start, end, self._foot_reach), clear_of_propellers)

    def beside(self, point: Array) -> float:
        """The height of the tallest thing that feet here might drift into."""
        return self.tallest(point, point, self._foot_reach + _SIDE_MARGIN_M)

    def footing(self, point: Array, margin: float = _FOOT_MARGIN_M) -> tuple[Footing, float]:
        """Whether four feet would stand on one surface here, and its height."""
        verdict, height = _footing(self.window[0], self._cell(point), self._stance(margin))
        return Footing(verdict), self.lowest_flight(point, point) if math.isnan(height) else height

    def _stance(self, margin: float) -> _Stance:
        rig, more = self._rig, margin - _FOOT_MARGIN_M
        return _Stance(
            yaw=self._yaw,
            altitude_m=float(self._position[2]),
            feet=(rig.foot_offset_m + margin) / CELL_M,
            beside=(self._foot_reach + _SIDE_MARGIN_M + more) / CELL_M,
            propellers=(rig.propeller_reach_m + _PROPELLER_MARGIN_M + more) / CELL_M,
            headroom_m=rig.propeller_height_m - _PROPELLER_MARGIN_M,
        )

    def below(self) -> tuple[Below, float]:
        """What the drone would come down on, and its height."""
        footing, height = self.footing(self._position)
        firm: Below = "platform" if height > RAISED_M else "floor"
        return firm if footing is Footing.FIRM else "edge" if footing is Footing.UNEVEN else "unseen", height

    def safe_cells(self) -> Array:
        """The cells of the window on which four feet would stand on one raised surface."""
        return _safe_cells(self.window[0], self._stance(_FOOT_MARGIN_M))

    def nearest_firm(self, point: Array, reach: float) -> Array | None:
        """The closest place with room to spare for four feet."""
        for radius in np.arange(2 * CELL_M, reach, 2 * CELL_M):
            for angle in np.arange(16) * (math.tau / 16):
                spot = point[:2] + radius * np.array([math.cos(angle), math.sin(angle)])
                footing, height = self.footing(spot, margin=2.5 * _FOOT_MARGIN_M)
                if footing is Footing.FIRM:
                    return np.append(spot, height)
        return None


@njit(cache=True, nogil=True)
def _tallest(
    heights: Array, start: tuple[float, float], end: tuple[float, float], radius: float
) -> tuple[float, int, int]:
    di, dj = end[0] - start[0], end[1] - start[1]
    top, top_i, top_j, last = 0.0, -1, -1, len(heights) - 1
    for i in range(max(0, int(min(start[0], end[0]) - radius)), min(last, int(max(start[0], end[0]) + radius + 1)) + 1):
        for j in range(
            max(0, int(min(start[1], end[1]) - radius)), min(last, int(max(start[1], end[1]) + radius + 1)) + 1
        ):
            if heights[i, j] > top:
                along = min(max(((i - start[0]) * di + (j - start[1]) * dj) / (di * di + dj * dj + 1e-9), 0.0), 1.0)
                if (i - start[0] - along * di) ** 2 + (j - start[1] - along * dj) ** 2 <= radius * radius:
                    top, top_i, top_j = heights[i, j], i, j
    return top, top_i, top_j


@njit(cache=True, nogil=True)
def _under_feet(
    heights: Array, centre: tuple[float, float], yaw: float, half: float
) -> tuple[float, float, float, float]:
    """The known share of a turned square, and its lowest, mean and highest heights."""
    cos, sin, reach = math.cos(yaw), math.sin(yaw), int(half * 1.5) + 1
    cells = known = 0
    lowest, total, highest = 1e9, 0.0, -1e9
    for i in range(int(centre[0]) - reach, int(centre[0]) + reach + 1):
        for j in range(int(centre[1]) - reach, int(centre[1]) + reach + 1):
            di, dj = i - centre[0], j - centre[1]
            if max(abs(cos * di + sin * dj), abs(cos * dj - sin * di)) <= half:
                cells += 1
                if 0 <= i < len(heights) and 0 <= j < len(heights) and not np.isnan(heights[i, j]):
                    known += 1
                    lowest, total, highest = (
                        min(lowest, heights[i, j]),
                        total + heights[i, j],
                        max(highest, heights[i, j]),
                    )
    return known / max(cells, 1), lowest, total / max(known, 1), highest


@njit(cache=True, nogil=True)
def _footing(heights: Array, centre: tuple[float, float], stance: _Stance) -> tuple[int, float]:
    """A Footing's value, and the ground's height, which is NaN if none of it is known."""
    share, lowest, mean, highest = _under_feet(heights, centre, stance.yaw, stance.feet)
    if share == 0:
        return Footing.UNSEEN.value, np.nan
    noise = 2 * NOISE_AT_1M * min(max(stance.altitude_m - mean, 0.0), 2.5) ** 2
    if (
        max(highest - mean, mean - lowest) > _LEVEL_M + noise
        or _tallest(heights, centre, centre, stance.propellers)[0] > mean + stance.headroom_m
        # Once below the top of what is beside it, going on down is the shorter way.
        or mean + RAISED_M + noise < _tallest(heights, centre, centre, stance.beside)[0] < stance.altitude_m
    ):
        return Footing.UNEVEN.value, highest
    return Footing.FIRM.value if share > _SEEN_SHARE else Footing.UNSEEN.value, mean


@njit(cache=True, nogil=True)
def _safe_cells(heights: Array, stance: _Stance) -> Array:
    safe = np.zeros(heights.shape, np.bool_)
    for i, j in np.ndindex(heights.shape):
        if heights[i, j] > RAISED_M:
            safe[i, j] = _footing(heights, (float(i), float(j)), stance)[0] == Footing.FIRM.value
    return safe


@njit(cache=True, nogil=True)
def _label(heights: Array) -> tuple[Array, Array]:
    """Each raised cell's surface, and each surface's cell count, mean i, j and height, and covariance ii, ij, jj."""
    size = len(heights)
    labels, moments = np.full((size, size), -1, np.int32), np.empty((size * size, 7))
    pending, count = np.empty((size * size, 2), np.int32), 0
    for seed_i, seed_j in np.ndindex((size, size)):
        if labels[seed_i, seed_j] >= 0 or not heights[seed_i, seed_j] > RAISED_M:
            continue
        labels[seed_i, seed_j], pending[0, 0], pending[0, 1], waiting = count, seed_i, seed_j, 1
        sums = moments[count]
        sums[:] = 0
        while waiting:
            waiting -= 1
            i, j = np.int64(pending[waiting, 0]), np.int64(pending[waiting, 1])
            for k, term in enumerate(
                (1.0, i * 1.0, j * 1.0, heights[i, j] * 1.0, i * i * 1.0, i * j * 1.0, j * j * 1.0)
            ):
                sums[k] += term
            for a, b in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
                inside = 0 <= a < size and 0 <= b < size
                if (
                    inside
                    and labels[a, b] < 0
                    and heights[a, b] > RAISED_M
                    and abs(heights[a, b] - heights[i, j]) < _STEP_M
                ):
                    labels[a, b], pending[waiting, 0], pending[waiting, 1] = count, a, b
                    waiting += 1
        sums[1:] /= sums[0]
        sums[4], sums[5], sums[6] = sums[4] - sums[1] ** 2, sums[5] - sums[1] * sums[2], sums[6] - sums[2] ** 2
        count += 1
    return labels, moments[:count]
