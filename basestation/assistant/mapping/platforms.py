"""Tells platforms from other surfaces, and keeps each one's identity from tick to tick."""

import itertools
from typing import NamedTuple

from alight.geometry import planar_norm
from basestation.assistant.mapping.surfaces import LARGE_M, RAISED_M, Surface

_SAME_PLATFORM_M = 0.3  # how far its middle may move between two looks, as more of it comes into view
# Shares of its rectangle. A platform with a box on it fills little more than half; so does a small heap of things.
_MIN_FILL, _MIN_SMALL_FILL, _SMALL_M2 = 0.55, 0.8, 0.13
_REMEMBERED = 64


class Platform(NamedTuple):
    """A raised, level top that is wide enough for four feet and small enough to have a middle."""

    id: int
    top: Surface


class PlatformRegistry:
    """Gives a platform the same id for as long as it is found at about the same place and height."""

    def __init__(self, min_width_m: float) -> None:
        self._min_width_m = min_width_m
        self._known: dict[int, Surface] = {}  # the longest unseen first
        self._ids = itertools.count()

    def update(self, surfaces: list[Surface]) -> list[Platform]:
        tops = [surface for surface in surfaces if self._is_platform(surface)]
        # A table with a platform on it is that platform's ground.
        tops = [top for top in tops if not any(_carries(top, other) for other in tops)]
        found = [Platform(self._take_id(top), top) for top in tops]
        self._known = dict([*self._known.items(), *found][-_REMEMBERED:])
        return found

    def _is_platform(self, surface: Surface) -> bool:
        short, long = surface.lengths
        filled = surface.area_m2 / (short * long) > (_MIN_SMALL_FILL if surface.area_m2 < _SMALL_M2 else _MIN_FILL)
        shaped = short > self._min_width_m and not surface.large and filled
        may_be_large = long > LARGE_M and surface.cut_off
        return shaped and not may_be_large and surface.level and surface.base_m is not None

    def _take_id(self, top: Surface) -> int:
        for identity, before in reversed(self._known.items()):
            moved = top.landing_point(before.middle) - before.middle
            if planar_norm(moved) < _SAME_PLATFORM_M and abs(moved[2]) < RAISED_M:
                del self._known[identity]
                return identity
        return next(self._ids)


def _carries(below: Surface, above: Surface) -> bool:
    return above.base_m is not None and abs(above.base_m - below.middle[2]) < RAISED_M and below.covers(above.middle)
