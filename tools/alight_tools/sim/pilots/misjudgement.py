"""How far from a platform people believe it to be."""

import math

import numpy as np
from numpy.random import Generator

from alight.geometry import Array
from alight_tools.sim.pilots.base import DEPTH_AXIS

_FALLS_SHORT = 2 / 3


def short_or_long(rng: Generator, start: Array, goal: Array) -> float:
    """The sign of an error in depth. Counted from where the flight began, it is more often short than long."""
    onward = 1.0 if goal[DEPTH_AXIS] >= start[DEPTH_AXIS] else -1.0
    return -onward if rng.random() < _FALLS_SHORT else onward


def misjudgement(rng: Generator, start: Array, goal: Array, max_error_m: float) -> Array:
    """A poor judge's error: mostly in depth, and seldom small."""
    depth = max_error_m * math.sqrt(rng.random()) * short_or_long(rng, start, goal)
    return np.array([depth, rng.normal(0, 0.1 * max_error_m)])


def novices_error(rng: Generator, start: Array, goal: Array) -> Array:
    """Right three times in five, and otherwise 0.4 to 0.6 m out along the line of sight.

    With the few centimetres by which they miss their own aim, they come to rest within 0.06 m and 0.05 m.
    """
    wrong_m = rng.uniform(0.4, 0.6) * short_or_long(rng, start, goal)
    return np.array([rng.normal(0, 0.044) if rng.random() < 0.6 else wrong_m, rng.normal(0, 0.039)])
