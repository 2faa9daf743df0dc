"""A pilot who wants nothing in particular."""

import numpy as np

from alight.geometry import Array, limit_norm, planar_norm
from alight_tools.sim.pilots.base import PERIOD_S

_THERE_M = 0.08


class HoveringPilot:
    """Flies to a point, lets go of the sticks for a while, and pushes straight down."""

    def __init__(self, point: Array, hover_s: float, descent_mps: float) -> None:
        self.goal, self.aim, self.landing = np.append(point, 0.0), point, False
        self._hover_s, self._descent_mps, self._there = hover_s, descent_mps, False

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        self._there |= planar_norm(self.aim - position[:2]) < _THERE_M
        if not self._there:
            return np.append(limit_norm(self.aim - position[:2] - 0.2 * velocity[:2], 0.9), 0.0)
        self._hover_s -= PERIOD_S
        self.landing = self._hover_s < 0
        return np.array([0.0, 0.0, -self._descent_mps * self.landing])
