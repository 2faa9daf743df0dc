"""The family that no training ever sees: pilots who fly in open-loop strokes, and see through a perspective.

They watch from 11 m back, where bearing is plain and range is not. They look, plan one bell-shaped stroke of the
stick for each axis in turn, play it blind, wait for the drone to settle, and look again.
"""

import math
from collections.abc import Iterator

import numpy as np

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from alight_tools.sim.pilots.base import PERIOD_S

_EYE = np.array([-11.0, 0.0])
_GENTLE_MPS = 0.3


class StrokePilot:
    """Plays one open-loop stroke at a time, and then pushes down steadily, at up to `max_sink_mps`."""

    def __init__(
        self, goal: Array, start: Array, max_error_m: float, seed: int, max_sink_mps: float = MAX_SPEED_MPS
    ) -> None:
        self._rng = rng = np.random.default_rng(seed)
        sight = (goal[:2] - _EYE) / math.dist(goal[:2], _EYE)
        short = -math.copysign(1.0, sight @ (goal[:2] - start[:2]))
        range_error = max_error_m * rng.beta(2, 1.3) * rng.choice([short, short, -short])
        self.goal, self.landing = goal, False
        self.aim = goal[:2] + sight * range_error + (0, rng.normal(0, 0.04))
        self._peak_mps, self._sink_mps = rng.uniform(0.5, MAX_SPEED_MPS), rng.uniform(0.3, max_sink_mps)
        self._position = start
        self._script = self._fly()

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        self._position = position
        return np.clip(next(self._script), -MAX_SPEED_MPS, MAX_SPEED_MPS)

    def _miss(self) -> Array:
        return self.aim - self._position[:2] + self._rng.normal(0, (0.03, 0.01))

    def _stroke(self, move: Array, peak_mps: float) -> Iterator[Array]:
        periods = max(4, math.ceil(2 * math.hypot(*move) / peak_mps / PERIOD_S))
        reach = move * self._rng.normal(0.95, 0.12) / (periods * PERIOD_S)
        for period in range(periods):
            yield np.append(reach * (1 - math.cos(math.tau * (period + 0.5) / periods)), 0.0)

    def _wait(self, min_periods: int, max_periods: int) -> Iterator[Array]:
        return iter(np.zeros((self._rng.integers(min_periods, max_periods), 3)))

    def _fly(self) -> Iterator[Array]:
        if self._rng.random() < 0.5:  # line up sideways first, where it is easy to see
            yield from self._stroke(self._miss() * (0, 1), self._peak_mps)
        while math.hypot(*(miss := self._miss())) > 0.08:
            yield from self._stroke(miss, self._peak_mps)
            yield from self._wait(7, 13)
        self.landing = True
        fussy, down = self._rng.random() < 0.5, np.array([0, 0, -self._sink_mps])
        for share in np.linspace(0, 1, self._rng.integers(2, 9))[1:]:
            yield down * share
        while True:
            for still in self._wait(5, 15):
                yield still + down
            if fussy:
                for nudge in self._stroke(self._miss() * 0.4, _GENTLE_MPS * 0.85):
                    yield nudge + down
