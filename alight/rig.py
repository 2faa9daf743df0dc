"""The drone's shape. The body frame is forward, left, up, from midway between the four feet."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator, model_validator

from alight.camera import BUILDS, CameraBuild, CameraModel
from alight.config import Settings, matching
from alight.geometry import Array, Vector, quaternion_from_euler, rotation_matrix
from alight.units import MAX_DRONE_M, metres, seconds, unless_stored

MAX_CAMERAS = 4
CameraName = Annotated[
    str,
    matching(
        r"[a-z][a-z0-9_-]{0,19}", "a camera's name: up to 20 small letters, digits, - and _, beginning with a letter"
    ),
]
MAX_SPEED_MPS = 1.2  # the paper's limit on each axis, for the stick and the assistant alike

MAX_MASKS = 64
LOOKING_DOWN = np.diag([1.0, -1.0, -1.0])  # image right is forward, image down is right


@lru_cache(maxsize=1024)
def _optical_to_body(rotation_deg: Vector) -> Array:
    return rotation_matrix(quaternion_from_euler(*np.radians(rotation_deg))) @ LOOKING_DOWN


def _check_mask(box: tuple[float, float, float, float]) -> None:
    left, top, right, bottom = box
    if min(box) < 0 or max(box) > 1:
        raise ValueError(f"{list(box)} is outside 0 to 1; give shares of the image's width and height, not pixels")
    if right <= left or bottom <= top:
        meant = [left, top, round(min(left + right, 1), 6), round(min(top + bottom, 1), 6)]
        raise ValueError(
            f"{list(box)} masks nothing; give left, top, right and bottom. "
            f"If the last two are its width and height, write {meant}"
        )


def _check_above_the_feet(position_m: Vector) -> None:
    if position_m[2] < 0:
        raise ValueError(f"the camera would be {-position_m[2]:g} m below the feet; give its height above them")


Mask = Annotated[tuple[float, float, float, float], unless_stored(_check_mask)]


class CameraMount(Settings):
    """Where a camera's depth imager is on the drone, and what it sees of the drone."""

    position_m: Annotated[Vector, metres(-MAX_DRONE_M, MAX_DRONE_M), unless_stored(_check_above_the_feet)]
    rotation_deg: Vector = (0.0, 0.0, 0.0)  # roll, pitch, yaw away from looking straight down
    delay_s: Annotated[float, seconds(-0.1, 0.15)] = 0.0  # by which its frames' stamps are later than the poses'
    model: CameraModel = "d435"
    # Parts of the depth image that show the drone itself: left, top, right and bottom, as shares of its size.
    masks: tuple[Mask, ...] = Field((), max_length=MAX_MASKS)

    @field_validator("model", mode="before")
    @classmethod
    def _as_on_its_label(cls, model: Any) -> Any:
        """A D435i or D435if differs only in parts that Alight does not use."""
        return model.lower().rstrip("if") if isinstance(model, str) else model

    @property
    def build(self) -> CameraBuild:
        return BUILDS[self.model]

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
    """Moves a table's `front` and `back` into its `cameras`. What they leave out is taken from `defaults`."""
    if not (isinstance(table, dict) and (pair := {name: table[name] for name in _USUAL_PAIR if name in table})):
        return table
    if "cameras" in table:
        name = next(iter(pair))
        raise ValueError(f"{name} stands beside cameras; list every camera in one place, by naming it cameras.{name}")
    cameras = dict(defaults)
    for name, given in pair.items():
        cameras[name] = dict(defaults.get(name, {})) | given if isinstance(given, dict) else given
    return {key: value for key, value in table.items() if key not in pair} | {"cameras": cameras}


class Rig(Settings):
    """The drone's feet, propellers and cameras."""

    # The feet stand at (±the first, ±the second, 0).
    foot_offset_m: Annotated[tuple[float, float], metres(0.03, 0.3)] = (0.10, 0.10)
    propeller_reach_m: Annotated[float, metres(0.05, 0.7)] = 0.28
    propeller_height_m: Annotated[float, metres(0.08, MAX_DRONE_M)] = 0.22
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
