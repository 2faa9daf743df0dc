"""How far one pilot has come in a course, as the logbook tells it."""

import hashlib
from collections.abc import Iterator
from itertools import groupby

from basestation.course.messages import Answers, Enrolment, Entry, Form, pilot_key
from basestation.course.plan import Course
from basestation.course.schedule import Slot, first_mode, pilot_seed, schedule


class Progress:
    """What comes next for a pilot, given their own entries and answers."""

    def __init__(self, course: Course, enrolment: Enrolment, entries: list[Entry], answers: list[Answers]) -> None:
        self.course, self.course_id, self.seed = course, course.identity(), pilot_seed(course, enrolment.pilot)
        self._enrolment, self._answered = enrolment, {each.id for each in answers}
        slots = {slot.number: slot for slot in schedule(course, self.seed)}
        namesakes = [entry for entry in entries if entry.course == course.name]
        # An entry from before courses had an identity is known by the course's name alone.
        self.flown = [entry for entry in namesakes if entry.course_id in ("", self.course_id) and entry.number in slots]
        self.done = {entry.number: entry for entry in self.flown if entry.number and not entry.voided}
        counted = [slots[number] for number in self.done if not slots[number].task.practice]
        first = first_mode(counted) if counted else enrolment.first  # it resumes in the order that it began in
        self.order = schedule(course, self.seed, first)
        self.next = next((slot for slot in self.order if slot.number not in self.done), None)
        self.notes = []
        if others := len(namesakes) - len(self.flown):
            self.notes.append(
                f"This pilot flew {others} landing(s) of a different course with this name. They do not count here. "
                "To resume that one, open its file as it was."
            )

    def form(self, pilot: str) -> Form | None:
        """The first questionnaire that is due and has no answers. `pilot` is the logbook's spelling."""
        for questionnaire, slots in self._due():
            block = slots[0].block.name if slots and slots[0].block else ""
            owner = f"{pilot_key(pilot)}\n{self.course_id}\n{block}\n{questionnaire}"
            if (form_id := hashlib.sha256(owner.encode()).hexdigest()[:32]) in self._answered:
                continue
            conditions = {slot.task.condition or "" for slot in slots if not slot.task.practice}
            return Form(
                id=form_id,
                pilot=pilot,
                simulated_pilot=self._enrolment.simulated_pilot,
                course=self.course.name,
                course_id=self.course_id,
                block=block,
                condition=min(conditions) if len(conditions) == 1 else "",
                practice=all(slot.task.practice for slot in slots) if slots else self.course.practice,
                blind=self.course.blind,
                questionnaire=questionnaire,
                questions=self.course.questions(questionnaire),
            )
        return None

    def _due(self) -> Iterator[tuple[str, list[Slot]]]:
        """Each with the landings that it asks about. A block that was flown before it had questions gets none."""
        if self.next:
            yield from ((questionnaire, []) for questionnaire in self.course.ask_first)
        for block, group in groupby(self.order, lambda slot: slot.block):
            slots = list(group)
            entries = [self.done[slot.number] for slot in slots if slot.number in self.done]
            if block and len(entries) == len(slots) and any(entry.course_id for entry in entries):
                yield from ((questionnaire, slots) for questionnaire in block.ask)
