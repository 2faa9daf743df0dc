"""The paper's task (section III) for a batch of flights. The single and the vector environment are both made of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.random import Generator

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from alight_tools.evaluation.courses import course_episode
from alight_tools.evaluation.families import PilotChoice, families_of
from alight_tools.sim.arena import paper_arena, scattered_arena
from alight_tools.sim.cameras import random_camera
from alight_tools.sim.costs import PAPERS_COSTS, PAPERS_PERIOD_S, Costs
from alight_tools.sim.episode import Episode
from alight_tools.sim.flights import Flights
from basestation.assistant.frame_synchronizer import FrameSynchronizer
from basestation.assistant.models import Models
from basestation.assistant.policy_inputs import DISPLACEMENT, LATENT, PolicyInputs, blend
from basestation.assistant.views import ground_views
from basestation.course.plan import Course

_MAX_OBSERVATION = 100.0  # Gymnasium wants finite bounds
_GRID_SPACING_M = (1.4, 1.8)
_START_ALTITUDE_M = (1.0, 1.8)


class Transition(NamedTuple):
    """What one step brought to each flight."""

    rewards: Array
    terminated: Array  # it has touched something


class Task:
    """The keywords are those of `gymnasium.make`."""

    def __init__(
        self,
        pilot: PilotChoice = "paper",
        course: str | Path | None = None,
        models: str | Path | None = None,
        costs: Mapping[str, float] | None = None,
    ) -> None:
        self._families = families_of(pilot)
        self._course = None if course is None else Course.named(course)
        self._models = Models(models)
        self._costs = Costs.model_validate(PAPERS_COSTS.model_dump() | dict(costs or {}))
        self._rig, self._latent_size = self._models.manifest.rig, self._models.manifest.latent_size
        self.action_space = Box(-1.0, 1.0, (3,), np.float32)
        self.observation_space = Box(-_MAX_OBSERVATION, _MAX_OBSERVATION, (LATENT.start + self._latent_size,))

    def begin(self, rngs: Sequence[Generator]) -> None:
        """One new flight for each generator."""
        self._flights = Flights([self._episode(rng) for rng in rngs], PAPERS_PERIOD_S, self._rig)
        self._senses = [FrameSynchronizer(self._rig) for _ in rngs]
        self._inputs = PolicyInputs(len(rngs), self._latent_size)
        self._observations = np.zeros((len(rngs), *self.observation_space.shape), np.float32)
        self._restarted: list[int] = []

    def restart(self, row: int, rng: Generator) -> None:
        self._flights.restart(row, self._episode(rng))
        self._senses[row] = FrameSynchronizer(self._rig)
        self._restarted.append(row)

    def step(self, rows: Array, actions: Array) -> Transition:
        """Fly these rows' actions, each averaged with its pilot's stick."""
        if actions.shape != (len(rows), 3) or not np.isfinite(actions).all():
            raise ValueError(f"an action is three finite numbers from -1 to 1, not {actions!r}")
        flights, velocities = self._flights, np.clip(actions, -1, 1) * MAX_SPEED_MPS
        sticks = flights.sticks[rows]
        flights.advance(dict(zip(rows.tolist(), blend(sticks, velocities), strict=True)))

        velocity = flights.vehicles.velocity[rows]
        clearance = flights.vehicles.position[rows, 2] - [flights.episodes[row].pilot.goal[2] for row in rows]
        ending, terminated = np.zeros(len(rows)), flights.vehicles.resting[rows]
        for n in np.flatnonzero(terminated):
            outcome = flights.outcomes[rows[n]]
            velocity[n] = outcome.sideways_mps, 0.0, outcome.down_mps
            clearance[n] = 0.0
            ending[n] = self._costs.of_ending(outcome)
        running = self._costs.of_ticks(velocities - sticks, velocity, clearance, PAPERS_PERIOD_S)
        return Transition(-(running + ending), terminated)

    def observe(self) -> Array:
        """The policy's state for each flight. One that has ended keeps the last that it had in the air."""
        if sensed := self._flights.observe():
            rows = np.array(list(sensed))
            for row, now in sensed.items():
                self._senses[row].update(now)
            position = np.array([now.position for now in sensed.values()])
            velocity = np.array([now.velocity for now in sensed.values()])
            views = ground_views([self._senses[row].clouds for row in rows], position)
            latent = self._models.encode(views, position[:, 2:])
            stick, flown = self._flights.sticks[rows], self._flights.commands[rows]
            self._observations[rows] = self._inputs.tick(rows, position, velocity, stick, latent, flown)[0]
        self._observations[self._restarted, DISPLACEMENT] = 0
        self._restarted.clear()
        return np.clip(self._observations, -_MAX_OBSERVATION, _MAX_OBSERVATION)

    def info(self, row: int) -> dict[str, Any]:
        """The simulator's truth, which a critic may use and a policy must not."""
        flights = self._flights
        info: dict[str, Any] = {"goal": flights.episodes[row].pilot.goal - flights.vehicles.position[row]}
        if outcome := flights.outcomes.get(row):
            info |= {"is_success": outcome.safe, "result": outcome.result, "error_m": outcome.error_m}
        return info

    def _episode(self, rng: Generator) -> Episode:
        """The environments keep the time limit themselves, so that it is never taken for a landing."""
        cameras = tuple(random_camera(mount, rng) for mount in self._rig.mounts)
        seed, index = rng.integers(1 << 62, size=2).tolist()
        if self._course:
            episode = course_episode(self._course, self._families, seed, index)
            return replace(episode, cameras=cameras, time_limit_s=math.inf)
        arena = scattered_arena(rng) if rng.random() < 0.5 else paper_arena(rng, rng.uniform(*_GRID_SPACING_M))
        left, goal = arena.platforms[rng.choice(arena.platform_count, 2, replace=False)]
        start = np.append(left[:2], rng.uniform(*_START_ALTITUDE_M))
        pilot = self._families[index % len(self._families)](rng, arena.platforms, start, goal)
        return Episode(arena, start, pilot, cameras, seed, yaw=rng.normal(0, 0.09), time_limit_s=math.inf)
