"""The one ray caster, for real cameras and for the paper's combined projection."""

import math

import numpy as np
from numba import njit

from alight.geometry import Array
from alight_tools.sim.solids import COS, FLOOR, HALF_X, HALF_Y, HEIGHT, ROUND, SIN, X, Y, distance_to

FAR_M = 20.0


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def cast(
    solids: Array, origin: Array, rotation: Array, rights: Array, downs: Array, shifts: Array
) -> tuple[Array, Array]:
    """Depth along the optical axis, and the solid that was hit, for each ray of a downward camera.

    Ray (v, u) has the optical direction (rights[u], downs[v], 1) and starts shifts[u] to the right of `origin`.
    """
    depth = np.empty((len(downs), len(rights)), np.float32)
    hit = np.full(depth.shape, FLOOR, np.int8)
    for v in range(len(downs)):
        fall = -rotation[2, 1] * downs[v] - rotation[2, 2]
        for u in range(len(rights)):
            height = origin[2] + rotation[2, 0] * shifts[u]
            depth[v, u] = min(height / max(fall - rotation[2, 0] * rights[u], 1e-6), FAR_M)
    widest_shift = np.abs(shifts).max()
    for index in range(len(solids)):
        # No ray is more than 65 degrees from straight down.
        if solids[index, HEIGHT] > 0 and distance_to(solids, index, origin[0], origin[1]) < 2.2 * origin[2] + 0.2:
            _draw(solids[index], index, origin, rotation, rights, downs, shifts, widest_shift, depth, hit)
    return depth, hit


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _draw(
    solid: Array,
    index: int,
    origin: Array,
    rotation: Array,
    rights: Array,
    downs: Array,
    shifts: Array,
    widest_shift: float,
    depth: Array,
    hit: Array,
) -> None:
    # The camera in the solid's own frame.
    c, s, half_x, half_y, top = solid[COS], solid[SIN], solid[HALF_X], solid[HALF_Y], solid[HEIGHT]
    dx, dy = origin[0] - solid[X], origin[1] - solid[Y]
    ox, oy, oz = c * dx + s * dy, c * dy - s * dx, origin[2]
    r = rotation.copy()
    for k in range(3):
        r[0, k], r[1, k] = c * rotation[0, k] + s * rotation[1, k], c * rotation[1, k] - s * rotation[0, k]

    # Only rays inside the picture of its bounding box can hit it.
    left, right, upper, lower = 1e9, -1e9, 1e9, -1e9
    for corner in range(8):
        x = (half_x if corner & 1 else -half_x) - ox
        y = (half_y if corner & 2 else -half_y) - oy
        z = (top if corner & 4 else 0.0) - oz
        ahead = max(r[0, 2] * x + r[1, 2] * y + r[2, 2] * z, 1e-4)
        across, down = r[0, 0] * x + r[1, 0] * y + r[2, 0] * z, r[0, 1] * x + r[1, 1] * y + r[2, 1] * z
        left, right = min(left, (across - widest_shift) / ahead), max(right, (across + widest_shift) / ahead)
        upper, lower = min(upper, down / ahead), max(lower, down / ahead)
    first, last = np.searchsorted(rights, left), np.searchsorted(rights, right)

    rounded = solid[ROUND] > 0
    for v in range(np.searchsorted(downs, upper), np.searchsorted(downs, lower)):
        bx, by, bz = r[0, 1] * downs[v] + r[0, 2], r[1, 1] * downs[v] + r[1, 2], r[2, 1] * downs[v] + r[2, 2]
        for u in range(first, last):
            px, py, pz = ox + r[0, 0] * shifts[u], oy + r[1, 0] * shifts[u], oz + r[2, 0] * shifts[u]
            x, y, z = bx + r[0, 0] * rights[u] + 1e-9, by + r[1, 0] * rights[u] + 1e-9, bz + r[2, 0] * rights[u]
            if rounded:
                a, b = x * x + y * y, px * x + py * y
                spread = b * b - a * (px * px + py * py - half_x * half_x)
                half_chord = math.sqrt(spread) if spread > 0 else -1.0
                enter, leave = (-b - half_chord) / a, (-b + half_chord) / a
            else:
                per_x, per_y = 1 / x, 1 / y
                enter = max(-px * per_x - half_x * abs(per_x), -py * per_y - half_y * abs(per_y))
                leave = min(-px * per_x + half_x * abs(per_x), -py * per_y + half_y * abs(per_y))
            enter = max(enter, (top - pz) / min(z, -1e-6))
            if 0 < enter <= leave and enter < depth[v, u]:
                depth[v, u], hit[v, u] = enter, index
