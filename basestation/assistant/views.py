"""The encoder's input: each camera's frame redrawn from straight above the drone.

Redrawing removes the lens, the mounting, the tilt and the frame's age, so the networks need not learn them.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from alight.camera import BUILDS
from alight.geometry import Array
from basestation.assistant.cloud import Cloud

_VIEW_CELL_M = 0.0625
VIEW_SHAPE = (5, 32, 48)  # channels (height, seen, red, green, blue), rows toward -y, columns toward +x
HEIGHT_UNIT_M = 0.2
_LOWEST_M, _HIGHEST_M = -0.1, 0.8
_MIDDLE_M = 0.05  # a camera this near the middle, fore and aft, serves both views


def ground_views(clouds: Sequence[Sequence[Cloud | None]], positions: Array, ground_m: float = 0.0) -> Array:
    """(batch, 2, *VIEW_SHAPE) from each flight's clouds, with heights from `ground_m`.

    The first view is from the cameras in the drone's front half, and the second from those in its back half. A view
    without a camera is all zeros.
    """
    views = np.zeros((len(clouds), 2, *VIEW_SHAPE), np.float32)
    for held, position, pair in zip(clouds, positions, views, strict=True):
        centre = np.array([position[0], position[1], ground_m])
        for forward, view in zip((1, -1), pair, strict=True):
            drawn = [cloud for cloud in held if cloud and forward * cloud.mount.position_m[0] > -_MIDDLE_M]
            for cloud in drawn:
                _add_heights(cloud.points, centre, view)
            _average_heights(view)
            for cloud in drawn:
                draw_colors(cloud, centre, view)
    return views


def draw_colors(cloud: Cloud, centre: Array, view: Array, cell_m: float = _VIEW_CELL_M) -> None:
    """Colour the cells that the camera sees, in a view that is centred on `centre` and has heights from it."""
    lens = cloud.frame.color_intrinsics.as_tuple()
    # The networks have learned a D435's small offset between colour and depth, so only the rest is removed.
    offset_m = cloud.mount.build.color_offset_m - BUILDS["d435"].color_offset_m
    origin = cloud.origin + offset_m * cloud.rotation[:, 0]
    _draw_colors(cloud.frame.color, lens, origin, cloud.rotation, centre, view, cell_m)


@njit(cache=True, nogil=True, fastmath=True)
def _add_heights(points: Array, centre: Array, view: Array) -> None:
    _, rows, columns = view.shape
    sums, counts = view[0].ravel(), view[1].ravel()
    for n in range(len(points)):
        column = (points[n, 0] - centre[0]) / _VIEW_CELL_M + columns / 2
        row = (centre[1] - points[n, 1]) / _VIEW_CELL_M + rows / 2
        if (column >= 0) & (column < columns) & (row >= 0) & (row < rows):
            hit = np.uint32(row) * np.uint32(columns) + np.uint32(column)
            height = np.float32(points[n, 2] - centre[2])
            # The networks know one floor, so a lower one, such as that round a table, is drawn level with it.
            sums[hit] += min(height, np.float32(_HIGHEST_M)) * np.float32(height > _LOWEST_M)
            counts[hit] += np.float32(1)


@njit(cache=True, nogil=True, fastmath=True)
def _average_heights(view: Array) -> None:
    sums, counts = view[0].ravel(), view[1].ravel()
    for cell in range(len(sums)):
        if counts[cell] > 0:
            sums[cell] /= counts[cell] * HEIGHT_UNIT_M
            counts[cell] = 1


@njit(cache=True, nogil=True, fastmath=True)
def _draw_colors(
    color: Array, lens: tuple[float, ...], origin: Array, rotation: Array, centre: Array, view: Array, cell_m: float
) -> None:
    fx, fy, cx, cy = lens
    _, rows, columns = view.shape
    for r in range(rows):
        for c in range(columns):
            x = centre[0] + (c + 0.5 - columns / 2) * cell_m - origin[0]
            y = centre[1] - (r + 0.5 - rows / 2) * cell_m - origin[1]
            z = centre[2] + view[0, r, c] * HEIGHT_UNIT_M - origin[2]
            ahead = rotation[0, 2] * x + rotation[1, 2] * y + rotation[2, 2] * z
            if ahead > 0.01:
                u = fx * (rotation[0, 0] * x + rotation[1, 0] * y + rotation[2, 0] * z) / ahead + cx + 0.5
                v = fy * (rotation[0, 1] * x + rotation[1, 1] * y + rotation[2, 1] * z) / ahead + cy + 0.5
                if 0 <= u < color.shape[1] and 0 <= v < color.shape[0]:
                    for channel in range(3):
                        view[2 + channel, r, c] = color[int(v), int(u), channel] / 255
