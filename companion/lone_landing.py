"""Lands a drone that has no poses, by the autopilot's own drifting estimate."""

import numpy as np

from alight import refuge
from alight.geometry import Vector, as_vector, planar_norm
from alight.link.messages import AutopilotState, Refuge

_FURTHEST_M = 2.5  # no refuge is named this far off, so the estimate has gone wrong
_CONTACT_M = 0.08  # from here down it stops steering, which would drag the feet


class LoneLanding:
    """One landing. With no refuge or no estimate, it comes straight down."""

    def __init__(self, goal: Refuge | None) -> None:
        self._goal = goal

    def velocity(self, state: AutopilotState) -> Vector:
        if self._goal and state.position and state.velocity:
            offset = np.subtract(self._goal.spot, state.position)
            arrived = planar_norm(offset) < 2 * refuge.OVER_M and -offset[2] < _CONTACT_M
            if not arrived and planar_norm(offset) < _FURTHEST_M:
                return as_vector(refuge.fly_to(self._goal, np.array(state.position), np.array(state.velocity)))
            self._goal = None
        return 0.0, 0.0, -refuge.SOFT_MPS
