"""The CM-VAE's examples, rendered afresh for every batch."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, quaternion_from_euler
from alight.rig import Rig
from alight_tools.sim.arena import Arena, random_arena
from alight_tools.sim.cameras import DEPTH_FIELD_DEG, Camera, random_camera
from alight_tools.sim.combined import combined_view
from alight_tools.sim.depth_noise import NO_NOISE
from alight_tools.sim.solids import HALF_X, HALF_Y, MATERIAL, highest_near
from basestation.assistant.cloud import Cloud, place
from basestation.assistant.models import Setup
from basestation.assistant.views import ground_views

# The latent must place the nearest platform to each of these offsets from the drone.
ANCHORS_M = np.array([(0, 0), (0.55, 0), (-0.55, 0), (0, 0.55), (0, -0.55)], np.float32)
MIRRORED_ANCHORS = ([0, 2, 1, 3, 4], [0, 1, 2, 4, 3])  # their order once x, or y, is mirrored
_ANCHOR_REACH_M = 0.65
_VIEWS_PER_ARENA = 4
_FEW_MATERIALS, _FEW_LIGHTS, _FEW_SIDES_M = 25, (0.6, 0.8, 1.0), (0.5, 0.6, 0.7)
_HALF_FIELD = np.tan(np.radians(DEPTH_FIELD_DEG) / 2)


class Scenes(NamedTuple):
    """A batch of the CM-VAE's inputs and targets."""

    views: Array  # (batch, 2, *VIEW_SHAPE)
    altitude: Array  # (batch, 1)
    height: Array  # (batch, *COMBINED_SHAPE)
    safe: Array  # (batch, *COMBINED_SHAPE)
    platforms: Array  # (batch, anchors, 4): offset x and y from the drone, height, and 1 if one is there and in view

    def with_mirror_images(self) -> "Scenes":
        """Each scene again with left and right exchanged, which costs far less than rendering another."""
        views, height, safe = (np.flip(image, axis=-2) for image in (self.views, self.height, self.safe))
        platforms = self.platforms[:, MIRRORED_ANCHORS[1]] * np.array([1, -1, 1, 1], np.float32)
        return Scenes(*map(np.concatenate, zip(self, (views, self.altitude, height, safe, platforms), strict=True)))


def render_scenes(rng: Generator, setup: Setup, count: int, kind: str = "full") -> Scenes:
    """The kinds other than full are the poorer data of section V-A."""
    examples, rig = [], setup.rig
    for index in range(count):
        if index % _VIEWS_PER_ARENA == 0:
            arena = random_arena(rng, setup.platform_width_m)
            cameras = [random_camera(mount, rng) for mount in rig.mounts]
            if kind == "limited":
                arena, cameras = _limited(arena, rng), [replace(camera, exposure=1.0) for camera in cameras]
            elif kind == "clean":
                cameras = [replace(camera, noise=NO_NOISE) for camera in cameras]
        position = _viewpoint(rng, arena, rig)
        clouds = _look(rng, arena, rig, cameras, position)
        views = ground_views([clouds], position[None])[0]
        examples.append((views, position[2:], *combined_view(arena, rig, position), _nearest(arena, rig, position)))
    return Scenes(*(np.array(column, np.float32) for column in zip(*examples, strict=True)))


def _limited(arena: Arena, rng: Generator) -> Arena:
    solids = arena.solids.copy()
    solids[:, MATERIAL] %= _FEW_MATERIALS
    solids[: arena.platform_count, [HALF_X, HALF_Y]] = rng.choice(_FEW_SIDES_M, (arena.platform_count, 1)) / 2
    light = np.full(3, rng.choice(_FEW_LIGHTS))
    return Arena(solids, arena.platform_count, arena.floor_material % _FEW_MATERIALS, light, np.zeros(2))


def _viewpoint(rng: Generator, arena: Arena, rig: Rig) -> Array:
    """Mostly where landings take the drone: in a cone over a platform."""
    clearance = rng.uniform(0.0, 1.4) if rng.random() < 0.8 else rng.uniform(1.2, 2.1)
    if rng.random() < 0.75:
        spread = rng.uniform(0.03, 0.25 + min(clearance, 0.5))
        xy = rng.normal(arena.platforms[rng.integers(arena.platform_count), :2], spread)
    else:
        xy = rng.uniform(-2.8, 2.8, 2)
    x, y = np.clip(xy, -3.1, 3.1)
    return np.array([x, y, highest_near(arena.solids, x, y, rig.propeller_reach_m)[0] + clearance])


def _look(rng: Generator, arena: Arena, rig: Rig, cameras: list[Camera], position: Array) -> list[Cloud | None]:
    yaw = rng.normal(0, 0.12) if rng.random() < 0.95 else rng.uniform(-math.pi, math.pi)
    roll, pitch = rng.normal(0, rng.uniform(0, 0.12), 2)
    attitude = quaternion_from_euler(roll, pitch, yaw)
    captured_at = position + rng.normal(0, rng.uniform(0, 0.06), 3) * (1, 1, 0) + (0, 0, rng.exponential(0.02))
    clouds: list[Cloud | None] = [
        place(camera.capture(arena, 0.0, captured_at, attitude, rng), mount, captured_at, attitude)
        for camera, mount in zip(cameras, rig.mounts, strict=True)
    ]
    if rng.random() < 0.15 and len(clouds) > 1:
        clouds[rng.integers(len(clouds))] = None
    return clouds


def _nearest(arena: Arena, rig: Rig, position: Array) -> Array:
    platforms = arena.platforms - (position[0], position[1], 0)
    distances = np.linalg.norm(platforms[None, :, :2] - ANCHORS_M[:, None], axis=2)
    nearest = platforms[distances.argmin(axis=1)]
    camera_x, _, camera_z = max(mount.position_m for mount in rig.mounts)
    footprint = (position[2] + camera_z - nearest[:, 2:]) * _HALF_FIELD + (camera_x, 0)
    in_view = (np.abs(nearest[:, :2]) < footprint + 0.17).all(axis=1)
    return np.c_[nearest, in_view & (distances.min(axis=1) < _ANCHOR_REACH_M)]
