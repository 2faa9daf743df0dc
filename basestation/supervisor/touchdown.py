"""Notices contact with the ground seconds before the autopilot's own detector does."""

import math

from alight.geometry import clamp
from alight.link.messages import Pose

_PUSHING_MPS, _STILL_MPS, _RESTING_MPS = 0.1, 0.04, 0.025
_NEAR_M, _EDGE_NEAR_M = 0.03, 0.008  # a drone that only hovers over an edge must not be set down on it
_NEAR_S, _ANYWHERE_S = 0.2, 1.5  # of not descending, near known ground and elsewhere
# On SITL by GPS, a standing drone's estimate climbs or sinks at up to 0.07 m/s, and is 0.03 m off within a second.
_OWN_STILL_SHARE, _OWN_STILL_MPS, _OWN_NEAR_M, _OWN_NEAR_S = 0.4, 0.1, 0.06, 0.3
_MOVED_M = 0.2  # a drone that rocks on an edge has still touched, and flying on would drag it


class Touchdown:
    """The drone stands if it stops while it is asked to descend, or rests at the height of the ground."""

    def __init__(self, own_estimate: bool) -> None:
        self._own_estimate = own_estimate
        self._stalled_since = math.inf
        self._height: float | None = None

    def update(self, now: float, pose: Pose, commanded_climb: float, ground_m: float, firm: bool) -> bool:
        """`ground_m` is NaN where the ground has not been measured."""
        height, climb = pose.position[2], pose.velocity[2]
        if self._height is not None and abs(height - self._height) < _MOVED_M:
            return True
        still_mps, near_m, near_s = _STILL_MPS, _NEAR_M, _NEAR_S
        if self._own_estimate:
            still_mps = clamp(-_OWN_STILL_SHARE * commanded_climb, _STILL_MPS, _OWN_STILL_MPS)
            near_m, near_s = _OWN_NEAR_M if firm else _NEAR_M, _OWN_NEAR_S
        near = abs(height - ground_m) < near_m
        stopped = commanded_climb <= -_PUSHING_MPS and abs(climb) < still_mps
        level = abs(height - ground_m) < (_NEAR_M if firm else _EDGE_NEAR_M)
        resting = level and commanded_climb < _PUSHING_MPS and math.hypot(*pose.velocity) < _RESTING_MPS
        self._stalled_since = min(self._stalled_since, now) if stopped or resting else math.inf
        self._height = height if now - self._stalled_since > (near_s if near else _ANYWHERE_S) else None
        return self._height is not None
