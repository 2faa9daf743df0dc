"""Whether the ground has been seen to stand still, which shows that the pose is true."""

import math

import numpy as np

from alight.geometry import Array, clamp, planar_norm

ERROR_PER_M = 0.025  # of seeming drift for each metre flown, since no mount is quite true
_MAX_GAP_S = 0.5
_BRIEF_M, _BRIEF_S = 0.006, 0.5
_LASTING_M, _LASTING_S = 0.012, 2.0  # optical flow seldom drifts so little
_SPENDING_RATE, _MAX_CREDIT_S = 0.3, 5.0


class GroundStillness:
    """Follows the drift filter's offset, in frames that show it well."""

    def __init__(self) -> None:
        self.seen = False  # ever, and however briefly
        self._credit_s = 0.0  # lasting stillness earns it, and anything else slowly spends it
        self._brief, self._lasting = _Spell(_BRIEF_M, ERROR_PER_M), _Spell(_LASTING_M, 0.0)
        self._noted_at = -math.inf

    @property
    def lasts(self) -> bool:
        return self._lasting.seconds > _LASTING_S

    @property
    def proves_pose(self) -> bool:
        """Whether it lately lasted so long that what now moves is more likely a thing than the pose."""
        return self._credit_s > 0

    def note(self, time: float, position: Array, offset: Array) -> None:
        elapsed_s, self._noted_at = time - self._noted_at, time
        for spell in (self._brief, self._lasting):
            spell.extend(elapsed_s, position, offset)
        self.seen |= self._brief.seconds >= _BRIEF_S
        earned_s = min(elapsed_s, _MAX_GAP_S) * (1.0 if self.lasts else -_SPENDING_RATE)
        self._credit_s = clamp(self._credit_s + earned_s, 0.0, _MAX_CREDIT_S)


class _Spell:
    """For how long the offset has stayed near one value."""

    def __init__(self, within_m: float, more_per_m: float) -> None:
        self.seconds = 0.0
        self._within_m, self._more_per_m = within_m, more_per_m
        self._offset, self._position = np.zeros(2), np.zeros(3)

    def extend(self, elapsed_s: float, position: Array, offset: Array) -> None:
        allowed_m = self._within_m + self._more_per_m * planar_norm(position - self._position)
        if elapsed_s > _MAX_GAP_S or planar_norm(offset - self._offset) > allowed_m:
            self.seconds, self._offset, self._position = 0.0, offset, position
        else:
            self.seconds += elapsed_s
