"""Sets a person's sticks, from any simulator, beside those of the simulated pilots."""

from pathlib import Path
from typing import Any

import numpy as np

from alight.errors import AlightError
from alight.rig import MAX_SPEED_MPS
from alight_tools.evaluation.courses import course_episode
from alight_tools.evaluation.families import FAMILIES, pulsing_novice, stroking_novice
from alight_tools.fitting.columns import read_columns
from alight_tools.fitting.simulated import fly_unassisted
from alight_tools.fitting.sticks import STICK_FIGURES, stick_statistics
from alight_tools.output import markdown_table
from alight_tools.sim.pilots.base import PERIOD_S
from basestation.course.plan import Course

COLUMNS = ("episode", "t", "forward", "right", "down")
_FAMILIES = {"pulses": (pulsing_novice,), "strokes": (stroking_novice,), "harder": FAMILIES}
_FLIGHTS = 100  # of each family
_MAX_PERIOD_S, _MAX_STICK = 0.5, 1.01


def person_statistics(path: Path) -> dict[str, float]:
    table = read_columns(path, COLUMNS)
    if (largest := np.abs(table[:, 2:]).max()) > _MAX_STICK:
        raise AlightError(f"{path} holds a stick of {largest:g}. Give each as a share of its travel, from -1 to 1.")
    landings = [table[table[:, 0] == number] for number in np.unique(table[:, 0])]
    gaps = np.concatenate([np.diff(landing[:, 1]) for landing in landings])
    if not (len(gaps) and gaps.min() >= 0 and 0 < np.median(gaps) <= _MAX_PERIOD_S):
        raise AlightError(f"In {path}, t must rise by up to {_MAX_PERIOD_S} s a row in each episode. Give seconds.")
    return stick_statistics([landing[:, 2:] * (1, -1, -1) for landing in landings], float(np.median(gaps)))


def compare_sticks(path: Path, seed: int) -> tuple[dict[str, Any], str]:
    """Returns the figures, and the same in words."""
    figures, course = {"person": person_statistics(path)}, Course.named("paper")
    for name, families in _FAMILIES.items():
        flown, _ = fly_unassisted([course_episode(course, families, seed, index) for index in range(_FLIGHTS)])
        figures[name] = stick_statistics([flight.stick / MAX_SPEED_MPS for flight in flown], PERIOD_S)
    rows = [
        [title, *(form.format(own[key]) for own in figures.values())] for key, (title, form) in STICK_FIGURES.items()
    ]
    note = "This is a comparison. These pilots' constants were chosen, and no command fits them."
    return figures, f"{markdown_table(['', *map(str.capitalize, figures)], rows)}\n{note}"
