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
    rows, columns = frame.depth.shape
    for left, top, right, bottom in mount.masks:
        frame.depth[round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)] = 0
    origin, rotation = mount.in_arena(position, attitude)
    return Cloud(frame, _unproject(frame.depth, frame.depth_intrinsics.as_tuple(), origin, rotation), origin, rotation)


@njit(cache=True, nogil=True, fastmath=True)
def _unproject(depth: Array, lens: tuple[float, ...], origin: Array, rotation: Array) -> Array:
    fx, fy, cx, cy = lens
    rows, columns = depth.shape
    points = np.empty((rows * columns, 3), np.float32)
    count = 0
    for v in range(1, rows - 1):
        down = (v - cy) / fy
        ray_x = rotation[0, 1] * down + rotation[0, 2]
        ray_y = rotation[1, 1] * down + rotation[1, 2]
        ray_z = rotation[2, 1] * down + rotation[2, 2]
        for u in range(1, columns - 1):
            millimetres = np.int32(depth[v, u])
            # A stereo mismatch stands alone; a surface has neighbours at nearly its range.
            slack = 8 + (millimetres >> 4)
            agreeing = (
                np.int32(abs(np.int32(depth[v, u - 1]) - millimetres) < slack)
                + np.int32(abs(np.int32(depth[v, u + 1]) - millimetres) < slack)
                + np.int32(abs(np.int32(depth[v - 1, u]) - millimetres) < slack)
                + np.int32(abs(np.int32(depth[v + 1, u]) - millimetres) < slack)
            )
            z, right = millimetres * 0.001, (u - cx) / fx
            points[count, 0] = origin[0] + z * (rotation[0, 0] * right + ray_x)
            points[count, 1] = origin[1] + z * (rotation[1, 0] * right + ray_y)
            points[count, 2] = origin[2] + z * (rotation[2, 0] * right + ray_z)
            count += int((agreeing >= 2) & (z > 0) & (z < MAX_RANGE_M))
    return points[:count]
