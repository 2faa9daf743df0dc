"""Passes the pilot's choice of platform to the assistant."""

import numpy as np

from basestation.assistant.assistant import Assistant
from basestation.assistant.decision import Choice, Decision
from basestation.messages import DIRECTIONS, Press

_SHOWN_S = 1.5


class Chooser:
    """Acts once on each press of the direction pad or the refuse button. Make one for each flight."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._choice = Choice.INFERRED
        self._press: Press | None = None

    def take(self, now: float, pressed: frozenset[str]) -> None:
        """Two directions that are pressed together make a diagonal."""
        direction = sum((np.array(way) for name, way in DIRECTIONS.items() if name in pressed), np.zeros(2))
        if direction.any():
            self._press = Press(time=now, result="stepped" if self._assistant.redirect(direction) else "no_platform")
        elif "refuse" in pressed:
            refusing = self._choice is not Choice.REFUSED
            self._assistant.refuse_platforms(refusing)
            self._press = Press(time=now, result="refused" if refusing else "allowed")

    def withdraw(self) -> None:
        """Give the choice back to the assistant."""
        if self._choice is not Choice.INFERRED:
            self._assistant.let_go()
        self._choice, self._press = Choice.INFERRED, None

    def note(self, decision: Decision) -> None:
        self._choice = decision.choice

    def recent_press(self, now: float) -> Press | None:
        return self._press if self._press and now - self._press.time < _SHOWN_S else None
