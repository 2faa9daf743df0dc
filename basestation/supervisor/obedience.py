"""Notices a drone that moves against its commands, as it does when its heading is tracked wrongly."""

from collections import deque

import numpy as np

from alight.geometry import Vector
from basestation.stopping import Stopping

_MEMORY = 2.0  # coasting times, for which a command may still explain the velocity
_OVERSHOOT = 0.25  # of a change of command; SITL's is 0.16 at most
_GUST_MPS = 0.12
_FORGIVEN_MPS = 0.03
_RECOVERY_S = 2.0  # after a loss of poses the autopilot flies back to where it should have been


class Obedience:
    """Adds up the distance flown at velocities that no recent command explains. Standing still needs no explaining."""

    def __init__(self, stopping: Stopping) -> None:
        self.strayed_m = 0.0
        self._memory_s = _MEMORY * stopping.coasting_s
        self._commands: deque[tuple[float, Vector]] = deque()
        self._trusted_from = 0.0

    def excuse(self, now: float, velocity: Vector, recovering: bool) -> None:
        """Call while anything else moves the drone."""
        self.strayed_m, self._trusted_from = 0.0, now + _RECOVERY_S * recovering
        self._remember(now, velocity)

    def watch(self, now: float, command: Vector, velocity: Vector) -> None:
        """Call while it should be flying `command`."""
        elapsed_s = now - self._commands[-1][0] if self._commands else 0.0
        self._remember(now, command)
        if now < self._trusted_from:
            return
        each_axis = zip(*(velocity for _, velocity in self._commands), strict=True)
        low, high = np.array([(min(0.0, *axis), max(0.0, *axis)) for axis in each_axis]).T
        explained = np.clip(velocity, low - _OVERSHOOT * (high - command), high + _OVERSHOOT * (command - low))
        excess_mps = float(np.linalg.norm(velocity - explained)) - _GUST_MPS
        self.strayed_m = max(0.0, self.strayed_m + max(excess_mps, -_FORGIVEN_MPS) * elapsed_s)

    def _remember(self, now: float, velocity: Vector) -> None:
        self._commands.append((now, velocity))
        while now - self._commands[0][0] > self._memory_s:
            self._commands.popleft()
