"""Picks whose controls fly: the gamepad's, or those offered over the socket by the cockpit or a simulated pilot."""

import math
from collections.abc import Iterable

from basestation.assistant.decision import Mode
from basestation.messages import Pad

SILENT_S = 0.25
_STALLED_S = (1.0, 10.0)


class Selector:
    """In flight, control passes only when the flying source is gone and a button is pressed on another."""

    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self._latest: dict[str, tuple[float, Pad]] = {}
        self._heard_at: dict[str, float] = {}
        self._source, self._mode_held = "", True

    def offer(self, pads: Iterable[Pad], now: float) -> None:
        self._latest.update((pad.source, (now, pad)) for pad in pads)

    def offer_gamepads(self, pads: Iterable[Pad], now: float) -> None:
        """All that are plugged in. Any other is gone at once."""
        self._latest = {source: entry for source, entry in self._latest.items() if not source.startswith("gamepad")}
        self.offer(pads, now)

    def fell_silent(self, source: str, now: float) -> bool:
        """Whether it stopped sending a little while ago."""
        return _STALLED_S[0] < now - self._heard_at.get(source, -math.inf) < _STALLED_S[1]

    def select(self, now: float, armed: bool, mode_locked: bool = False) -> Pad | None:
        self._heard_at = {source: then for source, then in self._heard_at.items() if now - then < _STALLED_S[1]}
        self._heard_at |= {source: then for source, (then, _) in self._latest.items()}
        self._latest = {source: entry for source, entry in self._latest.items() if now - entry[0] < SILENT_S}
        live = {source: pad for source, (_, pad) in self._latest.items()}
        if not armed and self._source not in live:
            self._source = next(iter(live), self._source)
        if not armed or self._source not in live:
            self._source = next((source for source, pad in live.items() if pad.pressed), self._source)
        if pad := live.get(self._source):
            if pad.mode and not self._mode_held and not mode_locked:
                modes = list(Mode)
                self.mode = modes[(modes.index(self.mode) + 1) % len(modes)]
            self._mode_held = pad.mode
        return pad
