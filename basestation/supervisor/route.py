"""Finds a way from outside the fence to a place well inside, round or over what the map holds."""

import heapq
import itertools
import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from basestation.assistant.terrain import Terrain
from basestation.supervisor.fence import MARGIN_M, Fence
from basestation.supervisor.region import Point

_MIN_CLEARANCE_M = 0.2  # under the feet, where the ceiling allows no more
_CELL_M = 0.2
_MAX_DETOUR_M = 1.3  # from the direct way; the map ends soon after
_IN_VIEW_M = 1.1  # this near the drone, the map covers a leg and its berth
_PROBE_M = 0.05
_LOYALTY = 0.5  # the cost of each metre by which a new way ends apart from the last one
_MAX_STEPS = 3000

Search = Generator[None, None, list[Point] | None]


class Airspace:
    """Which straight legs one return may fly, and how high. Its limits are fixed where the return began."""

    def __init__(self, fence: Fence, origin: Point) -> None:
        self.fence, self._origin = fence, origin
        self._direct_end = fence.home.nearest(origin)
        # Nobody has said that the space outside the fence is empty, so a detour goes hardly any further out.
        depth_m = fence.outer.depth(origin)
        self._min_depth_m = fence.reach_m if depth_m >= fence.reach_m else depth_m - MARGIN_M
        self._blocked: set[tuple[Point, Point]] = set()
        self._terrain: Terrain | None = None
        self.position, self.height_m = origin, 0.0

    def update(self, terrain: Terrain | None, position: Point, height_m: float) -> None:
        self._terrain, self.position, self.height_m = terrain, position, height_m

    def covers(self, point: Point, slack_m: float = 0.0) -> bool:
        near = _distance_to_line(point, self._origin, self._direct_end) <= _MAX_DETOUR_M + slack_m
        return near and self.fence.outer.depth(point) >= self._min_depth_m - slack_m

    def obstacle_m(self, start: Point, end: Point) -> float:
        """The height at which the drone would meet something on a leg; -inf if nothing is mapped there."""
        return self._terrain.lowest_flight(np.array(start), np.array(end)) if self._terrain else -math.inf

    def fits(self, obstacle_m: float) -> bool:
        """Whether there is room to fly between an obstacle and the ceiling."""
        return obstacle_m + _MIN_CLEARANCE_M <= self.fence.highest_m

    def passable(self, obstacle_m: float) -> bool:
        """A drone that is over the ceiling may keep its height, but no drone climbs there."""
        return self.fits(obstacle_m) or obstacle_m + _MIN_CLEARANCE_M <= self.height_m

    def within_limits(self, start: Point, end: Point, margin_m: float = 0.0) -> bool:
        clear_of_zones = self.fence.zones.keeps_outside(start, end, self.fence.reach_m + margin_m)
        return clear_of_zones and self.fence.outer.keeps_inside(start, end, self._min_depth_m - MARGIN_M + margin_m)

    def can_stay(self, point: Point) -> bool:
        """Whether the drone fits under the ceiling here."""
        # The map leaves out what is near and not approached, so approach each side.
        x, y = point
        ends = (x + _PROBE_M, y), (x - _PROBE_M, y), (x, y + _PROBE_M), (x, y - _PROBE_M)
        return all(self.fits(self.obstacle_m(point, end)) for end in ends)

    def survey(self, start: Point, end: Point) -> float | None:
        """A new leg's obstacle height, or None if it is closed.

        A leg that the map closed stays closed while it is out of view. Otherwise the far side of a long wall would
        always look open, and the drone would fly to and fro.
        """
        leg = start, end
        if leg in self._blocked and math.dist(self.position, start) > _IN_VIEW_M:
            return None
        if not self.within_limits(start, end, MARGIN_M):
            return None
        if self.passable(obstacle_m := self.obstacle_m(start, end)):
            self._blocked.discard(leg)
            return obstacle_m
        if start == _snap(start):  # no other leg comes up again
            self._blocked.add(leg)
        return None


class _Step(NamedTuple):
    """A way that the search may go on with. The cheapest estimate sorts first."""

    estimate: float
    cost: float  # metres flown and climbed
    way: tuple[Point, ...]
    height_m: float  # that it has climbed to
    surveyed: bool  # its last leg is open, and the climb for it is in the cost
    home: bool


def search(airspace: Airspace, last_goal: Point | None) -> Search:
    """A* over a grid, with a straight leg home from any cell. It yields after each step, so that it can span ticks.

    Returns the waypoints, or None if there is no way.
    """
    home = airspace.fence.home
    queue = [_Step(0.0, 0.0, (airspace.position,), airspace.height_m, surveyed=True, home=False)]
    reached: set[Point] = set()
    for _ in range(_MAX_STEPS):
        if not queue:
            break
        step = heapq.heappop(queue)
        here = step.way[-1]
        if here in reached and not step.home:
            continue
        if not step.surveyed:
            obstacle_m = airspace.survey(*step.way[-2:])
            if obstacle_m is not None and (not step.home or airspace.can_stay(here)):
                climb_m = max(obstacle_m + _MIN_CLEARANCE_M - step.height_m, 0.0)
                estimate, cost, height_m = step.estimate + climb_m, step.cost + climb_m, step.height_m + climb_m
                heapq.heappush(queue, step._replace(estimate=estimate, cost=cost, height_m=height_m, surveyed=True))
        elif step.home:
            return list(step.way[1:])
        else:
            reached.add(here)
            goal = home.nearest(here)
            cost = step.cost + math.dist(here, goal) + (_LOYALTY * math.dist(goal, last_goal) if last_goal else 0.0)
            heapq.heappush(queue, _Step(cost, cost, (*step.way, goal), step.height_m, surveyed=False, home=True))
            for cell in _cells_around(here):
                if cell not in reached and airspace.covers(cell):
                    cost = step.cost + math.dist(here, cell)
                    estimate = cost + max(-home.depth(cell), 0.0)
                    way = (*step.way, cell)
                    heapq.heappush(queue, _Step(estimate, cost, way, step.height_m, surveyed=False, home=False))
        yield
    return None


def _snap(point: Point, i: int = 0, j: int = 0) -> Point:
    """The nearest cell, or the one that is `i` and `j` cells from it."""
    return (round(point[0] / _CELL_M) + i) * _CELL_M, (round(point[1] / _CELL_M) + j) * _CELL_M


def _cells_around(point: Point) -> Iterator[Point]:
    return (_snap(point, i, j) for i, j in itertools.product((-1, 0, 1), repeat=2))


def _distance_to_line(point: Point, start: Point, end: Point) -> float:
    offset, along = complex(*point) - complex(*start), complex(*end) - complex(*start)
    share = min(max((offset / along).real, 0.0), 1.0) if along else 0.0
    return abs(offset - share * along)
