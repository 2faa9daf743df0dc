"""Decides whether the pose drifts, and if it does, keeps the map fixed to the ground."""

import math

import numpy as np

from alight.geometry import Array, limit_norm, planar_norm
from basestation.assistant.cloud import Cloud
from basestation.assistant.mapping.drift import DriftFilter
from basestation.assistant.mapping.stillness import ERROR_PER_M, GroundStillness
from basestation.assistant.observation import Observation

_MAX_STEP_S = 0.5
_MAX_WANDER_MPS = 0.3
_POSE_PERIOD_S = 0.02  # a new pose brings this much wander at once, however soon the step comes
_EVIDENCE_S = 3.0  # the sums of evidence fade in this time
_PLAIN_WANDER_M, _MAX_VELOCITY_LAG_S = 0.06, 0.12
_PLAIN_DRIFT_M = 0.02
_SEVERAL_THINGS_M = 0.5  # the spread of rims; those of one platform have less
_MIN_DOUBT_M, _DOUBT_SIGMAS, _MAX_DOUBT_M = 0.02, 1.3, 0.2
_MAX_STRIDE_M = 0.008  # of one frame's evidence; a longer one is likelier a false match
_SLOWEST_ROLL_MPS, _PLAIN_LONE_DRIFT_M = 0.04, 0.04


class Anchor:
    """Leads from the pose's frame to the map's, in x and y.

    It takes the pose as true, so that motion capture loses nothing, until the ground is plainly seen to move or the
    position plainly disagrees with the velocity. It then follows the drift, until the ground is seen to stand still.
    """

    def __init__(self) -> None:
        self._filter = DriftFilter()
        self.drifts = False
        self._shift_at_start = np.zeros(2)  # when it last began or ceased to follow a drift
        self._offset_at_start = np.zeros(2)  # the filter's, likewise
        self._last: Observation | None = None
        self._flown, self._wandered, self._seen_drift = np.zeros(2), np.zeros(2), np.zeros(2)
        self._wanders = False
        self._last_offset = np.zeros(2)
        self._stillness, self._rolled_at = GroundStillness(), -math.inf

    def shift(self, time: float = math.inf) -> Array:
        """What to add to a position: the latest, or one from this recent time."""
        followed = self._filter.offset - self._filter.since(time) - self._offset_at_start if self.drifts else 0.0
        return np.array([*(self._shift_at_start + followed), 0.0])

    @property
    def doubt_m(self) -> float:
        """How far the drone may be from where the map has it."""
        return min(_MIN_DOUBT_M + _DOUBT_SIGMAS * self._filter.sigma_m, _MAX_DOUBT_M) if self.drifts else 0.0

    def velocity_error(self, velocity: Array) -> Array:
        """What to add to a velocity."""
        return np.append(self._filter.velocity_error(velocity), 0.0) if self.drifts else np.zeros(3)

    @property
    def creep_mps(self) -> Array:
        """How the drone moves over the ground when it is told to stay, once the pose drifts."""
        return np.append(self._filter.creep_mps, 0.0)

    def move(self, now: Observation) -> None:
        """Call in every step, before its frames."""
        last, self._last = self._last, now
        if last is None or not 0 < (elapsed_s := now.time - last.time) < _MAX_STEP_S:
            return
        moved = (now.position - last.position)[:2]
        unexplained = (now.velocity + last.velocity)[:2] / 2 * elapsed_s - moved
        disagreement = limit_norm(unexplained, _MAX_WANDER_MPS * max(elapsed_s, _POSE_PERIOD_S)) / elapsed_s
        self._filter.predict(now.time, elapsed_s, moved, disagreement)

        kept = math.exp(-elapsed_s / _EVIDENCE_S)
        self._seen_drift = kept * self._seen_drift
        self._flown = kept * self._flown + moved
        self._wandered = kept * self._wandered + disagreement * elapsed_s
        lag_m = _MAX_VELOCITY_LAG_S * planar_norm(now.velocity[:2] - self._flown / _EVIDENCE_S)
        if not self._wanders and planar_norm(self._wandered) > _PLAIN_WANDER_M + lag_m:
            self._wanders = True
            self._follow(True)
            self._filter.suspect_wander()

    def look(self, cloud: Cloud, noise_at_1m: float, lift_m: float) -> None:
        """Take in a levelled frame. `lift_m` leads from its heights to the map's."""
        fit = self._filter.correct(cloud, noise_at_1m, lift_m)
        offset = self._filter.offset
        step, self._last_offset = offset - self._last_offset, offset
        if not (self._last and fit):
            return
        self._stillness.note(cloud.frame.time, self._last.position, offset)
        if self.drifts:
            if self._stillness.lasts and planar_norm(self._wandered) < _PLAIN_WANDER_M / 2:
                self._follow(False)
                self._wanders = False
            return
        step = limit_norm(step, _MAX_STRIDE_M)
        # One thing that stood still and now moves briskly is rolling, which says nothing about the pose.
        may_roll = fit.spread_m < _SEVERAL_THINGS_M and self._stillness.seen
        if may_roll and planar_norm(self._filter.creep_mps) > _SLOWEST_ROLL_MPS:
            self._rolled_at = self._last.time
        trusted = self._stillness.proves_pose or self._last.time < self._rolled_at + _EVIDENCE_S
        self._seen_drift = np.zeros(2) if trusted else self._seen_drift + step
        plain_m = (_PLAIN_LONE_DRIFT_M if may_roll else _PLAIN_DRIFT_M) + ERROR_PER_M * planar_norm(self._flown)
        if planar_norm(self._seen_drift) > plain_m:
            self._follow(True)

    def _follow(self, drifts: bool) -> None:
        """The shift stays as it is, so that the map does not jump."""
        self._shift_at_start, self._offset_at_start = self.shift()[:2], self._filter.offset
        self._seen_drift, self.drifts = np.zeros(2), drifts
