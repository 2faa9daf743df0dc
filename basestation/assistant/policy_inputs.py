"""The policy's inputs, built the same way in training and in flight."""

import numpy as np

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS

# Columns of a state. Horizontal position is left out, so that no layout can be memorised.
ALTITUDE, DISPLACEMENT, VELOCITY, STICK, LATENT = slice(0, 1), slice(1, 4), slice(4, 7), slice(7, 10), slice(10, None)


def blend(stick: Array, action: Array) -> Array:
    """The paper's shared control: the mean of the pilot's velocity and the assistant's."""
    return (stick + action) / 2


def action_for(stick: Array, velocity: Array) -> Array:
    """The action whose blend comes nearest to `velocity`."""
    return np.clip(2 * velocity - stick, -MAX_SPEED_MPS, MAX_SPEED_MPS)


class PolicyInputs:
    """Remembers the last tick of a batch of flights."""

    def __init__(self, batch: int, latent_size: int) -> None:
        self._state = np.zeros((batch, LATENT.start + latent_size), np.float32)
        self._position = np.full((batch, 3), np.nan)

    def tick(
        self,
        rows: Array,
        position: Array,
        velocity: Array,
        stick: Array,
        latent: Array,
        flown: Array,
        ground_m: float = 0.0,
    ) -> tuple[Array, Array]:
        """The current state, and the previous one followed by the action that was in effect flown after it."""
        displacement = np.nan_to_num(position - self._position[rows])
        altitude = position[:, 2:] - ground_m
        state = np.concatenate([altitude, displacement, velocity, stick, latent], axis=1, dtype=np.float32)
        before = self._state[rows]
        previous = np.concatenate([before, action_for(before[:, STICK], flown)], axis=1, dtype=np.float32)
        self._state[rows], self._position[rows] = state, position
        return state, previous
