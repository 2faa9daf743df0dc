"""Simulated RGB-D cameras."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numba import njit
from numpy.random import Generator

from alight.camera import BUILDS, DEPTH_FIELD_DEG, MIN_HEIGHT, MIN_WIDTH, CameraFrame, Intrinsics
from alight.geometry import Array, as_vector
from alight.rig import CameraMount
from alight_tools.sim.arena import Arena
from alight_tools.sim.depth_noise import DepthNoise, measure, random_noise
from alight_tools.sim.finishes import apply_finishes
from alight_tools.sim.materials import TILE, materials
from alight_tools.sim.raycast import cast
from alight_tools.sim.solids import FINISH, FLOOR, HEIGHT, MATERIAL, Finish

COLOR_FIELD_DEG = BUILDS["d435"].color_field_deg
_BLACK_DIMMING = 16


@dataclass(frozen=True)
class Optics:
    """One imager's resolution and field of view."""

    size: tuple[int, int] = (MIN_WIDTH, MIN_HEIGHT)
    field_deg: tuple[float, float] = DEPTH_FIELD_DEG


@dataclass(frozen=True)
class Camera:
    """Renders what one depth camera would send. `color` and `noise` are a D435's, and are scaled to its model."""

    mount: CameraMount  # where it truly is, which flight code knows only to a tolerance
    depth: Optics = Optics()
    color: Optics = Optics(field_deg=COLOR_FIELD_DEG)
    noise: DepthNoise = field(default_factory=DepthNoise)
    exposure: float = 1.0

    def capture(self, arena: Arena, time: float, position: Array, attitude: Array, rng: Generator) -> CameraFrame:
        depth, depth_lens = self.capture_depth(arena, position, attitude, rng), _rays(self.depth)[0]
        origin, rotation = self.mount.in_arena(position, attitude)
        color_lens, rights, downs, shifts = _rays(_color_optics(self.color, self.mount.build.color_field_deg))
        origin = origin + self.mount.build.color_offset_m * rotation[:, 0]
        ranges, hit = cast(arena.solids, origin, rotation, rights, downs, shifts)
        surfaces = arena.solids, arena.floor_material, *materials()
        lighting = arena.light * self.exposure, arena.light_slope, int(rng.integers(1 << 31))
        color = _shade(ranges, hit, origin, rotation, rights, downs, *surfaces, *lighting)
        if not arena.all_matt:
            finishes = np.where(hit == FLOOR, arena.floor_finish, arena.solids[hit, FINISH])
            color[finishes == Finish.BLACK] //= _BLACK_DIMMING
        return CameraFrame(time, depth, color, depth_lens, color_lens)

    def capture_depth(self, arena: Arena, position: Array, attitude: Array, rng: Generator) -> Array:
        lens, rights, downs, shifts = _rays(self.depth)
        origin, rotation = self.mount.in_arena(position, attitude)
        depth, hit = cast(arena.solids, origin, rotation, rights, downs, shifts)
        if arena.all_matt:
            return measure(depth, lens.fx, self.noise, rng, self.mount.build.baseline_m)
        lost = apply_finishes(depth, hit, origin, rotation, rights, downs, arena.solids, int(arena.floor_finish))
        return measure(depth, lens.fx, self.noise, rng, self.mount.build.baseline_m) * ~lost

    def true_view(self, solids: Array, position: Array, attitude: Array) -> tuple[Array, Array]:
        """For a judge: the solid that each depth pixel falls on, and at what height."""
        _, rights, downs, shifts = _rays(self.depth)
        origin, rotation = self.mount.in_arena(position, attitude)
        depth, hit = cast(solids, origin, rotation, rights, downs, shifts)
        return hit, origin[2] + depth * (rotation[2, 0] * rights + rotation[2, 1] * downs[:, None] + rotation[2, 2])


def random_camera(mount: CameraMount, rng: Generator) -> Camera:
    """A training camera: any noise, light down to darkness, sometimes another lens, never mounted quite true."""
    across, down = rng.uniform((76, 54), (92, 64)) if rng.random() < 0.3 else DEPTH_FIELD_DEG
    zoom = rng.uniform(0.8, 1.25) if rng.random() < 0.3 else 1.0
    return Camera(
        mount=CameraMount(
            position_m=as_vector(rng.normal(mount.position_m, 0.003)),
            rotation_deg=as_vector(rng.normal(mount.rotation_deg, 0.4)),
            model=mount.model,
        ),
        depth=Optics(field_deg=(across, down)),
        # The encoder's view samples colour more coarsely than even this.
        color=Optics((64, 36), (COLOR_FIELD_DEG[0] * zoom, COLOR_FIELD_DEG[1] * zoom)),
        noise=random_noise(rng),
        exposure=rng.uniform(0, 0.1) if rng.random() < 0.2 else rng.uniform(0.3, 2.0),
    )


def _color_optics(optics: Optics, model_field_deg: tuple[float, float]) -> Optics:
    across, down = np.divide(model_field_deg, COLOR_FIELD_DEG) * optics.field_deg
    return Optics(optics.size, (float(across), float(down)))


@lru_cache(maxsize=2048)
def _rays(optics: Optics) -> tuple[Intrinsics, Array, Array, Array]:
    width, height = optics.size
    lens = Intrinsics.from_field_of_view(width, height, *optics.field_deg)
    return lens, (np.arange(width) - lens.cx) / lens.fx, (np.arange(height) - lens.cy) / lens.fy, np.zeros(width)


@njit(cache=True, nogil=True, fastmath=True)
def _shade(
    depth: Array,
    hit: Array,
    origin: Array,
    rotation: Array,
    rights: Array,
    downs: Array,
    solids: Array,
    floor_material: int,
    tiles: Array,
    texels_per_m: Array,
    light: Array,
    light_slope: Array,
    grain: int,
) -> Array:
    color = np.empty((len(downs), len(rights), 3), np.uint8)
    for v in range(len(downs)):
        for u in range(len(rights)):
            t, index = depth[v, u], hit[v, u]
            x = origin[0] + t * (rotation[0, 0] * rights[u] + rotation[0, 1] * downs[v] + rotation[0, 2])
            y = origin[1] + t * (rotation[1, 0] * rights[u] + rotation[1, 1] * downs[v] + rotation[1, 2])
            z = origin[2] + t * (rotation[2, 0] * rights[u] + rotation[2, 1] * downs[v] + rotation[2, 2])
            material = floor_material if index == FLOOR else int(solids[index, MATERIAL])
            brightness = 255 * max(0.1, 1 + light_slope[0] * x + light_slope[1] * y)
            if index != FLOOR and z < solids[index, HEIGHT] - 1e-3:
                brightness *= 0.55  # sides face away from the ceiling's lights
            i = int((x + z + 100) * texels_per_m[material]) & (TILE - 1)
            j = int((y + z + 100) * texels_per_m[material]) & (TILE - 1)
            grain = (grain * 1103515245 + 12345) & 0x7FFFFFFF
            for channel in range(3):
                value = brightness * light[channel] * tiles[material, i, j, channel] + (grain >> 12 + 5 * channel & 7)
                color[v, u, channel] = int(min(value, 255))
    return color
