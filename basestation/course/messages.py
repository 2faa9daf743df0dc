"""Who is flying and what they were asked to do. Briefing and Entry are stored, so fields are only ever added."""

import uuid
from typing import Literal, Self

from pydantic import Field, ValidationError

from alight.config import describe
from alight.errors import AlightError
from alight.geometry import Vector
from alight.link.messages import Message
from basestation.assistant.decision import Mode
from basestation.course.plan import Course, Name, Platform, Topic


class Enrolment(Message):
    """Asks the base station to change the pilot, and perhaps start or resume a course."""

    id: str = Field(max_length=40)
    pilot: Name
    course: Course | None = None
    first: Mode | None = None  # the landings locked to this mode come first

    @classmethod
    def typed(cls, pilot: str | None, course: str | None, first: str | None) -> Self:
        """From a command line."""
        if not pilot or (first and not course):
            raise AlightError("A course needs the pilot's --name, to keep their place; and --first needs a --course.")
        plan = Course.named(course) if course else None
        if plan and first and first not in [task.mode for task in plan.landings]:
            raise AlightError(f"No landing of {course} is locked to {first}. Leave out --first.")
        try:
            return cls.model_validate({"id": uuid.uuid4().hex, "pilot": pilot, "course": plan, "first": first})
        except ValidationError as error:
            raise AlightError(f"{describe(error)}. Give another --name.") from error


class Order(Message):
    """Repeated until the Standing shows that it was taken."""

    enrolment: Enrolment | None = None
    void: str | None = None  # a flight's id


class Briefing(Message):
    """One flight's, fixed when it is armed."""

    id: str
    pilot: str = ""
    course: str = ""
    number: int | None = None  # of the landing in the course's file, from 1
    done: int = 0  # landings of the course flown before this one
    total: int = 0
    target: Platform | None = None
    mode: Mode | None = None  # if it is locked
    platforms: list[Platform] = Field(default_factory=list)
    aids: bool = True
    replaces: list[str] = Field(default_factory=list)  # the voided flights at this landing
    manual_by_eye: bool = False
    lesson: Topic | None = None

    def gives_aids(self, mode: Mode) -> bool:
        return self.aids and not (self.manual_by_eye and mode is Mode.MANUAL)


Result = Literal["safe", "missed", "on an edge", "too fast"]


class Score(Message):
    """One landing, as tracked. What needs a target is None without one."""

    mode: str  # or "mixed", or "takeover"
    position: Vector
    sideways_mps: float
    down_mps: float
    duration_s: float  # from the first move of a stick to touchdown
    assistance_m: float  # the sum of the assistant's horizontal corrections to the stick
    braking_mps: float  # how much slower than the stick it made the touchdown
    fenced: bool = False  # the fence took control on the way
    result: Result | None = None
    error_m: float | None = None
    miss: Literal["undershoot", "overshoot", "aside"] | None = None  # along the way from the start
    time_ratio_s_per_m: float | None = None  # both over the distance from the start to the target
    path_ratio: float | None = None

    @property
    def success(self) -> bool:
        """As the paper counts it (section V-C)."""
        return self.result == "safe" and not self.fenced


class Entry(Message):
    """A line of the logbook. A later line with the same id takes its place."""

    id: str
    pilot: str
    course: str
    number: int | None
    score: Score
    voided: bool = False


class Standing(Message):
    """What the cockpit shows of all this."""

    briefing: Briefing
    enrolment: str | None = None  # its id
    history: list[Entry] = Field(default_factory=list)  # this pilot's latest landings, oldest first
