"""Flies a drone that has left the fence back inside."""

import itertools
import math

import numpy as np

from alight.geometry import Array, limit_norm
from basestation.assistant.terrain import Terrain
from basestation.supervisor.fence import MARGIN_M, Fence
from basestation.supervisor.region import Point, as_point
from basestation.supervisor.route import Airspace, Search, search

_SPEED_MPS = 0.3
_HEIGHT_M = 0.6  # over what is mapped on the way; over zero if nothing is
_HEIGHT_SLACK_M = 0.05
_LOOK_AHEAD_M, _ARRIVED_M = 0.45, 0.03
_STEPS_PER_TICK = 60  # of the search


class WayBack:
    """One return. It keeps to its route for as long as that stays open, and holds while it has none."""

    def __init__(self, fence: Fence) -> None:
        self.blocked = False  # the latest search found no way
        self._fence = fence
        self._airspace: Airspace | None = None
        self._search: Search | None = None
        self._route: list[Point] = []
        self._goal: Point | None = None

    def fly(self, position: Array, velocity: Array, terrain: Terrain | None, pilot_climb_mps: float) -> Array:
        """The velocity for this tick. The pilot may add a climb."""
        here = as_point(position)
        if not (self._airspace and self._airspace.covers(here, MARGIN_M)):  # it may still be coasting or blown outward
            self._airspace, self._search, self._route = Airspace(self._fence, here), None, []
        airspace = self._airspace
        airspace.update(terrain, here, float(position[2]))
        obstacle_m = self._follow(airspace)
        if obstacle_m is None:
            self._plan(airspace)
            obstacle_m = self._follow(airspace)

        horizontal, climb = np.zeros(2), max(pilot_climb_mps, 0.0)
        if obstacle_m is not None:
            stopping, highest_m = self._fence.stopping, self._fence.highest_m
            rest = stopping.rest(position, velocity)
            height_m = min(_HEIGHT_M + (obstacle_m if math.isfinite(obstacle_m) else 0.0), highest_m)
            if position[2] >= height_m - _HEIGHT_SLACK_M:
                horizontal = limit_norm(stopping.gain * (self._route[0] - rest[:2]), _SPEED_MPS)
            if position[2] < height_m:
                climb = max(climb, _SPEED_MPS)
            if self._fence.too_high(position) and airspace.fits(obstacle_m) and airspace.can_stay(here):
                return np.append(horizontal, np.clip(stopping.gain * (highest_m - rest[2]), -_SPEED_MPS, 0.0))
        climb = self._fence.limit(np.array([0.0, 0.0, climb]), position, velocity)[2]
        return np.append(horizontal, climb)

    def _follow(self, airspace: Airspace) -> float | None:
        """Moves on along the route, and returns the tallest obstacle on the rest of it. None if there is no route."""
        here, route = airspace.position, self._route
        while len(route) > 1 and (distance_m := math.dist(here, route[0])) < _LOOK_AHEAD_M:
            if distance_m > _ARRIVED_M and not self._may_cut(airspace, route[1]):
                break
            del route[0]
        if route and airspace.within_limits(here, route[0]) and airspace.can_stay(route[-1]):
            obstacle_m = max(airspace.obstacle_m(*leg) for leg in itertools.pairwise([here, *route]))
            if airspace.passable(obstacle_m):
                return obstacle_m
        self._route = []
        return None

    def _may_cut(self, airspace: Airspace, waypoint: Point) -> bool:
        """Whether the drone can skip the next waypoint, and need no more height for it."""
        here, skipped = airspace.position, self._route[0]
        planned_m = max(airspace.obstacle_m(here, skipped), airspace.obstacle_m(skipped, waypoint))
        no_higher = airspace.obstacle_m(here, waypoint) <= planned_m + _HEIGHT_SLACK_M
        return no_higher and airspace.within_limits(here, waypoint)

    def _plan(self, airspace: Airspace) -> None:
        self._search = self._search or search(airspace, self._goal)
        try:
            for _ in range(_STEPS_PER_TICK):
                next(self._search)
        except StopIteration as finished:
            self._search, self._route = None, finished.value or []
            self.blocked = not self._route
            self._goal = self._route[-1] if self._route else self._goal
