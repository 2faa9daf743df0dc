"""Simulated pilots who misjudge and fly as recorded people did: a kernel density estimate over their landings."""

from collections.abc import Sequence

from numpy.random import Generator

from alight.geometry import Array
from alight_tools.fitting.landing import MeasuredLanding
from alight_tools.sim.pilots.base import DEPTH_AXIS

_BANDWIDTH_M = (0.04, 0.02)  # in depth, and sideways; the simulated pilots' own inaccuracy adds to it
_PRIOR_LANDINGS = 15  # the usual training pilots count as this many recorded landings


def prior_share(landings: Sequence[MeasuredLanding]) -> float:
    """The share of pilots who keep training's usual errors, so that a few landings cannot teach too much."""
    return _PRIOR_LANDINGS / (_PRIOR_LANDINGS + len(landings))


def draw_error(landings: Sequence[MeasuredLanding], rng: Generator, start: Array, goal: Array) -> Array:
    """Like a landing that went the same way. That keeps both kinds of bias: always too far, and always short."""
    outward = bool(goal[DEPTH_AXIS] >= start[DEPTH_AXIS])
    alike = [landing for landing in landings if landing.outward == outward] or landings
    return rng.normal(alike[int(rng.integers(len(alike)))].error, _BANDWIDTH_M)
