"""Turns the buttons that are down into presses."""

import math

from basestation.messages import Pad


class Buttons:
    """A button that stays down through a gap in the controls is not pressed anew."""

    def __init__(self) -> None:
        self.source = ""  # of the latest controls
        self.handed_over = False  # in this tick, from another device
        self.pressed: frozenset[str] = frozenset()  # in this tick
        self.take_off_held_s = 0.0
        self._down: frozenset[str] = frozenset()
        self._held_since = math.inf

    def update(self, now: float, pad: Pad | None, may_take_off: bool) -> None:
        self.handed_over = bool(pad and self.source and pad.source != self.source)
        self.pressed = frozenset()
        if pad:
            self.pressed = pad.down if self.handed_over else pad.down - self._down
            self.source, self._down = pad.source, pad.down
        if not (pad and pad.take_off and may_take_off):
            self._held_since = math.inf
        elif "take_off" in self.pressed:
            self._held_since = now
        self.take_off_held_s = max(0.0, now - self._held_since)
