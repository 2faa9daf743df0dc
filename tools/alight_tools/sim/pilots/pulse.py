"""Pilots who fly as recorded people do: in short, hard pulses with waits between, and with a full down-stick."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, limit_norm, planar_norm
from alight.rig import MAX_SPEED_MPS
from alight_tools.sim.pilots.base import PERIOD_S

_TOLERANCE_M = np.array([0.07, 0.04])  # nearer than this to their aim, they leave it alone
_MAX_PULSES = 14  # after which anyone starts down
_SEEN_COASTING_S = 0.45


@dataclass(frozen=True)
class Style:
    """How one person moves the sticks."""

    peak_mps: float = 1.1
    shortest: int = 3  # periods in a pulse; a short way is flown with a weaker one
    longest: int = 12
    wait: int = 7  # periods between two pulses, on average
    one_axis_at_a_time: bool = False
    clearance_m: float = 1.2  # their cruise, over the goal
    start_down_m: float = 0.0  # they push down this far from their aim, and make up to three more pulses
    dwell: int = 5  # periods that they hover at their aim
    pumps: tuple[int, int] | None = None  # periods that the down-stick is pressed, and released
    descent_mps: float = MAX_SPEED_MPS  # their down-stick
    ease_mps: float = 0.35  # their down-stick near the ground, whose height they can see well
    correction_mps: float = 0.0  # of the nudges back to their aim, on the way down


def random_style(rng: Generator, hasty_share: float = 0.25) -> Style:
    return Style(
        peak_mps=MAX_SPEED_MPS if rng.random() < 0.6 else rng.uniform(0.7, MAX_SPEED_MPS),
        shortest=int(rng.integers(1, 5)),
        longest=int(rng.integers(6, 14)),
        wait=int(rng.integers(5, 10)),
        one_axis_at_a_time=rng.random() < 0.3,
        clearance_m=rng.uniform(0.8, 1.5),
        start_down_m=rng.uniform(0.3, 1.0) * (rng.random() < hasty_share),
        dwell=int(rng.integers(0, 12)),
        pumps=(int(rng.integers(4, 10)), int(rng.integers(2, 6))) if rng.random() < 0.25 else None,
        ease_mps=rng.uniform(0.25, 0.5) if rng.random() < 0.88 else MAX_SPEED_MPS,
        correction_mps=rng.uniform(0.1, 0.3) * (rng.random() < 0.4),
    )


class PulsePilot:
    """Looks, gives one pulse toward their aim, lets the drone coast, and looks again."""

    def __init__(self, style: Style, goal: Array, error: Array, seed: int) -> None:
        self.goal, self.aim, self.landing = goal, goal[:2] + error, False
        self._style, self._rng = style, np.random.default_rng(seed)
        self._position = self._velocity = self._thumbs = np.zeros(3)
        self._sideways, self._periods_down = self._fly(), 0
        self._easing = self._climbing = False

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        self._position, self._velocity = position, velocity
        wanted = np.append(next(self._sideways), self._descend() if self.landing else self._keep_height())
        self._thumbs = np.where(wanted == 0, 0.0, self._thumbs + 0.85 * (wanted - self._thumbs))  # it springs back
        return np.clip(self._thumbs, -MAX_SPEED_MPS, MAX_SPEED_MPS)

    def _miss(self) -> Array:
        miss = self.aim - self._position[:2] - _SEEN_COASTING_S * self._velocity[:2]
        return miss * (np.abs(miss) > _TOLERANCE_M)

    def _fly(self) -> Iterator[Array]:
        style, pulses = self._style, _MAX_PULSES
        while pulses and (miss := self._miss()).any():
            if not self.landing and planar_norm(miss) < style.start_down_m:
                self.landing, pulses = True, 3
            yield from self._pulse(miss)
            yield from _held(np.zeros(2), style.wait + int(self._rng.integers(-1, 3)))
            pulses -= 1
        yield from _held(np.zeros(2), 0 if self.landing else style.dwell)
        self.landing = True
        while True:
            yield from _held(np.zeros(2), int(self._rng.integers(6, 16)))
            yield from _held(limit_norm(2 * self._miss(), style.correction_mps), int(self._rng.integers(3, 8)))

    def _pulse(self, miss: Array) -> Iterator[Array]:
        style = self._style
        if style.one_axis_at_a_time:
            miss = miss * (np.abs(miss) == np.abs(miss).max())
        move = miss * self._rng.normal(0.95, 0.13)
        periods = min(max(math.ceil(np.abs(move).max() / style.peak_mps / PERIOD_S), style.shortest), style.longest)
        push = move / (periods * PERIOD_S)
        return _held(push * min(1.0, style.peak_mps / np.abs(push).max()), periods)

    def _keep_height(self) -> float:
        short_m = self.goal[2] + self._style.clearance_m - self._position[2] - _SEEN_COASTING_S * self._velocity[2]
        self._climbing = short_m > (0.1 if self._climbing else 0.3)
        return self._style.peak_mps * self._climbing

    def _descend(self) -> float:
        style = self._style
        self._periods_down += 1
        self._easing |= self._position[2] - self.goal[2] + self._velocity[2] < 0.4
        if style.pumps and self._periods_down % sum(style.pumps) >= style.pumps[0]:
            return 0.0
        return -style.ease_mps if self._easing else -style.descent_mps


def _held(stick: Array, periods: int) -> Iterator[Array]:
    return itertools.repeat(stick, periods)
