"""Turns a furnished room into an episode: chooses the start, the pilot, the drone and its sensors."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, limit_norm
from alight.rig import DEFAULT_RIG
from alight_tools.evaluation.families import FAMILIES, PilotMaker
from alight_tools.evaluation.rooms.layout import Layout
from alight_tools.sim import solids as s
from alight_tools.sim.arena import Arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.depth_noise import DepthNoise
from alight_tools.sim.episode import Episode
from alight_tools.sim.furniture import toward
from alight_tools.sim.pilots.base import Pilot
from alight_tools.sim.pilots.careful import CarefulPilot
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Airframe

_REACH_M = DEFAULT_RIG.propeller_reach_m
_TALL_M = 0.5  # over the goal; pilots go round such things, and over lower ones
_OVER_LOW_THINGS_M, _OVER_GOAL_M = 0.4, 0.7
_START_BERTH_M, _ROUTE_BERTH_M, _AIM_BERTH_M = 0.45, 0.15, 0.1
_NEARER_BY_M = 0.15  # the aim is this much nearer to the goal than to any other platform
_TRIES = 200
_NO_DECOYS = np.zeros((0, 3))


def stage(
    layout: Layout, kind: str, families: tuple[PilotMaker, ...] = FAMILIES, careless_share: float = 0.0
) -> Episode:
    """A careless pilot's aim may be too near to something tall for the propellers, or their route may pass it."""
    rng, arena = layout.rng, layout.arena()
    start, pilot = layout.script or _approach(layout, arena, families, rng.random() < careless_share)
    return replace(room_episode(rng, arena, start, pilot, kind), moves=tuple(layout.moves))


def room_episode(rng: Generator, arena: Arena, start: Array, pilot: Pilot, kind: str) -> Episode:
    """With the usual sensors and either response. A hold ends it only when it is plainly for good."""
    cameras = tuple(map(Camera, DEFAULT_RIG.mounts))
    airframe = Airframe((DEFAULT_RESPONSE, TUNED_RESPONSE)[rng.integers(2)])
    seed, yaw = int(rng.integers(1 << 62)), rng.normal(0, 0.09)
    return Episode(arena, start, pilot, cameras, seed, airframe, yaw, kind=kind, hold_limit_s=8.0)


def stage_hazard(layout: Layout, kind: str) -> Episode:
    """With some careless pilots and imperfect sensors. A hold is a good end here, so it ends the flight soon."""
    episode, rng = stage(layout, kind, careless_share=0.15), layout.rng
    noise = DepthNoise(
        sigma_at_1m=rng.uniform(0.004, 0.012),
        blob_size=int(rng.integers(3)),
        missing=rng.uniform(0, 0.1 if rng.random() < 0.2 else 0.04),
        false=rng.uniform(0, 0.03 if rng.random() < 0.2 else 0.005),
        scale=rng.normal(1, 0.004),
    )
    exposure = rng.uniform(0.03, 0.1) if rng.random() < 0.1 else rng.uniform(0.5, 1.5)
    cameras: list[Camera | None] = [Camera(mount, noise=noise, exposure=exposure) for mount in DEFAULT_RIG.mounts]
    if rng.random() < 0.05:
        cameras[rng.integers(2)] = None
    late = rng.random() < 0.2
    return replace(
        episode,
        cameras=(cameras[0], cameras[1]),
        airframe=Airframe(episode.airframe.response.delayed(rng.uniform(0, 0.1) if late else 0.0)),
        frame_delay_s=rng.uniform(0.04, 0.18 if late else 0.08),
        frame_loss=rng.uniform(0, 0.2) if late else 0.0,
        time_limit_s=25.0,
        hold_limit_s=4.0,
    )


def _approach(layout: Layout, arena: Arena, families: tuple[PilotMaker, ...], careless: bool) -> tuple[Array, Pilot]:
    rng, goal, solids = layout.rng, layout.goal, arena.solids
    is_tall = solids[:, s.HEIGHT] > max(goal[2] + _TALL_M, 0.9)
    tall = solids[is_tall]
    low_top = solids[~is_tall, s.HEIGHT].max(initial=0.0)
    cruise_m = max(layout.min_cruise_m, low_top + _OVER_LOW_THINGS_M, goal[2] + _OVER_GOAL_M)
    altitude = max(cruise_m, goal[2] + rng.uniform(1.0, 1.4))
    others = [platform for platform in arena.platforms if math.dist(platform[:2], goal[:2]) > 1e-6]
    make = families[rng.integers(len(families))]

    best: tuple[float, Array, Pilot] | None = None
    for _ in range(_TRIES):
        start = np.append(goal[:2] + rng.uniform(1.2, 2.4) * toward(rng.uniform(0, math.tau)), altitude)
        if _gap(tall, start) < _START_BERTH_M:
            continue
        pilot = make(rng, _NO_DECOYS, start, goal)
        pilot.aim = goal[:2] + limit_norm(pilot.aim - goal[:2], layout.max_error_m)
        error_m = math.dist(pilot.aim, goal[:2])
        margins = [math.dist(pilot.aim, other[:2]) - error_m - _NEARER_BY_M for other in others]
        if careless:
            margins.append(_gap(tall, pilot.aim) + _REACH_M - _AIM_BERTH_M)
        else:
            margins.append(_gap(tall, pilot.aim) - _AIM_BERTH_M)
            margins += [_gap(tall, point) - _ROUTE_BERTH_M for point in _route(start, pilot.aim)]
        if best is None or min(margins) > best[0]:
            best = min(margins), start, pilot
        if best[0] >= 0:
            break
    assert best, "the room leaves nowhere to start from"
    return best[1], CarefulPilot(best[2], tall, cruise_m)


def _route(start: Array, aim: Array) -> Array:
    """Points on the straight way, short of the aim, and the corners where pilots turn who fly one axis at a time."""
    corners = [(start[0], aim[1]), (aim[0], start[1])]
    return np.vstack([np.linspace(start[:2], aim, 12)[:-3], corners])


def _gap(tall: Array, at: Array) -> float:
    """From the propellers of a drone here, at any height. It is negative if they overlap."""
    return s.clearance(tall, at[0], at[1], 0.0, 0.0, 9.0) - _REACH_M
