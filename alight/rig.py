"""The drone's shape. The body frame is forward, left, up, from midway between the four feet."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator, model_validator

from alight.config import Settings, matching
from alight.geometry import Array, Vector, quaternion_from_euler, rotation_matrix

MAX_CAMERAS = 4
CameraName = Annotated[str, matching(r"[a-z][a-z0-9_-]{0,19}", "a camera's name: up to 20 small letters and digits")]
FootOffset = Annotated[float, Field(ge=0.03, le=0.3)]
MAX_SPEED_MPS = 1.2  # the paper's limit on each axis, for the stick and the assistant alike

MOST_MASKS = 64
Share = Annotated[float, Field(ge=0, le=1)]
LOOKING_DOWN = np.diag([1.0, -1.0, -1.0])  # image right is forward, image down is right


@lru_cache(maxsize=1024)
def _optical_to_body(rotation_deg: Vector) -> Array:
    return rotation_matrix(quaternion_from_euler(*np.radians(rotation_deg))) @ LOOKING_DOWN


class CameraMount(Settings):
    position_m: Vector
    rotation_deg: Vector = (0.0, 0.0, 0.0)  # roll, pitch, yaw away from looking straight down
    delay_s: float = Field(0.0, ge=-0.1, le=0.15)  # by which its frames' stamps are later than the poses'
    # Parts of the depth image that show the drone itself: left, top, right and bottom, as shares of its size.
    masks: tuple[tuple[Share, Share, Share, Share], ...] = Field((), max_length=MOST_MASKS)

    def blank(self, image: Array) -> None:
        """Zero the masked parts."""
        rows, columns = image.shape
        for left, top, right, bottom in self.masks:
            image[round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)] = 0

    def turned_from_deg(self, other: "CameraMount") -> float:
        """Half a turn about the lens counts as none, since the camera then sees the same ground."""
        ours, theirs = _optical_to_body(self.rotation_deg), _optical_to_body(other.rotation_deg)
        likeness = max(np.trace(ours.T @ theirs * (sign, sign, 1)) for sign in (1, -1))
        return float(np.degrees(np.arccos(min(1.0, (likeness - 1) / 2))))

    def in_arena(self, position: Array, attitude: Array) -> tuple[Array, Array]:
        """The camera's origin and its optical-to-arena rotation, for a body at this pose."""
        body = rotation_matrix(attitude)
        return position + body @ self.position_m, body @ _optical_to_body(self.rotation_deg)


_USUAL_PAIR = {"front": CameraMount(position_m=(0.15, 0.0, 0.17)), "back": CameraMount(position_m=(-0.15, 0.0, 0.17))}


def name_the_pair(table: Any, defaults: dict[str, Any]) -> Any:
    """Moves a table's `front` and `back` into its `cameras`. Either one says that the drone has both."""
    if not (isinstance(table, dict) and (pair := {name: table[name] for name in _USUAL_PAIR if name in table})):
        return table
    if "cameras" in table:
        name = next(iter(pair))
        raise ValueError(f"{name} stands beside cameras; list every camera in one place, by naming it cameras.{name}")
    return {key: value for key, value in table.items() if key not in pair} | {"cameras": defaults | pair}


class Rig(Settings):
    """The drone's feet, propellers and cameras."""

    foot_offset_m: tuple[FootOffset, FootOffset] = (0.10, 0.10)  # the feet stand at (±the first, ±the second, 0)
    propeller_reach_m: float = Field(0.28, ge=0.05, le=0.7)
    propeller_height_m: float = Field(0.22, ge=0.08, le=1.0)
    cameras: dict[CameraName, CameraMount] = Field(_USUAL_PAIR, min_length=1, max_length=MAX_CAMERAS)

    @model_validator(mode="before")
    @classmethod
    def _with_named_cameras(cls, table: Any) -> Any:
        return name_the_pair(table, _USUAL_PAIR)

    @field_validator("foot_offset_m", mode="before")
    @classmethod
    def _one_number_is_a_square(cls, offset: Any) -> Any:
        return offset if isinstance(offset, list | tuple) else (offset, offset)

    @property
    def mounts(self) -> tuple[CameraMount, ...]:
        return tuple(self.cameras.values())

    @property
    def feet(self) -> Array:
        """(4, 3), anticlockwise from the front left."""
        return np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]) * (*self.foot_offset_m, 0)


DEFAULT_RIG = Rig()
