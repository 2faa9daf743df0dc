"""Makes a policy's proposal safe and mannerly. docs/assistant.md lists the manners."""

import math
from dataclasses import dataclass

import numpy as np

from alight.geometry import Array, clamp, planar_norm, ramp
from basestation.assistant import landing
from basestation.assistant import parameters as p
from basestation.assistant.decision import HOLDING, Choice, Proposal, Reason, State
from basestation.assistant.descent import Descent, is_moving
from basestation.assistant.guarding.consent import Consent
from basestation.assistant.guarding.limits import LIMITS, Context
from basestation.assistant.guarding.matching import next_along, platforms_below
from basestation.assistant.guarding.preview import Preview
from basestation.assistant.guarding.reasons import explain
from basestation.assistant.guarding.selector import TargetSelector, has_looked
from basestation.assistant.guarding.spots import has_room_below, is_too_late
from basestation.assistant.guarding.states import Facts, next_state
from basestation.assistant.guarding.steady_reason import SteadyReason
from basestation.assistant.guarding.steering import wanted_velocity
from basestation.assistant.guarding.wish import Wish
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping


@dataclass(frozen=True, eq=False)
class Guarded:
    """The guard's answer."""

    velocity: Array
    state: State
    reason: Reason
    target: Array | None
    ground_m: float | None
    candidate: Array | None
    on_platform: bool
    choice: Choice


class Guard:
    """Updates the target, moves to the next state, and limits the velocity that this state calls for."""

    def __init__(self, stopping: Stopping, descent: Descent) -> None:
        self._stopping, self._descent = stopping, descent
        self.forget()

    def forget(self) -> None:
        self._state, self._steady_reason, self._looked_s = State.FOLLOWING, SteadyReason(), 0.0
        self._wish, self._preview = Wish(), Preview(self._stopping, self._descent)
        self._candidate: Array | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._selector, self._consent = TargetSelector(self._stopping, self._descent, self._wish), Consent()
        self._disturbed_at = -math.inf
        self._may_creep = False
        self._unwarned_s = p.FLOOR_WARNING_S
        self._target: Array | None = None

    def answer(self) -> None:
        """Take the pilot to have answered whatever it is asking."""
        if self._consent.question is Reason.ASKING:
            self._may_creep = True
        elif self._consent.question:
            self._selector.abandon_platforms()
            self._wish.platform = None

    def redirect(self, direction: Array, now: Observation, terrain: Terrain, may_hold: bool) -> bool:
        """Name the next platform that way, if there is one and the drone can still get onto it."""
        position = now.position
        chosen = self._wish.platform or self._selector.platform or self._preview.platform
        origin = chosen.top.landing_point(position) if chosen else self._candidate
        named = next_along(direction, position if origin is None else origin, platforms_below(position, terrain))
        if not named:
            return False
        point, levels_off_m = named.top.landing_point(position), landing.levels_off_at(position[2], now.velocity[2])
        touching = self._state is State.LANDING and position[2] - terrain.ground_below_m < p.TOO_LOW_TO_REDIRECT_M
        if touching or levels_off_m - point[2] < p.MIN_HOLD_CLEARANCE_M or (not may_hold and is_too_late(point, now)):
            return False
        self._wish.name(named)
        self._start_afresh()
        return True

    def refuse_platforms(self, refused: bool) -> None:
        if refused != self._wish.refused:
            self._wish.platform, self._wish.refused = None, refused
            self._selector = TargetSelector(self._stopping, self._descent, self._wish)

    def step(
        self, now: Observation, elapsed_s: float, proposal: Proposal | None, terrain: Terrain, may_hold: bool
    ) -> Guarded:
        """`proposal` is None when the assistant is blind or its model has failed.

        `may_hold` is False when the pilot keeps the throttle, so that no limit on the descent will be flown.
        """
        descending = self._descent.descending
        self._follow_pilot(now, elapsed_s)
        self._wish.update(now, elapsed_s, terrain)
        self._selector.may_hold = may_hold
        if not (self._selector.platform or self._selector.promised):
            self._preview.update(now, proposal, terrain, self._wish, self._selector.refused)
        self._selector.keep_promise(now, self._preview)
        if descending and not self._descent.given_up:
            self._selector.update(now, elapsed_s, proposal, terrain, self._looked_s)
        facts = self._find_facts(now, proposal, terrain, descending)
        self._state = next_state(self._state, facts)

        context = self._context(now, terrain, facts, may_steer=proposal is not None)
        wanted = velocity = wanted_velocity(context, proposal, self._selector)
        for limit in LIMITS:
            velocity = limit(velocity, context)
        reason = self._steady_reason.update(now.time, explain(context, facts, wanted, velocity), now.stick[2])
        self._consent.note(reason, now.stick[2])
        warned_s = elapsed_s if reason is Reason.FLOOR else -p.WARNING_FADE * elapsed_s
        self._unwarned_s = clamp(self._unwarned_s - warned_s, 0.0, p.FLOOR_WARNING_S)

        target, ground_m = None if descending else self._selector.spot, None
        if self._state in (State.APPROACHING, State.LANDING):
            self._target = np.append(now.position[:2], terrain.underfoot[1]) if context.spot is None else context.spot
            target, ground_m = self._target.copy(), float(self._target[2])
        self._candidate, on_platform = (
            (None, False) if reason in HOLDING else self._find_candidate(target, now, terrain)
        )
        candidate = None if self._candidate is None else self._candidate.copy()
        return Guarded(velocity, self._state, reason, target, ground_m, candidate, on_platform, self._wish.choice)

    def _find_candidate(self, target: Array | None, now: Observation, terrain: Terrain) -> tuple[Array | None, bool]:
        """Where it would land, and whether that is on a chosen platform."""
        if target is not None or self._selector.platform or self._state not in (State.FOLLOWING, State.LOOKING):
            return target, target is not None and self._selector.platform is not None
        if self._selector.promised:
            return np.append(now.position[:2], terrain.ground_below_m), False
        return self._preview.spot, self._preview.spot is not None and self._preview.platform is not None

    def _follow_pilot(self, now: Observation, elapsed_s: float) -> None:
        """Notice a pilot who moves on or answers."""
        if self._descent.descending and self._selector.platform is None:
            self._looked_s += elapsed_s
        if self._descent.moved_on:
            self._looked_s = 0.0
        if self._descent.given_up:
            self._start_afresh()
        elif self._descent.paused:
            self._selector.drop_target()  # the room may change, and what is shown must not go stale
        if self._consent.answered(elapsed_s, now.stick[2]):
            self.answer()

    def _find_facts(self, now: Observation, proposal: Proposal | None, terrain: Terrain, descending: bool) -> Facts:
        if not descending:
            return Facts(descending=False)
        selector, position = self._selector, now.position
        footing, height = terrain.underfoot
        firm = selector.platform is None and has_room_below(position, terrain) and not is_moving(now)
        if selector.may_hold and self._is_disturbed(position, terrain):
            self._disturbed_at = now.time
        # This low, going on down is the shorter way, whatever has come near.
        level = footing in (Footing.FIRM, Footing.CROWDED)
        touching = level and position[2] - height < p.TOUCHING_M and planar_norm(now.velocity) < p.SLOW_MPS
        touching &= selector.spot is not None or not is_moving(now)
        may_learn_more = proposal is not None or (math.isnan(height) and self._looked_s < p.MIN_LOOK_S)
        return Facts(
            touching=touching,
            disturbed=now.time - self._disturbed_at < p.MIN_STOP_S,
            offset_m=None if selector.spot is None else planar_norm(selector.spot - position),
            platform=selector.platform is not None,
            looking=may_learn_more and not selector.refused and not has_looked(now, self._looked_s, self._descent),
            firm=firm,
            unmeasured=footing is Footing.UNMEASURED,
            answered=self._may_creep,
        )

    def _is_disturbed(self, position: Array, terrain: Terrain) -> bool:
        """Whether the ground that it was landing on has been covered or has moved, or something moves near it."""
        target = self._target
        if target is None or position[2] - target[2] > p.STOP_BELOW_M:
            return False
        under_way = self._state in (State.APPROACHING, State.LANDING)
        return terrain.disturbed(target) or (under_way and terrain.footing(target, 0.0)[0] is not Footing.FIRM)

    def _context(self, now: Observation, terrain: Terrain, facts: Facts, may_steer: bool) -> Context:
        state, selector = self._state, self._selector
        spot = selector.spot if state in (State.APPROACHING, State.LANDING) else None
        stopping = state is State.HOLDING and may_steer and (facts.platform or facts.disturbed)
        retreating = state is State.HOLDING and may_steer and terrain.way_out() is not None
        floor = state in (State.APPROACHING, State.LANDING) and not facts.platform
        return Context(
            now=now,
            terrain=terrain,
            stopping=self._stopping,
            state=state,
            spot=spot,
            touching=facts.touching,
            steering=(spot is not None or stopping or retreating) and planar_norm(now.stick) < p.FIRM_MPS,
            hold_clearance_m=self._hold_clearance_m(facts, terrain),
            slack_m=p.MAX_SLACK_M * ramp(selector.stuck_s, p.PATIENT_S, p.IMPATIENT_S),
            floor=floor and terrain.is_floor(now.position if spot is None else spot),
            unwarned_s=self._unwarned_s,
            named=self._wish.platform is not None,
            dark_ground=selector.platform is not None and selector.platform.top.dark_round is not None,
        )

    def _hold_clearance_m(self, facts: Facts, terrain: Terrain) -> float:
        platform = self._selector.platform
        if facts.disturbed and self._state is State.HOLDING:
            return math.inf
        if platform and self._state is State.HOLDING and not terrain.is_open(platform.top.middle):
            return p.WATCH_CLEARANCE_M  # from lower down it could not see a person beside the platform leave
        if self._state is State.LOOKING:
            return p.WAIT_CLEARANCE_M
        doubting = self._selector.doubt_s and (platform or self._selector.spot is None)
        if self._state is State.ASKING or doubting or (facts.platform and self._state is State.HOLDING):
            return p.LOOK_CLEARANCE_M
        return p.HOLD_CLEARANCE_M if self._state is State.HOLDING else 0.0
