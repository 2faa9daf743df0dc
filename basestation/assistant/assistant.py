"""The public API: observations in, a velocity out."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from alight.geometry import Array
from alight.rig import DEFAULT_RIG, MAX_SPEED_MPS, Rig
from basestation.assistant.classical import ClassicalPolicy
from basestation.assistant.combined import CombinedPolicy
from basestation.assistant.decision import Decision, Health, Mode, Proposal, Reason
from basestation.assistant.descent import Descent
from basestation.assistant.drifting import against_drift, in_pose_frame
from basestation.assistant.frame_synchronizer import FRAME_LIFE_S, FrameSynchronizer
from basestation.assistant.guarding import matching
from basestation.assistant.guarding.guard import Guard
from basestation.assistant.learned import LearnedPolicy
from basestation.assistant.models import Models
from basestation.assistant.observation import Observation
from basestation.assistant.parameters import SNAP_M, TAKE_CONFIDENCE
from basestation.assistant.perception import Perception
from basestation.assistant.policy_inputs import blend
from basestation.assistant.terrain import Terrain
from basestation.assistant.warm_up import warm_up
from basestation.stopping import DEFAULT_COASTING_S, MAX_COASTING_S, MIN_COASTING_S, Stopping

PolicyName = Literal["learned", "classical"]
_EARLY_TICK = 0.2  # of a period; calls that jitter about the period must not skip ticks
_MAX_COORDINATE = 1e4
_TROUBLES = {Health.BLIND: Reason.BLIND, Health.MODEL_FAULT: Reason.MODEL_FAULT}
_ROUTINE = (Reason.PILOT, Reason.PUSHED, Reason.LOOKING)  # these reasons give way to the assistant's own trouble


class Policy(Protocol):
    """Chooses a goal and an action in each period."""

    period_s: float

    def forget(self) -> None: ...

    def tick(
        self, now: Observation, flown: Array, synchronizer: FrameSynchronizer, terrain: Terrain
    ) -> Proposal | None: ...


class Assistant:
    """Blends its own velocity with the pilot's, so that they land on the platform they mean.

    `models` is a model folder, or None for the shipped one. With `guard=False` it is the paper's system: the mean of
    the stick and the policy's action. `mode` may be changed between steps. Told to stop, the drone coasts as far as
    it flies in `coasting_s`.
    """

    def __init__(
        self,
        models: Models | Path | str | None = None,
        mode: Mode | str = "assist",
        guard: bool = True,
        rig: Rig = DEFAULT_RIG,
        policy: PolicyName | Callable[[Stopping, Descent], Policy] = "learned",
        coasting_s: float = DEFAULT_COASTING_S,
    ) -> None:
        if not callable(policy) and policy not in ("learned", "classical"):
            raise ValueError(f"policy is {policy!r}: use 'learned' or 'classical'")
        if not MIN_COASTING_S <= coasting_s <= MAX_COASTING_S:
            raise ValueError(f"coasting_s is {coasting_s!r}: give {MIN_COASTING_S} to {MAX_COASTING_S} seconds")
        self.mode, self._guarded, self._rig = mode, guard, rig
        stopping = Stopping(coasting_s)
        self.models = None if policy != "learned" else models if isinstance(models, Models) else Models(models)
        self._descent = Descent()
        self._guard = Guard(stopping, self._descent)
        self._policy: Policy
        if callable(policy):
            self._policy = policy(stopping, self._descent)
        elif not self.models:
            self._policy = ClassicalPolicy(stopping, self._descent)
        elif self._guarded:
            self._policy = CombinedPolicy(self.models, stopping, self._descent)
        else:
            self._policy = LearnedPolicy(self.models)
        warm_up()
        self.reset()

    @property
    def mode(self) -> Mode:
        return self._mode

    @mode.setter
    def mode(self, mode: Mode | str) -> None:
        if mode not in list(Mode):
            raise ValueError(f"mode is {mode!r}: use one of {', '.join(Mode)}")
        self._mode = Mode(mode)

    @property
    def _may_hold(self) -> bool:
        return self._mode is not Mode.HORIZONTAL

    def reset(self) -> None:
        """Begin a new flight, which may be in the air."""
        self._perception = Perception(self._rig)
        self.let_go()
        self._proposal: Proposal | None = None
        self.terrain: Terrain | None = None  # around the drone, at the latest step
        self._latest: tuple[Observation, Terrain] | None = None  # in the map's frame
        self._flown = np.zeros(3)
        self._time = self._next_tick = self._began = -math.inf

    def let_go(self) -> None:
        """Forget which platform the pilot wanted, but not the map. Call while anyone else moves the drone."""
        self._descent.forget()
        self._guard.forget()
        self._policy.forget()

    def answer(self) -> None:
        """Answer its question, if it is asking one, as the pilot does by letting go and pushing down again."""
        self._guard.answer()

    def redirect(self, direction: Array) -> bool:
        """Choose the next platform that way, in arena x and y, from the target or candidate.

        Returns False, and changes nothing, if it knows none that way, is too low to get there, or has no guard.
        """
        way = np.asarray(direction, float)
        if way.shape not in ((2,), (3,)) or not 0 < (length := math.hypot(way[0], way[1])) < math.inf:
            raise ValueError(f"direction is {direction!r}: give a finite x and y that are not both 0, such as [1, 0]")
        if not (self._guarded and self._latest):
            return False
        return self._guard.redirect(way[:2] / length, *self._latest, self._may_hold)

    def refuse_platforms(self, refused: bool = True) -> None:
        """Land where the drone is, until this is undone or the pilot names a platform."""
        self._guard.refuse_platforms(refused)

    def step(self, observation: Observation, model_late: bool = False) -> Decision:
        """Call at 10 to 50 Hz. `model_late` lets a caller with a clock stop the steering, while the guard goes on."""
        now = observation
        numbers = np.concatenate([now.position, now.velocity, now.attitude, now.stick])
        if not (
            math.isfinite(now.time) and np.abs(numbers).max() < _MAX_COORDINATE and now.attitude @ now.attitude > 0.25
        ):
            return Decision(np.zeros(3), Reason.NO_POSE)
        np.clip(now.stick, -MAX_SPEED_MPS, MAX_SPEED_MPS, out=now.stick)
        if now.time < self._time:
            self.reset()
        if self._began == -math.inf:
            self._began = self._time = now.time
        elapsed_s, self._time = min(now.time - self._time, self._policy.period_s), now.time

        self._latest = now, terrain = self._perception.align(now)
        self.terrain = self._perception.in_pose_frame(terrain)
        self._descent.update(now, elapsed_s)
        period_s = self._policy.period_s
        if now.time >= self._next_tick - _EARLY_TICK * period_s:
            on_schedule = now.time < self._next_tick + period_s
            self._next_tick = (self._next_tick if on_schedule else now.time) + period_s
            self._proposal = self._policy.tick(now, self._flown, self._perception.synchronizer, terrain)

        decision = self._decide(now, elapsed_s, None if model_late else self._proposal, terrain)
        self._flown = decision.velocity.copy()
        if self._guarded and (anchor := self._perception.anchor).drifts:
            decision = replace(decision, velocity=self._by_mode(now.stick, against_drift(decision, anchor, terrain)))
        shift = self._perception.shift
        return in_pose_frame(decision, shift) if shift.any() else decision

    def _decide(self, now: Observation, elapsed_s: float, proposal: Proposal | None, terrain: Terrain) -> Decision:
        blended = blend(now.stick, proposal.action) if proposal else now.stick
        blind = self._perception.synchronizer.blind
        health = Health.OK if proposal else Health.MODEL_FAULT
        if blind and now.time - self._began >= FRAME_LIFE_S:
            health = Health.BLIND
        if not self._guarded:
            seen = proposal and matching.nearest(terrain.platforms, proposal.goal, now.position, SNAP_M)
            return Decision(
                velocity=self._by_mode(now.stick, blended),
                reason=Reason.BLENDING if proposal else Reason.MODEL_FAULT,
                target=proposal.goal if proposal and proposal.confidence > TAKE_CONFIDENCE else None,
                proposal=proposal,
                blended=blended,
                health=health,
                candidate=proposal.goal if proposal and seen else None,
                on_platform=bool(seen),
            )

        guarded = self._guard.step(now, elapsed_s, None if blind else proposal, terrain, self._may_hold)
        reason = Reason.PILOT if self._mode is Mode.MANUAL and guarded.reason is not Reason.FLOOR else guarded.reason
        return Decision(
            velocity=self._by_mode(now.stick, guarded.velocity),
            reason=_TROUBLES.get(health, reason) if reason in _ROUTINE else reason,
            target=guarded.target,
            proposal=proposal,
            blended=blended,
            guarded=guarded.velocity,
            ground_m=guarded.ground_m,
            state=guarded.state,
            health=health,
            candidate=guarded.candidate,
            on_platform=guarded.on_platform,
            choice=guarded.choice,
        )

    def _by_mode(self, stick: Array, assisted: Array) -> Array:
        assisted_axes = {Mode.ASSIST: 3, Mode.HORIZONTAL: 2, Mode.MANUAL: 0}[self._mode]
        return np.clip(np.append(assisted[:assisted_axes], stick[assisted_axes:]), -MAX_SPEED_MPS, MAX_SPEED_MPS)
