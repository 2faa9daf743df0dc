"""Keeps the reason on the screen long enough to read."""

import math

from basestation.assistant import parameters as p
from basestation.assistant.decision import HOLDING, Reason

_IN_BURSTS = (Reason.BRAKING, Reason.BLOCKED, Reason.UNSEEN_WAY, Reason.TOO_FAST)


def _urgency(reason: Reason) -> int:
    if reason in HOLDING or reason is Reason.BRAKING:
        return 3
    if reason in (Reason.FLOOR, Reason.UNSEEN):
        return 2
    return int(reason not in (Reason.PILOT, Reason.LOOKING, Reason.PUSHED))


class SteadyReason:
    """A new reason must last before it shows, unless it is more urgent or the pilot has pushed down or let go."""

    def __init__(self) -> None:
        self._shown = self._latest = Reason.PILOT
        self._shown_at = self._latest_at = -math.inf
        self._pushed = False

    def update(self, time: float, reason: Reason, climb_mps: float) -> Reason:
        """`climb_mps` is the stick's vertical part."""
        if reason is not self._latest:
            self._latest, self._latest_at = reason, time
        # Two thresholds, so that a trembling thumb crosses neither twice.
        pushed = climb_mps < -(p.DESCENDING_MPS if self._pushed else p.DELIBERATE_MPS)
        urgent = _urgency(reason) > _urgency(self._shown) and (pushed or reason is Reason.BRAKING)
        wait_s = p.MIN_SHOWN_S if self._shown in _IN_BURSTS else p.SETTLED_REASON_S
        settled = time - self._shown_at >= p.MIN_SHOWN_S and time - self._latest_at >= wait_s
        if reason is not self._shown and (settled or urgent or pushed != self._pushed):
            self._shown, self._shown_at = reason, time
        self._pushed = pushed
        return self._shown
