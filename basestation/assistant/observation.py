"""What the assistant is told."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from alight.camera import CameraFrame, as_seconds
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
        return {name: frame for name, frame in self._given if frame}

    @classmethod
    def at_pose(cls, time: float, pose: Pose, stick: Array, cameras: Mapping[str, CameraFrame | None]) -> Self:
        position, velocity, attitude = map(np.array, (pose.position, pose.velocity, pose.attitude))
        return cls(time, position, velocity, attitude, stick, cameras=cameras)

    def __post_init__(self) -> None:
        object.__setattr__(self, "time", as_seconds(self.time))
        for name, size in (("position", 3), ("velocity", 3), ("attitude", 4), ("stick", 3)):
            object.__setattr__(self, name, _as_vector(name, getattr(self, name), size))
        if not isinstance(self.cameras, Mapping):
            raise ValueError(f"cameras is a {type(self.cameras).__name__}: give a dict of frames by camera name")
        object.__setattr__(self, "cameras", dict(self.cameras))
        for name, frame in self._given:
            if not isinstance(frame, CameraFrame | None):
                raise ValueError(f"the {name} frame is a {type(frame).__name__}: give a CameraFrame, or None")
        for name in ("front", "back"):
            if getattr(self, name) and self.cameras.get(name):
                raise ValueError(f"{name} is given twice: give it either by itself or in cameras")

    @property
    def _given(self) -> tuple[tuple[str, CameraFrame | None], ...]:
        return ("front", self.front), ("back", self.back), *self.cameras.items()


def _as_vector(name: str, given: object, size: int) -> Array:
    """A copy, since callers reuse their arrays."""
    try:
        vector = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is {given!r:.60}: give {size} numbers") from error
    if vector.shape != (size,):
        raise ValueError(f"{name} has shape {vector.shape}: give {size} numbers")
    return vector
