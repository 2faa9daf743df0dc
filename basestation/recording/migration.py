"""Brings the messages of a format 1 recording up to today's format."""

from typing import Any

from pydantic_core import from_json, to_json

from alight.link.messages import Message
from basestation.messages import Output, Tick

_CAMERAS = ("front", "back")
# Format 1 held the words themselves. They are listed here, so that today's may change.
_PHASES = {
    "on the ground": "ground",
    "counting down": "countdown",
    "taking off": "take_off",
    "cancelling the take-off": "abort",
    "you are flying": "flying",
    "holding": "hold",
    "returning inside the fence": "return",
    "landing by itself": "land",
    "touched down": "settle",
    "safety pilot or autopilot in control": "radio",
}
_REASONS = {
    "moving clear of an edge": "clearing",
    "flying your stick": "pilot",
    "braking: something is in the way; go round or climb": "braking",
    "yielding to your push": "pushed",
    "blending your stick with the policy": "blending",
    "waiting to see where you stop": "looking",
    "steering to the platform": "steering",
    "landing on the platform": "landing",
    "landing where you are": "in_place",
    "landing on the floor: let go to stop": "floor",
    "stepping to firm ground": "clearing",
    "holding: a foot would miss the edge": "edge",
    "holding: the ground here slopes": "slope",
    "holding: this surface is too small for four feet": "too_small",
    "holding: moving sideways too fast to land": "too_fast",
    "holding: something is too close to the propellers": "too_close",
    "holding: something is in the way; climb over it": "blocked",
    "holding: platform not clear. To land beside it, let go and push down again": "obstructed",
    "holding: something moved near the landing spot": "disturbed",
    "holding: the way has not been seen; climb to look": "unseen_way",
    "holding: blind to this ground. To land, let go and push down again": "asking",
    "descending slowly: the ground here has not been seen": "unseen",
    "blind: no camera sees, so not steering": "blind",
    "the model failed or is late, so not steering": "model_fault",
    "holding: the pose or stick is not a finite number": "no_pose",
}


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
        fields["phase"] = _PHASES[fields["phase"]]
        if assistance := fields.get("assistance"):
            assistance["reason"] = _REASONS[assistance["reason"]]
        fields["pose"] = fields["command"].get("pose")
        fields["command"]["located"] = fields["pose"] is not None
    return to_json(fields)


def _by_camera(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name in _CAMERAS if (value := fields.pop(name, None))}
