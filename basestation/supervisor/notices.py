"""Keeps the cause of each change of control in view until the pilot has answered it."""

import math
from enum import Enum

from basestation.messages import Alert

_NEWS_S = 5.0


class Notice(Enum):
    """A cause that is no fault: whether it sounds the alarm, and a text."""

    LEFT_GUIDED = True, "The autopilot changed to {}, by the safety pilot's switch or by a failsafe."
    FOUND_ARMED = True, "The base station started with the drone already armed."
    TOO_SLOW = True, "The take-off took too long, so it was cancelled. Read the autopilot's messages."
    CANCELLED = False, "The take-off was cancelled."
    HELD = False, "Hold was pressed on {}."
    LANDING = False, "Land was pressed on {}."
    STICK_MOVED = False, "A stick was moved on {}, which cancels a take-off or a landing."
    HANDED_OVER = False, "Control has passed to {}."
    MODE = False, "The mode is now {}."

    def __init__(self, urgent: bool, text: str) -> None:
        self.urgent, self.text = urgent, text


class Notices:
    """The alerts that outlast their causes. A mode's or a device's also goes by itself, once it has been read."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Alert, float]] = {}

    def keep(self, alert: Alert) -> None:
        """Without its advice, which no longer holds once it is over."""
        text = f"Earlier: {alert.text.split('. ')[0].removesuffix('.')}."
        self._kept[alert.name] = alert.model_copy(update={"past": True, "text": text}), math.inf

    def add(self, notice: Notice, *values: object, news_from: float = math.inf) -> None:
        alert = Alert(name=notice.name, text=notice.text.format(*values), urgent=notice.urgent)
        self._kept[notice.name] = alert, news_from + _NEWS_S

    def answer(self) -> None:
        self._kept = {name: kept for name, kept in self._kept.items() if math.isfinite(kept[1])}

    def beside(self, current: list[Alert], now: float, armed: bool) -> list[Alert]:
        """The current alerts and the kept ones, the urgent first."""
        self._kept = {name: kept for name, kept in self._kept.items() if now < kept[1]}
        names = {alert.name for alert in current}
        kept = [alert for name, (alert, _) in self._kept.items() if name not in names]
        kept = kept if armed else [alert.model_copy(update={"urgent": False}) for alert in kept]
        return sorted(current + kept, key=lambda alert: not alert.urgent)
