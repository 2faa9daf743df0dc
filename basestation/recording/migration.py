"""Brings the messages of a format 1 recording up to today's format."""

from typing import Any

from pydantic_core import from_json, to_json

from alight.link.messages import Message
from basestation.messages import Output, Tick

_CAMERAS = ("front", "back")


def from_format_1(kind: type[Message], text: bytes) -> bytes:
    if kind not in (Tick, Output):
        return text
    fields = from_json(text)
    if vitals := fields.get("vitals"):
        vitals["cameras"] = _by_camera(vitals)
    if kind is Tick:
        fields["frames"] = _by_camera(fields)
        if state := (fields.get("telemetry") or {}).get("autopilot"):
            state["position_sensor_healthy"] = state.pop("uses_poses", None)
    else:
        fields["pose"] = fields["command"].get("pose")
        fields["command"]["located"] = fields["pose"] is not None
    return to_json(fields)


def _by_camera(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name in _CAMERAS if (value := fields.pop(name, None))}
