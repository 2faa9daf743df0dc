"""Arenas: the paper's, and random ones."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from alight.geometry import Array
from alight_tools.sim import solids as s
from alight_tools.sim.materials import MATERIAL_COUNT
from basestation.assistant import trained_range
from basestation.course.plan import Course, Platform

_USUAL_WIDTH_M = 0.5
_STAGGERED_RADIUS_M = 2.2


@dataclass(frozen=True, eq=False)
class Arena:
    """A room's solids, floor and light, at one moment."""

    solids: Array  # a row for each, as in solids.py: the platforms first, then clutter and walls
    platform_count: int
    floor_material: int
    light: Array  # (3,) RGB gain, near 0 in darkness
    light_slope: Array  # (2,) change of brightness per metre
    floor_finish: s.Finish = s.Finish.MATT

    @property
    def platforms(self) -> Array:
        """(platform_count, 3): the middle of each top."""
        return self.solids[: self.platform_count, [s.X, s.Y, s.HEIGHT]]

    @cached_property
    def all_matt(self) -> bool:
        return self.floor_finish is s.Finish.MATT and not self.solids[:, s.FINISH].any()

    def with_platforms_for(self, width_m: float) -> "Arena":
        """Scaled as if the usual platform were this wide."""
        solids = self.solids.copy()
        solids[: self.platform_count, [s.HALF_X, s.HALF_Y]] *= width_m / _USUAL_WIDTH_M
        return replace(self, solids=solids)


def furnish(rng: Generator, platforms: list[Array], others: list[Array], min_room_m: float = 0.0) -> Arena:
    """An arena of these solids, with random walls, materials and light."""
    solids = np.array(platforms + others + _walls(rng, min_room_m))
    solids[:, s.MATERIAL] = rng.integers(MATERIAL_COUNT, size=len(solids))
    light = rng.uniform(0.3, 1.3) * rng.uniform(0.8, 1.2, 3)
    return Arena(solids, len(platforms), int(rng.integers(MATERIAL_COUNT)), light, rng.normal(0, 0.08, 2))


def paper_arena(rng: Generator, spacing_m: float = 1.4) -> Arena:
    """Nine 0.5 x 0.5 x 0.12 m platforms on a grid (section IV), numbered from the pilot's near right."""
    steps = (-spacing_m, 0.0, spacing_m)
    return furnish(rng, [s.solid(x, y, (0.5, 0.5, 0.12)) for x in steps for y in steps], [])


def course_arena(rng: Generator, course: Course) -> Arena:
    furthest_m = max(max(map(abs, platform.position_m)) for platform in course.platforms)
    return furnish(rng, list(map(platform_solid, course.platforms)), [], min_room_m=furthest_m + 2.3)


def platform_solid(platform: Platform) -> Array:
    size = (*platform.size_m, platform.height_m)
    return s.solid(*platform.position_m, size, math.radians(platform.heading_deg), platform.round)


def scattered_arena(rng: Generator) -> Arena:
    return furnish(rng, _scatter(rng, spacing_m=1.4, max_count=9), [])


def staggered_arena(rng: Generator) -> Arena:
    """Sixteen of the paper's platforms at random, so close that the nearest to a pilot's aim is often the wrong one."""
    return furnish(rng, [s.solid(x, y, (0.5, 0.5, 0.12)) for x, y in _stagger(rng, 0.8)], [])


def random_arena(rng: Generator, width_m: float = _USUAL_WIDTH_M, crowded: bool | None = None) -> Arena:
    """A training arena: a grid or a scatter, sometimes crowded or sparse, often with things not to land on."""
    crowded = rng.random() < 0.4 if crowded is None else crowded
    return (_crowded_arena(rng, width_m) if crowded else _open_arena(rng)).with_platforms_for(width_m)


def _crowded_arena(rng: Generator, width_m: float) -> Arena:
    """Up to sixteen platforms, with as little as a hand's width between them."""
    alike, heading = rng.random() < 0.7, rng.uniform(0, math.pi) * (rng.random() < 0.4)
    platforms: list[Array] = []
    for x, y in _stagger(rng, rng.uniform(0.76, 0.9) * width_m / _USUAL_WIDTH_M):
        if not (alike and platforms):
            sides, rounded = rng.uniform(0.45, 0.54, 2), rng.random() < 0.2
            height = rng.uniform(trained_range.LOWEST_M, 0.16 if rng.random() < 0.6 else 0.28)
        turn = heading if alike else rng.uniform(0, math.pi)
        platforms.append(s.solid(x, y, (sides[0], sides[1], height), turn, rounded))
    return furnish(rng, platforms, [])


def _open_arena(rng: Generator) -> Arena:
    spacing = rng.uniform(0.9, 1.4) if rng.random() < 0.15 else 1.4 + rng.exponential(0.12)
    if rng.random() < 0.4:
        shape = _platform(rng, 0, 0) if rng.random() < 0.6 else s.solid(0, 0, (0.5, 0.5, 0.12))
        steps = (-spacing, 0.0, spacing)
        platforms = [np.concatenate([(x, y), shape[2:]]) for x in steps for y in steps]
    else:
        platforms = _scatter(rng, spacing, int(rng.choice([1, 2, 4, 9, 9, 9])))
    clutter: list[Array] = []
    for _ in range(int(rng.choice([0, 0, 3, 8]))):
        thing, placed = _clutter(rng), np.array(platforms + clutter)
        room = math.hypot(thing[s.HALF_X], thing[s.HALF_Y]) + 0.35
        if s.highest_near(placed, thing[s.X], thing[s.Y], room)[1] == s.FLOOR:
            clutter.append(thing)
    return furnish(rng, platforms, clutter)


def _platform(rng: Generator, x: float, y: float) -> Array:
    narrowest, widest = (share * _USUAL_WIDTH_M for share in trained_range.WIDTH_SHARES)
    sides = rng.uniform(narrowest, widest), rng.uniform(narrowest, widest)
    size = (*sides, rng.uniform(trained_range.LOWEST_M, trained_range.TALLEST_M))
    return s.solid(x, y, size, rng.uniform(0, math.pi), rounded=rng.random() < 0.3)


def _scatter(rng: Generator, spacing_m: float, max_count: int) -> list[Array]:
    return [_platform(rng, x, y) for x, y in _spaced(rng.uniform(-2.1, 2.1, (60, 2)), spacing_m, max_count)]


def _stagger(rng: Generator, spacing_m: float) -> Array:
    points = rng.uniform(-_STAGGERED_RADIUS_M, _STAGGERED_RADIUS_M, (2000, 2))
    return _spaced(points[np.hypot(*points.T) < _STAGGERED_RADIUS_M], spacing_m, 16)


def _spaced(points: Array, spacing_m: float, max_count: int) -> Array:
    """The first of these points that keep their distance from each other."""
    kept: list[Array] = []
    while len(points) and len(kept) < max_count:
        kept.append(points[0])
        points = points[np.hypot(*(points - points[0]).T) >= spacing_m]
    return np.array(kept)


def _clutter(rng: Generator) -> Array:
    sizes = {
        "post": (rng.uniform(0.05, 0.2), rng.uniform(0.05, 0.2), rng.uniform(0.08, 0.6)),
        "beam": (rng.uniform(0.4, 1.2), rng.uniform(0.04, 0.17), rng.uniform(0.05, 0.5)),
        "stage": (rng.uniform(1.15, 2.0), rng.uniform(1.15, 2.0), rng.uniform(0.08, 0.5)),
    }
    kind = str(rng.choice(list(sizes)))
    x, y = rng.uniform(-2.6, 2.6, 2)
    return s.solid(x, y, sizes[kind], rng.uniform(0, math.pi), rounded=kind == "post" and rng.random() < 0.5)


def _walls(rng: Generator, min_room_m: float) -> list[Array]:
    reach = np.maximum(rng.uniform(3.7, 6.0, 4), min_room_m)
    angles = np.arange(4) * math.pi / 2
    return [s.solid(r * math.cos(a), r * math.sin(a), (0.2, 12.0, 3.0), a) for r, a in zip(reach, angles, strict=True)]
