"""The paper's arena, where the ground is not at z = 0 or not level, and the cameras are not calibrated."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, as_vector
from alight.rig import DEFAULT_RIG, CameraMount
from alight_tools.evaluation.families import FAMILIES, PilotMaker
from alight_tools.evaluation.rooms.staging import room_episode
from alight_tools.evaluation.sweep import START_ALTITUDE_M
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.datum import Datum
from alight_tools.sim.depth_noise import DepthNoise
from alight_tools.sim.episode import Episode
from alight_tools.sim.furniture import toward
from alight_tools.sim.pilots.base import Pilot

_STREAM = 104
_GROUND_M, _TILT_DEG, _MOUNT_DEG, _DEPTH_SHARE = 2.0, 2.0, 3.0, 0.02
_ERRORS = ("height", "tilt", "cameras", "all")
_FLOOR_EVERY = 5
_OPEN_FLOOR_M = 1.0  # from any platform's middle
_EXTENT_M = 2.8


def uneven_episode(seed: int, index: int) -> Episode:
    rng = np.random.default_rng([seed, _STREAM, index])
    arena, error = paper_arena(rng), _ERRORS[index % len(_ERRORS)]
    left, goal = arena.platforms[rng.choice(arena.platform_count, 2, replace=False)]
    start, make = np.append(left[:2], START_ALTITUDE_M), FAMILIES[rng.integers(len(FAMILIES))]
    if index % _FLOOR_EVERY == _FLOOR_EVERY - 1:
        episode = room_episode(rng, arena, start, _floor_pilot(rng, make, arena.platforms, start), f"{error}-floor")
    else:
        episode = room_episode(rng, arena, start, make(rng, arena.platforms, start, goal), error)

    # Half are at the very limit of the height, and half anywhere within it.
    ground_m = float(np.clip(rng.uniform(-2, 2) * _GROUND_M, -_GROUND_M, _GROUND_M))
    about_x, about_y = _TILT_DEG * toward(rng.uniform(0, math.tau))
    datum = Datum(
        ground_m=ground_m if error in ("height", "all") else 0.0,
        tilt_deg=(about_x, about_y) if error in ("tilt", "all") else (0.0, 0.0),
    )
    if error in ("cameras", "all"):
        front, back = (_uncalibrated(rng, mount) for mount in DEFAULT_RIG.mounts)
        episode = replace(episode, cameras=(front, back))
    return replace(episode, datum=datum)


def _floor_pilot(rng: Generator, make: PilotMaker, platforms: Array, start: Array) -> Pilot:
    """Their goal and their aim are both on open floor."""
    while True:
        goal = np.append(rng.uniform(-_EXTENT_M, _EXTENT_M, 2), 0.0)
        pilot = make(rng, platforms[:0], start, goal)
        way = np.linspace(goal[:2], pilot.aim, 5)  # the paper's pilot drifts from one to the other
        if (
            np.linalg.norm(way[:, None] - platforms[:, :2], axis=2).min() >= _OPEN_FLOOR_M
            and abs(way).max() <= _EXTENT_M
        ):
            return pilot


def _uncalibrated(rng: Generator, mount: CameraMount) -> Camera:
    axis = rng.normal(size=3)
    rotation_deg = as_vector(_MOUNT_DEG * axis / np.linalg.norm(axis) + mount.rotation_deg)
    noise = DepthNoise(scale=1 + float(rng.choice([-1, 1])) * _DEPTH_SHARE)
    return Camera(mount.model_copy(update={"rotation_deg": rotation_deg}), noise=noise)
