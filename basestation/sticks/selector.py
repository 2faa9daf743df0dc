"""Picks whose controls fly: the gamepad's, or those offered over the socket by the cockpit or a simulated pilot."""

import math
from collections.abc import Iterable, Sequence

from alight.geometry import Vector
from basestation.assistant.decision import Mode
from basestation.messages import BUTTONS, FLIGHT_BUTTONS, LAUNCHING, Pad, Phase
from basestation.supervisor.situation import CENTRED_MPS

SILENT_S = 0.25
_STALLED_S = (1.0, 10.0)
MODE_BUTTON_S = 1.0
_WAKING_S = 0.2  # a device that has just been plugged in may report its switches late


class Selector:
    """Hold and land work from every device, and take control. Take-off and mode take it only on the ground, or from
    a device that is gone. The buttons that choose a platform never do.
    """

    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self._latest: dict[str, tuple[float, Pad]] = {}
        self._arrivals: dict[str, tuple[float, frozenset[str]]] = {}  # when each came, and the buttons down ever since
        self._source = ""
        self._down: dict[str, frozenset[str]] = {}  # at the last selection
        self._resting: dict[str, Vector] = {}  # each stick before the countdown; a transmitter's may rest anywhere
        self._mode_due = math.inf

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

    def select(self, now: float, phase: Phase, mode_locked: bool = False) -> Pad | None:
        for gone in [source for source, (then, _) in self._latest.items() if now - then > _STALLED_S[1]]:
            del self._latest[gone], self._arrivals[gone]
        live = {source: pad for source, (then, pad) in self._latest.items() if now - then < SILENT_S}
        if phase not in LAUNCHING:
            self._resting = {source: pad.stick for source, pad in live.items()}
        pressed = {source: pad.down - self._down.get(source, frozenset()) for source, pad in live.items()}
        self._down = {
            source: live[source].down if source in live else self._down.get(source, frozenset())
            for source in self._latest
        }

        vacant = self._source not in live
        if vacant and phase is Phase.GROUND:
            self._source = next(iter(live), self._source)
        claims = set(FLIGHT_BUTTONS) if vacant or phase is Phase.GROUND else {"hold", "land"}
        others = (source for source in live if source != self._source and pressed[source] & claims)
        if claimant := next(others, None):
            self._source, (came, stuck) = claimant, self._arrivals[claimant]
            older = live[claimant].down - pressed[claimant]  # such as a switch that was left on
            self._arrivals[claimant] = came, stuck | older
            live[claimant] = live[claimant].model_copy(update=dict.fromkeys(older, False))
        pad = live.get(self._source)
        self._change_mode(now, None if mode_locked else pad, "mode" in pressed.get(self._source, ()), phase)
        if pad and any(map(self._has_moved, live.values())):
            return pad.model_copy(update={"other_stick_moved": True})
        return pad

    def _has_moved(self, pad: Pad) -> bool:
        resting = self._resting.setdefault(pad.source, pad.stick)
        return pad.source != self._source and math.dist(pad.stick, resting) > CENTRED_MPS

    def _change_mode(self, now: float, pad: Pad | None, pressed: bool, phase: Phase) -> None:
        """In flight the button must be held, with the sticks centred, so that a brush of the thumb changes nothing."""
        flying = phase is not Phase.GROUND
        if not (pad and pad.mode) or (flying and max(map(abs, pad.stick)) >= CENTRED_MPS):
            self._mode_due = math.inf
        elif pressed:
            self._mode_due = now + MODE_BUTTON_S * flying
        if now >= self._mode_due:
            modes = list(Mode)
            self.mode, self._mode_due = modes[(modes.index(self.mode) + 1) % len(modes)], math.inf
