"""Reads the autopilot's parameters, and keeps the verdict on them."""

from alight import parameters
from companion.autopilot.radio import RadioReader

ASK_PERIOD_S = 0.02
_BATCH = 4  # ArduPilot answers five at a time, and drops requests beyond twenty
_PASSES = 3  # it does not answer for a name that it lacks, so only asking again tells that from a lost packet
_ANSWER_S = 0.1
_UNREAD = "The autopilot's settings have not all been read yet"


class Settings:
    def __init__(self, companion_id: int) -> None:
        self.values: dict[str, float] = {}
        self.radio, self.read = RadioReader({}), False
        self._companion_id, self._passes, self._rest_until = companion_id, 0, 0.0
        self._queue: list[str] = []
        self._unsafe: list[str] | None = None

    @property
    def unsafe(self) -> list[str]:
        if not self.read:
            return [_UNREAD]
        if self._unsafe is None:
            changes = parameters.changes_needed(self.values, self._companion_id)
            self._unsafe = [change.words("is not reported") for change in changes]
        return self._unsafe

    def take(self, name: str, value: float) -> None:
        if self.values.get(name) != value and name in parameters.names_to_read(self.values):
            self.values[name] = value
            self.radio, self._unsafe = RadioReader(self.values), None

    def next_to_ask(self, armed: bool, now: float) -> list[str]:
        """Quickly at first. Then round and round on the ground, in case the news of a change was lost."""
        if (self.read and armed) or now < self._rest_until:
            return []
        if not self._queue:
            self.read, self._passes = self._passes >= _PASSES, self._passes + 1
            self._queue = [
                name for name in parameters.names_to_read(self.values) if self.read or name not in self.values
            ]
        count = 1 if self.read else _BATCH
        names, self._queue = self._queue[:count], self._queue[count:]
        if not self._queue:
            self._rest_until = now + _ANSWER_S
        return names
