"""When the core ticks."""

import math
from collections.abc import Iterable

from basestation.messages import TICK_S, Pad

_MIN_GAP_S = 0.002
_WAKING_S = 0.001  # a poll waits for whole milliseconds
_MIN_CONTROLS_GAP_S = 0.01  # so that a moving thumb does not tick it at the gamepad's own rate
_MOVED_MPS = 0.02  # more than a stick's noise


class Pacer:
    """Calls for a tick as soon as a frame has come or a control has changed, and otherwise every TICK_S."""

    def __init__(self) -> None:
        self._ticked_at = self._controls_at = -math.inf
        self._known: dict[str, Pad] = {}  # each source's controls, when they last changed
        self._frame_waits = self._controls_wait = False

    @property
    def next(self) -> float:
        soonest = self._ticked_at + _MIN_GAP_S
        if self._frame_waits:
            return soonest
        if self._controls_wait:
            return max(soonest, self._controls_at + _MIN_CONTROLS_GAP_S)
        return self._ticked_at + TICK_S - _WAKING_S

    def note_frame(self) -> None:
        self._frame_waits = True

    def note_controls(self, pads: Iterable[Pad]) -> None:
        for pad in pads:
            known = self._known.get(pad.source)
            if not known or pad.down != known.down or math.dist(pad.stick, known.stick) > _MOVED_MPS:
                self._known[pad.source], self._controls_wait = pad, True

    def due(self, now: float) -> bool:
        """If so, the tick takes every input that waits."""
        if now < self.next:
            return False
        self._ticked_at = now
        self._controls_at = now if self._controls_wait else self._controls_at
        self._frame_waits = self._controls_wait = False
        return True
