"""A camera frame placed in the arena, as points."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from alight.camera import CameraFrame
from alight.geometry import Array
from alight.rig import CameraMount

MAX_RANGE_M = 4.0  # beyond it a D435's noise exceeds any platform's height


@dataclass(frozen=True, eq=False)
class Cloud:
    frame: CameraFrame  # decimated
    points: Array  # (n, 3) float32, arena frame
    origin: Array  # the camera, arena frame
    rotation: Array  # optical to arena


def place(frame: CameraFrame, mount: CameraMount, position: Array, attitude: Array) -> Cloud:
    """Unproject a frame that was captured with the body at this pose."""
    frame = frame.decimated()
    mount.blank(frame.depth)
    origin, rotation = mount.in_arena(position, attitude)
    return Cloud(frame, _unproject(frame.depth, frame.depth_intrinsics.as_tuple(), origin, rotation), origin, rotation)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _unproject(depth: Array, lens: tuple[float, ...], origin: Array, rotation: Array) -> Array:
    fx, fy, cx, cy = lens
    rows, columns = depth.shape
    points, count = np.empty((rows * columns, 3), np.float32), 0
    f = np.float32
    rights, ranges = ((np.arange(1, columns - 1) - cx) / fx).astype(f), np.empty(max(columns - 2, 0), f)
    x, y, z = f(origin[0]), f(origin[1]), f(origin[2])
    right_x, right_y, right_z = f(rotation[0, 0]), f(rotation[1, 0]), f(rotation[2, 0])
    for v in range(1, rows - 1):
        # Two passes over each row, since the first alone can run as vectors.
        here, left, right, above, below = depth[v, 1:], depth[v], depth[v, 2:], depth[v - 1, 1:], depth[v + 1, 1:]
        for u in range(len(ranges)):
            # A stereo mismatch stands alone; a surface has neighbours at nearly its range.
            millimetres, slack = f(here[u]), f(8 + (here[u] >> 4))
            agreeing = (
                f(abs(f(left[u]) - millimetres) < slack)
                + f(abs(f(right[u]) - millimetres) < slack)
                + f(abs(f(above[u]) - millimetres) < slack)
                + f(abs(f(below[u]) - millimetres) < slack)
            )
            ranges[u] = millimetres * f(0.001) * f((agreeing >= 2) & (millimetres < f(1000 * MAX_RANGE_M)))
        down = (v - cy) / fy
        ray_x = f(rotation[0, 1] * down + rotation[0, 2])
        ray_y = f(rotation[1, 1] * down + rotation[1, 2])
        ray_z = f(rotation[2, 1] * down + rotation[2, 2])
        for u in range(len(ranges)):
            at, along, across = np.uint64(count), ranges[u], rights[u]  # unsigned, so that numba tests no sign
            points[at, 0] = x + along * (right_x * across + ray_x)
            points[at, 1] = y + along * (right_y * across + ray_y)
            points[at, 2] = z + along * (right_z * across + ray_z)
            count += int(along > 0)
    return points[:count]
