"""Measures the landings in a folder of recordings."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alight.errors import AlightError
from alight.geometry import Array
from alight_tools.debrief.files import find_recordings, spread
from alight_tools.debrief.flight import Flight
from alight_tools.debrief.roster import take_roster
from alight_tools.debrief.tables import read_in_blocks, vectors
from alight_tools.fitting.landing import MAX_ERROR_M, MeasuredLanding, Trajectory, measure
from alight_tools.sim.arena import platform_solid
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.sim.solids import X, Y
from basestation.course.messages import Briefing
from basestation.course.scoring import TAKEOVER

MIN_LANDINGS = 5
_NEARBY_M = 2.5  # platforms further from the target play no part in a landing
_WORTH_WORKERS_BYTES = 500e6  # less is read sooner than workers start
_COLUMNS = ("{}_m", "velocity_{}_mps", "stick_{}_mps", "command_{}_mps")  # in the order of a Trajectory


@dataclass(frozen=True)
class Recorded:
    """The landings that can be learned from, and a sentence for each thing that was left out."""

    landings: list[MeasuredLanding]
    notes: list[str]


def read_landings(folder: Path, practice: bool = False) -> Recorded:
    """`practice` counts the practice flights too."""
    found = find_recordings(folder)
    flights, trajectories = zip(*spread(_read, found, _WORTH_WORKERS_BYTES), strict=True)
    roster = take_roster(list(flights), found)
    landings, left_out = [], Counter[str]()
    # By id, so that the result does not depend on the clocks that stamped the files.
    for flight, trajectory in sorted(zip(roster.flights, trajectories, strict=True), key=lambda f: f[0].briefing.id):
        briefing = flight.briefing
        if not (briefing.target and briefing.platforms):
            left_out["had no surveyed target"] += 1
        elif reason := _unusable(flight, practice):
            left_out[reason] += 1
        else:
            pilot = briefing.pilot
            target = np.array(briefing.target.top)
            if trajectory and (landing := measure(pilot, trajectory, target, _round_the_target(briefing, target))):
                landings.append(landing)
            else:
                left_out[f"never started down within {MAX_ERROR_M} m of the target"] += 1
    notes = [f"Left out {count} that {reason}." for reason, count in left_out.items()] + roster.notes + roster.refused
    if len(landings) < MIN_LANDINGS:
        raise AlightError(
            f"{folder} holds {len(landings)} usable landings, and a fit needs {MIN_LANDINGS}. "
            f"Record more on a course, which names each target. {' '.join(notes[:5])}"
        )
    return Recorded(landings, notes)


def _unusable(flight: Flight, practice: bool) -> str:
    if flight.voided:
        return "were voided"
    if flight.briefing.practice and not practice:
        return "were practice (to count them, give --practice, or practice = true under [choice])"
    if not flight.score or flight.score.mode == TAKEOVER:
        return "the pilot did not land"
    return ""


def _read(path: Path) -> tuple[Flight, Trajectory | None]:
    blocks: list[np.ndarray] = []
    flight = read_in_blocks(path, blocks.append)
    return flight, _trajectory(np.concatenate(blocks))


def _trajectory(ticks: np.ndarray) -> Trajectory | None:
    """The first tracked tick of each period in which the pilot flew."""
    flying = ticks[(ticks["phase"] == "flying") & np.isfinite(ticks["x_m"])]
    if not len(flying):
        return None
    periods = np.floor((flying["time_s"] - flying["time_s"][0]) / PERIOD_S + 0.01)  # a tick may come slightly early
    kept = flying[np.unique(periods, return_index=True)[1]]
    return Trajectory(*(vectors(kept, pattern) for pattern in _COLUMNS))


def _round_the_target(briefing: Briefing, target: Array) -> Array:
    """The nearby platforms as solids placed from the target, nearest first."""
    solids = np.array([platform_solid(platform) for platform in briefing.platforms])
    solids[:, [X, Y]] -= target[:2]
    distances = np.hypot(solids[:, X], solids[:, Y])
    order = np.argsort(distances)
    return solids[order[distances[order] < _NEARBY_M]]
