"""The shape that second moments describe."""

import math

from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def principal_axis(xx: float, xy: float, yy: float) -> tuple[float, float, float]:
    """Of a symmetric matrix: the angle of its greater axis, and its greater and lesser eigenvalues."""
    mean, excess = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return math.atan2(2 * xy, xx - yy) / 2, mean + excess, mean - excess
