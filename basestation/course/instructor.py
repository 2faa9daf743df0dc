"""Names each landing's target, locks its mode, scores it and keeps the pilot's place. It does no I/O."""

import uuid

from alight.rig import Rig
from basestation.course.messages import Briefing, Enrolment, Entry, Order, Standing
from basestation.course.plan import Topic
from basestation.course.scoring import Track
from basestation.messages import Output, Phase

HISTORY = 20


class Instructor:
    def __init__(self, rig: Rig, logbook: dict[str, Entry]) -> None:
        self._rig, self._logbook = rig, logbook
        self._enrolment: Enrolment | None = None
        self._track: Track | None = None
        self.standing = self._brief()

    def step(self, output: Output, orders: list[Order]) -> list[Entry]:
        """Returns what must be added to the logbook."""
        entries, enrolment = [], self._enrolment
        if output.armed and not self._track:
            self._track = Track()
        if track := self._track:
            track.add(output)
            if output.armed:
                return []
            self._track, briefing = None, self.standing.briefing
            if score := track.score(briefing.target, self._rig):
                entries.append(Entry(**briefing.model_dump(include={"id", "pilot", "course", "number"}), score=score))
        for order in orders if output.phase is Phase.GROUND else ():
            self._enrolment = order.enrolment or self._enrolment
            if (flight := self._logbook.get(order.void or "")) and not flight.voided:
                entries.append(flight.model_copy(update={"voided": True}))
        self._logbook.update((entry.id, entry) for entry in entries)
        if track or entries or self._enrolment != enrolment:
            self.standing = self._brief()
        return entries

    def _brief(self) -> Standing:
        enrolment = self._enrolment
        briefing = Briefing(id=uuid.uuid4().hex, pilot=enrolment.pilot if enrolment else "")
        theirs = [entry for entry in self._logbook.values() if entry.pilot == briefing.pilot]
        standing = Standing(briefing=briefing, enrolment=enrolment and enrolment.id, history=theirs[-HISTORY:])
        if not (enrolment and (course := enrolment.course)):
            return standing

        tasks = dict(enumerate(course.landings, 1))
        flown = [entry for entry in theirs if entry.course == course.name and entry.number in tasks]
        done = [entry.number or 0 for entry in flown if not entry.voided]
        first = tasks[done[0]].mode if done else enrolment.first  # a course resumes in the order that it began in
        order = (
            list(tasks) if first == tasks[1].mode else sorted(tasks, key=lambda n: not first or tasks[n].mode != first)
        )
        left = [number for number in order if number not in done]
        details: dict[str, object] = {"course": course.name, "platforms": course.platforms}
        if left:
            task = tasks[left[0]]
            details |= {
                "number": left[0],
                "target": next(platform for platform in course.platforms if platform.name == task.target),
                "mode": task.mode,
                "aids": course.aids and task.lesson is not Topic.BY_EYE,
                "manual_by_eye": course.manual_by_eye,
                "lesson": task.lesson,
                "replaces": [entry.id for entry in flown if entry.number == left[0]],
            }
        details |= {"done": len(tasks) - len(left), "total": len(tasks)}
        return standing.model_copy(update={"briefing": briefing.model_copy(update=details)})
