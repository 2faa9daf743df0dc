"""Follows the pilot's stick from the start of a descent until they give it up."""

import math

from alight.geometry import Array, planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.observation import Observation


class Descent:
    """Where the pilot started down, and whether they still mean it. The guard and the classical policy both ask."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.began_at: Array | None = None  # None until they push down, and again once they give up or pause
        self.descending = False
        self.moved_on = False  # they have flown for a while without descending
        self.given_up = False  # they have moved on, or are pushing firmly
        self.paused = False  # they have let go for longer than a pumping thumb does
        self.between_pulses = False  # they have only just pushed sideways, and may be about to again
        self._elsewhere_s, self._pushed_at, self._descended_at = 0.0, -math.inf, -math.inf
        self._deliberate = False  # the stick has been further down than a trembling thumb goes

    def update(self, now: Observation, elapsed_s: float) -> None:
        push = planar_norm(now.stick)
        self._pushed_at = now.time if push > p.PUSHING_MPS else self._pushed_at
        self.between_pulses = now.time - self._pushed_at < p.PULSE_GAP_S
        self.descending = now.stick[2] < -p.DESCENDING_MPS
        if self.descending:
            self._elsewhere_s, self._descended_at = 0.0, now.time
        elif max(push, now.stick[2]) > p.QUIET_MPS:
            self._elsewhere_s += elapsed_s
        self.moved_on = self._elsewhere_s > p.MOVED_ON_S
        self.given_up = self.moved_on or push >= p.FIRM_MPS
        self.paused = now.time - self._descended_at > p.HEARD_S
        if self.given_up or self.paused:
            self.began_at, self._deliberate = None, False
        elif self.descending and not self._deliberate:
            self.began_at, self._deliberate = now.position, now.stick[2] <= -p.DELIBERATE_MPS


def is_moving(now: Observation) -> bool:
    """Whether the drone is going sideways, or the pilot is asking it to."""
    return max(planar_norm(now.velocity), planar_norm(now.stick)) > p.SLOW_MPS
