"""Lets a user's policy fly, though it has only a `propose` method."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from basestation import Observation, Proposal
from basestation.assistant.terrain import Terrain


class Proposer(Protocol):
    """All that a user writes of a policy."""

    def propose(self, now: Observation, platforms: Array) -> Proposal: ...


class OwnPolicy:
    """Gives the user's policy the map's platforms, and checks what it answers. Each flight gets a new one."""

    period_s = 0.1

    def __init__(self, make: Callable[[], Proposer], *assistants_parts: object) -> None:
        self._make = make
        self.forget()

    def forget(self) -> None:
        self._theirs = self._make()

    def tick(self, now: Observation, flown: Array, synchronizer: object, terrain: Terrain) -> Proposal:
        platforms = np.array([platform.top.landing_point(now.position) for platform in terrain.platforms])
        answer = self._theirs.propose(now, platforms.reshape(-1, 3))
        if isinstance(answer, Proposal):
            action, goal = np.array(answer.action, float), np.array(answer.goal, float)
            if action.shape == goal.shape == (3,) and np.isfinite([*action, *goal, answer.confidence]).all():
                return Proposal(np.clip(action, -MAX_SPEED_MPS, MAX_SPEED_MPS), goal, float(answer.confidence))
        raise ValueError(
            f"{type(self._theirs).__name__}.propose returned {answer!r}: "
            "return Proposal(action, goal, confidence), with three finite numbers in the action and in the goal"
        )
