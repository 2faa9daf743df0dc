"""What an RGB-D camera delivers."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple, Self

import numpy as np

from alight.geometry import Array

_NUMBERS = (float, int, Real)  # the first two are far quicker to check


class CameraBuild(NamedTuple):
    """What sets one model of RealSense apart, by its maker's figures."""

    baseline_m: float  # between the stereo imagers; the nearest range and the blank band grow with it
    color_offset_m: float  # of the colour imager from the depth's, toward the image's right
    color_field_deg: tuple[float, float]


DEPTH_FIELD_DEG = (87.0, 58.0)  # of both models
CameraModel = Literal["d435", "d455"]
BUILDS: dict[CameraModel, CameraBuild] = {
    "d435": CameraBuild(0.05, -0.014, (69.0, 42.0)),
    "d455": CameraBuild(0.095, 0.059, (87.0, 58.0)),  # its colour is 90 by 65 degrees before the crop to 16:9
}


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole lens, in pixels; the centre of the top-left pixel is (0, 0)."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        finite = all(isinstance(value, _NUMBERS) and math.isfinite(value) for value in vars(self).values())
        if not (finite and self.fx > 0 and self.fy > 0):
            raise ValueError(f"{self} is no lens: give positive focal lengths and a finite centre, in pixels")

    @classmethod
    def from_field_of_view(cls, width: int, height: int, across_deg: float, down_deg: float) -> Self:
        fx = width / 2 / math.tan(math.radians(across_deg) / 2)
        fy = height / 2 / math.tan(math.radians(down_deg) / 2)
        return cls(fx, fy, (width - 1) / 2, (height - 1) / 2)

    def decimated(self, step: int) -> "Intrinsics":
        """The lens of `image[::step, ::step]`."""
        if step == 1:
            return self
        return Intrinsics(self.fx / step, self.fy / step, self.cx / step, self.cy / step)

    def as_tuple(self) -> tuple[float, float, float, float]:
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)


MIN_WIDTH, MIN_HEIGHT = 141, 80  # the paper's image size, and all that the assistant needs
_PARTS = {"depth": np.ndarray, "color": np.ndarray, "depth_intrinsics": Intrinsics, "color_intrinsics": Intrinsics}


def decimate(image: Array, lens: Intrinsics) -> tuple[Array, Intrinsics]:
    """A copy at the largest step that leaves at least the paper's size, and its lens.

    Pixels are picked, since averaged depths invent surfaces at edges.
    """
    step = max(1, min(image.shape[1] // MIN_WIDTH, image.shape[0] // MIN_HEIGHT))
    picked = image[::step, ::step]
    if step > 1 and image.ndim == 3:  # a channel at a time is three times as quick
        return np.stack([picked[..., channel] for channel in range(3)], axis=-1), lens.decimated(step)
    return picked.copy(), lens.decimated(step)


def as_seconds(time: object) -> float:
    if not isinstance(time, _NUMBERS):
        raise ValueError(f"time is {time!r:.60}: give a number of seconds")
    return float(time)


@dataclass(frozen=True, eq=False)
class CameraFrame:
    """One depth and one colour image. They are not aligned, and each has its own lens."""

    time: float  # of capture, in seconds
    depth: Array  # (height, width) uint16 millimetres along the optical axis; 0 is unknown
    color: Array  # (height, width, 3) uint8 RGB
    depth_intrinsics: Intrinsics
    color_intrinsics: Intrinsics

    def __post_init__(self) -> None:
        object.__setattr__(self, "time", as_seconds(self.time))
        for name, kind in _PARTS.items():
            if not isinstance(part := getattr(self, name), kind):
                raise ValueError(f"{name} is a {type(part).__name__}: give an {kind.__name__}")
        if self.depth.ndim != 2 or self.depth.dtype != "uint16" or not self.depth.size:
            raise ValueError(f"depth is {self.depth.dtype} {self.depth.shape}: give a 2-D uint16 image in millimetres")
        if self.color.shape[2:] != (3,) or self.color.dtype != "uint8" or not self.color.size:
            raise ValueError(f"color is {self.color.dtype} {self.color.shape}: give a (height, width, 3) uint8 image")

    def decimated(self) -> "CameraFrame":
        depth, depth_lens = decimate(self.depth, self.depth_intrinsics)
        color, color_lens = decimate(self.color, self.color_intrinsics)
        return CameraFrame(self.time, depth, color, depth_lens, color_lens)
