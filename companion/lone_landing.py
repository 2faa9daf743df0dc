"""Lands a drone that has no poses, by the autopilot's own drifting estimate."""

import numpy as np

from alight import refuge
from alight.geometry import Vector, as_vector, planar_norm
from alight.link.messages import STILL, AutopilotState, Refuge

_FURTHEST_M = 2.5  # no refuge is named this far off, so the estimate has gone wrong
_LAST_STRETCH_M, _STANDING_M = 0.2, 0.03
_SINKING_MPS, _STOPPED_MPS = 0.25, 0.1
_BRAKING_S, _COASTING_MPS = 1.5, 0.15
_PRESSING_MPS = 0.6  # the autopilot says "landed" sooner if it is asked for more descent


class LoneLanding:
    """One landing. It steers to the refuge, and lets go of the position before the feet can touch.

    On the ground, a position controller whose estimate drifts drags the drone for metres, and tips it over.
    """

    def __init__(self, goal: Refuge | None, now: float, may_brake: bool) -> None:
        self.steering = True
        self._goal = goal
        self._brake_until = now + _BRAKING_S * (may_brake and not goal)
        self._over = self._sinking = self._touched = False

    def velocity(self, state: AutopilotState, height_m: float, now: float) -> Vector:
        """Once it is no longer `steering`, only the descent counts."""
        if self._goal and (state.motors_stopped or not state.velocity):  # it can no longer be flown there
            self._goal, self._brake_until = None, now + _BRAKING_S * (not self._over)
        coasting = not state.velocity or planar_norm(state.velocity) > _COASTING_MPS
        if self.steering and coasting and now < self._brake_until:
            return STILL  # a level attitude would keep that speed
        goal, climb_mps = self._goal, state.velocity[2] if state.velocity else 0.0
        clearance_m = height_m - goal.spot[2] if goal else 0.0
        self._sinking |= (self._over or not self.steering) and climb_mps < -_SINKING_MPS
        self._touched |= self._sinking and climb_mps > -_STOPPED_MPS and clearance_m < 2 * _LAST_STRETCH_M
        down = -(_PRESSING_MPS if self._touched else refuge.descent_mps(clearance_m))
        if self.steering and goal and state.position and state.velocity:
            position, velocity = np.array([*state.position[:2], height_m]), np.array(state.velocity)
            self._over |= refuge.is_over(goal, position, velocity)
            standing = abs(clearance_m) < _STANDING_M and abs(climb_mps) < _STOPPED_MPS  # it must not lift off again
            down_there = standing or self._touched or (self._over and clearance_m < _LAST_STRETCH_M)
            if not down_there and planar_norm(goal.spot - position) < _FURTHEST_M:
                wanted = refuge.fly_to(goal, position, velocity)
                return as_vector(np.append(wanted[:2], down) if self._over else wanted)
        self.steering = False
        return 0.0, 0.0, down
