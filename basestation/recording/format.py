"""A recording's channels and header. docs/recordings.md describes them."""

from typing import Any

from alight.link.messages import Message
from basestation.course.messages import Briefing
from basestation.messages import Output, Tick

VERSION = 2
METADATA = "alight"


class Traffic(Message):
    """MAVLink packets to and from the autopilot, each with its time."""

    packets: list[tuple[float, bytes]]


class Header(Message):
    format: int
    software: str
    models: str | None  # the version, which names their folder in the archive; None for the classical policy
    config: dict[str, Any]
    briefing: Briefing = Briefing(id="")


TOPICS: dict[type[Message], str] = {Tick: "/core/input", Output: "/core/output", Traffic: "/autopilot/mavlink"}
MODEL_ARCHIVE = "models"
