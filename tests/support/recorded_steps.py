"""A header and steps to record."""

from basestation.config import CoreConfig
from basestation.core import Core
from basestation.messages import Tick
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.recorder import Step
from places import STORED

FORMAT_1 = STORED / "format-1.mcap"
HEADER = Header(format=VERSION, software="test", models=None, config={"policy": "classical"})


def steps(armed_between, seconds, models=None):
    core = Core(CoreConfig(policy="classical"), None)
    for n in range(seconds * 10):
        tick = Tick(time=n / 10)
        armed = any(start <= tick.time < end for start, end in armed_between)
        yield Step(
            tick, core.step(tick).model_copy(update={"armed": armed}), Traffic(packets=[]), HEADER.briefing, models
        )
