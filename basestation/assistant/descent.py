"""Follows the pilot's stick from the start of a descent until they give it up."""

from alight.geometry import Array, planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.observation import Observation


class Descent:
    """Where the pilot started down, and whether they still mean it. The guard and the classical policy both ask."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.began_at: Array | None = None  # None until they push down, and again once they have given up
        self.descending = False
        self.moved_on = False  # they have flown for a while without descending
        self.given_up = False  # they have moved on, or are pushing firmly
        self._elsewhere_s = 0.0

    def update(self, now: Observation, elapsed_s: float) -> None:
        push = planar_norm(now.stick)
        self.descending = now.stick[2] < -p.DESCENDING_MPS
        if self.descending:
            self._elsewhere_s = 0.0
        elif max(push, now.stick[2]) > p.QUIET_MPS:
            self._elsewhere_s += elapsed_s
        self.moved_on = self._elsewhere_s > p.MOVED_ON_S
        self.given_up = self.moved_on or push >= p.FIRM_MPS
        if self.given_up:
            self.began_at = None
        elif self.descending and self.began_at is None:
            self.began_at = now.position


def is_moving(now: Observation) -> bool:
    """Whether the drone is going sideways, or the pilot is asking it to."""
    return max(planar_norm(now.velocity), planar_norm(now.stick)) > p.SLOW_MPS
