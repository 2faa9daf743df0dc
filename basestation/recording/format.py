"""A recording's channels and header. docs/recordings.md describes them."""

from typing import Any, Self

from pydantic import model_validator

from alight.link.messages import Message
from basestation.assistant.models import Models
from basestation.course.messages import Briefing
from basestation.messages import Output, Tick

VERSION = 2
METADATA = "alight"


class Traffic(Message):
    """MAVLink packets to and from the autopilot, each with its time."""

    packets: list[tuple[float, bytes]]


class Header(Message):
    """What is known of a flight as it is armed."""

    format: int
    software: str
    models: str | None  # the version, which names their folder in the archive; None for the classical policy
    config: dict[str, Any]
    briefing: Briefing = Briefing(id="")

    @model_validator(mode="before")
    @classmethod
    def _briefing_names_what_flew(cls, fields: Any) -> Any:
        """In format 1, only the header itself did."""
        if not (isinstance(fields, dict) and fields.get("format") == 1 and isinstance(fields.get("config"), dict)):
            return fields
        briefing = fields.get("briefing", {"id": ""})
        flew = {"policy": fields["config"].get("policy", "learned"), "models": fields.get("models")}
        return fields | {"briefing": briefing | flew} if isinstance(briefing, dict) else fields

    def of_flight(self, briefing: Briefing, models: Models | None) -> Self:
        """With the policy and models that flew, which a course may have set, so that a replay uses the same."""
        flew = (
            {"policy": "learned", "models": str(models.folder)} if models else {"policy": "classical", "models": None}
        )
        version = models.version if models else None
        return self.model_copy(update={"briefing": briefing, "models": version, "config": self.config | flew})


TOPICS: dict[type[Message], str] = {Tick: "/core/input", Output: "/core/output", Traffic: "/autopilot/mavlink"}
MODEL_ARCHIVE = "models"
