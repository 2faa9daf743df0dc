"""Keeps the reason on the screen long enough to read."""

import math

from basestation.assistant import parameters as p
from basestation.assistant.decision import HOLDING, Reason


def _urgency(reason: Reason) -> int:
    if reason in HOLDING or reason is Reason.BRAKING:
        return 3
    if reason in (Reason.FLOOR, Reason.UNSEEN):
        return 2
    return int(reason not in (Reason.PILOT, Reason.LOOKING))


class SteadyReason:
    """A more urgent reason shows at once, and so does the answer to a new move of the stick. Others must last."""

    def __init__(self) -> None:
        self._shown = self._latest = Reason.PILOT
        self._shown_at = self._latest_at = -math.inf
        self._descending = False

    def update(self, time: float, reason: Reason, descending: bool) -> Reason:
        if reason is not self._latest:
            self._latest, self._latest_at = reason, time
        settled = time - self._shown_at >= p.MIN_SHOWN_S and time - self._latest_at >= p.SETTLED_REASON_S
        prompt = descending != self._descending or _urgency(reason) > _urgency(self._shown)
        if reason is not self._shown and (settled or prompt):
            self._shown, self._shown_at = reason, time
        self._descending = descending
        return self._shown
