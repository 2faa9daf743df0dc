"""Where the core's pose comes from: motion capture, or the autopilot's own estimate."""

from typing import Protocol

import numpy as np

from alight.geometry import Array, as_quaternion, as_vector, euler_from_quaternion, quaternion_from_euler
from alight.link.messages import Estimate, Pose
from alight.refuge import HOLD_ALONE_S, RIDE_THROUGH_S
from basestation.messages import Tick
from basestation.mocap.filter import PoseFilter, Witness

ESTIMATE_LIFE_S = 0.3  # from its stamp, so the link's delay counts
_MAX_TURN_S = 0.06  # a rate of turn says little about what comes later
_FLOW_DRIFT_M_PER_ROOT_S, _GPS_DRIFT_M_PER_ROOT_S = 0.045, 0.085  # of poor flow and plain GPS, over 3 to 10 s


class PoseSource(Protocol):
    """Gives a continuous pose in the arena, from the inputs of each tick."""

    alone_s: float  # for how long the companion holds the drone by itself, before it lands it

    def take(self, tick: Tick, witness: Witness | None) -> bool:
        """Whether the tick brought a pose that is believed. There is a witness whenever the drone is armed."""

    def pose(self, now: float) -> Pose | None: ...

    def refusals(self, now: float) -> int:
        """How many poses have lately been refused."""

    def distrust(self) -> None:
        """The drone turns out to be in flight, so nothing has vouched for the poses so far."""

    def drift_m(self, alone_s: Array) -> Array:
        """How far the drone strays while the companion has it for this long, in a usual flight."""


class MotionCapture:
    """Poses from the tracking system. The autopilot navigates by them too, so it drifts fast without them."""

    alone_s = RIDE_THROUGH_S

    def __init__(self) -> None:
        self._filter = PoseFilter()

    def take(self, tick: Tick, witness: Witness | None) -> bool:
        believed = [sample for sample in tick.samples if self._filter.add(sample, witness)]
        return bool(believed)

    def pose(self, now: float) -> Pose | None:
        return self._filter.pose(now)

    def refusals(self, now: float) -> int:
        return self._filter.refusals(now)

    def distrust(self) -> None:
        self._filter = PoseFilter()

    def drift_m(self, alone_s: Array) -> Array:
        return 0.015 * alone_s**2


class AutopilotEstimate:
    """Poses from the drone's telemetry. The companion has set the arena, and taken the resets out."""

    alone_s = HOLD_ALONE_S

    def __init__(self) -> None:
        self._newest: Estimate | None = None
        self._by_flow = False

    def take(self, tick: Tick, witness: Witness | None) -> bool:
        if tick.telemetry:
            self._newest, self._by_flow = tick.telemetry.estimate, tick.telemetry.position_source == "flow"
        return bool(tick.telemetry and self._newest)

    def pose(self, now: float) -> Pose | None:
        if not self._newest or (age_s := now - self._newest.time) > ESTIMATE_LIFE_S:
            return None
        then = self._newest.pose
        angles = euler_from_quaternion(then.attitude) + np.multiply(self._newest.rates, min(age_s, _MAX_TURN_S))
        return Pose(
            position=as_vector(then.position + np.multiply(then.velocity, age_s)),
            velocity=then.velocity,
            attitude=as_quaternion(quaternion_from_euler(*angles)),
        )

    def refusals(self, now: float) -> int:
        return 0

    def distrust(self) -> None:
        """It has no other witness than the autopilot, whose poses these are."""

    def drift_m(self, alone_s: Array) -> Array:
        return (_FLOW_DRIFT_M_PER_ROOT_S if self._by_flow else _GPS_DRIFT_M_PER_ROOT_S) * np.sqrt(alone_s)
