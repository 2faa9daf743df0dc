"""The [fence] table of basestation.toml: the outline, the keep-out zones, and what is wrong with either."""

import itertools
import math
from typing import Annotated, Self

import numpy as np
import shapely
from pydantic import Field, field_validator, model_validator
from shapely.geometry.base import BaseGeometry

from alight.config import Settings
from alight.geometry import Array
from alight.units import MAX_HEIGHT_M, MAX_ROOM_M, check_metres, metres, seconds, unless_stored
from basestation.stopping import DEFAULT_COASTING_S, MAX_COASTING_S, MIN_COASTING_S
from basestation.supervisor.region import Point

MAX_ZONES, MAX_CORNERS, MAX_ZONE_CORNERS = 50, 200, 50
_CIRCLE_SIDES, _ZONE_SIDES = 72, 24
_SAME_M = 1e-6  # corners this close are one
_IN_METRES = "give its sizes in metres"


def _check_width(corners: list[Point]) -> None:
    if corners:
        width_m = 2 * shapely.minimum_bounding_radius(shapely.MultiPoint(corners))
        check_metres(round(width_m, 2), 0, MAX_ROOM_M, "its greatest width of")


_IN_A_ROOM = metres(-MAX_ROOM_M, MAX_ROOM_M)
Outline = Annotated[list[Point], _IN_A_ROOM, unless_stored(_check_width)]


class KeepOut(Settings):
    """A pillar, or any other place where the drone may not fly, from the floor to the ceiling."""

    centre_m: Annotated[Point, _IN_A_ROOM] | None = None
    diameter_m: Annotated[float, metres(0.01, MAX_ROOM_M)] | None = None
    polygon_m: Outline | None = None  # in place of the circle

    @property
    def corners(self) -> Array:
        """Anticlockwise, seen from above. A circle's lie just outside it, so that the sides cut nothing off."""
        if self.centre_m and self.diameter_m:
            return self.centre_m + _circle(self.diameter_m / math.cos(math.pi / _ZONE_SIDES), _ZONE_SIDES)
        return _anticlockwise(_distinct(self.polygon_m or []))

    @model_validator(mode="after")
    def _is_one_shape(self) -> Self:
        given = {name for name, value in self if value is not None}
        if given not in ({"centre_m", "diameter_m"}, {"polygon_m"}):
            has = " and ".join(sorted(given)) or "no shape"
            raise ValueError(f"this zone has {has}; give it either centre_m and diameter_m, or polygon_m")
        if self.polygon_m is not None:
            _check_count("polygon_m", len(self.polygon_m), "corners", MAX_ZONE_CORNERS, "draw a simpler shape round it")
            _check_outline(self.polygon_m)
        return self


class FenceConfig(Settings):
    """Where the propeller tips may be: in a cylinder or a polygon, out of the keep-out zones, and under a ceiling."""

    diameter_m: Annotated[float, metres(1.5, MAX_ROOM_M)] = 6.8  # about the arena's origin
    height_m: Annotated[float, metres(1.2, MAX_HEIGHT_M)] = 2.5
    polygon_m: Outline | None = None  # in place of the circle
    keep_out: list[KeepOut] = Field(default_factory=list)
    coasting_s: Annotated[float, seconds(MIN_COASTING_S, MAX_COASTING_S)] = DEFAULT_COASTING_S  # see Stopping

    @property
    def corners(self) -> Array:
        """The outer boundary, anticlockwise, seen from above."""
        if self.polygon_m is None:
            return _circle(self.diameter_m, _CIRCLE_SIDES)
        convex = _as_convex(self.polygon_m)
        return _anticlockwise(_distinct(self.polygon_m)) if convex is None else convex

    @property
    def outlines(self) -> list[Array]:
        """The outer boundary, and then each zone; (n, 2) each."""
        return [self.corners, *(zone.corners for zone in self.keep_out)]

    @property
    def shapes(self) -> list[BaseGeometry]:
        """The areas that `outlines` enclose."""
        polygons = [shapely.Polygon(outline) for outline in self.outlines]
        return list(shapely.make_valid(polygons, method="structure", keep_collapsed=False))

    @field_validator("keep_out", mode="before")
    @classmethod
    def _is_a_list(cls, zones: object) -> object:
        if isinstance(zones, dict):
            raise ValueError("this is a list; head each zone with [[fence.keep_out]], in double brackets")
        return zones

    @model_validator(mode="after")
    def _is_a_room(self) -> Self:
        _check_count("keep_out", len(self.keep_out), "zones", MAX_ZONES, "join neighbours into one polygon")
        if self.polygon_m is not None:
            _check_count("polygon_m", len(self.polygon_m), "corners", MAX_CORNERS, "leave out the small details")
            if _as_convex(self.polygon_m) is None:
                _check_outline(self.polygon_m)
        if self.keep_out:
            self._check_zones()
        return self

    def _check_zones(self) -> None:
        outer, *zones = self.shapes
        for number, zone in enumerate(zones, 1):
            name = f"keep_out (item {number})"
            if zone.covers(outer):
                raise ValueError(f"{name} covers the whole fence; {_IN_METRES}")
            if not zone.intersects(outer):
                where = f"{zone.distance(outer):.2f} m outside the fence"
                raise ValueError(f"{name} lies {where}; {_IN_METRES} from the arena's origin, or remove it")


def _circle(diameter_m: float, sides: int) -> Array:
    angles = np.arange(sides) * math.tau / sides
    return np.c_[np.cos(angles), np.sin(angles)] * diameter_m / 2


def _distinct(corners: list[Point]) -> list[Point]:
    """Without any corner that the next one repeats. The first follows the last."""
    return [start for start, end in itertools.pairwise([*corners, *corners[:1]]) if math.dist(start, end) > _SAME_M]


def _anticlockwise(corners: list[Point]) -> Array:
    x, y = np.array(corners).T
    return np.array(corners if x @ np.roll(y, -1) > y @ np.roll(x, -1) else corners[::-1])


def _as_convex(corners: list[Point]) -> Array | None:
    """Anticlockwise, if they go round a convex shape. Any corner of such a shape may come again, anywhere."""
    if len(unique := list(dict.fromkeys(corners))) < 3:
        return None
    with np.errstate(all="ignore"):
        ordered = _anticlockwise(unique)
        along = np.roll(ordered, -1, axis=0) - ordered
        normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
        return None if (ordered @ normals.T > (normals * ordered).sum(axis=1) + _SAME_M).any() else ordered


def _check_count(key: str, count: int, things: str, limit: int, remedy: str) -> None:
    if count > limit:
        raise ValueError(f"{key} has {count} {things} (limit {limit}); {remedy}")


def _check_outline(given: list[Point]) -> None:
    corners = _distinct(given)
    if len(corners) < 3 or shapely.MultiPoint(corners).convex_hull.area < _SAME_M:
        raise ValueError("polygon_m encloses nothing; give at least 3 corners that are not in one line")
    if shapely.LinearRing(corners).is_simple:
        return
    sides = list(itertools.pairwise([*corners, corners[0]]))
    lines = shapely.linestrings(sides)
    for first, second in itertools.combinations(range(len(sides)), 2):
        shared = lines[first].intersection(lines[second])
        neighbours = second - first in (1, len(sides) - 1)
        if shared.length > 0 or not (neighbours or shared.is_empty):
            raise ValueError(
                f"polygon_m crosses or touches itself: the side {_name(*sides[first])} meets the side "
                f"{_name(*sides[second])}; list the corners in order, once round the outline"
            )


def _name(start: Point, end: Point) -> str:
    return f"from [{start[0]:g}, {start[1]:g}] to [{end[0]:g}, {end[1]:g}]"
