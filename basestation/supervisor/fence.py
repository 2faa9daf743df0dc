"""Keeps the propeller tips inside the fence's outline, out of its keep-out zones, and under its ceiling."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
import shapely

from alight.errors import AlightError
from alight.geometry import Array, Vector
from alight.rig import Rig
from basestation.stopping import Stopping
from basestation.supervisor.drift_margin import MAX_DRIFT_MARGIN_M
from basestation.supervisor.fence_config import FenceConfig
from basestation.supervisor.region import Region, as_point

MARGIN_M = 0.15  # kept in hand against gusts and overshoot
_HOME_MARGIN_M = 0.25  # a return aims further in than the margin, so that it gets there
_WIDENING_M = 0.1  # the margin for drift grows in these steps
_CEILING_SHARE = 0.3  # of the drift, since a barometer drifts less than flow or GPS
_ARC_SIDES = 12  # to a quarter turn, where the margin rounds a corner
_PENDING_SHARE = 0.6  # of the coasting time: for so long a command may not yet show in the velocity
_PENDING_STRIDE_S = 0.13  # between the commands that stand for the rest


class PendingCommands:
    """The latest commands, which the drone may still act on."""

    def __init__(self, stopping: Stopping) -> None:
        self._life_s = _PENDING_SHARE * stopping.coasting_s
        self._sent: deque[tuple[float, Vector]] = deque()

    def add(self, now: float, velocity: Vector) -> None:
        self._sent.appendleft((now, velocity))
        while now - self._sent[-1][0] > self._life_s:
            self._sent.pop()

    @property
    def velocities(self) -> list[Vector]:
        velocities, kept_at = [], math.inf
        for sent_at, velocity in self._sent:
            if kept_at - sent_at > _PENDING_STRIDE_S:
                velocities.append(velocity)
                kept_at = sent_at
        return velocities


class Fence:
    """Measures the drone's room, and brakes it so that some is always left."""

    def __init__(self, config: FenceConfig, rig: Rig, about_take_off: bool = False) -> None:
        """`about_take_off` is for an arena that is set at take-off, and then drifts."""
        self.stopping = Stopping(config.coasting_s)
        self.reach_m = rig.propeller_reach_m
        self._ceiling_m = config.height_m - rig.propeller_height_m  # for the feet
        self._steps, self.drift_m = 0, 0.0

        outer, *each_zone = config.shapes
        zones = shapely.union_all(each_zone)
        free = outer.difference(zones) if each_zone else outer
        inner, home = (
            free.buffer(-self.reach_m - margin, quad_segs=_ARC_SIDES) for margin in (MARGIN_M, _HOME_MARGIN_M)
        )
        if home.is_empty or self.highest_m < 0:
            width_m, height_m = 2 * (self.reach_m + _HOME_MARGIN_M), config.height_m - self.highest_m
            raise AlightError(
                f"The fence leaves this drone no room to fly: it needs a clear space over {width_m:.2f} m across and "
                f"{height_m:.2f} m high. Enlarge the fence or shrink its keep-out zones; the sizes are in metres."
            )
        self.outer, self.zones = Region(outer), Region(zones)
        self.home = Region(home)  # where a return may end
        self._free = Region(free)  # for the propeller tips
        self._inners = [Region(inner)]  # where the body's origin may come to rest, by steps of widening
        if not about_take_off:
            return
        if self.home.depth((0.0, 0.0)) < 0:
            raise AlightError(
                'With mocap.system = "none" the fence is about the take-off point, [0, 0], which needs '
                f"{self.reach_m + _HOME_MARGIN_M:.2f} m of room on every side. Move the fence's corners or zones."
            )
        for step in range(1, round(MAX_DRIFT_MARGIN_M / _WIDENING_M) + 1):
            narrower = free.buffer(-self.reach_m - MARGIN_M - step * _WIDENING_M, quad_segs=_ARC_SIDES)
            if not narrower.is_empty:
                self._inners.append(Region(narrower))

    @property
    def highest_m(self) -> float:
        """For the feet, in any flight that Alight plans. It sinks as the estimate drifts."""
        return self._ceiling_m - 2 * MARGIN_M - _CEILING_SHARE * self.drift_m

    @property
    def widened_m(self) -> float:
        """The margin that it now keeps for drift."""
        return self._steps * _WIDENING_M

    @property
    def _inner(self) -> Region:
        return self._inners[self._steps]

    def widen(self, drift_m: float, position: Array, velocity: Array) -> None:
        """Keep a margin for this much drift, as far as the drone is clear of it. A margin must never push the drone."""
        self.drift_m, here, rest = drift_m, as_point(position), as_point(self.stopping.rest(position, velocity))
        wanted = min(round(drift_m / _WIDENING_M), len(self._inners) - 1)
        while self._steps and (self._steps > wanted or self._inner.depth(here) < -MARGIN_M):
            self._steps -= 1
        while self._steps < wanted and min(map(self._inners[self._steps + 1].depth, (here, rest))) >= 0:
            self._steps += 1

    def room(self, position: Array) -> float:
        """From the propeller tips to the nearest wall, zone or the ceiling; negative outside."""
        return min(self.room_beside(position), self._ceiling_m - float(position[2]))

    def room_beside(self, position: Array) -> float:
        return self._free.depth(as_point(position)) - self.reach_m

    def well_inside(self, position: Array) -> bool:
        return self.room(position) >= MARGIN_M

    def may_rest_at(self, point: Array) -> bool:
        """Whether `limit` lets the drone get there."""
        return self._inner.depth(as_point(point)) >= 0

    def allows_way(self, start: Array, end: Array) -> bool:
        """Whether a straight flight keeps the propellers inside or, from outside, takes them no further out."""
        return self._free.keeps_inside(as_point(start), as_point(end), self.reach_m + MARGIN_M / 2)

    def too_high(self, position: Array) -> bool:
        return bool(position[2] > self._ceiling_m - MARGIN_M)

    def limit(self, wanted: Array, position: Array, velocity: Array, pending: Sequence[Vector] = ()) -> Array:
        """The nearest velocity to `wanted` that keeps the drone's whole way to a stop inside. It may slide.

        `pending` holds the latest commands. A lunge to one side of a pillar and then one to the other are each safe
        alone, but together they fly the drone into it.
        """
        rests = self.stopping.rest(position, np.array([velocity, *pending]))
        x, y = self.stopping.brake(wanted, position, velocity, lambda goal: self._reachable(position, rests, goal))
        top_m = self._ceiling_m - MARGIN_M - _CEILING_SHARE * self.drift_m
        climb = min(wanted[2], self.stopping.gain * (top_m - rests[0, 2]))
        # It may brake, but never moves a drone that is at rest.
        return np.array([x, y, max(climb, min(wanted[2], -velocity[2], 0.0))])

    def _reachable(self, position: Array, rests: Array, goal: Array) -> Array:
        here = as_point(position)
        start = self._inner.nearest(here)
        # In a gap too narrow for the margins, the nearest place with room may lie behind a wall.
        if math.dist(here, start) > MARGIN_M and not self._free.keeps_inside(here, start, self.reach_m):
            return position[:2]
        return np.array(self._inner.slide(start, rests[:, :2].copy(), as_point(goal)))
