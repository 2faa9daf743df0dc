"""A course: platforms, and landings to fly on them."""

import math
import unicodedata
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from alight.config import Settings, matching
from alight.geometry import Array, Vector
from basestation.assistant.decision import Mode

PAPER = Path(__file__).with_name("paper.toml")
Name = Annotated[
    str,
    AfterValidator(lambda text: " ".join(unicodedata.normalize("NFC", text).split())),  # one spelling for one look
    matching(r"[^\x00-\x1f\x7f\ud800-\udfff]{1,60}", "a name of 1 to 60 characters on one line"),
]
Length = Annotated[float, Field(ge=0.05, le=10)]
Coordinate = Annotated[float, Field(ge=-100, le=100)]


class Platform(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Name
    position_m: tuple[Coordinate, Coordinate]  # of its middle
    size_m: tuple[Length, Length] = (0.5, 0.5)  # along its heading, and across; a round one takes the first
    height_m: float = Field(0.12, ge=0, le=3)
    heading_deg: float = 0.0
    round: bool = False

    @property
    def top(self) -> Vector:
        return *self.position_m, self.height_m

    def covers(self, point: Array | Vector) -> bool:
        dx, dy = point[0] - self.position_m[0], point[1] - self.position_m[1]
        if self.round:
            return math.hypot(dx, dy) <= self.size_m[0] / 2
        cos, sin = math.cos(math.radians(self.heading_deg)), math.sin(math.radians(self.heading_deg))
        return abs(cos * dx + sin * dy) <= self.size_m[0] / 2 and abs(cos * dy - sin * dx) <= self.size_m[1] / 2

    def outline(self) -> list[tuple[float, float]]:
        """Anticlockwise, seen from above."""
        (x, y), (long, wide), heading = self.position_m, self.size_m, math.radians(self.heading_deg)
        corners = [complex(a * long, b * wide) / 2 for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
        points = [long / 2 * 1j ** (n / 6) for n in range(24)] if self.round else corners
        turned = [point * complex(math.cos(heading), math.sin(heading)) for point in points]
        return [(x + point.real, y + point.imag) for point in turned]


class Topic(StrEnum):
    """What the cockpit teaches during a landing of the lesson."""

    BY_EYE = "by_eye"
    ASSISTED = "assisted"
    CHOOSING = "choosing"


class Task(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    target: Name
    mode: Mode | None = None  # locked for this landing; None leaves it to the pilot
    lesson: Topic | None = None

    @model_validator(mode="after")
    def _mode_suits_the_lesson(self) -> Self:
        wanted = Mode.MANUAL if self.lesson is Topic.BY_EYE else Mode.ASSIST
        if self.lesson and self.mode is not wanted:
            raise ValueError(f'the lesson "{self.lesson}" needs mode = "{wanted}"')
        return self


class Course(Settings):
    name: Name  # with the pilot's, it is what progress is kept under
    aids: bool = True  # whether the cockpit shows and sounds anything that helps to judge depth
    manual_by_eye: bool = False  # no aids in manual mode
    platforms: list[Platform] = Field(min_length=1, max_length=100)
    landings: list[Task] = Field(min_length=1, max_length=1000)

    @model_validator(mode="after")
    def _targets_are_platforms(self) -> Self:
        names = [platform.name for platform in self.platforms]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two platforms are named {repeated!r}; give each its own name")
        for number, task in enumerate(self.landings, 1):
            if task.target not in names:
                raise ValueError(f"landing {number} has the target {task.target!r}; use one of {', '.join(names)}")
        return self

    @classmethod
    def named(cls, name: str | Path) -> Self:
        """A file, or "paper" for the paper's study."""
        return cls.load(PAPER if str(name) == "paper" else Path(name))
