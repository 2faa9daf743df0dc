"""The paper's combined projection (section II-A, figure 2) and its safe-to-land map: what the CM-VAE must draw."""

import numpy as np
from numba import njit

from alight.camera import MIN_HEIGHT, MIN_WIDTH, Intrinsics
from alight.geometry import Array
from alight.rig import LOOKING_DOWN, Rig
from alight_tools.sim.arena import Arena
from alight_tools.sim.cameras import DEPTH_FIELD_DEG
from alight_tools.sim.raycast import cast
from alight_tools.sim.solids import FLOOR, HEIGHT, highest_near, support

COMBINED_SHAPE = (40, 80)
_HALF, _BETWEEN = 71, 18  # columns from each camera's outer half, and from the one-column cameras between them
_LENS = Intrinsics.from_field_of_view(MIN_WIDTH, MIN_HEIGHT, *DEPTH_FIELD_DEG)


def _halved(values: Array) -> Array:
    return values.reshape(-1, 2).mean(axis=1)


# The 160x80 image is halved by casting one ray through the middle of every four pixels.
_RIGHTS = _halved(np.r_[np.arange(1 - _HALF, 1), np.zeros(_BETWEEN), np.arange(_HALF)]) / _LENS.fx
_SHIFTS = _halved(np.r_[np.full(_HALF, -0.5), np.linspace(-0.5, 0.5, _BETWEEN + 2)[1:-1], np.full(_HALF, 0.5)])
_DOWNS = _halved(np.arange(MIN_HEIGHT) - _LENS.cy) / _LENS.fy


def combined_view(arena: Arena, rig: Rig, position: Array) -> tuple[Array, Array]:
    """Height above the floor (the cameras' height less the depth) and safety of each pixel, for a level drone.

    A pixel is safe where four feet stand on one raised surface and the propellers touch nothing.
    """
    places = sorted(mount.position_m for mount in rig.mounts)
    front, back = np.array(places[-1]), np.array(places[0])
    origin, shifts = position + (front + back) / 2, _SHIFTS * (front[0] - back[0])
    depth, hit = cast(arena.solids, origin, LOOKING_DOWN, _RIGHTS, _DOWNS, shifts)
    xs, ys = origin[0] + shifts + depth * _RIGHTS, origin[1] - depth * _DOWNS[:, None]
    safe = _safe(arena.solids, hit, xs, ys, rig.foot_offset_m, rig.propeller_reach_m, rig.propeller_height_m)
    return (origin[2] - depth).astype(np.float32), safe


@njit(cache=True, nogil=True)
def _safe(
    solids: Array, hit: Array, xs: Array, ys: Array, foot_offset: tuple[float, float], reach: float, clearance: float
) -> Array:
    safe = np.zeros(hit.shape, np.float32)
    for v, u in np.ndindex(hit.shape):
        index, x, y = int(hit[v, u]), float(xs[v, u]), float(ys[v, u])
        if index != FLOOR and support(solids[index : index + 1], x, y, 0.0, foot_offset)[1:] == (0, 4):
            safe[v, u] = highest_near(solids, x, y, reach)[0] < solids[index, HEIGHT] + clearance
    return safe
