"""Tells a drone that stands from one that somebody holds."""

import math
from collections import deque

import numpy as np

from alight.geometry import euler_from_quaternion, wrap_angle
from alight.link.messages import Pose

STILL_S = 1.5
_LIMIT_M, _LIMIT_RAD = 0.003, math.radians(1.5)  # an arm sways by several times as much
# Without motion capture the arena stays on a standing drone, so a hand shows only in the attitude and the velocity.
_OWN_LIMIT_RAD, _OWN_LIMIT_MPS = math.radians(0.3), 0.25
_HYSTERESIS = 1.6
_BLOCKS = 6  # averaged, so that the tracking's noise counts for little


class Stillness:
    """Watches the latest poses."""

    def __init__(self, own_estimate: bool = False) -> None:
        self._limit_rad = _OWN_LIMIT_RAD if own_estimate else _LIMIT_RAD
        self._limit_mps = _OWN_LIMIT_MPS if own_estimate else math.inf
        self._was_still = False
        self._times: deque[float] = deque()
        self._poses: deque[tuple[float, ...]] = deque()

    def update(self, now: float, pose: Pose | None) -> None:
        if pose and math.hypot(*pose.velocity) > self._limit_mps:
            pose = None
        if pose:
            self._times.append(now)
            self._poses.append((*pose.position, *euler_from_quaternion(pose.attitude)))
        while self._times and (not pose or (len(self._times) > 1 and now - self._times[1] >= STILL_S)):
            self._times.popleft()
            self._poses.popleft()

    def check(self) -> bool:
        """Whether it stands still. One that did is allowed a little more, so that the verdict cannot flicker."""
        self._was_still = self._within(_HYSTERESIS if self._was_still else 1.0)
        return self._was_still

    def _within(self, slack: float) -> bool:
        if len(self._times) < _BLOCKS or self._times[-1] - self._times[0] < STILL_S:
            return False
        poses = np.array(self._poses)[len(self._poses) % _BLOCKS :]
        poses[:, 5] = [wrap_angle(yaw) for yaw in (poses[:, 5] - poses[-1, 5]).tolist()]
        spread = np.ptp(poses.reshape(_BLOCKS, -1, 6).mean(axis=1), axis=0)
        return bool(spread[:3].max() < slack * _LIMIT_M and spread[3:].max() < slack * self._limit_rad)
