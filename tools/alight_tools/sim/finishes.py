"""What black and glossy surfaces do to depth."""

import math

import numpy as np
from numba import njit

from alight.geometry import Array
from alight_tools.sim.solids import FINISH, FLOOR, Finish

_CEILING_M = 3.0
_LIGHT_SPACING_M = 2.6
_GLARE_THRESHOLD = 0.25  # about a third of a glossy surface is in glare
_REFLECTION_RANGE = 1.6  # times the true one


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def apply_finishes(
    depth: Array, hit: Array, origin: Array, rotation: Array, rights: Array, downs: Array, solids: Array, floor: int
) -> Array:
    """Lengthen `depth` where a mirror shows something further off, and return which pixels give no depth."""
    lost = np.zeros(depth.shape, np.bool_)
    for v, u in np.ndindex(depth.shape[0], depth.shape[1]):
        finish = floor if hit[v, u] == FLOOR else int(solids[hit[v, u], FINISH])
        if finish == Finish.BLACK:
            lost[v, u] = True
        elif finish != Finish.MATT and _in_glare(
            origin, rotation, float(rights[u]), float(downs[v]), float(depth[v, u])
        ):
            if finish == Finish.GLOSSY:
                lost[v, u] = True
            else:
                depth[v, u] *= _REFLECTION_RANGE
    return lost


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _in_glare(origin: Array, rotation: Array, right: float, down: float, depth: float) -> bool:
    """Whether a ray that bounces off a level surface meets a ceiling light. So the patches move with the camera."""
    fall = max(-(rotation[2, 0] * right + rotation[2, 1] * down + rotation[2, 2]), 1e-3)
    length = 2 * depth + (_CEILING_M - origin[2]) / fall
    glare = 1.0
    for axis in range(2):
        at = origin[axis] + length * (rotation[axis, 0] * right + rotation[axis, 1] * down + rotation[axis, 2])
        glare *= math.sin(math.tau * at / _LIGHT_SPACING_M)
    return glare > _GLARE_THRESHOLD
