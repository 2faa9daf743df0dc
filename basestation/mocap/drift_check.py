"""Tells a false track from the autopilot's drift, when tracking comes back after a long gap."""

import math
from collections import deque

import numpy as np

from alight.geometry import Array, planar_norm

_WATCH_S, _CONFIRM_S = 0.5, 0.3
_SLACK_SHARE = 0.3  # of the drift, whose speed does not grow quite evenly


class DriftCheck:
    """One track's offsets from the autopilot's position. Drift keeps growing, and a jump does not.

    Without poses the autopilot's velocity error grows steadily. So a true track's offset is about half of what its
    present rate of change would make in the whole time without poses.
    """

    def __init__(self, unposed_s: float) -> None:
        self._unposed_s = unposed_s  # as the track began
        self._began = self._explained_since = math.inf
        self._offsets: deque[tuple[float, Array]] = deque()

    def explains(self, time: float, offset: Array, slack_m: float) -> bool:
        offsets, self._began = self._offsets, min(self._began, time)
        offsets.append((time, offset[:2]))
        while len(offsets) > 1 and time - offsets[1][0] >= _WATCH_S:
            offsets.popleft()
        if time - offsets[0][0] < _WATCH_S:
            return False
        rate, _ = np.polyfit([then - time for then, _ in offsets], [each for _, each in offsets], 1)
        drift = rate * (self._unposed_s + time - self._began) / 2
        explained = planar_norm(offset[:2] - drift) < slack_m + _SLACK_SHARE * planar_norm(drift)
        self._explained_since = min(self._explained_since, time) if explained else math.inf
        return time - self._explained_since >= _CONFIRM_S
