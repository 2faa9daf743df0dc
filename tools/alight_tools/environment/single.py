"""One flight at a time: what `gymnasium.make` gives."""

from typing import Any

import gymnasium
import numpy as np

from alight.geometry import Array
from alight_tools.environment.task import Task

_ONLY_ROW = np.array([0])


class LandingEnv(gymnasium.Env):
    """The agent is the assistant. `gymnasium.make` adds the time limit."""

    def __init__(self, render_mode: None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self._task, self._flying = Task(**options), False
        self.action_space, self.observation_space = self._task.action_space, self._task.observation_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._task.begin([self.np_random])
        self._flying = True
        return self._task.observe()[0], self._task.info(0)

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._flying:
            raise gymnasium.error.ResetNeeded("The drone is not in the air. Call reset() to begin a flight.")
        rewards, terminated = self._task.step(_ONLY_ROW, np.array([action], float))
        self._flying = not terminated[0]
        return self._task.observe()[0], float(rewards[0]), bool(terminated[0]), False, self._task.info(0)
