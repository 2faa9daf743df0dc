"""Lets a user's pilot fly, though it has only a `stick` method."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.random import Generator

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from basestation.assistant.parameters import DESCENDING_MPS


class Sticks(Protocol):
    """All that a user writes of a pilot."""

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array: ...


MakeSticks = Callable[[Array, Generator], Sticks]  # from the goal and a seeded generator; a class will do


class OwnPilot:
    """Checks what the user's pilot answers, and keeps it from changing the simulator's arrays."""

    def __init__(self, make: MakeSticks, rng: Generator, platforms: Array, start: Array, goal: Array) -> None:
        self.goal, self.aim, self.landing = goal, goal[:2], False
        self._theirs = make(goal.copy(), np.random.default_rng(rng.integers(1 << 62)))

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        answer = self._theirs.stick(position.copy(), velocity.copy(), flown.copy())
        stick = np.array(answer, float)
        if stick.shape != (3,) or not np.isfinite(stick).all():
            raise ValueError(f"{type(self._theirs).__name__}.stick returned {answer!r}: return three finite numbers")
        self.landing |= bool(stick[2] < -DESCENDING_MPS)
        return np.clip(stick, -MAX_SPEED_MPS, MAX_SPEED_MPS)
