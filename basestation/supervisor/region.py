"""An area of the floor, with the questions that the fence asks of it on every tick."""

import math

import numpy as np
import shapely
from numba import njit
from shapely.geometry.base import BaseGeometry

from alight.geometry import Array

Point = tuple[float, float]

_TOLERANCE_M = 1e-7  # a point this near a side is on it
_STEP_M = 0.03  # between the samples of a line
_GRAZE_M = 0.005  # a line may lose this much clearance and still count as keeping it
_RAYS = 11  # at full speed they end 0.4 m apart; the thinnest pillar with its margins is wider


def as_point(vector: Array) -> Point:
    return float(vector[0]), float(vector[1])


class Region:
    """Any polygons, with holes. Shapely builds them; the queries are compiled, since they run many times a tick."""

    def __init__(self, shape: BaseGeometry) -> None:
        rows = [np.empty((0, 6))]
        for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape))):
            corners = shapely.get_coordinates(ring)
            along = np.diff(corners, axis=0)
            lengths = np.hypot(*along.T)
            directions = along / np.maximum(lengths, math.ulp(0))[:, None]
            rows.append(np.c_[corners[:-1], directions, lengths, corners[1:, 1]][lengths > 0])
        # A row for each side: its start, its unit direction, its length and its end's y. The inside is on its left.
        self._sides = np.ascontiguousarray(np.concatenate(rows))
        # Compile now, and not in flight.
        origin = (0.0, 0.0)
        self.depth(origin)
        self.keeps_inside(origin, origin, 0.0)
        self.slide(origin, np.zeros((1, 2)), origin)

    def depth(self, point: Point) -> float:
        """How far inside the point is; negative outside."""
        return _locate(self._sides, *point)[0]

    def nearest(self, point: Point) -> Point:
        """The point itself if it is inside, and otherwise the nearest point of the boundary."""
        depth, x, y = _locate(self._sides, *point)
        return point if depth >= 0 else (x, y)

    def keeps_inside(self, start: Point, end: Point, depth_m: float) -> bool:
        """Whether a line stays this far inside. One that starts with less may not lose any."""
        return _keeps_clear(self._sides, start, end, depth_m, 1.0, -math.inf)

    def keeps_outside(self, start: Point, end: Point, distance_m: float) -> bool:
        """Whether a line stays this far outside. One that starts nearer may not close in; one that starts inside may
        leave in any direction."""
        return _keeps_clear(self._sides, start, end, distance_m, -1.0, 0.0)

    def slide(self, start: Point, rests: Array, goal: Point) -> Point:
        """The point nearest to `goal` that a drone at `start`, which is inside, can turn to.

        `rests` is (n, 2): where it is expected to coast to, and then where else it might. A slow drone coasts and then
        turns, and a quick one turns at once, so its path lies in a parallelogram for each. Every side that a ray across
        one of those meets becomes a straight wall, and the goal slides along the walls.
        """
        return _slide(self._sides, start, rests, goal)


@njit(cache=True, nogil=True)
def _locate(sides: Array, x: float, y: float) -> tuple[float, float, float]:
    """The point's depth, and the nearest point of the boundary."""
    least, nearest_x, nearest_y, inside = math.inf, x, y, False
    for index in range(len(sides)):
        start_x, start_y, along_x, along_y, length = _side(sides, index)
        along = min(max((x - start_x) * along_x + (y - start_y) * along_y, 0.0), length)
        foot_x, foot_y = start_x + along * along_x, start_y + along * along_y
        squared = (x - foot_x) ** 2 + (y - foot_y) ** 2
        if squared < least:
            least, nearest_x, nearest_y = squared, foot_x, foot_y
        # The even-odd rule, along a ray toward +x.
        if (start_y > y) != (sides[index, 5] > y) and (_beyond(sides, index, x, y) < 0) == (along_y > 0):
            inside = not inside
    return math.sqrt(least) if inside else -math.sqrt(least), nearest_x, nearest_y


@njit(cache=True, nogil=True, inline="always")
def _side(sides: Array, index: int) -> tuple[float, float, float, float, float]:
    return sides[index, 0], sides[index, 1], sides[index, 2], sides[index, 3], sides[index, 4]


@njit(cache=True, nogil=True, inline="always")
def _beyond(sides: Array, index: int, x: float, y: float) -> float:
    """How far a point lies outside a side's line."""
    return (x - sides[index, 0]) * sides[index, 3] - (y - sides[index, 1]) * sides[index, 2]


@njit(cache=True, nogil=True)
def _keeps_clear(sides: Array, start: Point, end: Point, wanted: float, sign: float, free_below: float) -> bool:
    """Whether the clearance, which is `sign` times the depth, never falls back on its way up to `wanted`."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    length = max(math.hypot(dx, dy), _TOLERANCE_M)
    flown, floor = 0.0, -math.inf
    while True:
        share = min(flown / length, 1.0)
        clearance = sign * _locate(sides, start[0] + share * dx, start[1] + share * dy)[0]
        if floor > free_below and clearance < floor - _GRAZE_M:
            return False
        if share == 1.0:
            return True
        floor = max(floor, min(clearance, wanted))
        flown += max(_STEP_M, clearance - wanted)


@njit(cache=True, nogil=True)
def _slide(sides: Array, start: Point, rests: Array, goal: Point) -> Point:
    is_wall = np.zeros(len(sides), np.bool_)
    allowed, ray = goal, 0
    while ray < len(rests) * _RAYS:
        rest, sweep = ray // _RAYS, 2 * (ray % _RAYS) / (_RAYS - 1)
        coasted, turned = min(2 - sweep, 1.0), min(sweep, 1.0)
        x = start[0] + coasted * (rests[rest, 0] - start[0]) + turned * (allowed[0] - rests[0, 0])
        y = start[1] + coasted * (rests[rest, 1] - start[1]) + turned * (allowed[1] - rests[0, 1])
        met = _first_exit(sides, start, (x, y))
        ray += 1
        if met >= 0 and not is_wall[met]:
            if _beyond(sides, met, allowed[0], allowed[1]) > 0:
                allowed, ray = _along_wall(sides, met, is_wall, goal), 0
            is_wall[met] = True
    return allowed


@njit(cache=True, nogil=True)
def _first_exit(sides: Array, start: Point, end: Point) -> int:
    """The first side through which a line leaves, or -1."""
    first, first_share = -1, math.inf
    for index in range(len(sides)):
        before, after = _beyond(sides, index, start[0], start[1]), _beyond(sides, index, end[0], end[1])
        if before <= _TOLERANCE_M < after:
            share = max(before / (before - after), 0.0)
            x, y = start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
            start_x, start_y, along_x, along_y, length = _side(sides, index)
            along = (x - start_x) * along_x + (y - start_y) * along_y
            if share < first_share and -_TOLERANCE_M <= along <= length + _TOLERANCE_M:
                first, first_share = index, share
    return first


@njit(cache=True, nogil=True)
def _along_wall(sides: Array, index: int, is_wall: Array, goal: Point) -> Point:
    """The point of a side's line that is nearest to `goal`, and beyond none of the walls."""
    start_x, start_y, along_x, along_y, _ = _side(sides, index)
    along = (goal[0] - start_x) * along_x + (goal[1] - start_y) * along_y
    for wall in range(len(sides)):
        if is_wall[wall]:
            rate = along_x * sides[wall, 3] - along_y * sides[wall, 2]
            excess = _beyond(sides, wall, start_x + along * along_x, start_y + along * along_y)
            if excess > _TOLERANCE_M and abs(rate) > _TOLERANCE_M:
                along -= excess / rate
    return start_x + along * along_x, start_y + along * along_y
