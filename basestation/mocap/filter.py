"""Turns motion-capture samples into position and velocity now, and refuses samples that cannot be true."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from alight.geometry import Array, as_vector, euler_from_quaternion, planar_norm, rotation_matrix, wrap_angle
from alight.link.messages import AutopilotState, Pose
from alight.rig import MAX_SPEED_MPS
from basestation.messages import Sample
from basestation.mocap.drift_check import DriftCheck

LONGEST_GAP_S = 0.15  # a gap this short is ridden through
REFUSALS_KEPT_S = 3
_WINDOW_S = 0.16
_MIN_SAMPLES = 3
_GATE_M, _GATE_MPS, _TIMING_SLACK_S = 0.025, 0.8, 0.04  # around where the last fit expects the drone
_GATE_RAD, _GATE_RAD_PER_S = 0.25, 4.0
_AGREEMENT_M, _AGREEMENT_RAD = 0.25, 0.5
_DRIFT_MPS2 = 0.03  # times the time squared: more than the worst that SITL drifted without poses
_COASTING_S = 0.75  # from its last pose, a drone goes about as far as it would fly in this time
_STIFFNESS = np.diag([0.0, 1e-9, 3e-6])  # keeps the curvature modest when samples are few or bunched


class Witness(NamedTuple):
    """What the drone says of itself in flight. By default, nothing."""

    autopilot: AutopilotState | None = None
    unposed_s: float = 0.0  # for how long it has had no poses, which a lost link makes longer than any gap in them
    last_pose: Pose | None = None  # the last that it had


class PoseFilter:
    """Fits a parabola to the last few samples, which gives velocity without lag. Its memory is finite, so a replay
    that starts on the ground reaches exactly the state that the flight had."""

    def __init__(self) -> None:
        self._window: deque[Sample] = deque(maxlen=64)
        self._last: Sample | None = None
        self._velocity = np.zeros(3)
        self._believed: Sample | None = None  # the latest
        self._plausible: Sample | None = None  # the latest, believed or not
        self._gap_s = self._drifted_s = 0.0  # as the latest track began: since one was believed, and one was used
        self._drift_check = DriftCheck(0.0)
        self._refused_at: deque[float] = deque(maxlen=999)

    def add(self, sample: Sample, witness: Witness | None = None) -> bool:
        """Whether the sample was believed. There is a witness whenever the drone is armed."""
        last, self._last = self._last, sample
        # A live system's noise never repeats a pose exactly.
        frozen = last is not None and (last.position, last.attitude) == (sample.position, sample.attitude)
        if frozen or not 0.5 < math.hypot(*sample.attitude) < 2:
            return False
        if rotation_matrix(sample.attitude)[2, 2] < 0:  # upside down
            return False
        before, self._plausible = self._plausible, sample
        step_s = sample.time - before.time if before else 0.0
        # A false track earns no trust by lasting or by having gaps, so the room for drift is fixed as it begins.
        if before is None or (step_s > LONGEST_GAP_S and before is self._believed) or not _continues(before, sample):
            self._gap_s = sample.time - self._believed.time if self._believed else 0.0
            self._drifted_s = max(self._gap_s, witness.unposed_s if witness else 0.0)
            if before is None or step_s > LONGEST_GAP_S or math.dist(before.position, sample.position) > _AGREEMENT_M:
                self._drift_check = DriftCheck(self._drifted_s)  # a flip of the heading alone says nothing of the place
        if self._window and sample.time - self._window[-1].time > LONGEST_GAP_S:
            self._window.clear()
        if not (self._follows(sample, step_s) if self._window else not witness or self._may_begin(sample, witness)):
            self._refused_at.append(sample.time)
            return False
        self._believed, self._gap_s, self._drifted_s = sample, 0.0, 0.0
        self._window.append(sample)
        while sample.time - self._window[0].time > _WINDOW_S and len(self._window) > _MIN_SAMPLES:
            self._window.popleft()
        return True

    def refusals(self, now: float) -> int:
        """How many samples have lately jumped or flipped."""
        while self._refused_at and now - self._refused_at[0] > REFUSALS_KEPT_S:
            self._refused_at.popleft()
        return len(self._refused_at)

    def pose(self, now: float) -> Pose | None:
        if len(self._window) < _MIN_SAMPLES or now - (newest := self._window[-1]).time > LONGEST_GAP_S:
            return None
        powers = np.vander([sample.time - newest.time for sample in self._window], 3, increasing=True)
        positions: Array = np.array([sample.position for sample in self._window])
        position, self._velocity, _ = np.linalg.solve(powers.T @ powers + _STIFFNESS, powers.T @ positions)
        ahead = position + self._velocity * (now - newest.time)
        return Pose(position=as_vector(ahead), velocity=as_vector(self._velocity), attitude=newest.attitude)

    def _may_begin(self, sample: Sample, witness: Witness) -> bool:
        """In flight, something must vouch for a new track: the autopilot, or else the last pose that was believed."""
        lies_right = self._lies_right(sample, witness)  # which must see every sample
        return lies_right and self._faces_right(sample, witness)

    def _faces_right(self, sample: Sample, witness: Witness) -> bool:
        if (autopilot := witness.autopilot) and autopilot.attitude:
            return abs(wrap_angle(euler_from_quaternion(sample.attitude)[2] - autopilot.attitude[2])) < _AGREEMENT_RAD
        last = self._believed or witness.last_pose
        return last is not None and _turned(last, sample) < _AGREEMENT_RAD

    def _lies_right(self, sample: Sample, witness: Witness) -> bool:
        """To refuse a true track ends in a landing, and to believe a false one moves the map and the fence."""
        slack_m = _AGREEMENT_M + _DRIFT_MPS2 * self._drifted_s**2
        if (autopilot := witness.autopilot) and autopilot.position:
            apart = np.subtract(sample.position, autopilot.position)
            drifted = self._drift_check.explains(sample.time, apart, _AGREEMENT_M)
            return math.hypot(*apart) < slack_m and (drifted or planar_norm(apart) < _AGREEMENT_M)
        if self._believed:
            position, velocity, gap_s = self._believed.position, self._velocity, self._gap_s
        elif last := witness.last_pose:
            position, velocity, gap_s = last.position, np.array(last.velocity), self._drifted_s
        else:
            return False
        offset = np.subtract(sample.position, position) - velocity * min(gap_s, _COASTING_S)
        return planar_norm(offset) < slack_m and abs(offset[2]) < slack_m + MAX_SPEED_MPS * gap_s  # it may be landing

    def _follows(self, sample: Sample, step_s: float) -> bool:
        """The gate widens with a gap in the samples, but never with time spent refusing them."""
        newest = self._window[-1]
        gap = sample.time - newest.time
        strayed = math.dist(sample.position, newest.position + self._velocity * gap)
        gate = _GATE_M + _GATE_MPS * step_s + _TIMING_SLACK_S * math.hypot(*self._velocity)
        return gap >= 0 and strayed < gate and _turned(newest, sample) < _GATE_RAD + _GATE_RAD_PER_S * step_s


def _turned(first: Sample | Pose, second: Sample) -> float:
    lengths = math.hypot(*first.attitude) * math.hypot(*second.attitude)
    product = sum(a * b for a, b in zip(first.attitude, second.attitude, strict=True))
    return 2 * math.acos(min(abs(product) / lengths, 1.0)) if lengths else math.pi


def _continues(first: Sample, second: Sample) -> bool:
    return math.dist(first.position, second.position) < _AGREEMENT_M and _turned(first, second) < _AGREEMENT_RAD
