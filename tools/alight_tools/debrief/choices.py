"""Scores any models' choice of platform against the targets of recorded flights.

The recorded drone obeyed the models that flew, so its path during an assisted descent gives the answer away. Models
are therefore asked once, as the pilot starts down. Until then the drone flies the stick, whichever models are loaded.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from alight.errors import AlightError
from alight.geometry import Vector
from alight_tools.debrief.files import Places, find_recordings, spread
from alight_tools.debrief.flight import Flight, read_flight
from alight_tools.debrief.roster import note_on, take_roster
from basestation.assistant.assistant import PolicyName
from basestation.assistant.decision import Mode
from basestation.assistant.models import Models
from basestation.assistant.parameters import DELIBERATE_MPS, DESCENDING_MPS, PUSHING_MPS
from basestation.core import Core
from basestation.course.plan import Platform
from basestation.messages import DIRECTIONS, Output, Phase
from basestation.recording.reader import Recording

_WORTH_WORKERS_BYTES = 30_000_000
_NO_CHOICE_BUTTONS = dict.fromkeys((*DIRECTIONS, "refuse"), False)  # a press would tell the models the answer


class StartDown:
    """Finds the tick at which the pilot started down. It looks only at the recording, so all models get the same."""

    def __init__(self) -> None:
        self._deliberate: Output | None = None
        self._any: Output | None = None

    @property
    def output(self) -> Output | None:
        return self._deliberate or self._any

    def add(self, _: float, output: Output) -> None:
        if self._deliberate or output.phase is not Phase.FLYING or not output.pose:
            return
        down_mps = -output.stick[2]
        if down_mps > DESCENDING_MPS:
            self._any = self._any or output
        travelling = math.hypot(*output.stick[:2]) > PUSHING_MPS  # losing height on the way is not starting down
        steered = output.mode is not Mode.MANUAL and output.assistance and output.assistance.target
        if down_mps >= DELIBERATE_MPS and (steered or not travelling):
            self._deliberate = output


@dataclass(frozen=True)
class _Answer:
    """The platforms' names; None is no platform."""

    chosen: str | None
    nearest: str | None  # to the drone, which a policy must beat
    shown: bool  # the pilot could see the choice of the models that flew


def score_choices(places: Places, models: Path | None, policy: PolicyName = "learned") -> tuple[dict[str, Any], str]:
    """The result as data, and in words. `models` is a model folder, or None for the shipped one."""
    version = Models(models).version if policy == "learned" else None
    found = find_recordings(places)
    answered = spread(partial(_ask, models, policy), found, _WORTH_WORKERS_BYTES)
    roster = take_roster([flight for flight, _ in answered], found)
    rows = []
    left_out = defaultdict(list)
    for flight, (_, answer) in zip(roster.flights, answered, strict=True):
        if flight.voided:
            left_out["were voided"].append(flight)
        elif isinstance(answer, str):
            left_out[answer].append(flight)
        else:
            rows.append(_row(flight, answer))
    notes = [
        note for why, some in left_out.items() for note in note_on(some, roster.flights, f"{why}, and are left out.")
    ]
    if not rows:
        raise AlightError(f"No flight can be scored. {' '.join(notes)} Record landings on a course.")
    if shown := sum(row["choice_was_shown"] for row in rows):
        notes.append(
            f"In {shown} of the {len(rows)} scored flights the cockpit showed the choice of the models that flew. "
            "A pilot can wait until it is right, which favours those models."
        )
    if practice := sum(row["practice"] for row in rows):
        notes.append(f"{practice} of the {len(rows)} scored flights were practice, which has targets too.")
    by_pilot = defaultdict(list)
    for row in rows:
        by_pilot[row["pilot"]].append(row)
    result = {
        **_shares(rows),
        "policy": policy,
        "models": version,
        "pilots": {pilot: _shares(theirs) for pilot, theirs in sorted(by_pilot.items())},
        "choices": rows,
        "notes": roster.notes + notes,
        "refused": roster.refused,
    }
    lines = [_in_words(pilot or "No name", shares) for pilot, shares in result["pilots"].items()]
    return result, "\n".join([*result["notes"], *lines, _in_words("All pilots", result)])


def _ask(models: Path | None, policy: PolicyName, path: Path) -> tuple[Flight, _Answer | str]:
    """The models' answer, or why there can be none."""
    start_down = StartDown()
    flight = read_flight(path, start_down.add)
    briefing, moment = flight.briefing, start_down.output
    if not (briefing.target and briefing.scored):
        return flight, "had no target at a known place"
    if not flight.score:
        return flight, "held no tracked touchdown"
    if not (moment and moment.pose):
        return flight, "were not brought down by the pilot"
    candidate = _candidate_at(moment.time, Recording(path), models, policy)
    chosen = [
        platform for platform in (briefing.target, *briefing.platforms) if candidate and platform.covers(candidate)
    ]
    return flight, _Answer(
        chosen=chosen[0].name if chosen else None,
        nearest=_nearest([briefing.target, *briefing.platforms], moment.pose.position).name,
        shown=moment.mode is not Mode.MANUAL and briefing.gives_aids(moment.mode),
    )


def _candidate_at(time: float, recording: Recording, models: Path | None, policy: PolicyName) -> Vector | None:
    core = Core(recording.config.model_copy(update={"policy": policy}), Models(models) if policy == "learned" else None)
    for tick, flown in recording.steps():
        pad = tick.pad and tick.pad.model_copy(update=_NO_CHOICE_BUTTONS)
        output = core.step(tick.model_copy(update={"pad": pad, "mode": Mode.ASSIST}), flown)
        if flown.time >= time:
            return output.assistance.candidate if output.assistance else None
    raise AlightError(f"{recording.path} lacks the core's inputs. Use the original recording.")


def _nearest(platforms: list[Platform], position: Vector) -> Platform:
    return min(platforms, key=lambda platform: math.dist(platform.position_m, position[:2]))


def _row(flight: Flight, answer: _Answer) -> dict[str, Any]:
    return {
        "recording": str(flight.path),
        "pilot": flight.briefing.pilot,
        "course": flight.briefing.course,
        "practice": flight.briefing.practice,
        "target": flight.briefing.target and flight.briefing.target.name,
        "chosen": answer.chosen,
        "nearest": answer.nearest,
        "choice_was_shown": answer.shown,
    }


def _shares(rows: list[dict[str, Any]]) -> dict[str, Any]:
    right = sum(row["chosen"] == row["target"] for row in rows)
    none = sum(row["chosen"] is None for row in rows)
    return {
        "flights": len(rows),
        "right_platform": right / len(rows),
        "wrong_platform": (len(rows) - right - none) / len(rows),
        "no_platform": none / len(rows),
        "nearest_is_right": sum(row["nearest"] == row["target"] for row in rows) / len(rows),
    }


def _in_words(who: str, shares: dict[str, Any]) -> str:
    return (
        "{who}: the right platform in {right_platform:.1%} of {flights} landings, a wrong one in {wrong_platform:.1%} "
        "and none in {no_platform:.1%}. The nearest was right in {nearest_is_right:.1%}."
    ).format(who=who, **shares)
