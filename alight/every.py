"""A timer that is told the time."""


class Every:
    """Says when a periodic job is due. It keeps its rate through jitter, but never bursts to catch up."""

    def __init__(self, period_s: float) -> None:
        self._period_s, self.next = period_s, float("-inf")

    def due(self, now: float) -> bool:
        if now < self.next:
            return False
        self.next = (self.next if now < self.next + self._period_s else now) + self._period_s
        return True
