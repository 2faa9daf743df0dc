"""Notices a drone that moves against its commands, as it does when its heading is tracked wrongly."""

import itertools
import math
from collections import deque

import numpy as np

from alight.geometry import Vector, as_vector, limit_norm, planar_norm
from alight.link.messages import Pose
from basestation.stopping import Stopping

_STRAY_LIMIT_M = 0.15
_MEMORY = 2.0  # coasting times, for which a command may still explain the velocity
_OVERSHOOT = 0.25  # of a change of command; SITL's is 0.16 at most
_GUST_MPS = 0.12
_WEIGHTS = (1.0, 1.0, 0.25)  # a climb overshoots far more, and no wrong heading turns it
_RECOVERY_S = 2.0  # after a loss of poses the autopilot flies back to where it should have been
# With a wrong heading, SITL triples its speed each second from lift-off. Neither a gust nor a glitch goes on growing.
_STRETCH_S, _GROWTH, _RUNAWAY_MPS, _CREEP_MPS = 0.25, 1.08, 0.27, 0.07
_BRAKING_S = 1.2
_OUTDOORS = 2.0  # times these allowances: in a wind of 3 m/s, SITL slides 0.35 m as it lifts off


class Obedience:
    """Compares the drone's motion with its latest commands. Standing still needs no explaining.

    Its verdicts stand until a restart on the ground, which a new calibration needs anyway.
    """

    def __init__(self, stopping: Stopping, own_estimate: bool = False) -> None:
        self.disobeyed = False
        self.runs_away = False  # even a stop speeds it up, so its position must not be controlled at all
        self._memory_s = _MEMORY * stopping.coasting_s
        self._commands: deque[tuple[float, Vector]] = deque()
        self._places: deque[tuple[float, Vector]] = deque()
        self._strayed_m = np.zeros(3)  # a vector, so that jitter cancels
        self._own_estimate, self._leeway = own_estimate, _OUTDOORS if own_estimate else 1.0
        self._reckoned = np.zeros(3)
        self._trusted_from = 0.0
        self._steered_at = -math.inf

    def excuse(self, now: float, velocity: Vector, recovering: bool) -> None:
        """Call while anything else moves the drone."""
        self._strayed_m, self._trusted_from = np.zeros(3), now + _RECOVERY_S * (recovering and not self.disobeyed)
        self._places.clear()
        self._reckoned = np.zeros(3)
        self._remember(now, velocity)

    def judge(self, now: float, command: Vector, pose: Pose) -> None:
        """Call while it should be flying `command`."""
        elapsed_s = now - self._commands[-1][0] if self._commands else 0.0
        self._remember(now, command)
        if now < self._trusted_from:
            return
        each_axis = zip(*(velocity for _, velocity in self._commands), strict=True)
        low, high = np.array([(min(0.0, *axis), max(0.0, *axis)) for axis in each_axis]).T
        explained = np.clip(pose.velocity, low - _OVERSHOOT * (high - command), high + _OVERSHOOT * (command - low))
        self._strayed_m += (pose.velocity - explained) * _WEIGHTS * elapsed_s
        self._strayed_m -= limit_norm(self._strayed_m, self._leeway * _GUST_MPS * elapsed_s)
        at_rest = now - self._steered_at > (_BRAKING_S if self.disobeyed else self._memory_s)
        self._reckoned += np.multiply(pose.velocity, elapsed_s)
        place = as_vector(self._reckoned) if self._own_estimate else pose.position  # a GPS's position wanders by itself
        self.runs_away |= self._gathers_speed(now, place) and at_rest
        self.disobeyed |= self.runs_away or math.hypot(*self._strayed_m) > self._leeway * _STRAY_LIMIT_M

    def _remember(self, now: float, velocity: Vector) -> None:
        self._commands.append((now, velocity))
        while now - self._commands[0][0] > self._memory_s:
            self._commands.popleft()
        if planar_norm(velocity) > _CREEP_MPS:
            self._steered_at = now

    def _gathers_speed(self, now: float, position: Vector) -> bool:
        places = self._places
        places.append((now, position))
        while len(places) > 1 and now - places[1][0] >= 3 * _STRETCH_S:
            places.popleft()
        if now - places[0][0] < 3 * _STRETCH_S or len(places) < 4:
            return False
        marks = (places[n * (len(places) - 1) // 3] for n in range(4))
        first, second, third = (math.dist(a[:2], b[:2]) / (t - s) for (s, a), (t, b) in itertools.pairwise(marks))
        began = self.disobeyed or second > _GROWTH * first > _CREEP_MPS
        return began and third > max(_GROWTH * second, self._leeway * _RUNAWAY_MPS)
