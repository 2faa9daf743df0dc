"""A camera frame placed in the arena, as points."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numba import njit

from alight.camera import CameraFrame
from alight.geometry import Array, quaternion_from_euler, rotation_matrix
from alight.rig import CameraMount

MAX_RANGE_M = 4.0  # beyond it a D435's noise exceeds any platform's height


@dataclass(frozen=True, eq=False)
class Cloud:
    """A frame, with where its camera was and the points that it measured."""

    frame: CameraFrame  # decimated
    points: Array  # (n, 3) float32, arena frame
    origin: Array  # the camera, arena frame
    rotation: Array  # optical to arena
    mount: CameraMount

    @property
    def masked(self) -> Array:
        """The pixels that show the drone itself."""
        return _masked(self.mount, self.frame.depth.shape)

    def levelled(self, slope: Array) -> Self:
        """Turned about the camera, so that ground with this slope along x and y becomes level."""
        turn = rotation_matrix(quaternion_from_euler(-math.atan(slope[1]), math.atan(slope[0]), 0.0))
        return replace(self, points=_turn(self.points, self.origin, turn), rotation=turn @ self.rotation)

    def shifted(self, shift: Array) -> Self:
        if not shift.any():
            return self
        return replace(self, points=self.points + shift.astype(np.float32), origin=self.origin + shift)


def place(frame: CameraFrame, mount: CameraMount, position: Array, attitude: Array) -> Cloud:
    """Unproject a frame that was captured with the body at this pose."""
    frame = frame.decimated()
    mount.blank(frame.depth)
    origin, rotation = mount.in_arena(position, attitude)
    points = _unproject(frame.depth, frame.depth_intrinsics.as_tuple(), origin, rotation)
    return Cloud(frame, points, origin, rotation, mount)


@lru_cache(maxsize=16)
def _masked(mount: CameraMount, shape: tuple[int, ...]) -> Array:
    kept = np.ones(shape, bool)
    mount.blank(kept)
    return ~kept


@njit(cache=True, nogil=True, fastmath=True)
def _turn(points: Array, origin: Array, rotation: Array) -> Array:
    turned, r, o = np.empty_like(points), rotation.astype(np.float32), origin.astype(np.float32)
    for n in range(len(points)):
        x, y, z = points[n, 0] - o[0], points[n, 1] - o[1], points[n, 2] - o[2]
        for axis in range(3):
            turned[n, axis] = o[axis] + r[axis, 0] * x + r[axis, 1] * y + r[axis, 2] * z
    return turned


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
