"""Many flights in one batch of the simulator and the encoder: what `gymnasium.make_vec` gives."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.random import Generator

from alight.geometry import Array
from alight_tools.environment.registration import MAX_EPISODE_STEPS
from alight_tools.environment.task import Task

MAX_ENVS = 4096


class LandingVectorEnv(VectorEnv):
    """Row n flies what a single environment would with the seed plus n. An ended row restarts in its next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012 (Gymnasium's form)

    def __init__(
        self, num_envs: int = 1, max_episode_steps: int = MAX_EPISODE_STEPS, render_mode: None = None, **options: Any
    ) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise ValueError(f"num_envs is {num_envs}: give 1 to {MAX_ENVS}")
        self.num_envs, self.render_mode = num_envs, render_mode
        self._task, self._max_steps = Task(**options), max_episode_steps
        self.single_action_space = self._task.action_space
        self.single_observation_space = self._task.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._rngs: list[Generator] = []
        self._steps, self._ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options:
            raise ValueError(f"reset takes no options, such as {next(iter(options))!r}: ended rows restart themselves")
        if isinstance(seed, list):
            if len(seed) != self.num_envs:
                raise ValueError(f"there are {len(seed)} seeds: give one, or {self.num_envs}")
            self._rngs = [seeding.np_random(each)[0] for each in seed]
        elif seed is not None or not self._rngs:
            self._np_random, self._np_random_seed = seeding.np_random(seed)
            self._rngs = [seeding.np_random(self._np_random_seed + row)[0] for row in range(self.num_envs)]
        self._task.begin(self._rngs)
        self._steps[:] = 0
        self._ended[:] = False
        return self._task.observe(), self._infos()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._rngs:
            raise gymnasium.error.ResetNeeded("No drone is in the air. Call reset() to begin.")
        if np.shape(actions) != (self.num_envs, 3):
            raise ValueError(f"the actions have shape {np.shape(actions)}: give ({self.num_envs}, 3)")
        rewards, terminated = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        if len(flying := np.flatnonzero(~self._ended)):
            rewards[flying], terminated[flying] = self._task.step(flying, np.asarray(actions, float)[flying])
        for row in np.flatnonzero(self._ended).tolist():
            self._task.restart(row, self._rngs[row])
        self._steps = np.where(self._ended, 0, self._steps + 1)
        truncated = self._steps >= self._max_steps
        self._ended = terminated | truncated
        return self._task.observe(), rewards, terminated, truncated, self._infos()

    def _infos(self) -> dict[str, Any]:
        infos: dict[str, Any] = {}
        for row in range(self.num_envs):
            self._add_info(infos, self._task.info(row), row)
        return infos
