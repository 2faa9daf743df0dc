"""Recordings of made-up landings, which need no simulator, and a reader for reports."""

import itertools
from html.parser import HTMLParser

import numpy as np

from basestation import Mode
from basestation.course import logbook
from basestation.course.messages import Answers, Briefing
from basestation.course.plan import Platform
from basestation.course.questions import BUILT_IN
from basestation.messages import Tick
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.writer import FlightWriter
from school import hop

FAR = Platform(name="far", position_m=(1.4, 0))
ROUND = Platform(name="round", position_m=(1.4, 1.4), size_m=(0.8, 0.8), round=True)
COURSE = {"course": "study", "course_id": "a", "platforms": [FAR, ROUND]}
_ORDER = itertools.count(1)


def record(folder, to=FAR.top, mode="assist", models="m1", name=None, down_mps=0.2, **briefing):
    """One landing at a point. Each is later than the last."""
    order = next(_ORDER)
    briefing = Briefing(**COURSE | {"id": f"flight {order}", "pilot": "Ana", "target": FAR} | briefing)
    writer = FlightWriter(folder, Header(format=VERSION, software="test", models=models, config={}, briefing=briefing))
    outputs = list(hop(to, down_mps))
    for output in outputs[:50:10] + outputs[50:]:
        output = output.model_copy(update={"mode": Mode(mode), "time": output.time + 10 * order})
        writer.write(Tick(time=output.time), output, Traffic(packets=[]))
    writer.close()
    return writer.path.rename(folder / (name or f"{order}.mcap"))


def off_by(miss_m):
    """Where the drone stands if it misses the far platform's middle by this much in depth."""
    return 1.4 + miss_m, 0, FAR.height_m if abs(miss_m) < 0.35 else 0


def answer(folder, pilot, questionnaire, values, questions=None, **fields):
    questions = questions or BUILT_IN[questionnaire]
    values = {question.id: value for question, value in zip(questions, np.array(values, object).tolist(), strict=True)}
    fields = {"id": f"form {next(_ORDER)}", "course": "study", "course_id": "a"} | fields
    logbook.append(
        folder, Answers(pilot=pilot, questionnaire=questionnaire, questions=questions, values=values, **fields)
    )


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data
