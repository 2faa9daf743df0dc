"""Notices a drone that moves against its commands, as it does when its heading is tracked wrongly."""

import math
from collections import deque

import numpy as np

from alight.geometry import Vector, planar_norm
from basestation.stopping import Stopping

# With a wrong heading a real drone triples its speed each second from lift-off, and its own spot is still below it.
_LIMIT_M, _TAKE_OFF_LIMIT_M = 0.12, 0.03
_MEMORY = 2.0  # coasting times, for which a command may still explain the velocity
_OVERSHOOT = 0.25  # of a change of command; SITL's is 0.16 at most
_GUST_MPS = 0.12
_FORGIVEN_MPS = 0.03
_RECOVERY_S = 2.0  # after a loss of poses the autopilot flies back to where it should have been
_BRAKING_S = 0.5  # until a stop shows in the velocity


class Obedience:
    """Adds up the distance flown at velocities that no recent command explains. Standing still needs no explaining.

    Its verdict stands until a restart, which a new calibration needs anyway.
    """

    def __init__(self, stopping: Stopping) -> None:
        self.broken_limit_m: float | None = None
        self.runs_away = False  # even a stop speeds it up, so its position must not be controlled at all
        self._memory_s = _MEMORY * stopping.coasting_s
        self._commands: deque[tuple[float, Vector]] = deque()
        self._strayed_m = self._trusted_from = 0.0
        self._slowest_mps = math.inf

    def excuse(self, now: float, velocity: Vector, recovering: bool) -> None:
        """Call while anything else moves the drone."""
        self._strayed_m, self._slowest_mps = 0.0, math.inf
        self._trusted_from = now + (_RECOVERY_S * recovering if self.broken_limit_m is None else _BRAKING_S)
        self._remember(now, velocity)

    def watch(self, now: float, command: Vector, velocity: Vector, taking_off: bool) -> None:
        """Call while it should be flying `command`."""
        elapsed_s = now - self._commands[-1][0] if self._commands else 0.0
        self._remember(now, command)
        if now < self._trusted_from:
            return
        if self.broken_limit_m:
            self._slowest_mps = min(self._slowest_mps, planar_norm(velocity))
            self.runs_away |= planar_norm(velocity) > self._slowest_mps + _GUST_MPS
            return
        each_axis = zip(*(velocity for _, velocity in self._commands), strict=True)
        low, high = np.array([(min(0.0, *axis), max(0.0, *axis)) for axis in each_axis]).T
        explained = np.clip(velocity, low - _OVERSHOOT * (high - command), high + _OVERSHOOT * (command - low))
        excess_mps = float(np.linalg.norm(velocity - explained)) - _GUST_MPS
        self._strayed_m = max(0.0, self._strayed_m + max(excess_mps, -_FORGIVEN_MPS) * elapsed_s)
        if self._strayed_m > (limit_m := _TAKE_OFF_LIMIT_M if taking_off else _LIMIT_M):
            self.broken_limit_m, self._trusted_from = limit_m, now + _BRAKING_S
            self.runs_away = planar_norm(high - low) < _GUST_MPS < planar_norm(velocity)

    def _remember(self, now: float, velocity: Vector) -> None:
        self._commands.append((now, velocity))
        while now - self._commands[0][0] > self._memory_s:
            self._commands.popleft()
