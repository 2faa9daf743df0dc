"""A base station's instructor with its logbook on disk, and flights that need no simulator."""

import time
from contextlib import ExitStack

import numpy as np

from alight.link.messages import Pose
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.course import logbook
from basestation.course.assistants import Assistants
from basestation.course.instructor import Instructor
from basestation.course.logbook import Logbook
from basestation.course.messages import Enrolment, Order, Reply
from basestation.messages import Phase, Tick

CLASSICAL = CoreConfig(policy="classical")
_CORE = Core(CLASSICAL, None)
GROUNDED = _CORE.step(Tick(time=0))
LEVEL = (0, 0, 0, 1)


def hop(to, down_mps=0.2, start=(0, 0, 1.12), attitude=LEVEL):
    """The outputs of a straight flight to a point, where it stands at an attitude and disarms."""
    for n, share in enumerate([*np.linspace(0, 1, 51), 1]):
        position = tuple(np.multiply(start, 1 - share) + np.multiply(to, share))
        flying = share < 1
        pose = Pose(position=position, velocity=(0, 0, -down_mps * flying), attitude=LEVEL if flying else attitude)
        yield GROUNDED.model_copy(update={"time": n / 10, "armed": True, "phase": Phase.FLYING, "pose": pose})
    yield GROUNDED.model_copy(update={"time": 5.2})


def instructor(stack, config=CLASSICAL, usual=_CORE.assistant, book=None):
    assistants = Assistants(config, usual, None)
    stack.callback(assistants.close)
    return Instructor(config, book or Logbook(), assistants)


def enrol(instructor, enrolment):
    """Returns once it is taken or refused."""
    instructor.step(GROUNDED, [Order(enrolment=enrolment)])
    while instructor.standing.enrolment != enrolment.id and "refused" not in instructor.wait:
        time.sleep(0.001)
        instructor.step(GROUNDED, [])


class School:
    """One sitting: a base station that has just started, and a pilot who has enrolled."""

    def __init__(self, folder, pilot="Ana", first=None, course="paper", config=CLASSICAL, simulated_pilot=False):
        self._folder = folder
        with ExitStack() as stack:
            self.instructor = instructor(stack, config, book=Logbook.open(folder))
            enrol(self.instructor, Enrolment.typed(pilot, str(course), first, simulated_pilot))

    @property
    def standing(self):
        return self.instructor.standing

    @property
    def briefing(self):
        return self.standing.briefing

    def step(self, output, *orders):
        for line in self.instructor.step(output, list(orders)):
            logbook.append(self._folder, line)

    def answer(self):
        """Gives the last choice to every question of the form that is due, and returns that form."""
        form = self.standing.form
        self.step(GROUNDED, Order(reply=Reply(form=form.id, values={q.id: q.values[-1] for q in form.questions})))
        return form

    def fly(self):
        briefing = self.briefing
        for output in hop(briefing.target.top):
            self.step(output)
        return briefing
