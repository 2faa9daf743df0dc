"""Picks whose controls fly: the gamepad's, or those offered over the socket by the cockpit or a simulated pilot."""

from collections.abc import Iterable, Sequence

from basestation.assistant.decision import Mode
from basestation.messages import BUTTONS, Pad

SILENT_S = 0.25
_STALLED_S = (1.0, 10.0)
_WAKING_S = 0.2  # a device that has just been plugged in may report its switches late


class Selector:
    """In flight, control passes only when the flying source is gone and a button is pressed on another."""

    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self._latest: dict[str, tuple[float, Pad]] = {}
        self._arrivals: dict[str, tuple[float, frozenset[str]]] = {}  # when each came, and the buttons down ever since
        self._source, self._mode_held = "", False

    def offer(self, pads: Iterable[Pad], now: float) -> None:
        """A button that is down as its source appears, such as a transmitter's switch, counts only once released."""
        for pad in pads:
            came, stuck = self._arrivals.get(pad.source, (now, frozenset()))
            down = pad.down
            stuck = down if now - came < _WAKING_S else stuck & down
            self._arrivals[pad.source] = came, stuck
            then, earlier = self._latest.get(pad.source, (None, pad))
            if then == now:  # a press and its release may arrive in one tick
                down |= earlier.down
            self._latest[pad.source] = now, pad.model_copy(update={name: name in down - stuck for name in BUTTONS})

    def offer_gamepads(self, pads: Sequence[Pad], now: float) -> None:
        """All that are plugged in. Any other is gone at once."""
        for gone in {source for source in self._latest if source.startswith("gamepad")} - {pad.source for pad in pads}:
            del self._latest[gone], self._arrivals[gone]
        self.offer(pads, now)

    def fell_silent(self, kind: str, now: float) -> bool:
        """Whether the last source of this kind stopped sending a little while ago."""
        heard_at = max((then for source, (then, _) in self._latest.items() if source.startswith(kind)), default=now)
        return now - heard_at > _STALLED_S[0]

    def select(self, now: float, committed: bool, mode_locked: bool = False) -> Pad | None:
        """`committed` is from the start of the countdown to the end of the flight."""
        for gone in [source for source, (then, _) in self._latest.items() if now - then > _STALLED_S[1]]:
            del self._latest[gone], self._arrivals[gone]
        live = {source: pad for source, (then, pad) in self._latest.items() if now - then < SILENT_S}
        if not committed and self._source not in live:
            self._source = next(iter(live), self._source)
        if not committed or self._source not in live:
            self._source = next((source for source, pad in live.items() if pad.pressed), self._source)
        if pad := live.get(self._source):
            if pad.mode and not self._mode_held and not mode_locked:
                modes = list(Mode)
                self.mode = modes[(modes.index(self.mode) + 1) % len(modes)]
            self._mode_held = pad.mode
        return pad
