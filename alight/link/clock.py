"""Estimates the offset between two monotonic clocks from echoed messages."""

from collections import deque

_WINDOW = 250  # ten seconds of exchanges: long enough to hold a quick one, short enough to follow drift


class ClockOffset:
    """Estimates how far the companion's clock is ahead of the base station's."""

    def __init__(self) -> None:
        self._exchanges: deque[tuple[float, float]] = deque(maxlen=_WINDOW)

    def add(self, sent: float, peer_received: float, peer_sent: float, received: float) -> float:
        """Returns the exchange's round trip."""
        round_trip = (received - sent) - (peer_sent - peer_received)
        self._exchanges.append((round_trip, peer_received - sent - round_trip / 2))
        return round_trip

    @property
    def seconds(self) -> float | None:
        """The peer's clock less ours, by the quickest recent exchange, which queues distorted least."""
        return min(self._exchanges)[1] if self._exchanges else None
