"""What the assistant answers."""

from dataclasses import dataclass
from enum import StrEnum

from alight.geometry import Array


class Mode(StrEnum):
    ASSIST = "assist"
    HORIZONTAL = "horizontal"  # the pilot keeps the throttle
    MANUAL = "manual"  # cues only


class Reason(StrEnum):
    """Why the velocity is what it is, in words for the pilot."""

    PILOT = "flying your stick"
    PUSHED = "yielding to your push"
    BLENDING = "blending your stick with the policy"
    LOOKING = "waiting to see where you stop"
    STEERING = "steering to the platform"
    LANDING = "landing on the platform"
    IN_PLACE = "landing where you are"
    FLOOR = "landing on the floor: let go to stop"
    CLEARING = "moving clear of an edge"
    EDGE = "holding: a foot would miss the edge"
    TOO_SMALL = "holding: this surface is too small for four feet"
    TOO_FAST = "holding: moving sideways too fast to land"
    BLOCKED = "holding: something is in the way; climb over it"
    UNSEEN = "descending slowly: the ground here has not been seen"
    BLIND = "blind: no camera sees, so not steering"
    MODEL_FAULT = "the model failed or is late, so not steering"
    NO_POSE = "holding: the pose or stick is not a finite number"


HOLDING = {Reason.EDGE, Reason.TOO_SMALL, Reason.TOO_FAST, Reason.BLOCKED, Reason.NO_POSE}
STEERING = {Reason.STEERING, Reason.LANDING, Reason.CLEARING}


@dataclass(frozen=True, eq=False)
class Proposal:
    """A policy's output."""

    action: Array  # the paper's: to be averaged with the stick
    goal: Array  # the point that it believes the pilot wants, arena frame
    confidence: float  # that the goal is right and the pilot has started down to it


@dataclass(frozen=True, eq=False)
class Decision:
    velocity: Array  # what to fly
    reason: Reason
    target: Array | None = None  # the point that it is landing on, if it has one
    proposal: Proposal | None = None  # the policy's latest output
    blended: Array | None = None  # the mean of the stick and the policy's action
    guarded: Array | None = None  # the guard's velocity, before the mode takes its share
    ground_m: float | None = None  # the height of the ground under the feet, when descending toward known ground
