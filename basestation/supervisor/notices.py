"""Keeps the cause of each change of control in view until the pilot has answered it."""

import math
from enum import Enum
from typing import NamedTuple

from basestation.messages import Alert

_NEWS_S = 5.0
_LINGER_S = 0.2  # a cause counts as present for this long after, so that the cockpit cannot miss it


class Notice(Enum):
    """A cause that is no fault: whether it sounds the alarm, and a text."""

    LEFT_GUIDED = True, "The autopilot changed to {}. That was the safety pilot's switch, or a failsafe."
    FOUND_ARMED = True, "The drone was armed by something else, or before the base station started."
    TOO_SLOW = True, "The take-off took too long, so it was cancelled. Read the autopilot's messages."
    CANCELLED = False, "The take-off was cancelled."
    HELD = False, "Hold was pressed on {}."
    LANDING = False, "Land was pressed on {}."
    STICK_MOVED = False, "A stick was moved, which cancels a take-off or a landing."
    HANDED_OVER = False, "Control has passed to {}."
    MODE = False, "The mode is now {}."

    def __init__(self, urgent: bool, text: str) -> None:
        self.urgent, self.text = urgent, text

    def alert(self, value: object = "") -> Alert:
        return Alert(name=self.name, text=self.text.format(value), urgent=self.urgent)


class _Kept(NamedTuple):
    alert: Alert
    past_from: float = math.inf
    gone_from: float = math.inf


class Notices:
    """The alerts that outlast their causes."""

    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}

    def while_present(self, alert: Alert, now: float) -> None:
        """Call at each tick of its cause. Afterwards it is shown as past."""
        self._kept[alert.name] = _Kept(alert, past_from=now + _LINGER_S)

    def until_answered(self, alert: Alert) -> None:
        self._kept[alert.name] = _Kept(alert)

    def until_read(self, alert: Alert, now: float) -> None:
        self._kept[alert.name] = _Kept(alert, gone_from=now + _NEWS_S)

    def answer(self) -> None:
        self._kept = {name: kept for name, kept in self._kept.items() if math.isfinite(kept.gone_from)}

    def beside(self, current: list[Alert], now: float, armed: bool) -> list[Alert]:
        """The current alerts and the kept ones: the urgent first, and the past last."""
        self._kept = {name: kept for name, kept in self._kept.items() if now < kept.gone_from}
        names = {alert.name for alert in current}
        kept = [_shown(each, now, armed) for name, each in reversed(self._kept.items()) if name not in names]
        return sorted(current + kept, key=lambda alert: (alert.past, not alert.urgent))


def _shown(kept: _Kept, now: float, armed: bool) -> Alert:
    alert = kept.alert
    if now < kept.past_from:
        return alert if armed else alert.model_copy(update={"urgent": False})
    what_happened = alert.text.split(". ")[0].removesuffix(".")  # its advice no longer holds
    return Alert(name=alert.name, text=f"Earlier: {what_happened}.", urgent=False, past=True)
