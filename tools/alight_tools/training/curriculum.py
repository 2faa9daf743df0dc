"""Training flights: everything that may vary does."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, limit_norm
from alight_tools.sim.arena import Arena, random_arena
from alight_tools.sim.cameras import Camera, random_camera
from alight_tools.sim.flights import Episode
from alight_tools.sim.pilots.base import Pilot
from alight_tools.sim.pilots.human import HumanPilot, misjudgement, random_habits
from alight_tools.sim.pilots.paper import Character, PaperPilot
from alight_tools.sim.solids import highest_near
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Airframe
from basestation.assistant.models import Setup

_MOST_ERROR_M = 0.66
_OUT_OF_REACH_M = 0.85  # a pilot who aims this far from every platform does not want one


def training_episode(rng: Generator, setup: Setup, paper_share: float = 0.22) -> Episode:
    arena = random_arena(rng).with_platforms_for(setup.platform_width_m)
    goal = arena.platforms[rng.integers(arena.platform_count)]
    seed = int(rng.integers(1 << 62))
    pilot: Pilot
    if rng.random() < paper_share:
        pilot, start = PaperPilot(Character(*rng.random(4)), goal, seed), _start(rng, arena, goal)
    else:
        pilot, start = _human(rng, arena, goal, seed)

    cameras: list[Camera | None] = [random_camera(mount, rng) for mount in setup.rig.mounts]
    if rng.random() < 0.15:
        cameras[rng.integers(2)] = None
    return Episode(
        *(arena, start, pilot, (cameras[0], cameras[1]), seed + 1),
        airframe=_airframe(rng),
        yaw=rng.normal(0, 0.12),
        frame_delay_s=rng.uniform(0.02, 0.24),
        frame_loss=rng.uniform(0, 0.35) * (rng.random() < 0.4),
        time_limit_s=26.0,
    )


def _human(rng: Generator, arena: Arena, platform: Array, seed: int) -> tuple[Pilot, Array]:
    spot = _open_spot(rng, arena) if rng.random() < 0.17 else None
    goal = platform if spot is None else spot
    others = [p for p in arena.platforms if 0 < math.dist(p[:2], goal[:2]) < 2.2]
    decoy = others[rng.integers(len(others))] if others and rng.random() < 0.17 else None
    start = _start(rng, arena, goal if decoy is None else decoy)
    error = _error(rng, arena, start, goal) if spot is None else np.zeros(2)
    habits = random_habits(rng)
    if rng.random() < 0.08:  # skims the platforms
        habits = replace(habits, clearance_m=arena.platforms[:, 2].max() - goal[2] + rng.uniform(0.3, 0.6))
    pilot = HumanPilot(habits, goal, error, seed, decoy)
    if rng.random() < 0.15:  # the assistant is switched on as they start down
        start[:2] = pilot.aim
    return pilot, start


def _start(rng: Generator, arena: Arena, goal: Array) -> Array:
    if rng.random() < 0.35:  # from over another platform, as after a take-off
        x, y, _ = arena.platforms[np.argmin(rng.normal(np.linalg.norm(arena.platforms - goal, axis=1) - 1.4, 1.0) ** 2)]
    else:
        angle, distance = rng.uniform(0, math.tau), rng.uniform(0, 2.0)
        x, y = np.clip(goal[:2] + distance * np.array([math.cos(angle), math.sin(angle)]), -2.8, 2.8)
    return np.array([x, y, max(rng.uniform(0.9, 1.9), highest_near(arena.solids, x, y, 0.6)[0] + 0.6)])


def _open_spot(rng: Generator, arena: Arena) -> Array | None:
    for x, y in rng.uniform(-2.6, 2.6, (20, 2)):
        if _OUT_OF_REACH_M < np.linalg.norm(arena.platforms[:, :2] - (x, y), axis=1).min() < rng.uniform(1.1, 2.5):
            return np.array([x, y, highest_near(arena.solids, x, y, 0.0)[0]])
    return None


def _error(rng: Generator, arena: Arena, start: Array, goal: Array) -> Array:
    """Mostly a misjudged depth; sometimes an expert's error, one in any direction, or a close call."""
    kind = rng.random()
    if kind < 0.1:
        return rng.normal(0, 0.05, 2)
    offsets = arena.platforms[:, :2] - goal[:2]
    distances = np.linalg.norm(offsets, axis=1)
    neighbours = np.flatnonzero((distances > 0) & (distances < 1.65))
    if kind > 0.6 and len(neighbours):  # only just nearer the goal than a neighbour, most often one in depth
        n = neighbours[np.argmax(np.abs(offsets[neighbours, 0]) + rng.normal(0, 0.9, len(neighbours)))]
        return offsets[n] / distances[n] * min(_MOST_ERROR_M, distances[n] / 2 - rng.uniform(0.05, 0.2))
    if kind < 0.25:
        angle = rng.uniform(0, math.tau)
        error = _MOST_ERROR_M * math.sqrt(rng.random()) * np.array([math.cos(angle), math.sin(angle)])
    else:
        error = limit_norm(misjudgement(rng, start, goal, _MOST_ERROR_M), _MOST_ERROR_M)
    # An aim well over on a neighbour's side means the neighbour.
    nearest = np.linalg.norm(arena.platforms[:, :2] - goal[:2] - error, axis=1).min()
    return error if nearest > math.hypot(*error) - 0.15 else error * 0.6


def _airframe(rng: Generator) -> Airframe:
    response = (DEFAULT_RESPONSE, TUNED_RESPONSE)[rng.integers(2)]
    if rng.random() < 0.4:
        response = response.shaped((rng.uniform(1.5, 3), rng.uniform(1, 2.5)), (rng.uniform(5, 20), rng.uniform(5, 20)))
    return Airframe(response.delayed(rng.uniform(-0.06, 0.14)), rng.uniform(0, 0.02), rng.uniform(0, 0.06))
