"""Which of the autopilot's streams do not come as they were asked to."""

import itertools
import math
import statistics
from collections import deque

SILENT_S = 1.5
POSITION = "LOCAL_POSITION_NED"  # streamed only while there is one
STREAMS_HZ = {
    "HEARTBEAT": 10,
    POSITION: 20,
    "ATTITUDE": 20,
    "EXTENDED_SYS_STATE": 10,
    "EKF_STATUS_REPORT": 5,
    "SYS_STATUS": 5,
    "RC_CHANNELS": 10,
}
_OWN_ESTIMATE_HZ = STREAMS_HZ | {POSITION: 50, "ATTITUDE": 50, "EKF_STATUS_REPORT": 10}
STREAMS_FOR = {
    "mocap": STREAMS_HZ,
    "flow": _OWN_ESTIMATE_HZ | {"DISTANCE_SENSOR": 20},
    "gps": _OWN_ESTIMATE_HZ | {"GPS_RAW_INT": 5},
}


class Streams:
    """A stream is slow if the messages that should fill SILENT_S took over twice that."""

    def __init__(self, rates_hz: dict[str, int] = STREAMS_HZ) -> None:
        self._arrivals = {name: deque([-math.inf], round(rate * SILENT_S)) for name, rate in rates_hz.items()}

    def hear(self, name: str, now: float) -> None:
        if (arrivals := self._arrivals.get(name)) is None:
            return
        if arrivals[-1] == -math.inf or (name == POSITION and now - arrivals[-1] > SILENT_S):
            arrivals.clear()
        arrivals.append(now)

    def heard_at(self, name: str) -> float:
        return self._arrivals[name][-1]

    def usual_gap_s(self, name: str) -> float:
        """Between its latest messages."""
        gaps_s = [later - earlier for earlier, later in itertools.pairwise(self._arrivals[name])]
        return statistics.median(gaps_s or [math.inf])

    def lacking(self, now: float) -> list[str]:
        return [
            name
            for name, arrivals in self._arrivals.items()
            if (name != POSITION if now - arrivals[-1] > SILENT_S else now - arrivals[0] > 2 * SILENT_S)
        ]
