"""Notices contact with the ground seconds before the autopilot's own detector does."""

from alight.link.messages import Pose

_PUSHING_MPS, _STILL_MPS = 0.1, 0.04
_NEAR_M = 0.03
_NEAR_S, _ANYWHERE_S = 0.3, 1.5  # of a descent that does not descend, near known ground and elsewhere
_MOVED_M = 0.05


class Touchdown:
    def __init__(self) -> None:
        self._stalled_since: float | None = None
        self._height: float | None = None

    def update(self, now: float, pose: Pose, commanded_climb: float, ground_m: float | None) -> bool:
        height, climb = pose.position[2], pose.velocity[2]
        if self._height is not None and abs(height - self._height) < _MOVED_M:
            return True
        self._height = None
        if commanded_climb > -_PUSHING_MPS or abs(climb) > _STILL_MPS:
            self._stalled_since = None
        elif self._stalled_since is None:
            self._stalled_since = now
        elif now - self._stalled_since > (
            _NEAR_S if ground_m is not None and height - ground_m < _NEAR_M else _ANYWHERE_S
        ):
            self._height = height
        return self._height is not None
