"""A pilot who flies straight at something, having misjudged how far away it is."""

import math

import numpy as np

from alight.geometry import Array, limit_norm
from alight_tools.sim.pilots.base import PERIOD_S

_POSITIONING_MPS, _DESCENT_MPS = 0.6, 0.5
_ARRIVED_M = 0.05
_PATIENCE_S = 5.0  # for each waypoint
_PERSISTENCE_S = 2.0  # they push on for this long after they should have arrived


class ChargingPilot:
    """Flies through the `waypoints`, then level toward the goal at `speed_mps`, and at last pushes the stick down."""

    def __init__(self, waypoints: list[Array], goal: Array, speed_mps: float) -> None:
        self.goal, self.aim, self.landing = goal, goal[:2], False
        self._waypoints = list(waypoints)
        run = self.aim - waypoints[-1][:2]
        self._charge = np.append(run * speed_mps / math.hypot(*run), 0.0)
        self._charge_s = math.hypot(*run) / speed_mps + _PERSISTENCE_S
        self._elapsed_s = 0.0  # in this leg

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        self._elapsed_s += PERIOD_S
        if self._waypoints:
            to_go = self._waypoints[0] - position
            if math.hypot(*to_go) < _ARRIVED_M or self._elapsed_s > _PATIENCE_S:
                self._waypoints.pop(0)
                self._elapsed_s = 0.0
            return limit_norm(1.5 * to_go - 0.5 * velocity, _POSITIONING_MPS)
        self.landing = self._elapsed_s > self._charge_s
        return np.array([0.0, 0.0, -_DESCENT_MPS]) if self.landing else self._charge.copy()
