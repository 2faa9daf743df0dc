"""Random platforms, clutter, stages, tables and walls, for the rooms that the assistant is tuned in."""

import math

import numpy as np
from numpy.random import Generator

from alight.geometry import Array
from alight_tools.evaluation.rooms.layout import Layout
from alight_tools.sim import furniture
from alight_tools.sim.furniture import toward
from alight_tools.sim.solids import Finish, solid


def any_heading(rng: Generator) -> float:
    return rng.uniform(0, math.tau)


def near(rng: Generator, at: Array, nearest_m: float, furthest_m: float) -> Array:
    return at[:2] + rng.uniform(nearest_m, furthest_m) * toward(any_heading(rng))


def platform(
    rng: Generator,
    at: Array,
    sides_m: tuple[float, float] = (0.45, 0.8),
    heights_m: tuple[float, float] = (0.08, 0.45),
    base: float = 0.0,
    finish: Finish = Finish.MATT,
) -> Array:
    size = rng.uniform(*sides_m), rng.uniform(*sides_m), rng.uniform(*heights_m)
    return solid(at[0], at[1], size, any_heading(rng), rng.random() < 0.3, base=base, finish=finish)


def small_thing(rng: Generator, at: Array, base: float, max_height_m: float, finish: Finish = Finish.MATT) -> Array:
    """From 4 cm high, low more often than not, and too narrow to be a platform."""
    height = 0.04 * (max_height_m / 0.04) ** rng.random()
    size = rng.uniform(0.06, 0.26), rng.uniform(0.06, 0.2), height
    return solid(at[0], at[1], size, any_heading(rng), rng.random() < 0.4, base=base, finish=finish)


def add_stage(layout: Layout, at: Array) -> float:
    """Returns its height."""
    rng = layout.rng
    size = rng.uniform(2.0, 3.5), rng.uniform(2.0, 3.5), rng.uniform(0.15, 0.6)
    x, y = near(rng, at, 0, min(size[:2]) / 2 - 0.75)
    layout.add(solid(x, y, size, any_heading(rng)))
    return size[2]


def table(rng: Generator, at: Array, widths_m: tuple[float, float] = (1.1, 1.4)) -> list[Array]:
    size = rng.uniform(1.3, 2.2), rng.uniform(*widths_m), rng.uniform(0.45, 0.8)
    return furniture.table(at, size, any_heading(rng))


def wall(rng: Generator, at: Array, heading: float, gap_m: float, finish: Finish = Finish.MATT) -> Array:
    """Its face is `gap_m` from `at`, along the heading."""
    thickness, length = rng.uniform(0.05, 0.25), rng.uniform(2.0, 5.0)
    x, y = furniture.offset(at, heading, gap_m + thickness / 2, rng.uniform(-0.3, 0.3) * length)
    return solid(x, y, (thickness, length, rng.uniform(2.4, 3.2)), heading, finish=finish)


def add_other_platforms(layout: Layout, count: int) -> None:
    """On the floor, wherever there is room for them."""
    for _ in range(count):
        at = near(layout.rng, layout.goal, 1.4, 2.6)
        if layout.is_empty(at, 0.9):
            layout.add_platform(platform(layout.rng, at))


def middle(rng: Generator) -> Array:
    """Somewhere near the middle of the room, so that nothing lines up with a map's cells."""
    return np.asarray(rng.uniform(-0.8, 0.8, 2))
