"""One take-off: the autopilot lifts the drone off, and then velocity commands take it gently to its height."""

import math

import numpy as np

from alight import refuge
from alight.geometry import Array, clamp, planar_norm, tilt
from alight.link.messages import STILL, Landed, Pose, Refuge

MIN_CLIMB_M = 0.5  # also all that the autopilot is asked for, so that it stays low if the companion dies
_LIFTED_M, _CLEAR_M = 0.1, 0.35
_CLIMB_MPS, _CLIMB_GAIN_PER_S, _LOOKAHEAD_S = 0.6, 1.5, 0.25
_ARRIVED_M = 0.03
_MOVED_M, _RAISED_M, _TILTED_RAD = 0.06, 0.2, math.radians(15)
_CARRIED_MPS = 0.4
_TAKE_OFF_POINT = Refuge(spot=STILL, way_m=0.2)
_STEERED_ABOVE_M, _STEERED_S = 0.06, 3.0


def back_to_the_start(pose: Pose, aborting_s: float) -> Array | None:
    """For a cancelled take-off in an arena that was set there. None once it must simply come down.

    On SITL, a wind of 3 m/s carries the drone 0.3 m in its first second, which is onto its platform's edge.
    """
    if aborting_s > _STEERED_S or pose.position[2] < _STEERED_ABOVE_M:
        return None
    return refuge.fly_to(_TAKE_OFF_POINT, np.array(pose.position), np.array(pose.velocity))


class Launch:
    """Follows the drone from where it stood as the countdown ended."""

    def __init__(self, pose: Pose, height_m: float, highest_m: float) -> None:
        self.lifted = False  # off the ground, so that setpoints are safe
        self.clear = False  # high enough to hold; lower, a cancelled take-off sets it down again
        self.arrived = False
        self.handled = False  # it has moved while its motors cannot have moved it
        self._start = np.array(pose.position)
        self._height_m = min(max(height_m, pose.position[2] + MIN_CLIMB_M), highest_m)

    def update(self, pose: Pose, landed: Landed, own_estimate: bool) -> None:
        offset = pose.position - self._start
        if landed is Landed.ON_GROUND:
            self.handled |= planar_norm(offset) > _MOVED_M or offset[2] > _RAISED_M or tilt(pose.attitude) > _TILTED_RAD
            # The arena then stays on the drone, so only its velocity shows that it is carried.
            self.handled |= own_estimate and math.hypot(*pose.velocity) > _CARRIED_MPS
        else:
            self.lifted |= bool(offset[2] > _LIFTED_M)
        self.clear = self.lifted and bool(offset[2] + _LOOKAHEAD_S * pose.velocity[2] > _CLEAR_M)
        self.arrived = self.lifted and self._left_m(pose) < _ARRIVED_M

    def velocity(self, pose: Pose) -> Array:
        return np.array([0.0, 0.0, clamp(_CLIMB_GAIN_PER_S * self._left_m(pose), 0.0, _CLIMB_MPS)])

    def _left_m(self, pose: Pose) -> float:
        return self._height_m - pose.position[2] - _LOOKAHEAD_S * pose.velocity[2]
