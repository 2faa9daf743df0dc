"""The autopilot's recent warnings, in its own words."""

import math
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

ASK_WHY_PERIOD_S = 2.5
_LIFE_S, _LONGEST = 6.0, 500
_BEFORE_ARMING = "PreArm: "


class Complaints:
    """Its latest complaint, followed by every reason that it has not to arm."""

    def __init__(self) -> None:
        self._text, self._latest, self._latest_at = "", "", -math.inf
        self._obstacles: dict[str, float] = {}

    def take(self, m: Any, now: float) -> None:
        if m.chunk_seq:  # a long text comes in pieces
            self._obstacles.pop(self._text.removeprefix(_BEFORE_ARMING), None)
        self._text = ((self._text if m.chunk_seq else "") + m.text)[:_LONGEST]
        if self._text.startswith(_BEFORE_ARMING):
            self._obstacles[self._text.removeprefix(_BEFORE_ARMING)] = now
        elif m.severity <= mavlink.MAV_SEVERITY_WARNING:
            self._latest, self._latest_at = self._text, now

    def refused(self, what: str, now: float) -> None:
        if now - max([self._latest_at, *self._obstacles.values()]) > 1.0:  # otherwise it has just given its reason
            self._latest, self._latest_at = f"refused to {what}", now

    def checks_passed(self) -> None:
        self._obstacles.clear()

    def words(self, now: float) -> str:
        words = [self._latest] if now - self._latest_at < _LIFE_S else []
        self._obstacles = {text: at for text, at in self._obstacles.items() if now - at < _LIFE_S}
        if self._obstacles:
            words.append(_BEFORE_ARMING + "; ".join(self._obstacles))
        return ". ".join(words)[:_LONGEST]
