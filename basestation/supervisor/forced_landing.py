"""Brings the drone down when the land button or a fault asks for it."""

import math
from dataclasses import replace

import numpy as np

from alight import refuge
from alight.geometry import Array, limit_norm, planar_norm
from alight.link.messages import Pose, Refuge
from basestation.assistant import parameters as p
from basestation.assistant.decision import Decision, Health, Reason, State
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.terrain import Terrain
from basestation.supervisor.faults import Reaction
from basestation.supervisor.refuges import Refuges

# From the fault to the ground. Nothing moves a deadline later.
DEADLINES_S = {Reaction.LAND: 30.0, Reaction.LAND_NOW: 20.0, Reaction.DOWN: 12.0}
_NEAR_S = 12.0  # before the deadline, the pilot can no longer pause it, and the guard no longer take its time
_LAST_RESORT_MPS, _LAST_RESORT_SPARE_S = 0.45, 2.0  # its mean speed, and the time for starting and for short outages
_PATIENCE_S = 1.5  # with a guard that has nowhere to go
_PAUSE_S = 5.0  # a GPS jump drags the drone for this long
_SEARCH_PERIOD_S = 0.3
_SIDEWAYS_PER_CLEARANCE_PER_S = 0.6
_WAITING_CLEARANCE_M, _TOUCHING_M = 0.5, 0.06
_LOOKOUT_M = 1.2  # with nowhere to go it climbs this high, since from low down the cameras see little
_FOR_THE_PILOT = (Reason.ASKING, Reason.OBSTRUCTED, Reason.DISTURBED)  # after the land button, they choose what follows


class Deadline:
    """When a fault must have the drone on the ground. Outages, pauses and restarts do not stop this clock."""

    def __init__(self, at: float = math.inf) -> None:
        self.at = at
        self.left_s = math.inf
        self.overdue = False  # there is only time left to come straight down

    def update(self, now: float, reactions: set[Reaction], clearance_m: float) -> None:
        """It binds only while such a fault is present."""
        limits_s = [DEADLINES_S[each] for each in reactions & DEADLINES_S.keys()]
        self.at = min(self.at, now + min(limits_s, default=math.inf))
        self.left_s = self.at - now if limits_s else math.inf
        needed_s = clearance_m / _LAST_RESORT_MPS + _LAST_RESORT_SPARE_S
        self.overdue = bool(limits_s) and (self.overdue or self.left_s < needed_s)

    @property
    def near(self) -> bool:
        return self.overdue or self.left_s < _NEAR_S


class ForcedLanding:
    """One landing. The guard flies it while it gets on; then it goes to a refuge; at the deadline it comes down."""

    def __init__(self, refuges: Refuges) -> None:
        self.stranded = False  # the guard is getting nowhere, and the map has no refuge
        self._refuges = refuges
        self._refuge: Refuge | None = None
        self._sinking = False  # toward the refuge
        self._progress_at: float | None = None
        self._searched_at = -math.inf
        self._pause_ends_at = math.inf

    def may_pause(self, now: float, deadline: Deadline) -> bool:
        """Call while something drags the drone sideways. It waits only once, so that nothing can keep it up."""
        self._pause_ends_at = min(self._pause_ends_at, now + _PAUSE_S)
        return now < self._pause_ends_at and not deadline.near

    def steer(
        self, now: float, pose: Pose, stick: Array, guarded: Decision, terrain: Terrain, deadline: Deadline
    ) -> Decision | None:
        """None while the guard flies it. The pilot's sideways stick stays live, through the guard."""
        position, velocity = np.array(pose.position), np.array(pose.velocity)
        # Its feet may be down already, and neither a drifting pose nor a new refuge must lift it off again.
        touching = self._refuge and self._sinking and position[2] - self._refuge.spot[2] < _TOUCHING_M
        if not touching:
            self._choose(now, position, planar_norm(stick) > p.GENTLE_MPS, guarded, terrain, deadline)
        decision = guarded
        if self._refuge:
            spot = np.array(self._refuge.spot)
            wanted = refuge.fly_to(self._refuge, position, velocity)
            if touching:
                wanted[2] = -refuge.SOFT_MPS
            self._sinking = bool(wanted[2] < 0)
            decision = replace(guarded, velocity=wanted, reason=Reason.CLEARING, target=spot, ground_m=float(spot[2]))
        clearance_m = position[2] - terrain.ground_below_m
        lost = self.stranded and guarded.state is State.HOLDING and guarded.health is Health.OK
        if lost and not deadline.near and p.MIN_HOLD_CLEARANCE_M < clearance_m < _LOOKOUT_M:
            return replace(decision, velocity=np.append(decision.velocity[:2], refuge.SOFT_MPS))
        if not deadline.overdue:
            return decision if self._refuge else None
        across = limit_norm(decision.velocity[:2], p.SLOW_MPS + _SIDEWAYS_PER_CLEARANCE_PER_S * max(clearance_m, 0))
        return replace(decision, velocity=np.append(across, -refuge.descent_mps(clearance_m)), reason=Reason.IN_PLACE)

    def _choose(
        self, now: float, position: Array, pushed: bool, guarded: Decision, terrain: Terrain, deadline: Deadline
    ) -> None:
        landing = guarded.state in (State.LANDING, State.CREEPING) and guarded.velocity[2] < -p.DESCENDING_MPS
        waiting = guarded.reason in _FOR_THE_PILOT and deadline.left_s == math.inf
        approaching = guarded.state in (State.APPROACHING, State.LANDING) and not deadline.near
        approaching &= guarded.target is None or self._refuges.within_reach(position, guarded.target)
        if self._progress_at is None or pushed or (not self._refuge and (landing or approaching or waiting)):
            self._progress_at, self._refuge, self.stranded = now, None, False
        if self._refuge:
            self._refuge = self._refuges.check(terrain, position, np.array(self._refuge.spot))
        if not self._refuge and now - self._progress_at > _PATIENCE_S and now - self._searched_at > _SEARCH_PERIOD_S:
            self._searched_at, self._refuge = now, self._refuges.find(terrain, position, blind=False)
            self.stranded = self._refuge is None


def straight_down(pose: Pose, terrain: Terrain, may_wait: bool) -> Array:
    """For a drone that cannot be steered. If it hovers still over bad ground, the safety pilot is given time."""
    clearance_m = pose.position[2] - terrain.ground_below_m
    bad_ground = terrain.underfoot[0] not in (Footing.FIRM, Footing.UNMEASURED)
    may_wait &= bad_ground and planar_norm(pose.velocity) < p.SLOW_MPS
    waits = may_wait and p.MIN_HOLD_CLEARANCE_M < clearance_m < _WAITING_CLEARANCE_M
    return np.array([0.0, 0.0, 0.0 if waits else -refuge.descent_mps(clearance_m)])
