"""Simulated landings on a course's platforms, to its targets in turn."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from alight.geometry import Array
from alight.rig import DEFAULT_RIG
from alight_tools.evaluation.families import PilotMaker
from alight_tools.evaluation.observer import Landing
from alight_tools.evaluation.sweep import START_ALTITUDE_M
from alight_tools.sim.arena import course_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.episode import Episode
from alight_tools.sim.pilots.careful import CarefulPilot
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Airframe
from basestation.course.plan import Course, Platform

DEFAULT_LANDINGS = 100
_STREAM = 120  # apart from training's and the conditions'
_MIN_WAY_M, _MAX_WAY_M = 0.75, 5.0  # from the start to the target; a longer cruise would only cost time
_CRUISE_CLEARANCE_M = 0.5  # over the tallest platform


def course_episode(course: Course, families: Sequence[PilotMaker], seed: int, index: int) -> Episode:
    """Each landing starts over the target before it."""
    rng = np.random.default_rng([seed, _STREAM, index])
    arena = course_arena(rng, course)
    goal = np.array(target_of(course, index).top)
    cruise_m = arena.platforms[:, 2].max() + _CRUISE_CLEARANCE_M
    start = np.append(_start(np.array(target_of(course, index - 1).top), goal), max(START_ALTITUDE_M, cruise_m))
    pilot = families[int(rng.integers(len(families)))](rng, arena.platforms, start, goal)
    return Episode(
        arena=arena,
        start=start,
        pilot=CarefulPilot(pilot, arena.solids[:0], cruise_m),
        cameras=tuple(map(Camera, DEFAULT_RIG.mounts)),
        seed=int(rng.integers(1 << 62)),
        airframe=Airframe((DEFAULT_RESPONSE, TUNED_RESPONSE)[rng.integers(2)]),
        yaw=rng.normal(0, 0.09),
    )


def target_of(course: Course, index: int) -> Platform:
    tasks = course.tasks
    return next(platform for platform in course.platforms if platform.name == tasks[index % len(tasks)].target)


def _start(previous: Array, goal: Array) -> Array:
    way = previous[:2] - goal[:2]
    if (length := math.hypot(*way)) < _MIN_WAY_M:
        return goal[:2] - (2 * _MIN_WAY_M, 0)  # on the pilot's side
    return goal[:2] + way * min(1.0, _MAX_WAY_M / length)


def by_target(course: Course, landings: Sequence[Landing]) -> dict[str, dict[str, Any]]:
    """How often each result came, on each target."""
    results: dict[str, Counter[str]] = {}
    for index, landing in enumerate(landings):
        results.setdefault(target_of(course, index).name, Counter())[landing.outcome.result] += 1
    return {name: dict(counts) for name, counts in results.items()}


def failures_in_words(targets: dict[str, dict[str, Any]]) -> list[str]:
    lines = []
    for name, counts in targets.items():
        if failures := [f"{count} {result}" for result, count in counts.items() if result != "safe"]:
            lines.append(f"Target {name}: {counts.get('safe', 0)} safe, {', '.join(failures)}")
    return lines
