"""Telemetry crosses in two parts: the state in a datagram, and what is long on a stream that loses nothing."""

from pydantic import Field

from alight.link.messages import Message, Telemetry

_PROBLEM_CHARACTERS = 400  # for all the cameras together


class Bulk(Message):
    """The long part of the telemetry."""

    session: int  # of the datagrams that it belongs with, and so of the clock that stamped it
    mavlink: list[tuple[float, bytes]] = Field(default_factory=list)
    parameters: dict[str, float] = Field(default_factory=dict)
    unsafe_settings: list[str] = Field(default_factory=list)


def brief(whole: Telemetry) -> Telemetry:
    """The first unsafe setting stays, so that a late stream can never make the autopilot seem safe."""
    state = whole.autopilot
    if state:
        state = state.model_copy(update={"parameters": {}, "unsafe_settings": state.unsafe_settings[:1]})
    said = whole.camera_problems
    problems = {camera: problem[: _PROBLEM_CHARACTERS // max(len(said), 2)] for camera, problem in said.items()}
    return whole.model_copy(update={"autopilot": state, "camera_problems": problems, "mavlink": []})


def completed(part: Telemetry, bulk: Bulk | None) -> Telemetry:
    """Puts back the settings that `brief` took out."""
    if not (bulk and (state := part.autopilot)):
        return part
    unsafe = bulk.unsafe_settings if bulk.unsafe_settings[:1] == state.unsafe_settings else state.unsafe_settings
    state = state.model_copy(update={"parameters": bulk.parameters, "unsafe_settings": unsafe})
    return part.model_copy(update={"autopilot": state})
