"""Makes a policy's proposal safe and mannerly. It never chooses a platform. docs/assistant.md lists the manners."""

import math
from dataclasses import dataclass

import numpy as np

from alight.geometry import Array, limit_norm, planar_norm, ramp
from basestation.assistant import approach
from basestation.assistant.approach import COASTING_S, FIRM_MPS, GENTLE_MPS, MEANT_MPS, QUIET_MPS, TOUCHING_M
from basestation.assistant.decision import Proposal, Reason
from basestation.assistant.lock import COMMITTED_M, Lock
from basestation.assistant.observation import Observation
from basestation.assistant.policy_inputs import blend
from basestation.assistant.terrain import RAISED_M, Footing, Surface, Terrain

_LAST_STRETCH_M = (0.45, 0.25)  # the guard's centring takes over from the policy's steering between these
_CLEARING_REACH_M = 0.4
_HOLD_CLEARANCE_M = 0.25
# A steady draught or push can keep it off the middle for good. After a while, any firm footing near it will do.
_PATIENCE_S, _MOST_SLACK_M = (1.5, 3.5), 0.15
_LEAST_HOLD_M, _RECOVERY_MPS = 0.07, 0.08
_SLOW_MPS, _HASTE_PER_S = 0.14, 4.0
_UNSEEN_DESCENT_MPS = 0.22
_FLOOR_DESCENT_MPS = 0.5  # leaves time to hear the announcement and abort
_LOOK_S = (0.8, 5.0)  # the least and the most that a descent waits for the policy to choose
_FORGET_S = 0.6  # of flying elsewhere


@dataclass(frozen=True, eq=False)
class Guarded:
    velocity: Array
    reason: Reason
    target: Array | None = None
    ground_m: float | None = None


class Guard:
    def __init__(self) -> None:
        self._looked_s = self._elsewhere_s = 0.0
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._lock, self._stuck_s = Lock(), 0.0
        self._clear_spot: Array | None = None

    def step(self, now: Observation, elapsed_s: float, proposal: Proposal | None, terrain: Terrain) -> Guarded:
        """`proposal` is None when the assistant is blind or its model has failed."""
        stick, push = now.stick, planar_norm(now.stick)
        descending = stick[2] < -approach.DESCENDING_MPS
        self._elsewhere_s = 0.0 if descending else self._elsewhere_s + elapsed_s * (max(push, stick[2]) > QUIET_MPS)
        if push >= FIRM_MPS or self._elsewhere_s > _FORGET_S:
            self._start_afresh()
        if self._elsewhere_s > _FORGET_S:
            self._looked_s = 0.0
        lock = self._lock
        if stick[2] >= 0:
            return Guarded(stick, Reason.PILOT, lock.platform)

        self._stuck_s += elapsed_s * (lock.platform is not None and np.abs(now.velocity).max() < QUIET_MPS)
        if descending and push < FIRM_MPS:
            lock.update(now, elapsed_s, proposal, terrain, crossing=self._looked_s > _LOOK_S[1])
        if descending and lock.platform is not None:
            self._clear_spot = None
            guarded = self._fly_to(lock.platform, now, proposal, terrain)
        else:
            self._looked_s += elapsed_s
            guarded = self._descend_in_place(now, terrain, may_steer=descending and proposal is not None)
        if guarded.target is not None and guarded.target[2] < RAISED_M:
            guarded.velocity[2] = max(guarded.velocity[2], -_FLOOR_DESCENT_MPS)
        return guarded

    def _fly_to(self, target: Array, now: Observation, proposal: Proposal | None, terrain: Terrain) -> Guarded:
        position, offset = now.position, target - now.position
        steering = approach.centring(offset, now.velocity)
        if proposal is not None:
            learned = blend(now.stick, proposal.action)[:2]
            if learned @ steering > 0.5 * steering @ steering:
                steering += (learned - steering) * ramp(planar_norm(offset), *_LAST_STRETCH_M[::-1])

        # A foot that touches while the drone is being hurried sideways would trip it.
        steering = limit_norm(steering, _SLOW_MPS + _HASTE_PER_S * max(-offset[2] - TOUCHING_M, 0.0))

        keep_clear = approach.funnel_clearance(offset, now.velocity, _MOST_SLACK_M * ramp(self._stuck_s, *_PATIENCE_S))
        if self._lock.doubt_s:
            keep_clear = max(keep_clear, approach.LOOK_CLEARANCE_M)
        reason = Reason.STEERING if planar_norm(offset) > 0.1 else Reason.LANDING
        ground = target[2]
        in_the_way = terrain.lowest_flight(position, target)
        if planar_norm(offset) > 0.05 and in_the_way > max(position[2], ground) + TOUCHING_M:
            return Guarded(np.append(now.stick[:2], 0.0), Reason.BLOCKED, target)
        footing, under = terrain.footing(position)
        if footing is Footing.UNEVEN:
            keep_clear = max(
                keep_clear, min(_HOLD_CLEARANCE_M, 0.08 + planar_norm(offset)) + max(0, in_the_way - ground)
            )
            if planar_norm(offset) < 0.1 and position[2] - ground < keep_clear + 0.1:
                reason = Reason.EDGE
        elif planar_norm(offset) < COMMITTED_M and abs(under - ground) < RAISED_M:
            ground = under
            if position[2] - ground < TOUCHING_M and planar_norm(now.velocity) < _SLOW_MPS:
                keep_clear = 0.0
        elif in_the_way > ground + RAISED_M:
            keep_clear = max(keep_clear, in_the_way - ground + _HOLD_CLEARANCE_M)
        return Guarded(_share(now, steering, ground, keep_clear, footing), reason, target, ground)

    def _descend_in_place(self, now: Observation, terrain: Terrain, may_steer: bool) -> Guarded:
        position, stick = now.position, now.stick
        ahead = position[:2] + (now.velocity[:2] + stick[:2]) / 2 * COASTING_S
        moving = max(planar_norm(now.velocity), planar_norm(stick)) > _SLOW_MPS
        footing, ground = terrain.footing(position)

        fastest = _UNSEEN_DESCENT_MPS if footing is Footing.UNSEEN else math.inf

        def holding(reason: Reason, over: float, clearance: float) -> Guarded:
            velocity = _share(now, stick[:2], over, clearance, footing)
            velocity[2] = max(velocity[2], -fastest)
            if planar_norm(stick) >= FIRM_MPS and reason is not Reason.TOO_SMALL:
                reason = Reason.PUSHED
            return Guarded(velocity, reason if velocity[2] > stick[2] else Reason.PILOT)

        landed = footing is not Footing.UNEVEN and position[2] - ground < TOUCHING_M and not moving
        if may_steer and not landed:
            if self._looked_s < _LOOK_S[moving and self._clear_spot is None]:
                return holding(Reason.LOOKING, terrain.tallest(position, ahead, 0.7), approach.LOOK_CLEARANCE_M + 0.1)
            if planar_norm(stick) < MEANT_MPS and (steered := self._make_room(now, terrain, footing)):
                return steered

        if footing is Footing.UNEVEN:
            below = terrain.surface_under(position, with_feet=True)
            reason = Reason.TOO_SMALL if below and not terrain.fits(below) else Reason.EDGE
            over = max(terrain.lowest_flight(position, ahead), terrain.beside(position))
            return holding(reason, over, _HOLD_CLEARANCE_M)
        if moving:
            return holding(Reason.TOO_FAST, terrain.lowest_flight(position, ahead), _HOLD_CLEARANCE_M / 2)
        velocity = _share(now, stick[:2], ground, 0.0, footing)
        if footing is Footing.UNSEEN:
            velocity[2] = max(velocity[2], -fastest)
            return Guarded(velocity, Reason.UNSEEN)
        return Guarded(
            velocity, Reason.FLOOR if ground < RAISED_M else Reason.IN_PLACE, np.append(position[:2], ground), ground
        )

    def _make_room(self, now: Observation, terrain: Terrain, footing: Footing) -> Guarded | None:
        """Centre on the platform that the pilot has stopped over, or step off an edge."""
        position = now.position
        if (below := terrain.surface_under(position)) and _has_middle(terrain, below):
            self._lock.platform = below.landing_point(position)
            return self._fly_to(self._lock.platform, now, None, terrain)
        spot = self._clear_spot
        if spot is not None and (
            terrain.footing(spot)[0] is Footing.UNEVEN or planar_norm(spot - position) > _CLEARING_REACH_M
        ):
            spot = None
        if spot is None and footing is Footing.UNEVEN and position[2] - terrain.footing(position)[1] < 1.0:
            edge = terrain.surface_under(position, with_feet=True)
            if edge is None or terrain.fits(edge):
                spot = terrain.nearest_firm(position, _CLEARING_REACH_M)
        self._clear_spot = spot
        if spot is None:
            return None
        flown = self._fly_to(spot, now, None, terrain)
        arrived = Reason.FLOOR if spot[2] < RAISED_M else Reason.IN_PLACE
        reason = {Reason.STEERING: Reason.CLEARING, Reason.LANDING: arrived}.get(flown.reason, flown.reason)
        return Guarded(flown.velocity, reason, spot, flown.ground_m)


def _has_middle(terrain: Terrain, surface: Surface) -> bool:
    return terrain.fits(surface) and not surface.large


def _share(now: Observation, steering: Array, ground: float, keep_clear: float, footing: Footing) -> Array:
    """Steering as far as the pilot's push allows it, and their descent as far as the ground does."""
    pilots = ramp(planar_norm(now.stick), GENTLE_MPS, FIRM_MPS) ** 3
    horizontal = now.stick[:2] if math.isclose(pilots, 1.0) else steering + (now.stick[:2] - steering) * pilots
    fastest = approach.fastest_descent(now.position[2] - ground, now.velocity[2], keep_clear)
    if footing is Footing.UNEVEN and 0.01 < now.position[2] - ground < _LEAST_HOLD_M:
        fastest = -_RECOVERY_MPS  # a long hold sinks a little with every downdraught, and would end on the edge
    return np.append(horizontal, max(now.stick[2], -fastest))
