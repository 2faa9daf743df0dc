"""What one depth image says of a point in space."""

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import View, noise_at

OUT_OF_VIEW, DARK, HIDDEN, EMPTY = range(4)
MIN_DARK_RANGE_M = 0.42  # nearer, a camera may be too close to range, and its projector glares
_NEAREST_M = 0.1
_BASELINE_M = 0.1  # a D455's, the widest: it sets the width of stereo shadows, and of the blank band at the side
_FAR_MM = 60_000


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
def _project(x: float, y: float, z: float, view: View) -> tuple[float, float, float]:
    """A point's column and row in `nearest_ranges`, and its range."""
    fx, fy, cx, cy = view.lens
    x, y, z = x - view.origin[0], y - view.origin[1], z - view.origin[2]
    ahead = view.ahead[0] * x + view.ahead[1] * y + view.ahead[2] * z
    u = fx * (view.right[0] * x + view.right[1] * y + view.right[2] * z) / ahead + cx - 0.5
    v = fy * (view.down[0] * x + view.down[1] * y + view.down[2] * z) / ahead + cy - 0.5
    return u, v, ahead


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
def is_in_view(x: float, y: float, z: float, view: View) -> bool:
    """Several times quicker than `look`, since it takes no array."""
    u, v, ahead = _project(x, y, z, view)
    return (ahead >= _NEAREST_M) & (u >= 0) & (u < view.size[1] - 2) & (v >= 0) & (v < view.size[0] - 2)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def look(x: float, y: float, z: float, ranges: Array, view: View) -> int:
    """`ranges` is from `nearest_ranges`."""
    if not is_in_view(x, y, z, view):
        return OUT_OF_VIEW
    u, v, ahead = _project(x, y, z, view)
    metres = ranges[np.uint64(v), np.uint64(u)] / 1000
    if MIN_DARK_RANGE_M < ahead < -metres and min(u, ranges.shape[1] - u) * ahead > view.lens[0] * _BASELINE_M:
        return DARK
    return EMPTY if metres > ahead + 0.015 + noise_at(ahead, view.noise_at_1m) else HIDDEN


@njit(cache=True, nogil=True, error_model="numpy")
def nearest_ranges(depth: Array, masked: Array, focal_px: float, holes_count: bool) -> Array:
    """The least of each nine pixels, so that neither a thin pole nor one false depth misleads. It has no border.

    0 says nothing. A hole is negative: minus the range beyond which a stereo shadow would explain it.
    """
    rows, columns = max(depth.shape[0] - 2, 0), max(depth.shape[1] - 2, 0)
    ranges, one = np.empty((rows, columns), np.int32), np.uint16(1)
    least, counts = np.empty(columns + 2, np.uint16), np.empty(columns + 2, np.uint16)
    for v in range(rows):
        above, here, below, mask, out = depth[v], depth[v + 1], depth[v + 2], masked[v + 1, 1:], ranges[v]
        for u in range(columns + 2):
            # Less one, so that a hole wraps round and counts as far.
            least[u] = min(np.uint16(above[u] - one), np.uint16(here[u] - one), np.uint16(below[u] - one))
            counts[u] = min(above[u], one) + min(here[u], one) + min(below[u], one)
        holes = 0
        for u in range(columns):
            a, b, c = np.uint64(u), np.uint64(u + 1), np.uint64(u + 2)
            ranged, nearest = counts[a] + counts[b] + counts[c], np.int32(min(least[a], least[b], least[c]))
            hole = holes_count & (ranged <= 1) & ~mask[a]
            out[a] = nearest if ranged >= 6 else -_FAR_MM * np.int32(hole)
            holes += hole
        if holes:
            _excuse_shadows(out, focal_px * _BASELINE_M * 1000)
            _excuse_shadows(out[::-1], focal_px * _BASELINE_M * 1000)
    return ranges


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _excuse_shadows(row: Array, disparity_at_1mm: float) -> None:
    """Beside something near, the second imager cannot see what lies far behind it."""
    shadow_ends = -1.0
    for u in range(len(row)):
        if row[u] > 0:
            shadow_ends = max(shadow_ends, u + disparity_at_1mm / row[u])
        elif row[u] < 0 and shadow_ends > u:
            row[u] = max(row[u], -int(min(disparity_at_1mm / (shadow_ends - u), _FAR_MM)))
