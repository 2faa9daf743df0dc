"""Where poses come from, and how the tracking system's frame maps to the arena's."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial.transform import Rotation

from alight.config import Host, Settings
from alight.geometry import Array, Quaternion, Vector, as_vector
from alight.units import MAX_DRONE_M, MAX_ROOM_M, metres, seconds
from basestation.messages import Sample

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]


class MocapConfig(Settings):
    """The [mocap] table of basestation.toml."""

    # "udp" is Tracker's UDP object stream; the others are read through the motioncapture library.
    # With "none", the pose is the autopilot's own estimate, and no other setting here is used.
    system: Literal["udp", "vicon", "optitrack", "qualisys", "vrpn", "none"] = "udp"
    host: Host = "127.0.0.1"  # with "udp" this machine's address, otherwise the server's
    port: int | None = Field(None, ge=1, le=65535)  # by default the system's usual one
    object: str = Field("drone", min_length=1, max_length=24)
    axes: tuple[Axis, Axis, Axis] = ("x", "y", "z")  # the system's that point away from the pilot, left and up
    heading_deg: float = 0.0  # how far left of the first of those axes "away from the pilot" really points
    scale: float = Field(1.0, ge=1e-4, le=1e4)  # for a system that does not send its usual units
    # The middle of the arena's floor, in the system's frame, after `scale`.
    origin_m: Annotated[Vector, metres(-MAX_ROOM_M, MAX_ROOM_M)] = (0.0, 0.0, 0.0)
    # The object's origin from midway between the feet: forward, left, up.
    marker_offset_m: Annotated[Vector, metres(-MAX_DRONE_M, MAX_DRONE_M)] = (0.0, 0.0, 0.0)
    marker_heading_deg: float = 0.0  # where the nose pointed, left of away, when the object was defined
    delay_s: Annotated[float, seconds(0, 0.08)] = 0.0  # from exposure to the quickest arrival

    @model_validator(mode="after")
    def _is_right_handed(self) -> Self:
        if np.linalg.det(axes_matrix(self.axes)) < 0.5:
            raise ValueError(f"axes {list(self.axes)} repeat one or make a mirror image; check each name and sign")
        return self


def axes_matrix(axes: Sequence[Axis]) -> Array:
    return np.array([np.eye(3)["xyz".index(axis[-1])] * (-1 if "-" in axis else 1) for axis in axes])


class Placement:
    """Converts between the tracking system's frame and the arena's."""

    def __init__(self, config: MocapConfig) -> None:
        self._config = config
        turn = Rotation.from_euler("z", -config.heading_deg, degrees=True)
        self._to_arena = turn * Rotation.from_matrix(axes_matrix(config.axes))
        self._from_body = self._to_arena.inv() * Rotation.from_euler("z", config.marker_heading_deg, degrees=True)

    def sample(self, time: float, position: Vector, attitude: Quaternion) -> Sample:
        """The body's pose in the arena, from the object's in the system's frame."""
        config, to_arena = self._config, self._to_arena
        body = to_arena * Rotation.from_quat(attitude) * self._from_body
        marker = to_arena.apply(np.multiply(position, config.scale) - config.origin_m)
        feet = marker - body.apply(config.marker_offset_m)
        return Sample(time=time - config.delay_s, position=as_vector(feet), attitude=tuple(body.as_quat().tolist()))

    def raw(self, sample: Sample) -> tuple[Array, Rotation]:
        """The object's pose in the system's frame, from which `sample` was made."""
        config, to_system, body = self._config, self._to_arena.inv(), Rotation.from_quat(sample.attitude)
        marker = to_system.apply(sample.position + body.apply(config.marker_offset_m)) + config.origin_m
        return marker / config.scale, to_system * body * self._from_body.inv()
