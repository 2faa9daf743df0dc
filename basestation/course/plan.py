"""A course: platforms, landings to fly on them, and questions to ask."""

import hashlib
import itertools
import json
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from alight.config import ConfigPath, Settings, matching
from alight.errors import AlightError
from alight.geometry import Array, Vector
from alight.units import metres
from basestation.assistant.assistant import PolicyName
from basestation.assistant.decision import Mode
from basestation.config import CoreConfig
from basestation.course.questions import BUILT_IN, Code, Question
from basestation.supervisor.fence import Fence

PAPER = Path(__file__).with_name("paper.toml")
MAX_PLATFORMS, MAX_LANDINGS = 100, 1000
MAX_SPAN_M = 30.0  # between two platforms; no tracked room is longer
Name = Annotated[
    str,
    AfterValidator(lambda text: " ".join(unicodedata.normalize("NFC", text).split())),  # one spelling for one look
    matching(r"[^\x00-\x1f\x7f\ud800-\udfff]{1,60}", "a name of 1 to 60 characters on one line"),
]
# Recordings hold platforms too, so these limits may never narrow. A course has its span and the fence as well.
Length = Annotated[float, metres(0.05, 10)]
Folder = Annotated[ConfigPath, PlainSerializer(str)]  # as text, so that a message can carry it
Coordinate = Annotated[float, metres(-100, 100)]


class Platform(Settings):
    """A raised surface to land on, in the arena frame."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Name
    position_m: tuple[Coordinate, Coordinate]  # of its middle
    size_m: tuple[Length, Length] = (0.5, 0.5)  # along its heading, and across; a round one takes the first
    height_m: Annotated[float, metres(0, 3)] = 0.12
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


class Condition(Settings):
    """How a landing is flown. What a landing leaves out comes from its block, and then from the base station."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    mode: Mode | None = None  # locked; None leaves it to the pilot
    policy: PolicyName | None = None
    models: Folder | None = None
    condition: Name | None = None  # what a report calls it
    practice: bool | None = None


class Task(Condition):
    """One landing of a course."""

    target: Name
    lesson: Topic | None = None


# In a file, a platform's name alone stands for a landing on it.
Landing = Annotated[Task, BeforeValidator(lambda given: {"target": given} if isinstance(given, str | int) else given)]


class Block(Condition):
    """Landings that are flown together, and the questionnaires that follow them."""

    name: Name
    landings: list[Landing] = Field(min_length=1, max_length=MAX_LANDINGS)
    ask: list[Code] = Field(default_factory=list, max_length=10)


class Course(Settings):
    """A course's file. docs/courses.md describes it."""

    name: Name
    aids: bool = True  # whether the cockpit shows and sounds anything that helps to judge depth
    manual_by_eye: bool = False  # no aids in manual mode
    blind: bool = False  # no aids, and no word of the condition or the score
    practice: bool = False
    shuffle: Literal["landings", "blocks", "both"] | None = None
    seed: int = Field(0, ge=0, lt=2**32)
    ask_first: list[Code] = Field(default_factory=list, max_length=10)
    platforms: list[Platform] = Field(min_length=1, max_length=MAX_PLATFORMS)
    landings: list[Landing] = Field(default_factory=list, max_length=MAX_LANDINGS)  # of a course without blocks
    blocks: list[Block] = Field(default_factory=list, max_length=100)
    questionnaires: dict[Code, Annotated[list[Question], Field(min_length=1, max_length=50)]] = Field(
        default_factory=dict, max_length=20
    )
    folder: Folder = Field(Path(), validate_default=True)  # of the file; nobody types it

    @classmethod
    def named(cls, name: str | Path) -> Self:
        """A file, or "paper" for the paper's study."""
        return cls.load(PAPER if str(name) == "paper" else Path(name))

    @property
    def tasks(self) -> list[Task]:
        """Every landing in the file's order, with what it takes from its block, and a name for its condition."""
        return [task for _, task in self.tasks_with_blocks()]

    def tasks_with_blocks(self) -> list[tuple[Block | None, Task]]:
        listed: list[tuple[Block | None, Task]] = [(None, task) for task in self.landings]
        listed += [(block, task) for block in self.blocks for task in block.landings]
        return [(block, self._completed(task, block)) for block, task in listed]

    def _completed(self, task: Task, block: Block | None) -> Task:
        settings: dict[str, Any] = {"practice": self.practice}
        for source in filter(None, (block, task)):
            if source.policy == "classical":
                settings["models"] = None
            if source.models:
                settings["policy"] = "learned"
            settings |= {name: value for name in Condition.model_fields if (value := getattr(source, name)) is not None}
        flown_by = self._as_typed(settings["models"]) if settings.get("models") else settings.get("policy")
        settings.setdefault("condition", ", ".join(filter(None, (settings.get("mode"), flown_by))))
        return task.model_copy(update=settings)

    def _as_typed(self, models: Path) -> str:
        return (models.relative_to(self.folder) if models.is_relative_to(self.folder) else models).as_posix()

    def questions(self, questionnaire: str) -> list[Question]:
        return (BUILT_IN | self.questionnaires)[questionnaire]

    def identity(self) -> str:
        """Differs for any two courses that differ, but not with a file's comments, layout or folder."""

        def portable(table: Any) -> Any:
            if isinstance(table, list):
                return [portable(each) for each in table]
            if not isinstance(table, dict):
                return table
            return {
                key: self._as_typed(Path(value)) if key == "models" and isinstance(value, str) else portable(value)
                for key, value in table.items()
            }

        # Defaults are left out, so that a release with a new setting changes no identity.
        content = portable(self.model_dump(mode="json", exclude={"folder"}, exclude_defaults=True))
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]

    def check_fits(self, config: CoreConfig) -> None:
        """Refuses a course with a target that the fence would keep the drone from."""
        if config.own_estimate:  # the fence then moves with each take-off
            return
        fence, targets = Fence(config.fence, config.rig), {task.target for task in self.tasks}
        for platform in self.platforms:
            if platform.name in targets and (room_m := fence.room(np.array(platform.top))) < 0:
                raise AlightError(
                    f"On platform {platform.name} the drone would be {-room_m:.2f} m outside the fence. "
                    "Give the course's lengths in metres, or move the platform or the fence."
                )

    @model_validator(mode="after")
    def _platforms_stand_in_one_room(self) -> Self:
        _refuse_repeats("platforms", (platform.name for platform in self.platforms))
        for one, other in itertools.combinations(self.platforms, 2):
            if (apart_m := math.dist(one.position_m, other.position_m)) > MAX_SPAN_M:
                raise ValueError(
                    f"platforms {one.name!r} and {other.name!r} are {apart_m:.0f} m apart (limit {MAX_SPAN_M:g} m); "
                    "if position_m is in centimetres, give it in metres"
                )
        return self

    @model_validator(mode="after")
    def _landings_can_be_flown(self) -> Self:
        if bool(self.landings) == bool(self.blocks):
            raise ValueError("give either landings or blocks")
        if len(tasks := self.tasks) > MAX_LANDINGS:
            raise ValueError(f"there are {len(tasks)} landings (limit {MAX_LANDINGS}); split the course")
        if self.shuffle in ("blocks", "both") and not self.blocks:
            raise ValueError('there are no blocks to shuffle; use shuffle = "landings"')
        _refuse_repeats("blocks", (block.name for block in self.blocks))
        for number, task in enumerate(tasks, 1):
            if problem := self._problem_with(task):
                raise ValueError(f"landing {number} {problem}")
        conditions = {(task.condition or "", task.mode, task.policy, task.models) for task in tasks}
        _refuse_repeats("conditions with different settings", (label for label, *_ in conditions))
        return self

    def _problem_with(self, task: Task) -> str:
        names = [platform.name for platform in self.platforms]
        taught_in = Mode.MANUAL if task.lesson is Topic.BY_EYE else Mode.ASSIST
        if task.target not in names:
            return f"has the target {task.target!r}; use one of {', '.join(names)}"
        if task.lesson and task.mode is not taught_in:
            return f'is a lesson, and the lesson "{task.lesson}" needs mode = "{taught_in}"'
        if task.models and task.policy == "classical":
            return "names models, which the classical policy does not use; leave out one of the two"
        if self.blind and task.lesson:
            return "is a lesson, which a blind course cannot show; teach it in a course of its own"
        if self.blind and not task.mode:
            return "has no mode, and a blind pilot cannot choose one; give it or its block a mode"
        return ""

    @model_validator(mode="after")
    def _questionnaires_exist(self) -> Self:
        if taken := BUILT_IN.keys() & self.questionnaires.keys():
            raise ValueError(f"the questionnaire {min(taken)!r} is built in; give yours another name")
        for name, questions in self.questionnaires.items():
            _refuse_repeats(f"questions of {name}", (question.id for question in questions))
        known = [*BUILT_IN, *self.questionnaires]
        for name in itertools.chain(self.ask_first, *(block.ask for block in self.blocks)):
            if name not in known:
                raise ValueError(f"there is no questionnaire {name!r}; use one of {', '.join(known)}")
        return self


def _refuse_repeats(things: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"two {things} are named {name!r}; give each its own name")
