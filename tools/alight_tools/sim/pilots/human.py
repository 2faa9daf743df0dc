"""Pilots with the habits of people: late, jerky, stubborn, hasty, hesitant or changeable."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, limit_norm, planar_norm
from alight.rig import MAX_SPEED_MPS
from alight_tools.sim.pilots.base import PERIOD_S

_STALLED_PERIODS = 25  # after this long near their aim, anyone starts down


@dataclass(frozen=True)
class Habits:
    """How one person sees, decides and moves the sticks."""

    reaction_s: float = 0.3
    gain: float = 1.0  # stick for each metre to go
    anticipation_s: float = 0.2  # how far ahead they see the drone's coasting
    speed_mps: float = 0.8
    descent_mps: float = 0.6
    thumb: float = 0.5  # the share of the way to a new stick position covered each period
    tremor_mps: float = 0.0
    clearance_m: float = 1.2  # their cruise, over the goal
    start_down_m: float = 0.12  # from their aim; beyond 0.25 m they do not wait to slow down
    correction_mps: float = 0.0  # the most that they push against the assistant on the way down
    push_back_m: float = math.inf  # taken this far from their aim, they push hard
    taps: tuple[int, int] | None = None  # periods pressed, and released
    dead_band_m: float = 0.0  # nearer than this on an axis, they leave it alone
    min_stick_mps: float = 0.0  # their smallest stick; keys have only one
    doubt_m: float = 0.0  # how far their sense of depth wavers
    dwell: int = 0  # periods that they hover at their aim before starting down
    pause_chance: float = 0.0  # each period
    dips: bool = False  # whether they lose height on the way, with no thought of landing


def random_habits(rng: Generator) -> Habits:
    hasty, coarse = rng.random() < 0.3, rng.random() < 0.45
    return Habits(
        reaction_s=rng.uniform(0.15, 0.45),
        gain=rng.uniform(0.6, 1.5),
        anticipation_s=rng.uniform(0.0, 0.6),
        speed_mps=rng.uniform(0.4, MAX_SPEED_MPS),
        descent_mps=MAX_SPEED_MPS if hasty and rng.random() < 0.7 else rng.uniform(0.2, MAX_SPEED_MPS),
        thumb=rng.uniform(0.25, 1.0),
        tremor_mps=rng.uniform(0, 0.05) * (rng.random() < 0.6),
        clearance_m=rng.uniform(0.7, 1.6),
        start_down_m=rng.uniform(0.3, 0.65) if hasty else rng.uniform(0.06, 0.22),
        correction_mps=rng.uniform(0.1, 0.4) * (rng.random() < 0.6),
        push_back_m=rng.uniform(0.72, 0.9) if hasty or rng.random() < 0.5 else math.inf,
        taps=(int(rng.integers(2, 8)), int(rng.integers(2, 6))) if rng.random() < 0.25 else None,
        dead_band_m=rng.uniform(0.04, 0.14) * coarse,
        min_stick_mps=rng.uniform(0.1, 0.5) * (coarse and rng.random() < 0.6),
        doubt_m=rng.uniform(0, 0.05) * (rng.random() < 0.5),
        dwell=int(rng.integers(0, 22)) * (not hasty and rng.random() < 0.6),
        pause_chance=0.015 * (rng.random() < 0.35),
        dips=rng.random() < 0.15,
    )


class HumanPilot:
    """Never corrects their misjudgement. Given a `decoy`, they go there first and then change their mind."""

    def __init__(self, habits: Habits, goal: Array, error: Array, seed: int, decoy: Array | None = None) -> None:
        self._habits, self._error, self._final_goal = habits, error, goal
        self._rng = np.random.default_rng(seed)
        self._seen: deque[tuple[Array, Array]] = deque(maxlen=1 + round(habits.reaction_s / PERIOD_S))
        self._thumbs = np.zeros(3)
        self._periods = self._pause = 0
        self._doubt = 0.0
        self._dither = int(self._rng.integers(3, 16))  # periods spent on the decoy once there
        self._starts_down_at_decoy = self._rng.random() < 0.7  # or else only hovers over it
        self._leaves_stick_down = self._rng.random() < 0.35
        self._choose(goal if decoy is None else decoy)

    def _choose(self, goal: Array) -> None:
        self.goal, self.aim, self.landing = goal, goal[:2] + self._error, False
        self._altitude: float = goal[2] + self._habits.clearance_m
        self._near = self._waited = 0
        self._on_the_way, self._pushing = True, False

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        habits = self._habits
        self._seen.append((position.copy(), velocity.copy()))
        self._periods += 1
        wanted = self._intend(*self._seen[0])
        if self._pause:
            self._pause -= 1
        elif self._rng.random() < habits.pause_chance:
            self._pause = int(self._rng.integers(4, 20))
        if self._pause or (habits.taps and self._periods % sum(habits.taps) >= habits.taps[0]):
            self._thumbs = np.zeros(3)  # a released stick springs back
            return self._thumbs.copy()
        self._thumbs += (wanted - self._thumbs) * (max(habits.thumb, 0.7) if habits.taps else habits.thumb)
        return np.clip(self._thumbs + self._rng.normal(0, habits.tremor_mps, 3), -MAX_SPEED_MPS, MAX_SPEED_MPS)

    def _intend(self, position: Array, velocity: Array) -> Array:
        habits = self._habits
        self._doubt = 0.95 * self._doubt + 0.31 * self._rng.normal(0, habits.doubt_m)
        offset = self.aim - position[:2] + (self._doubt, 0)
        distance = planar_norm(offset)
        to_go = offset - velocity[:2] * habits.anticipation_s
        size = np.maximum(np.abs(to_go) * habits.gain, habits.min_stick_mps) * (np.abs(to_go) > habits.dead_band_m)
        steer = limit_norm(np.copysign(size, to_go), habits.speed_mps)
        self._near += distance < 0.3
        slow = planar_norm(velocity) < 0.3 or habits.start_down_m > 0.25
        arrived = slow and distance < max(habits.start_down_m, habits.dead_band_m)
        self._waited += arrived
        stalled = self._near > _STALLED_PERIODS + habits.dwell and distance < 0.15
        ready = (arrived and self._waited > habits.dwell) or stalled or self._near > 3 * _STALLED_PERIODS

        if self.goal is not self._final_goal and (ready or self.landing):
            self._dither -= 1
            if self._dither < 0:
                still_down = self.landing and self._leaves_stick_down
                self._choose(self._final_goal)
                self.landing = still_down
                return self._intend(position, velocity)
            ready = self._starts_down_at_decoy
        self.landing |= ready

        if not self.landing:
            if habits.dips and distance > 0.9 and self._rng.random() < 0.04:
                self._altitude = self.goal[2] + self._rng.uniform(0.6, 1.5)
            climb = self._altitude - position[2]
            return np.append(steer, np.clip(climb, -0.6, 0.8) if abs(climb) > 0.15 else 0.0)
        return np.append(self._correct(steer, offset, distance), -habits.descent_mps)

    def _correct(self, steer: Array, offset: Array, distance: float) -> Array:
        """The horizontal stick on the way down."""
        habits = self._habits
        self._on_the_way &= distance > max(0.12, habits.dead_band_m) and self._near < _STALLED_PERIODS
        self._pushing = distance > (0.3 if self._pushing else habits.push_back_m)
        if self._pushing:
            return offset * (1.1 / distance)
        return steer if self._on_the_way else limit_norm(steer, habits.correction_mps)
