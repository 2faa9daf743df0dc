"""The columns of the tables of ticks, landings and answers. docs/recordings.md describes each."""

import math
import time
from typing import Any

import numpy as np

from alight_tools.debrief.flight import Flight
from basestation.codes import code_of
from basestation.course.messages import Answers
from basestation.messages import Output

_TEXT = object
_NO_VECTOR = (math.nan,) * 3
_LATEST_UNIX_S = 2**33  # later times are beyond some systems' calendars


def _axes(*patterns: str, axes: str = "xyz") -> list[tuple[str, type]]:
    return [(pattern.format(axis), float) for pattern in patterns for axis in axes]


TICK = np.dtype(
    [
        ("time_s", float),
        *_axes("{}_m", "velocity_{}_mps"),
        *_axes("attitude_{}", axes="xyzw"),
        *_axes("stick_{}_mps", "command_{}_mps"),
        *_axes("action_{}_mps", "blended_{}_mps", "guarded_{}_mps", "assisted_{}_mps"),
        *_axes("goal_{}_m", "candidate_{}_m", "target_{}_m"),
        ("confidence", float),
        ("on_platform", bool),
        *[(name, _TEXT) for name in ("state", "reason", "choice", "health")],
        ("armed", bool),
        *[(name, _TEXT) for name in ("phase", "mode", "alerts")],
    ]
)
_NO_POSE = (math.nan,) * 10
_NO_ASSISTANCE = (*[math.nan] * 22, False, "", "", "", "")


def tick_row(time_s: float, output: Output) -> tuple[Any, ...]:
    """In the order of TICK."""
    pose, helping = output.pose, output.assistance
    stages = _NO_ASSISTANCE
    if helping:
        stages = (
            *(helping.action or _NO_VECTOR),
            *(helping.blended or _NO_VECTOR),
            *(helping.guarded or _NO_VECTOR),
            *helping.velocity,
            *(helping.goal or _NO_VECTOR),
            *(helping.candidate or _NO_VECTOR),
            *(helping.target or _NO_VECTOR),
            helping.confidence,
            helping.on_platform,
            str(helping.state or ""),
            code_of(helping.reason),
            str(helping.choice or ""),
            str(helping.health),
        )
    return (
        time_s,
        *((*pose.position, *pose.velocity, *pose.attitude) if pose else _NO_POSE),
        *output.stick,
        *output.command.velocity,
        *stages,
        output.armed,
        code_of(output.phase),
        str(output.mode),
        " ".join([alert.name for alert in output.alerts if not alert.past]),
    )


_SCORE_NUMBERS = (
    *("sideways_mps", "down_mps", "duration_s", "assistance_m", "braking_mps"),
    *("error_m", "time_ratio_s_per_m", "path_ratio"),
)
_FROM_BRIEFING = (
    *("pilot", "course", "number", "course_id", "block", "condition"),
    *("practice", "blind", "simulated_pilot", "seed"),
)
LANDING = np.dtype(
    [
        *[(name, _TEXT) for name in ("recording", "began", "pilot", "course")],
        ("number", float),
        *[(name, _TEXT) for name in ("course_id", "block", "condition", "flown_by")],
        *[(name, bool) for name in ("practice", "blind", "simulated_pilot")],
        ("place", float),
        ("seed", float),
        ("target", _TEXT),
        ("voided", bool),
        ("safe", float),
        *[(name, _TEXT) for name in ("mode", "result", "platform", "miss")],
        ("fenced", bool),
        *[(name, float) for name in _SCORE_NUMBERS],
        *_axes("{}_m", "target_{}_m"),
        ("flight", int),
        ("alerts", _TEXT),
        ("truncated", bool),
    ]
)


def landing_row(number: int, flight: Flight) -> dict[str, Any]:
    """LANDING's columns for the flight with this number. None is not known."""
    briefing, score, target = flight.briefing, flight.score, flight.briefing.target
    target_position = target.top if target and briefing.scored else ()
    values = {
        **{name: getattr(briefing, name) for name in _FROM_BRIEFING},
        **(dict(score) if score else {}),
        "recording": flight.path.name,
        "began": time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(min(flight.began_unix_s, _LATEST_UNIX_S))),
        "flown_by": flight.flown_by,
        "place": briefing.done + 1 if briefing.number else None,
        "target": target.name if target else None,
        "voided": flight.voided,
        "safe": score.result == "safe" if score and score.result else None,
        **dict(zip(("x_m", "y_m", "z_m"), score.position if score else (), strict=False)),
        **dict(zip(("target_x_m", "target_y_m", "target_z_m"), target_position, strict=False)),
        "flight": number,
        "alerts": " ".join(alert.name for alert in flight.alerts),
        "truncated": flight.truncated,
    }
    return {name: values.get(name) for name in LANDING.names or ()}


def landings_table(flights: list[Flight]) -> np.ndarray:
    """What is not known is NaN in a column of numbers, and empty in a column of text."""
    rows = [landing_row(number, flight) for number, flight in enumerate(flights) if flight.score]
    cells = [
        tuple("" if value is None and LANDING[name].hasobject else value for name, value in row.items()) for row in rows
    ]
    return np.array(cells, LANDING)


_FROM_FORM = "pilot", "course", "course_id", "block", "condition", "questionnaire"
ANSWER = np.dtype(
    [
        *[(name, _TEXT) for name in (*_FROM_FORM, "question", "text")],
        *[(name, bool) for name in ("practice", "simulated_pilot")],
        ("answer", float),
    ]
)


def answers_table(forms: list[Answers]) -> np.ndarray:
    """A row for each question. One that was skipped has NaN."""
    rows = [
        (
            *(getattr(form, name) for name in _FROM_FORM),
            question.id,
            question.text,
            form.practice,
            form.simulated_pilot,
            form.values.get(question.id),
        )
        for form in forms
        for question in form.questions
    ]
    return np.array(rows, ANSWER)
