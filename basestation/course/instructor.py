"""Names each landing's target and assistant, scores it, asks the questions and keeps the pilot's place."""

import uuid
from typing import Any

from basestation.assistant.decision import Mode
from basestation.config import CoreConfig
from basestation.course.assistants import Assistants
from basestation.course.logbook import Logbook
from basestation.course.messages import (
    Answers,
    Briefing,
    CourseStatus,
    Enrolment,
    Entry,
    Form,
    Order,
    Reply,
    Trial,
    pilot_key,
)
from basestation.course.plan import Topic
from basestation.course.progress import Progress
from basestation.course.scoring import Track
from basestation.messages import Output, Phase

HISTORY = 20
_NOT_SCORED = "Without motion capture, the position drifts, so this course's landings are not scored."


class Instructor:
    """Runs courses for the base station. It changes nothing while the drone is armed, and does no I/O."""

    def __init__(self, config: CoreConfig, book: Logbook, assistants: Assistants) -> None:
        self._rig, self._book, self._assistants = config.rig, book, assistants
        self._scored = not config.own_estimate
        self._enrolment: Enrolment | None = None
        self._track: Track | None = None
        self._brief()

    @property
    def wait(self) -> str:
        """Why nobody may take off yet, if the course is the cause."""
        if self._assistants.wait:
            return self._assistants.wait
        if self.standing.form:
            return "answer the questions in the cockpit first."
        if self.standing.complete and self.standing.briefing.blind:  # nobody should fly on without knowing the mode
            return "it is complete. To fly on, open the cockpit for the next pilot, or with only --name."
        return ""

    def step(self, output: Output, orders: list[Order]) -> list[Entry | Answers]:
        """Returns what must be added to the logbook."""
        if output.armed and not self._track:
            self._track = Track()
        lines: list[Entry | Answers] = []
        if track := self._track:
            track.add(output)
            if output.armed:
                return []
            self._track, briefing = None, self.standing.briefing
            if score := track.judge(briefing, self._rig):
                lines.append(Entry(**briefing.model_dump(include=set(Trial.model_fields)), score=score))
        enrolment = None
        if output.phase is Phase.GROUND:
            lines += {line.id: line for order in orders for line in self._take(order)}.values()
            enrolment = self._assistants.take_prepared()
        self._book.entries.update((line.id, line) for line in lines if isinstance(line, Entry))
        self._book.answers += [line for line in lines if isinstance(line, Answers)]
        if track or lines or enrolment:
            self._enrolment = enrolment or self._enrolment
            self._brief()
        return lines

    def _take(self, order: Order) -> list[Entry | Answers]:
        lines: list[Entry | Answers] = []
        if order.enrolment and order.enrolment.id != self.standing.enrolment:
            self._assistants.prepare(order.enrolment)
        if (flight := self._book.entries.get(order.void or "")) and not flight.voided:
            lines.append(flight.model_copy(update={"voided": True}))
        if order.reply and (form := self.standing.form) and _fills_in(order.reply, form):
            lines.append(Answers(**dict(form), values=order.reply.values))
        return lines

    def _brief(self) -> None:
        """Sets the standing, and the assistant that is to fly next."""
        enrolment, book = self._enrolment, self._book
        key = pilot_key(enrolment.pilot if enrolment else "")
        entries = [entry for entry in book.entries.values() if pilot_key(entry.pilot) == key]
        answers = [each for each in book.answers if pilot_key(each.pilot) == key]
        fields: dict[str, Any] = {"id": uuid.uuid4().hex, "scored": self._scored}
        notes, task, form = list(book.problems), None, None
        if enrolment:
            spellings = [line.pilot for line in entries] + [line.pilot for line in answers]
            fields |= {"pilot": next(iter(spellings), enrolment.pilot), "simulated_pilot": enrolment.simulated_pilot}
        if enrolment and enrolment.course:
            progress = Progress(enrolment.course, enrolment, entries, answers)
            fields |= self._describe_course(progress)
            task, form = progress.next.task if progress.next else None, progress.form(fields["pilot"])
            notes += progress.notes if self._scored else [_NOT_SCORED, *progress.notes]
        self.assistant = self._assistants.for_task(task)
        models = self.assistant.models
        fields |= {"policy": "learned", "models": models.version} if models else {"policy": "classical"}
        history = entries if fields.get("blind") else [entry for entry in entries if not entry.blind]
        self.standing = CourseStatus(
            briefing=Briefing(**fields),
            enrolment=enrolment.id if enrolment else None,
            history=history[-HISTORY:],
            form=form,
            notes=notes,
        )

    def _describe_course(self, progress: Progress) -> dict[str, Any]:
        course = progress.course
        fields: dict[str, Any] = {
            "course": course.name,
            "course_id": progress.course_id,
            "blind": course.blind,
            "seed": progress.seed,
            "platforms": course.platforms if self._scored else [],
            "done": len(progress.done),
            "total": len(progress.order),
        }
        if not progress.next:
            return fields | {"mode": Mode.ASSIST} if course.blind else fields  # a change of mode would not be told
        number, block, task = progress.next
        return fields | {
            "number": number,
            "block": block.name if block else "",
            "condition": task.condition,
            "practice": task.practice,
            "target": next(platform for platform in course.platforms if platform.name == task.target),
            "mode": task.mode,
            "aids": course.aids and task.lesson is not Topic.BY_EYE,
            "manual_by_eye": course.manual_by_eye,
            "lesson": task.lesson,
            "replaces": [entry.id for entry in progress.flown if entry.number == number],
        }


def _fills_in(reply: Reply, form: Form) -> bool:
    allowed = {question.id: [None, *question.values] for question in form.questions}
    if reply.form != form.id or reply.values.keys() != allowed.keys():
        return False
    return all(value in allowed[code] for code, value in reply.values.items())
