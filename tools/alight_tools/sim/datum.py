"""The frame that poses are reported in, which need not have its origin on the floor or be level with it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from alight.geometry import Array


@dataclass(frozen=True)
class Datum:
    """Converts between the simulator's truth, whose floor is z = 0, and the arena frame that the assistant is given."""

    ground_m: float = 0.0  # the floor's height at the arena's origin
    tilt_deg: tuple[float, float] = (0.0, 0.0)  # about x and y

    @cached_property
    def _rotation(self) -> Rotation:
        return Rotation.from_rotvec([*self.tilt_deg, 0.0], degrees=True)

    def reported_position(self, position: Array) -> Array:
        return self._rotation.apply(position) + np.array([0.0, 0.0, self.ground_m])

    def reported_velocity(self, velocity: Array) -> Array:
        return self._rotation.apply(velocity)

    def reported_attitude(self, attitude: Array) -> Array:
        return (self._rotation * Rotation.from_quat(attitude)).as_quat()

    def true_velocity(self, velocity: Array) -> Array:
        return self._rotation.apply(velocity, inverse=True)
