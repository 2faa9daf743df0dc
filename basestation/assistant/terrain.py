"""Questions about the ground near the drone: where four feet fit, how low it may fly, and how far it may go."""

import math
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from alight.geometry import Array, euler_from_quaternion, planar_norm
from alight.rig import Rig
from basestation.assistant import parameters as p
from basestation.assistant.mapping import sweeps
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.footing import Footing, Ground, Stance, firm_cells, first_firm, judge
from basestation.assistant.mapping.surfaces import RAISED_M, Surface
from basestation.assistant.mapping.world_map import Survey

_SAME_LEVEL_M = 0.75 * RAISED_M

Below = Literal["platform", "floor", "edge", "unseen"]


class Caution(IntEnum):
    """Which of the map's tops count as obstacles; each is an index into Tops."""

    CERTAIN, SEEN, FEARED, UNSEEN = range(4)


class Terrain:
    """A survey of the world map, as it bears on a drone of this shape at this pose."""

    def __init__(self, survey: Survey, rig: Rig, position: Array, attitude: Array, doubt_m: float = 0.0) -> None:
        """`doubt_m` is how far a drift may have put the drone from that pose. It widens the berths."""
        self.window, self.platforms, self.ground_m = survey.window, survey.platforms, survey.ground_m
        self.tops = survey.tops
        self._survey, self._rig, self._position, self._attitude = survey, rig, position, attitude
        self._doubt_m = doubt_m
        self._here = self.window.cell(position)
        self._yaw = euler_from_quaternion(attitude)[2]
        self._ground = Ground(
            survey.window.heights, survey.window.sigmas, survey.window.dark, self.tops.seen, self.tops.feared
        )
        self.foot_reach_m = math.hypot(*rig.foot_offset_m)
        self.berth_m = rig.propeller_reach_m + p.BERTH_M + doubt_m  # from the drone's middle
        self._headroom_m = rig.propeller_height_m - p.UNDER_PROPELLERS_M

    def shifted(self, shift: Array) -> "Terrain":
        """The same, in a frame that is displaced sideways."""
        return Terrain(self._survey.shifted(shift), self._rig, self._position + shift, self._attitude, self._doubt_m)

    def footing(self, point: Array, margin_m: float = p.LANDING_MARGIN_M) -> tuple[Footing, float]:
        """What four feet would meet at a point, and its height, which is NaN if none of it is measured."""
        verdict, height = judge(self._ground, self.window.cell(point), self._stance(margin_m))
        return Footing(verdict), height

    @cached_property
    def underfoot(self) -> tuple[Footing, float]:
        return self.footing(self._position)

    def nearest_firm(self, point: Array, reach_m: float, margin_m: float, height: float | None = None) -> Array | None:
        """The nearest firm spot at this height, or else at any that is lower than the feet."""
        low, high = (
            (-math.inf, self._position[2]) if height is None else (height - _SAME_LEVEL_M, height + _SAME_LEVEL_M)
        )
        offsets = offsets_by_distance(round(reach_m / CELL_M))
        stance = self._stance(margin_m + min(self._doubt_m, p.DRIFT_MARGIN_M))
        found, found_m = first_firm(self._ground, self.window.cell(point), offsets, stance, low, high)
        if found < 0:
            return None
        spot = point[:2] + offsets[found] * CELL_M
        return np.append(spot, found_m)

    def _stance(self, margin_m: float) -> Stance:
        more_m = margin_m - p.LANDING_MARGIN_M
        return Stance(
            yaw=self._yaw,
            altitude_m=float(self._position[2]),
            feet_ahead=self._rig.foot_offset_m[0] / CELL_M,
            feet_aside=self._rig.foot_offset_m[1] / CELL_M,
            margin=margin_m / CELL_M,
            legs=(self.foot_reach_m + p.LEG_BERTH_M + more_m) / CELL_M,
            propellers=(self.berth_m + more_m) / CELL_M,
            headroom_m=self._headroom_m,
            flat_m=p.FLAT_M,
        )

    def surface_at(self, point: Array) -> Surface | None:
        i, j = (round(index) for index in self.window.cell(point))
        labels = self._survey.labels
        label = labels[i, j] if 0 <= i < len(labels) and 0 <= j < len(labels) else -1
        return next((surface for surface in self._survey.surfaces if surface.label == label), None)

    def is_open(self, spot: Array, radius_m: float | None = None) -> bool:
        """Whether nothing may reach the propellers' height within a radius of a spot; by default, within the berth."""
        cell, radius = self.window.cell(spot), self._berth_radius if radius_m is None else radius_m / CELL_M
        return sweeps.highest(self.tops.feared, cell, cell, radius, math.inf) <= spot[2] + self._headroom_m

    def may_be_overhung(self, spot: Array) -> bool:
        """Whether something stands near a spot that goes on up out of view, and so may reach over it."""
        cell = self.window.cell(spot)
        return sweeps.highest(self.tops.certain, cell, cell, p.OVERHANG_REACH_M / CELL_M, math.inf) == math.inf

    def is_dark_near(self, point: Array, radius_m: float) -> bool:
        return self._any_near(self.window.dark, point, radius_m)

    def _any_near(self, cells: Array, point: Array, radius_m: float) -> bool:
        cell = self.window.cell(point)
        return sweeps.highest(cells.view(np.uint8), cell, cell, radius_m / CELL_M) > 0

    def over_small_top(self) -> bool:
        """Whether the drone is over something raised that is narrower than its feet."""
        surface = self.surface_at(self._position)
        if surface is None:
            return self.highest(self._position, CELL_M) > self.ground_m + RAISED_M
        needed_m = 2 * (np.sort(self._rig.foot_offset_m) + p.KEPT_MARGIN_M)
        return surface.base_m is not None and bool((surface.lengths < needed_m).any())

    def is_floor(self, point: Array) -> bool:
        """Unless the ground at this point is seen to be raised, and no platform stands on it."""
        surface = self.surface_at(point)
        if surface is None or surface.base_m is None:
            return True
        bases = (platform.top.base_m for platform in self.platforms)
        return any(base is not None and abs(base - surface.middle[2]) < RAISED_M for base in bases)

    @property
    def ground_below_m(self) -> float:
        """The height that the feet would meet; where that is unmeasured, the height of the ground around."""
        height = self.underfoot[1]
        return self.ground_m if math.isnan(height) else height

    def below(self) -> tuple[Below, float]:
        """What the drone would come down on, and its height."""
        footing, height = self.underfoot[0], self.ground_below_m
        if footing is Footing.FIRM:
            return "floor" if self.is_floor(self._position) else "platform", height
        return "unseen" if footing is Footing.UNMEASURED else "edge", height

    def safe_cells(self) -> Array:
        """The cells of the window on which four feet would stand on a raised surface."""
        raised = [surface.label for surface in self._survey.surfaces if surface.base_m is not None]
        return firm_cells(self._ground, np.isin(self._survey.labels, raised), self._stance(p.LANDING_MARGIN_M))

    @cached_property
    def in_the_way(self) -> Array:
        """The cells of the window with something that reaches the propellers' present height."""
        return self.tops.seen > self._position[2] + self._headroom_m

    @property
    def has_doubts(self) -> bool:
        return self.tops.seen is not self.tops.certain

    def disturbed(self, point: Array) -> bool:
        """Whether the ground round a point has lately changed, or is rolling."""
        rolling = any(platform.rolling and platform.top.covers(point) for platform in self.platforms)
        return rolling or self._any_near(self.window.changed, point, p.DISTURBANCE_RADIUS_M)

    def highest(self, end: Array, radius_m: float) -> float:
        """The highest thing seen below the feet, within a radius of the way to `end`."""
        below = float(self._position[2])
        return sweeps.highest(self.tops.seen, self._here, self.window.cell(end), radius_m / CELL_M, below)

    def lowest_flight(self, start: Array, end: Array) -> float:
        """The height of the feet at which they, or the propellers' berth, would meet something along a line.

        It is +inf before an unknown top, and -inf where nothing is mapped. A berth that the drone is already
        inside counts only if the line goes further in.
        """
        cells = self.window.cell(start), self.window.cell(end)
        feet = sweeps.highest(self.tops.feared, *cells, (self.foot_reach_m + p.LANDING_MARGIN_M) / CELL_M, math.inf)
        radius = min(self._berth_radius, self._intruder[0] - 1e-3)
        return max(feet, sweeps.highest(self.tops.feared, *cells, radius, math.inf) - self._headroom_m)

    def is_blocked(self, end: Array) -> bool:
        """Whether something stands in the straight way to a point that the drone is not yet over."""
        far = planar_norm(end - self._position) > p.OFF_SPOT_M
        return far and self.lowest_flight(self._position, end) > self._position[2]

    @property
    def _berth_radius(self) -> float:
        return self.berth_m / CELL_M

    @cached_property
    def _intruder(self) -> tuple[float, float, float]:
        level = float(self._position[2]) + self._headroom_m
        return sweeps.nearest(self.tops.feared, self._here, self._berth_radius, level)

    def way_out(self) -> Array | None:
        """The direction away from whatever is well inside the propellers' berth, if anything is."""
        distance, *away = self._intruder
        if distance > self._berth_radius - 1:
            return None
        return np.array(away) / max(math.hypot(*away), 1.0)

    def way_is_seen(self, end: Array) -> bool:
        """Whether anything tall inside the berth would have shown, all the way to a point."""
        way = self._here, self.window.cell(end), self._berth_radius + 1
        hidden = sweeps.highest(self.tops.unseen, *way, math.inf) > end[2] + self._headroom_m
        return not hidden and sweeps.highest(self.window.glimpsed.view(np.uint8), *way) < 1

    def shortfall(self, legs: Array, feet_m: float, caution: Caution) -> Array:
        """By how much a move of these straight legs ends short, if it slides along what it meets."""
        travel_m, reach_m = sum(map(planar_norm, legs)), self._rig.propeller_reach_m
        tops = self.tops[caution]
        # The ground that it stands or hovers on is no obstacle.
        under = self.highest(self._position, min(self._rig.foot_offset_m)) + RAISED_M
        at_propellers, at_feet = max(feet_m, under) + self._headroom_m, max(feet_m - p.UNDER_FEET_M, under)
        if caution is Caution.UNSEEN:  # what is already under the propellers cannot be as high as they are
            layers = [self._obstacles(tops, travel_m, at_propellers, reach_m, 2 * CELL_M, skip_m=reach_m)]
        else:
            layers = [
                self._obstacles(tops, travel_m, at_propellers, reach_m, p.BERTH_M + self._doubt_m),
                self._obstacles(tops, travel_m, at_feet, self.foot_reach_m, p.LEG_BERTH_M + self._doubt_m),
            ]
        i, j, met = sweeps.slide(np.concatenate(layers), legs / CELL_M)
        return legs.sum(axis=0) - (i * CELL_M, j * CELL_M) if met else np.zeros(2)

    def _obstacles(
        self, tops: Array, travel_m: float, above: float, body_m: float, berth_m: float, skip_m: float = 0.0
    ) -> Array:
        sizes = body_m / CELL_M, berth_m / CELL_M, skip_m / CELL_M
        return sweeps.obstacles(tops, self._here, travel_m / CELL_M, float(above), *sizes)


@lru_cache(maxsize=8)
def offsets_by_distance(reach: int) -> Array:
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T.astype(float)
    distances = np.hypot(*offsets.T)
    order = np.argsort(distances, kind="stable")
    return offsets[order[distances[order] <= reach]]
