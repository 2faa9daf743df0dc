"""Training flights: everything that may vary does."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, limit_norm
from alight_tools.fitting import population
from alight_tools.fitting.landing import MeasuredLanding
from alight_tools.sim.arena import Arena, furnish, random_arena
from alight_tools.sim.cameras import Camera, random_camera
from alight_tools.sim.flights import Episode
from alight_tools.sim.pilots.base import Pilot
from alight_tools.sim.pilots.human import HumanPilot, random_habits
from alight_tools.sim.pilots.misjudgement import misjudgement, short_or_long
from alight_tools.sim.pilots.paper import Character, PaperPilot
from alight_tools.sim.pilots.pulse import PulsePilot, random_style
from alight_tools.sim.solids import highest_near
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Airframe
from alight_tools.training.recipe import Recipe

_MAX_ERROR_M = 0.66
_OUT_OF_REACH_M = 0.85  # a pilot who aims this far from every platform does not want one
_RIVAL_M = (0.75, 0.25)  # two platforms this near to the aim, in x and y, make a close call
_PLAIN_SHARE = 0.2  # of the crowded flights that are no close call, so many are kept
# With recordings:
_OPEN_SHARE = 0.1  # of the flights are the usual ones in the open, so that floor landings are not forgotten
_OWN_ROOM_SHARE = 0.3  # of the rest are among the recorded platforms
_OWN_STYLE_SHARE = 0.75  # of the fitted pilots move the sticks as in a recorded landing, and the others as usual


class Flight(NamedTuple):
    """An episode, before it is given a drone and cameras."""

    arena: Arena
    pilot: Pilot
    start: Array


def training_episode(rng: Generator, recipe: Recipe) -> Episode:
    crowded = rng.random() < recipe.crowded_share
    arena = random_arena(rng, recipe.platform_width_m, crowded)
    pilot, start = _among_crowded(rng, arena) if crowded else _in_the_open(rng, arena)
    return _episode(rng, recipe, arena, pilot, start)


def fitted_episode(rng: Generator, recipe: Recipe, landings: Sequence[MeasuredLanding]) -> Episode:
    """Mostly pilots who err as in these landings: among crowded platforms, or among those that they flew to."""
    if rng.random() < population.prior_share(landings):
        return training_episode(rng, recipe)
    if rng.random() < _OPEN_SHARE:
        arena = random_arena(rng, recipe.platform_width_m, crowded=False)
        return _episode(rng, recipe, arena, *_in_the_open(rng, arena))
    if rng.random() < _OWN_ROOM_SHARE:
        return _episode(rng, recipe, *fitted_flight(rng, landings))
    arena = random_arena(rng, recipe.platform_width_m, crowded=True)
    start, goal, error = _close_call(rng, arena, partial(population.draw_error, landings))
    return _episode(rng, recipe, arena, _fitted_person(rng, arena, goal, error, landings), start)


def fitted_flight(rng: Generator, landings: Sequence[MeasuredLanding]) -> Flight:
    """A fitted pilot, on the way to one of the recorded targets."""
    arena = furnish(rng, list(landings[int(rng.integers(len(landings)))].platforms), [])
    goal = arena.platforms[0]
    start = _start(rng, arena, goal)
    error = population.draw_error(landings, rng, start, goal)
    return Flight(arena, _fitted_person(rng, arena, goal, error, landings), start)


def usual_flight(rng: Generator) -> Flight:
    """One of the pilots from whom the shipped models learned to choose among crowded platforms."""
    arena = random_arena(rng, crowded=True)
    return Flight(arena, *_among_crowded(rng, arena))


def _fitted_person(
    rng: Generator, arena: Arena, goal: Array, error: Array, landings: Sequence[MeasuredLanding]
) -> Pilot:
    if rng.random() < _OWN_STYLE_SHARE:
        return PulsePilot(landings[int(rng.integers(len(landings)))].style, goal, error, _seed(rng))
    return _person(rng, arena, goal, error)


def _episode(rng: Generator, recipe: Recipe, arena: Arena, pilot: Pilot, start: Array) -> Episode:
    if rng.random() < 0.12:  # the assistant is switched on as they hover
        start[:2] = pilot.aim

    cameras: list[Camera | None] = [random_camera(mount, rng) for mount in recipe.rig.mounts]
    if rng.random() < 0.12 and len(cameras) > 1:
        cameras[rng.integers(len(cameras))] = None
    return Episode(
        *(arena, start, pilot, tuple(cameras), _seed(rng)),
        airframe=_airframe(rng),
        yaw=rng.normal(0, 0.12),
        frame_delay_s=rng.uniform(0.02, 0.24),
        frame_loss=rng.uniform(0, 0.35) * (rng.random() < 0.4),
        time_limit_s=24.0,
    )


def _seed(rng: Generator) -> int:
    return int(rng.integers(1 << 62))


def _among_crowded(rng: Generator, arena: Arena) -> tuple[Pilot, Array]:
    start, goal, error = _close_call(rng, arena, _error_in_depth)
    return _person(rng, arena, goal, error), start


def _close_call(
    rng: Generator, arena: Arena, error_of: Callable[[Generator, Array, Array], Array]
) -> tuple[Array, Array, Array]:
    """A start, a goal and an error. They are picked by the aim alone, so each platform stays as likely as it was."""
    while True:
        goal = arena.platforms[rng.integers(arena.platform_count)]
        start = _start(rng, arena, goal)
        error = error_of(rng, start, goal)
        rivals = (np.abs(arena.platforms[:, :2] - goal[:2] - error) < _RIVAL_M).all(axis=1).sum()
        if rivals > 1 or rng.random() < _PLAIN_SHARE:
            return start, goal, error


def _in_the_open(rng: Generator, arena: Arena) -> tuple[Pilot, Array]:
    goal = arena.platforms[rng.integers(arena.platform_count)]
    if rng.random() < 0.18:
        return PaperPilot(Character(*rng.random(4)), goal, _seed(rng)), _start(rng, arena, goal)
    if rng.random() < 0.15 and (spot := _open_spot(rng, arena)) is not None:
        return _person(rng, arena, spot, np.zeros(2)), _start(rng, arena, spot)
    others = [p for p in arena.platforms if 0 < math.dist(p[:2], goal[:2]) < 2.2]
    decoy = others[rng.integers(len(others))] if others and rng.random() < 0.15 else None
    start = _start(rng, arena, goal if decoy is None else decoy)
    return _person(rng, arena, goal, _any_error(rng, arena, start, goal), decoy), start


def _person(rng: Generator, arena: Arena, goal: Array, error: Array, decoy: Array | None = None) -> Pilot:
    if decoy is None and rng.random() < 0.5:
        return PulsePilot(random_style(rng, hasty_share=0.4), goal, error, _seed(rng))
    habits = random_habits(rng)
    if rng.random() < 0.06:  # skims the platforms
        habits = replace(habits, clearance_m=arena.platforms[:, 2].max() - goal[2] + rng.uniform(0.3, 0.6))
    return HumanPilot(habits, goal, error, _seed(rng), decoy)


def _start(rng: Generator, arena: Arena, goal: Array) -> Array:
    if rng.random() < 0.35:  # from over another platform, as after a take-off
        x, y, _ = arena.platforms[np.argmin(rng.normal(np.linalg.norm(arena.platforms - goal, axis=1) - 1.4, 1.0) ** 2)]
    else:
        angle, distance = rng.uniform(0, math.tau), rng.uniform(0.3, 2.0)
        x, y = np.clip(goal[:2] + distance * np.array([math.cos(angle), math.sin(angle)]), -2.8, 2.8)
    return np.array([x, y, max(rng.uniform(0.9, 1.9), highest_near(arena.solids, x, y, 0.6)[0] + 0.6)])


def _open_spot(rng: Generator, arena: Arena) -> Array | None:
    for x, y in rng.uniform(-2.6, 2.6, (20, 2)):
        if _OUT_OF_REACH_M < np.linalg.norm(arena.platforms[:, :2] - (x, y), axis=1).min() < rng.uniform(1.1, 2.5):
            return np.array([x, y, highest_near(arena.solids, x, y, 0.0)[0]])
    return None


def _error_in_depth(rng: Generator, start: Array, goal: Array) -> Array:
    """Wider than the novices' own, and with no gap between right and wrong: no one has measured its shape."""
    kind = rng.random()
    if kind < 0.03:
        return rng.uniform(-0.3, 0.3, 2)
    wrong_m = rng.uniform(0.4, 0.63) if kind < 0.35 else rng.uniform(0.1, 0.45)
    depth = rng.normal(0, 0.055) if kind > 0.53 else wrong_m * short_or_long(rng, start, goal)
    return np.array([depth, rng.normal(0, rng.uniform(0.03, 0.06))])


def _any_error(rng: Generator, arena: Arena, start: Array, goal: Array) -> Array:
    """Mostly a misjudged depth; sometimes an expert's error, one in any direction, or a close call."""
    kind = rng.random()
    if kind < 0.2:
        return rng.normal(0, 0.05, 2)
    offsets = arena.platforms[:, :2] - goal[:2]
    distances = np.linalg.norm(offsets, axis=1)
    neighbours = np.flatnonzero((distances > 0) & (distances < 1.65))
    if kind > 0.7 and len(neighbours):  # only just nearer the goal than a neighbour, most often one in depth
        n = neighbours[np.argmax(np.abs(offsets[neighbours, 0]) + rng.normal(0, 0.9, len(neighbours)))]
        return offsets[n] / distances[n] * min(_MAX_ERROR_M, distances[n] / 2 - rng.uniform(0.05, 0.2))
    if kind < 0.38:
        angle = rng.uniform(0, math.tau)
        error = _MAX_ERROR_M * math.sqrt(rng.random()) * np.array([math.cos(angle), math.sin(angle)])
    else:
        error = limit_norm(misjudgement(rng, start, goal, _MAX_ERROR_M), _MAX_ERROR_M)
    # An aim well over on a neighbour's side means the neighbour.
    nearest = np.linalg.norm(arena.platforms[:, :2] - goal[:2] - error, axis=1).min()
    return error if nearest > math.hypot(*error) - 0.15 else error * 0.6


def _airframe(rng: Generator) -> Airframe:
    response = (DEFAULT_RESPONSE, TUNED_RESPONSE)[rng.integers(2)]
    if rng.random() < 0.4:
        response = response.shaped((rng.uniform(1.5, 3), rng.uniform(1, 2.5)), (rng.uniform(5, 20), rng.uniform(5, 20)))
    return Airframe(response.delayed(rng.uniform(-0.06, 0.14)), rng.uniform(0, 0.02), rng.uniform(0, 0.06))
