"""Reads the autopilot's parameters, and keeps the verdict on them."""

from alight import parameters
from alight.link.messages import PositionSource
from alight.parameter_names import RENAMED
from companion.autopilot.radio import RadioReader

ASK_PERIOD_S = 0.02
_BATCH = 3  # the answers to more would fill a line of 115200 baud
_PASSES = 3  # it does not answer for a name that it lacks, so only asking again tells that from a lost packet
_ANSWER_S = 0.1
_SHAPER = "WPNAV_ACCEL", "WPNAV_ACCEL_Z", "PSC_JERK_XY", "PSC_JERK_Z"
_UNREAD = "they have not all been read yet"


class Settings:
    """What has been read so far. Nothing counts as safe until every name has had its chance."""

    def __init__(self, companion_id: int, position: PositionSource) -> None:
        self.values: dict[str, float] = {}
        self.shaper: dict[str, float] = {}  # the few that a recording of a flight needs
        self.radio, self.read = RadioReader({}), False
        self._companion_id, self._passes, self._rest_until = companion_id, 0, 0.0
        self._position = position
        self._pack_volts = 0.0
        self._queue: list[str] = []
        self._unsafe: list[str] | None = None

    @property
    def unsafe(self) -> list[str]:
        if not self.read:
            return [_UNREAD]
        if self._unsafe is None:
            changes = parameters.changes_needed(self.values, self._companion_id, self._pack_volts, self._position)
            self._unsafe = [change.words("is not reported") for change in changes]
        return self._unsafe

    def take(self, name: str, value: float) -> None:
        if self.values.get(name) != value and name in parameters.names_to_read(self.values, self._position):
            self.values[name] = value
            if RENAMED.get(name, (name,))[0] in _SHAPER:
                self.shaper[name] = value
            self.radio, self._unsafe = RadioReader(self.values), None

    def take_volts(self, volts: float) -> None:
        """The fullest that the pack has been tells how many cells it has."""
        if volts > self._pack_volts + 0.2:
            self._pack_volts, self._unsafe = volts, None

    def next_to_ask(self, armed: bool, now: float) -> list[str]:
        """Quickly at first. Then round and round on the ground, in case the news of a change was lost."""
        if (self.read and armed) or now < self._rest_until:
            return []
        if not self._queue:
            self.read, self._passes = self._passes >= _PASSES, self._passes + 1
            self._queue = [
                name
                for name in parameters.names_to_read(self.values, self._position)
                if self.read or name not in self.values
            ]
        count = 1 if self.read else _BATCH
        names, self._queue = self._queue[:count], self._queue[count:]
        if not self._queue:
            self._rest_until = now + _ANSWER_S
        return names
