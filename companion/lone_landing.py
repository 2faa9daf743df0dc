"""Lands a drone that the base station cannot fly, by the autopilot's own estimate."""

from enum import Enum, auto

import numpy as np

from alight import refuge
from alight.geometry import Vector, as_vector, planar_norm
from alight.link.messages import STILL, AutopilotState, Refuge

_FURTHEST_M = 2.5  # no refuge is named this far off, so the estimate has gone wrong
_LAST_STRETCH_M, _STANDING_M = 0.2, 0.03
_SINKING_MPS, _STOPPED_MPS = 0.25, 0.1
_BRAKING_S, _COASTING_MPS = 1.5, 0.15
_PRESSING_MPS = 0.6  # the autopilot says "landed" sooner if it is asked for more descent


class Stage(Enum):
    """How the drone is flown. It only ever moves on to a later one."""

    CROSSING = auto()  # to the refuge; with none, it brakes
    DESCENDING = auto()  # over the refuge, and still steered
    DOWN = auto()  # straight down


class Contact(Enum):
    """What the climb rate has shown of the last descent."""

    NONE = auto()
    SINKING = auto()
    TOUCHED = auto()  # it sank, and then stopped near the ground


class LoneLanding:
    """One landing. It steers to the refuge. Without poses, it lets go of the position before the feet can touch.

    On the ground, a position controller whose estimate drifts drags the drone for metres, and tips it over.
    With flow or GPS it steers until they touch, since the wind would carry a level drone off.
    """

    def __init__(self, goal: Refuge | None, now: float, may_brake: bool) -> None:
        self.stage, self._contact = Stage.CROSSING, Contact.NONE
        self._goal = goal
        self._brake_until = now + _BRAKING_S * (may_brake and not goal)

    def velocity(self, state: AutopilotState, height_m: float, now: float) -> Vector:
        if self._goal and (state.motors_stopped or not state.velocity):  # it can no longer be flown there
            self._goal, self._brake_until = None, now + _BRAKING_S * (self.stage is Stage.CROSSING)
        coasting = not state.velocity or planar_norm(state.velocity) > _COASTING_MPS
        if self.stage is not Stage.DOWN and coasting and now < self._brake_until:
            return STILL  # a level attitude would keep that speed
        goal, climb_mps = self._goal, state.velocity[2] if state.velocity else 0.0
        clearance_m = height_m - goal.spot[2] if goal else 0.0
        self._feel_for_ground(climb_mps, clearance_m)
        touched = self._contact is Contact.TOUCHED
        down = -(_PRESSING_MPS if touched else refuge.descent_mps(clearance_m))
        if self.stage is not Stage.DOWN and goal and state.position and state.velocity:
            position, velocity = np.array([*state.position[:2], height_m]), np.array(state.velocity)
            if refuge.is_over(goal, position, velocity):
                self.stage = Stage.DESCENDING
            over = self.stage is Stage.DESCENDING
            standing = abs(clearance_m) < _STANDING_M and abs(climb_mps) < _STOPPED_MPS  # it must not lift off again
            down_there = standing or touched or (over and clearance_m < _LAST_STRETCH_M and not state.estimate)
            if not down_there and planar_norm(goal.spot - position) < _FURTHEST_M:
                wanted = refuge.fly_to(goal, position, velocity)
                return as_vector(np.append(wanted[:2], down) if over else wanted)
        self.stage = Stage.DOWN
        return 0.0, 0.0, down

    def is_level(self, state: AutopilotState) -> bool:
        return self.stage is Stage.DOWN and (self._contact is Contact.TOUCHED or not state.estimate)

    def _feel_for_ground(self, climb_mps: float, clearance_m: float) -> None:
        if self._contact is Contact.NONE and self.stage is not Stage.CROSSING and climb_mps < -_SINKING_MPS:
            self._contact = Contact.SINKING
        elif self._contact is Contact.SINKING and climb_mps > -_STOPPED_MPS and clearance_m < 2 * _LAST_STRETCH_M:
            self._contact = Contact.TOUCHED
