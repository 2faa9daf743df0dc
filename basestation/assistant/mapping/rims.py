"""The rims of level tops, which are the landmarks that show how far a pose has drifted sideways."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.cloud import Cloud
from basestation.assistant.mapping.cells import locate, noise_at
from basestation.assistant.mapping.moments import principal_axis

_CELL_M = 0.05
_MAX_RANGE_M = 2.5
_MIN_DROP_M = 0.04
_SHADOW_PX_AT_1M = 6.0  # the widest hole that may lie between a rim and the ground beyond it
_MEMORY_S = 4.0
_MIN_POINTS = 8.0  # of a remembered line
_MIN_LENGTH_SIGMA_M, _MAX_THICKNESS = 0.025, 0.4  # its spread along itself, and its spread across as a share of that
_SAME_HEIGHT_M = 0.08
_MIN_SCATTER_M = 0.012
_SHARING_POINTS, _MAX_INDEPENDENT = 8, 6  # neighbouring points share their errors, so they count as one

# Each cell has the weighted moments of its rim points, about the cell's corner.
_RIM_CELL = np.dtype(
    [("time", "f8"), ("lap", "i4"), *[(name, "f4") for name in ("count", "weight", "x", "y", "z", "xx", "xy", "yy")]]
)


class Fit(NamedTuple):
    """The normal equations, `information @ shift = pull`, of the shift that lays a frame's rims on the old ones."""

    information: Array  # (2, 2), in 1/m²
    pull: Array
    spread_m: float  # of the points that agree, as a standard distance from their middle


def find_rims(cloud: Cloud, noise_at_1m: float) -> Array:
    """A row for each point at which a level top ends over something lower: x, y, z and its error."""
    lens = cloud.frame.depth_intrinsics.as_tuple()
    return _find_rims(cloud.frame.depth, lens, cloud.origin, cloud.rotation, noise_at_1m)


class RimMap:
    """Remembers rims for seconds. The world map follows the newest frames too quickly to show a drift."""

    def __init__(self) -> None:
        self._cells = np.zeros(1 << 16, _RIM_CELL)

    def fit(self, rims: Array, offset: Array, time: float) -> Fit:
        """Compare these rims, moved by `offset`, with those that it remembers."""
        return Fit(*_fit(self._cells, rims, offset, time))

    def add(self, rims: Array, offset: Array, time: float) -> None:
        _add(self._cells, rims, offset, time)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _find_rims(depth: Array, lens: tuple[float, ...], origin: Array, rotation: Array, noise_at_1m: float) -> Array:
    fx, fy, cx, cy = lens
    rows, columns = depth.shape
    rims, count = np.empty((4 * (rows + columns), 4)), 0
    heights, places = np.empty(max(rows, columns)), np.empty(max(rows, columns), np.int64)
    # Every other row, and then every other column.
    for line in range(0, rows + columns, 2):
        across = line < rows
        valid = 0
        for step in range(columns if across else rows):
            v, u = (line, step) if across else (step, line - rows)
            ray_z = rotation[2, 0] * (u - cx) / fx + rotation[2, 1] * (v - cy) / fy + rotation[2, 2]
            heights[valid], places[valid] = depth[v, u] * 0.001 * ray_z, step
            valid += depth[v, u] > 0
        for n in range(2, valid - 3):
            if abs(heights[n] - heights[n + 1]) < _MIN_DROP_M or count == len(rims):
                continue
            top, outward = (n, 1) if heights[n] > heights[n + 1] else (n + 1, -1)
            v, u = (line, places[top]) if across else (places[top], line - rows)
            range_m = depth[v, u] * 0.001
            noise = noise_at(range_m, noise_at_1m)
            inner, below, beyond = heights[top - 2 * outward], heights[top + outward], heights[top + 2 * outward]
            level = abs(inner - heights[top]) < 0.005 + 2 * noise and abs(places[top - 2 * outward] - places[top]) == 2
            drops = min(inner, heights[top]) - max(below, beyond) > _MIN_DROP_M + noise
            adjacent = places[n + 1] - places[n] <= 2 + _SHADOW_PX_AT_1M / range_m
            if level and drops and adjacent and range_m < _MAX_RANGE_M:
                # A far rim lies between two pixels. At a near one, the last pixel may already be on the side.
                onward = 0.5 * outward if outward * (u - cx if across else v - cy) > 0 else 0.0
                right, down = (u + onward * across - cx) / fx, (v + onward * (not across) - cy) / fy
                for axis in range(3):
                    ray = rotation[axis, 0] * right + rotation[axis, 1] * down + rotation[axis, 2]
                    rims[count, axis] = origin[axis] + range_m * ray
                rims[count, 3] = 0.003 + 0.3 * (range_m / fx + noise)
                count += 1
    return rims[:count]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _line_near(cells: Array, x: float, y: float, z: float, time: float) -> tuple[float, float, float]:
    """The normal of the remembered rim near a point, and the way to it along that. The normal is 0 if there is none."""
    i, j = math.floor(x / _CELL_M), math.floor(y / _CELL_M)
    count = weight = sx = sy = sz = xx = xy = yy = 0.0
    for a in range(i - 1, i + 2):
        for b in range(j - 1, j + 2):
            index, lap = locate(a, b)
            cell = cells[index]
            if cell.lap == lap:
                kept, dx, dy = math.exp(min(cell.time - time, 0.0) / _MEMORY_S), a * _CELL_M - x, b * _CELL_M - y
                count += kept * cell.count
                weight += kept * cell.weight
                sx += kept * (cell.x + dx * cell.weight)
                sy += kept * (cell.y + dy * cell.weight)
                sz += kept * cell.z
                xx += kept * (cell.xx + dx * (2 * cell.x + dx * cell.weight))
                xy += kept * (cell.xy + dx * cell.y + dy * (cell.x + dx * cell.weight))
                yy += kept * (cell.yy + dy * (2 * cell.y + dy * cell.weight))
    if count < _MIN_POINTS or abs(sz / weight - z) > _SAME_HEIGHT_M:
        return 0.0, 0.0, 0.0
    sx, sy = sx / weight, sy / weight
    xx, xy, yy = xx / weight - sx * sx, xy / weight - sx * sy, yy / weight - sy * sy
    along, lengthwise, crosswise = principal_axis(xx, xy, yy)
    if lengthwise < _MIN_LENGTH_SIGMA_M**2 or crosswise > _MAX_THICKNESS**2 * lengthwise:
        return 0.0, 0.0, 0.0  # a corner, a post, noise, or the trail of something that moves
    return -math.sin(along), math.cos(along), math.cos(along) * sy - math.sin(along) * sx


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fit(cells: Array, rims: Array, offset: Array, time: float) -> tuple[Array, Array, float]:
    information, pull = np.zeros((2, 2)), np.zeros(2)
    agreeing = sx = sy = squares = 0.0
    for n in range(len(rims)):
        x, y, error = rims[n, 0] + offset[0], rims[n, 1] + offset[1], rims[n, 3]
        nx, ny, way = _line_near(cells, x, y, rims[n, 2] + offset[2], time)
        if nx or ny:
            share = 1 / (1 + (way / (_MIN_SCATTER_M + 2 * error)) ** 2)  # Cauchy's, for what has moved by itself
            weight = share / (error * error)
            information[0, 0] += weight * nx * nx
            information[0, 1] += weight * nx * ny
            information[1, 1] += weight * ny * ny
            pull[0] += weight * nx * way
            pull[1] += weight * ny * way
            agreeing += share
            sx, sy, squares = sx + share * x, sy + share * y, squares + share * (x * x + y * y)
    information[1, 0] = information[0, 1]
    variance = (squares - (sx * sx + sy * sy) / agreeing) / agreeing if agreeing else 0.0
    scale = 1 / max(_SHARING_POINTS, agreeing / _MAX_INDEPENDENT)
    return information * scale, pull * scale, math.sqrt(max(variance, 0.0))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add(cells: Array, rims: Array, offset: Array, time: float) -> None:
    for n in range(len(rims)):
        x, y, weight = rims[n, 0] + offset[0], rims[n, 1] + offset[1], 0.01 / rims[n, 3]
        i, j = math.floor(x / _CELL_M), math.floor(y / _CELL_M)
        index, lap = locate(i, j)
        cell = cells[index]
        kept = math.exp(min(cell.time - time, 0.0) / _MEMORY_S) if cell.lap == lap else 0.0
        x, y = x - i * _CELL_M, y - j * _CELL_M
        cell.lap, cell.time = lap, time
        cell.count = kept * cell.count + 1
        cell.weight = kept * cell.weight + weight
        cell.x = kept * cell.x + weight * x
        cell.y = kept * cell.y + weight * y
        cell.z = kept * cell.z + weight * (rims[n, 2] + offset[2])
        cell.xx = kept * cell.xx + weight * x * x
        cell.xy = kept * cell.xy + weight * x * y
        cell.yy = kept * cell.yy + weight * y * y
