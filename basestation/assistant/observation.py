"""What the assistant is told."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from alight.camera import CameraFrame
from alight.geometry import Array
from alight.link.messages import Pose


@dataclass(frozen=True, eq=False)
class Observation:
    """Vectors are in SI units in the arena frame: x away from the pilot, y to their left, z up."""

    time: float  # seconds on any monotonic clock that the frames share
    position: Array  # of the point midway between the feet
    velocity: Array
    attitude: Array  # quaternion x, y, z, w from the body (forward, left, up) to the arena
    stick: Array  # the pilot's velocity
    front: CameraFrame | None = None  # None when no new frame has come
    back: CameraFrame | None = None
    cameras: Mapping[str, CameraFrame | None] = field(default_factory=dict)  # by the rig's names, whatever they are

    @property
    def frames(self) -> dict[str, CameraFrame]:
        """Every frame that came, by camera."""
        given = ("front", self.front), ("back", self.back), *self.cameras.items()
        return {name: frame for name, frame in given if frame}

    @classmethod
    def at_pose(cls, time: float, pose: Pose, stick: Array, cameras: Mapping[str, CameraFrame | None]) -> Self:
        position, velocity, attitude = map(np.array, (pose.position, pose.velocity, pose.attitude))
        return cls(time, position, velocity, attitude, stick, cameras=cameras)

    def __post_init__(self) -> None:
        for name, size in (("position", 3), ("velocity", 3), ("attitude", 4), ("stick", 3)):
            vector = np.array(getattr(self, name), np.float64)  # a copy, since callers reuse their arrays
            if vector.shape != (size,):
                raise ValueError(f"{name} has shape {vector.shape}: give {size} numbers")
            object.__setattr__(self, name, vector)
