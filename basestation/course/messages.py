"""Who is flying and what they were asked to do. What is stored here only ever gains fields."""

import re
import unicodedata
import uuid
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from alight.config import describe
from alight.errors import AlightError
from alight.geometry import Vector
from alight.link.messages import Message
from basestation.assistant.assistant import PolicyName
from basestation.assistant.decision import Mode
from basestation.course.plan import Course, Name, Platform, Topic
from basestation.course.questions import Question


def pilot_key(name: str) -> str:
    """The same for every way of typing one person's name, such as `Ana` and `ana`."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Enrolment(Message):
    """Asks the base station to change the pilot, and perhaps start or resume a course."""

    id: str = Field(max_length=40)
    pilot: Name
    course: Course | None = None
    first: Mode | None = None  # the landings locked to this mode come first
    simulated_pilot: bool = False

    @classmethod
    def typed(cls, pilot: str | None, course: str | None, first: str | None, simulated_pilot: bool = False) -> Self:
        """From a command line."""
        if not pilot or (first and not course):
            raise AlightError("A course needs the pilot's --name, to keep their place; and --first needs a --course.")
        plan = Course.named(course) if course else None
        if plan and first and first not in [task.mode for task in plan.tasks]:
            raise AlightError(f"No landing of {course} is locked to {first}. Leave out --first.")
        fields = {"pilot": pilot, "course": plan, "first": first, "simulated_pilot": simulated_pilot}
        try:
            return cls.model_validate({"id": uuid.uuid4().hex} | fields)
        except ValidationError as error:
            raise AlightError(f"{describe(error)}. Give another --name.") from error


class Reply(Message):
    """The pilot's answers to a form, by question. None is a question that was skipped."""

    form: str  # its id
    values: dict[str, int | None] = Field(max_length=50)


class Order(Message):
    """Repeated until the CourseStatus shows that it was taken."""

    enrolment: Enrolment | None = None
    void: str | None = None  # a flight's id
    reply: Reply | None = None


class StudyRecord(Message):
    """Whose a landing or a questionnaire is, and the part of a study that it belongs to."""

    id: str
    pilot: str = ""
    simulated_pilot: bool = False
    course: str = ""
    course_id: str = ""  # Course.identity(); empty without a course, and in what was stored before courses had one
    block: str = ""
    condition: str = ""  # empty when the pilot chooses the mode
    practice: bool = False
    blind: bool = False


class Trial(StudyRecord):
    """What a recording and the logbook both say of a flight."""

    number: int | None = None  # of the landing in the course's file, from 1
    policy: PolicyName | None = None  # what really flew
    models: str | None = None  # their version
    seed: int | None = None  # of this pilot's order, if it was shuffled

    @model_validator(mode="before")
    @classmethod
    def _old_demo_is_practice(cls, fields: Any) -> Any:
        """Before practice could be marked, only its course's name told the demo's apart."""
        old = isinstance(fields, dict) and "practice" not in fields
        if old and re.fullmatch("practice [0-9a-f]{6}", str(fields.get("course"))):
            return fields | {"practice": True}
        return fields


class Briefing(Trial):
    """One flight's, fixed when it is armed."""

    done: int = 0  # landings of the course flown before this one
    total: int = 0
    target: Platform | None = None
    mode: Mode | None = None  # if it is locked
    platforms: list[Platform] = Field(default_factory=list)
    scored: bool = True  # False without motion capture, since the drone's position then says nothing of a platform's
    aids: bool = True
    replaces: list[str] = Field(default_factory=list)  # the voided flights at this landing
    manual_by_eye: bool = False
    lesson: Topic | None = None

    def gives_aids(self, mode: Mode) -> bool:
        return self.aids and not self.blind and not (self.manual_by_eye and mode is Mode.MANUAL)

    def unveiled(self) -> Self:
        """For a debrief, which shows everything, whatever the pilot was allowed to see."""
        return self.model_copy(update={"aids": True, "manual_by_eye": False, "blind": False})


# These are codes, which are stored and never change. "missed" is only in logbooks from before the next three existed.
Result = Literal["safe", "too fast", "on an edge", "missed", "wrong platform", "floor", "other surface", "crash"]


class Score(Message):
    """One landing, as tracked. What needs a target is None without one."""

    mode: str  # or "mixed", or "takeover"
    position: Vector
    sideways_mps: float
    down_mps: float
    duration_s: float  # from the first move of a stick to touchdown
    assistance_m: float  # the assistant's horizontal corrections to the stick, each counted by its size
    braking_mps: float  # how much slower than the stick it made the touchdown
    fenced: bool = False  # the fence took control on the way
    result: Result | None = None
    platform: str | None = None  # the name of the one that it came to rest on
    error_m: float | None = None
    miss: Literal["undershoot", "overshoot", "aside"] | None = None  # along the way from the start
    time_ratio_s_per_m: float | None = None  # both over the distance from the start to the target
    path_ratio: float | None = None

    @property
    def success(self) -> bool:
        """As the paper counts it (section V-C)."""
        return self.result == "safe" and not self.fenced


class Entry(Trial):
    """A line of the logbook. A later line with the same id takes its place."""

    score: Score
    voided: bool = False


class Form(StudyRecord):
    """A questionnaire that is due. Its condition is its block's, or empty if the block has several."""

    questionnaire: str
    questions: list[Question]


class Answers(Form):
    """A form as it was filled in."""

    values: dict[str, int | None]  # by question; None if it was skipped


class CourseStatus(Message):
    """What the cockpit shows of all this."""

    briefing: Briefing
    enrolment: str | None = None  # its id
    history: list[Entry] = Field(default_factory=list)  # this pilot's latest landings, oldest first
    form: Form | None = None  # to be answered before the next take-off
    notes: list[str] = Field(default_factory=list)  # what the person who runs the course should know

    @property
    def complete(self) -> bool:
        """Whether every landing of a course has been flown, and every question answered."""
        return bool(self.briefing.total and not self.briefing.target and not self.form)
