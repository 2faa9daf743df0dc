"""The one ray caster, for real cameras and for the paper's combined projection."""

import math

import numpy as np
from numba import njit

from alight.geometry import Array
from alight_tools.sim.solids import BASE, COS, FLOOR, HALF_X, HALF_Y, HEIGHT, ROUND, SIN, SLOPE, X, Y, distance_to

FAR_M = 20.0
_NEAR_M = 1e-4


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def cast(
    solids: Array, origin: Array, rotation: Array, rights: Array, downs: Array, shifts: Array
) -> tuple[Array, Array]:
    """Depth along the optical axis, and the solid that was hit, for each ray of a downward camera.

    Ray (v, u) has the optical direction (rights[u], downs[v], 1) and starts shifts[u] to the right of `origin`.
    """
    depth = np.empty((len(downs), len(rights)), np.float32)
    hit = np.full(depth.shape, FLOOR, np.int16)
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
    left, right, upper, lower = _picture(solid, (ox, oy, oz), r, widest_shift)
    first, last = np.searchsorted(rights, left), np.searchsorted(rights, right)

    rounded, base, slope = solid[ROUND] > 0, solid[BASE], solid[SLOPE]
    plain = base == 0 and slope == 0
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
            if enter <= leave and enter < depth[v, u]:
                if not plain:
                    enter, leave = _trim(enter, leave, pz - top + slope * (half_x - px), slope * x - z, pz - base, z)
                if 0 < enter <= leave and enter < depth[v, u]:
                    depth[v, u], hit[v, u] = enter, index


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _trim(
    enter: float, leave: float, over_top: float, closing: float, over_base: float, rise: float
) -> tuple[float, float]:
    """The part of a ray's way through a solid that lies under its sloping top and over its underside."""
    if closing > 0:
        enter = max(enter, over_top / closing)
    else:
        leave = min(leave, over_top / min(closing, -1e-9))
    return enter, min(leave, over_base / max(-rise, 1e-6))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _picture(
    solid: Array, camera: tuple[float, float, float], r: Array, widest_shift: float
) -> tuple[float, float, float, float]:
    """The left, right, upper and lower bounds of a solid in the image, given the camera in the solid's frame."""
    left, right, upper, lower = 1e9, -1e9, 1e9, -1e9
    for corner in range(8):
        across, down, ahead = _corner(solid, corner, camera, r)
        if ahead < _NEAR_M:
            continue
        # An edge that passes behind the camera counts as far as the lens's plane. The last turn is the corner itself.
        for edge in (1, 2, 4, 0):
            end_across, end_down, end_ahead = _corner(solid, corner ^ edge, camera, r)
            if edge and end_ahead >= _NEAR_M:
                continue
            share = (ahead - _NEAR_M) / (ahead - end_ahead) if edge else 0.0
            x, y = across + share * (end_across - across), down + share * (end_down - down)
            z = _NEAR_M if edge else ahead
            left, right = min(left, (x - widest_shift) / z), max(right, (x + widest_shift) / z)
            upper, lower = min(upper, y / z), max(lower, y / z)
    return left, right, upper, lower


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _corner(solid: Array, corner: int, camera: tuple[float, float, float], r: Array) -> tuple[float, float, float]:
    """A corner of the bounding box, one bit for each axis, in the optical frame."""
    x = (solid[HALF_X] if corner & 1 else -solid[HALF_X]) - camera[0]
    y = (solid[HALF_Y] if corner & 2 else -solid[HALF_Y]) - camera[1]
    z = (solid[HEIGHT] if corner & 4 else solid[BASE]) - camera[2]
    return (
        r[0, 0] * x + r[1, 0] * y + r[2, 0] * z,
        r[0, 1] * x + r[1, 1] * y + r[2, 1] * z,
        r[0, 2] * x + r[1, 2] * y + r[2, 2] * z,
    )
