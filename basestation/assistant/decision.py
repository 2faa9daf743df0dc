"""What the assistant answers."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from alight.geometry import Array

ANSWER = "let go and push down again"


class Mode(StrEnum):
    """How much of the flying the assistant may do."""

    ASSIST = "assist"
    HORIZONTAL = "horizontal"  # the pilot keeps the throttle
    MANUAL = "manual"  # cues only


class State(StrEnum):
    """What the guard is doing."""

    FOLLOWING = "following"  # the pilot is not descending
    LOOKING = "looking"  # they are, and have not yet shown where to
    APPROACHING = "approaching"  # on the way to a firm spot
    LANDING = "landing"  # over that spot
    HOLDING = "holding"  # there is no firm spot, or something moves near it
    ASKING = "asking"  # the ground below cannot be measured
    CREEPING = "creeping"  # down to such ground, as the pilot has agreed


class Choice(StrEnum):
    """Who has chosen where to land."""

    INFERRED = "inferred"  # the policy
    NAMED = "named"  # the pilot, with the direction pad
    REFUSED = "refused"  # the pilot, who wants no platform


class Health(StrEnum):
    """Whether the assistant can see and choose. It steers only while this is OK."""

    OK = "ok"
    BLIND = "blind"
    MODEL_FAULT = "model_fault"


class Reason(StrEnum):
    """Why the velocity is what it is, in words for the pilot."""

    PILOT = "flying your stick"
    BRAKING = "braking: something is in the way; go round or climb"
    PUSHED = "yielding to your push"
    BLENDING = "blending your stick with the policy"
    LOOKING = "waiting to see where you stop"
    STEERING = "steering to the platform"
    LANDING = "landing on the platform"
    IN_PLACE = "landing where you are"
    FLOOR = "landing on the floor: let go to stop"
    CLEARING = "stepping to firm ground"
    EDGE = "holding: a foot would miss the edge"
    SLOPE = "holding: the ground here slopes"
    TOO_SMALL = "holding: this surface is too small for four feet"
    TOO_FAST = "holding: moving sideways too fast to land"
    TOO_CLOSE = "holding: something is too close to the propellers"
    BLOCKED = "holding: something is in the way; climb over it"
    OBSTRUCTED = f"holding: platform not clear. To land beside it, {ANSWER}"
    DISTURBED = "holding: something moved near the landing spot"
    UNSEEN_WAY = "holding: the way has not been seen; climb to look"
    ASKING = f"holding: blind to this ground. To land, {ANSWER}"
    UNSEEN = "descending slowly: the ground here has not been seen"
    BLIND = "blind: no camera sees, so not steering"
    MODEL_FAULT = "the model failed or is late, so not steering"
    NO_POSE = "holding: the pose or stick is not a finite number"


HOLDING = {reason for reason in Reason if reason.startswith("holding")}
STEERING = {Reason.STEERING, Reason.LANDING, Reason.CLEARING}


@dataclass(frozen=True, eq=False)
class Proposal:
    """A policy's output."""

    action: Array  # the paper's: to be averaged with the stick
    goal: Array  # the point that it believes the pilot wants, arena frame
    confidence: float  # that the goal is right and the pilot has started down to it

    def copy(self) -> "Proposal":
        return replace(self, action=self.action.copy(), goal=self.goal.copy())


@dataclass(frozen=True, eq=False)
class Decision:
    """What to fly, and how each stage came to it. Its arrays are copies, which the caller may keep or change."""

    velocity: Array
    reason: Reason
    target: Array | None = None  # the point that it is landing on, if it has one
    proposal: Proposal | None = None  # the policy's latest output
    blended: Array | None = None  # the mean of the stick and the policy's action
    guarded: Array | None = None  # the guard's velocity, before the mode takes its share
    ground_m: float | None = None  # the height of the ground under the feet, when descending toward known ground
    state: State | None = None  # the guard's; None without one
    health: Health = Health.OK
    candidate: Array | None = None  # where it would land if the pilot pushed down now; None if it would hold
    on_platform: bool = False  # the candidate is on a chosen platform
    choice: Choice = Choice.INFERRED

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray | Proposal):
                object.__setattr__(self, name, value.copy())
