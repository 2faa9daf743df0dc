"""The conditions that landings are measured under. Each makes an episode from a seed and an index."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from alight.rig import DEFAULT_RIG
from alight_tools.evaluation.families import (
    FAMILIES,
    NOVICES,
    PilotMaker,
    hasty_novice,
    hovering_pilot,
    past_midpoint,
    stroking_novice,
)
from alight_tools.evaluation.rooms.awkward import awkward_episode
from alight_tools.evaluation.rooms.hazards import hazard_episode
from alight_tools.evaluation.rooms.held_out import held_out_episode
from alight_tools.evaluation.rooms.intrusion import intrusion_episode
from alight_tools.evaluation.rooms.uneven import uneven_episode
from alight_tools.evaluation.sweep import START_ALTITUDE_M, sweep_episode
from alight_tools.sim.arena import Arena, paper_arena, random_arena, scattered_arena, staggered_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.depth_noise import DepthNoise
from alight_tools.sim.drift import FLOW, GPS, POOR_FLOW
from alight_tools.sim.episode import Episode
from alight_tools.sim.furniture import toward
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Airframe

_STREAM = 100  # training draws from lower streams, so no seed here repeats a training flight
_WIND_DRAG_MPS2, _WIND_GUST_MPS = 0.9, 0.035  # SITL on MuJoCo, in 3 m/s with gusts, leans 5° and sways this much


def _episode(
    seed: int,
    index: int,
    make_arena: Callable[[Generator], Arena] = paper_arena,
    families: tuple[PilotMaker, ...] = FAMILIES,
) -> Episode:
    rng = np.random.default_rng([seed, _STREAM, index])
    arena = make_arena(rng)
    left, goal = arena.platforms[rng.choice(arena.platform_count, 2, replace=arena.platform_count < 2)]
    start = np.append(left[:2], START_ALTITUDE_M)
    pilot = families[index % len(families)](rng, arena.platforms, start, goal)
    return Episode(
        *(arena, start, pilot, tuple(map(Camera, DEFAULT_RIG.mounts)), int(rng.integers(1 << 62))),
        airframe=Airframe((DEFAULT_RESPONSE, TUNED_RESPONSE)[rng.integers(2)]),
        yaw=rng.normal(0, 0.09),
    )


def _degraded(seed: int, index: int) -> Episode:
    episode = _episode(seed, index)
    front, back = (Camera(m, noise=DepthNoise(missing=0.10, false=0.05), exposure=0.03) for m in DEFAULT_RIG.mounts)
    airframe = Airframe(episode.airframe.response.delayed(0.12))
    return replace(episode, cameras=(front, back), airframe=airframe, frame_delay_s=0.18, frame_loss=0.25)


def _one_camera(seed: int, index: int) -> Episode:
    episode = _episode(seed, index)
    front, back = episode.cameras
    return replace(episode, cameras=(front, None) if index // len(FAMILIES) % 2 else (None, back))


def _by_flow(make: Callable[[int, int], Episode], seed: int, index: int) -> Episode:
    """Good and poor flow take turns, in runs that hold every family of pilots."""
    return replace(make(seed, index), drift=POOR_FLOW if index // len(NOVICES) % 2 else FLOW)


def _by_gps(make: Callable[[int, int], Episode], seed: int, index: int) -> Episode:
    """In a wind from any side."""
    episode = make(seed, index)
    x, y = _WIND_DRAG_MPS2 * toward(np.random.default_rng(episode.seed).uniform(0, math.tau))
    calm = episode.airframe
    near_ground_mps = math.hypot(_WIND_GUST_MPS, calm.gust_mps + calm.ground_effect_mps)  # the two are independent
    windy = Airframe(calm.response, _WIND_GUST_MPS, near_ground_mps - _WIND_GUST_MPS, (x, y))
    return replace(episode, drift=GPS, airframe=windy)


def _redirected(seed: int, index: int) -> Episode:
    return replace(_episode(seed, index, staggered_arena, NOVICES), redirect_after_s=0.8)


def _hover(seed: int, index: int) -> Episode:
    arena = (paper_arena, staggered_arena, scattered_arena, random_arena)[index % 4]
    return replace(_episode(seed, index, arena, (hovering_pilot,)), time_limit_s=25.0)


# Furnished rooms, which are judged for harm and flown with the guard on.
ROOMS: dict[str, Callable[[int, int], Episode]] = {
    "hazards": hazard_episode,
    "hazards-flow": partial(_by_flow, hazard_episode),
    "hazards-gps": partial(_by_gps, hazard_episode),
    "hazards-held-out": held_out_episode,
    "awkward": awkward_episode,
    "uneven-ground": uneven_episode,
    "intrusion": intrusion_episode,
}
CONDITIONS: dict[str, Callable[[int, int], Episode]] = {
    "sweep": sweep_episode,
    "arena": partial(_episode, families=NOVICES),
    "flow": partial(_by_flow, partial(_episode, families=NOVICES)),
    "gps": partial(_by_gps, partial(_episode, families=NOVICES)),
    "staggered": partial(_episode, make_arena=staggered_arena, families=NOVICES),
    "staggered-strokes": partial(_episode, make_arena=staggered_arena, families=(stroking_novice,)),
    "staggered-early": partial(_episode, make_arena=staggered_arena, families=(hasty_novice,)),
    "staggered-redirect": _redirected,
    "hover": _hover,
    "harder": _episode,
    "scattered": lambda seed, index: _episode(seed, index, scattered_arena),
    "degraded": _degraded,
    "one-camera": _one_camera,
    "crowded": lambda seed, index: _episode(seed, index, lambda rng: paper_arena(rng, spacing_m=0.9)),
    "past-midpoint": lambda seed, index: _episode(seed, index, families=(past_midpoint,)),
    "default-response": lambda seed, index: replace(_episode(seed, index), airframe=Airframe(DEFAULT_RESPONSE)),
    "tuned-response": lambda seed, index: replace(_episode(seed, index), airframe=Airframe(TUNED_RESPONSE)),
    **ROOMS,
}
NEED_THE_GUARD = ("staggered-redirect", "hover", *ROOMS)
