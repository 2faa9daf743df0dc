"""Turns motion-capture samples into position and velocity now, and refuses samples that cannot be true."""

import math
from collections import deque

import numpy as np

from alight.geometry import Array, as_vector, euler_from_quaternion, rotation_matrix, wrap_angle
from alight.link.messages import AutopilotState, Pose
from basestation.messages import Sample

LONGEST_GAP_S = 0.15  # a gap this short is ridden through
_WINDOW_S = 0.16
_LEAST_SAMPLES = 3
_GATE_M, _GATE_MPS, _TIMING_SLACK_S = 0.025, 0.8, 0.04  # around where the last fit expects the drone
_GATE_RAD, _GATE_RAD_PER_S = 0.25, 4.0
_AGREEMENT_M, _AGREEMENT_RAD = 0.25, 0.5
_DRIFT_MPS2 = 0.03
_STIFFNESS = np.diag([0.0, 1e-9, 3e-6])  # keeps the curvature modest when samples are few or bunched


class PoseFilter:
    """Fits a parabola to the last few samples, which gives velocity without lag. Its memory is finite, so a replay
    that starts on the ground reaches exactly the state that the flight had."""

    def __init__(self) -> None:
        self._window: deque[Sample] = deque(maxlen=64)
        self._last: Sample | None = None
        self._velocity = np.zeros(3)
        self._plausible_at, self._occluded_s = math.inf, 0.0

    def add(self, sample: Sample, autopilot: AutopilotState | None = None) -> bool:
        """Whether the sample was believed. In flight, tracking that was lost must come back where the autopilot is."""
        last, self._last = self._last, sample
        # A live system's noise never repeats a pose exactly.
        frozen = last is not None and (last.position, last.attitude) == (sample.position, sample.attitude)
        if frozen or not 0.5 < math.hypot(*sample.attitude) < 2:
            return False
        if rotation_matrix(sample.attitude)[2, 2] < 0:  # upside down
            return False
        self._occluded_s = max(self._occluded_s, sample.time - self._plausible_at)
        step_s, self._plausible_at = sample.time - self._plausible_at, sample.time
        if self._window and sample.time - self._window[-1].time > LONGEST_GAP_S:
            self._window.clear()
        if not (self._follows(sample, step_s) if self._window else _agrees(sample, autopilot, self._occluded_s)):
            return False
        self._occluded_s = 0.0
        self._window.append(sample)
        while sample.time - self._window[0].time > _WINDOW_S and len(self._window) > _LEAST_SAMPLES:
            self._window.popleft()
        return True

    def pose(self, now: float) -> Pose | None:
        if len(self._window) < _LEAST_SAMPLES or now - (newest := self._window[-1]).time > LONGEST_GAP_S:
            return None
        powers = np.vander([sample.time - newest.time for sample in self._window], 3, increasing=True)
        positions: Array = np.array([sample.position for sample in self._window])
        position, self._velocity, _ = np.linalg.solve(powers.T @ powers + _STIFFNESS, powers.T @ positions)
        ahead = position + self._velocity * (now - newest.time)
        return Pose(position=as_vector(ahead), velocity=as_vector(self._velocity), attitude=newest.attitude)

    def _follows(self, sample: Sample, step_s: float) -> bool:
        """The gate widens with a gap in the samples, but never with time spent refusing them."""
        newest = self._window[-1]
        gap = sample.time - newest.time
        alike = (
            abs(np.dot(sample.attitude, newest.attitude)) / math.hypot(*sample.attitude) / math.hypot(*newest.attitude)
        )
        turned, strayed = (
            2 * math.acos(min(alike, 1.0)),
            math.dist(sample.position, newest.position + self._velocity * gap),
        )
        gate = _GATE_M + _GATE_MPS * step_s + _TIMING_SLACK_S * math.hypot(*self._velocity)
        return gap >= 0 and strayed < gate and turned < _GATE_RAD + _GATE_RAD_PER_S * step_s


def _agrees(sample: Sample, autopilot: AutopilotState | None, occluded_s: float) -> bool:
    if not (autopilot and autopilot.armed and autopilot.position and autopilot.attitude):
        return True
    turned = abs(wrap_angle(euler_from_quaternion(sample.attitude)[2] - autopilot.attitude[2]))
    drift = _DRIFT_MPS2 * occluded_s**2  # the autopilot's, while it had no poses
    return math.dist(sample.position, autopilot.position) < _AGREEMENT_M + drift and turned < _AGREEMENT_RAD
