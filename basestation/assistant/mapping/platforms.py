"""Tells platforms from other surfaces, and keeps each one's identity from tick to tick."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from alight.geometry import planar_norm
from basestation.assistant.mapping.surfaces import LARGE_M, RAISED_M, Surface

_SAME_PLATFORM_M = 0.3  # how far its middle may move between two looks, as more of it comes into view
# Shares of its rectangle. A platform with a box on it fills little more than half; so does a small heap of things.
_MIN_FILL, _MIN_SMALL_FILL, _SMALL_M2 = 0.55, 0.8, 0.13
_REMEMBERED = 64
_STRIDE_M, _STRIDE_S = 0.025, 1.5  # a middle that moves this far, this soon, twice and the same way, is rolling
_SKEW = 0.04  # over tilted ground, a platform seems to move this far for each metre that the drone sinks
_SAME_AREA = 0.08  # a share; a middle also moves as more of its platform comes into view


class Platform(NamedTuple):
    """A raised, level top that is wide enough for four feet and small enough to have a middle."""

    id: int
    top: Surface
    rolling: bool = False


class Track:
    """Notices a platform that rolls so slowly that its edges change too few cells to be told from noise."""

    def __init__(self, top: Surface) -> None:
        self.top = self._mark = top
        self._marked_at = self._rolled_at = -math.inf
        self._marked_from_m, self._stride = 0.0, np.zeros(2)

    def follow(self, top: Surface, time: float, altitude_m: float) -> bool:
        """Take its latest look, and return whether it is rolling."""
        self.top, stride = top, top.middle[:2] - self._mark.middle[:2]
        whole = not top.cut_off and abs(top.area_m2 / self._mark.area_m2 - 1) < _SAME_AREA
        if not whole or time - self._marked_at > _STRIDE_S:
            stride = np.zeros(2)
        elif planar_norm(stride) < _STRIDE_M + _SKEW * abs(altitude_m - self._marked_from_m):
            return time - self._rolled_at < _STRIDE_S
        if stride @ self._stride > _STRIDE_M**2 / 2:
            self._rolled_at = time
        self._mark, self._marked_at, self._marked_from_m, self._stride = top, time, altitude_m, stride
        return time - self._rolled_at < _STRIDE_S


class PlatformRegistry:
    """Gives a platform the same id for as long as it is found at about the same place and height."""

    def __init__(self, min_width_m: float) -> None:
        self._min_width_m = min_width_m
        self._known: dict[int, Track] = {}  # the longest unseen first
        self._ids = itertools.count()

    def update(self, surfaces: list[Surface], time: float, altitude_m: float) -> list[Platform]:
        tops = [surface for surface in surfaces if self._is_platform(surface)]
        # A table with a platform on it is that platform's ground.
        tops = [top for top in tops if not any(_carries(top, other) for other in tops)]
        found = [self._take_track(top) for top in tops]
        self._known = dict([*self._known.items(), *found][-_REMEMBERED:])
        return [
            Platform(identity, top, track.follow(top, time, altitude_m))
            for top, (identity, track) in zip(tops, found, strict=True)
        ]

    def _is_platform(self, surface: Surface) -> bool:
        short, long = surface.lengths
        filled = surface.area_m2 / (short * long) > (_MIN_SMALL_FILL if surface.area_m2 < _SMALL_M2 else _MIN_FILL)
        shaped = short > self._min_width_m and not surface.large and filled
        may_be_large = long > LARGE_M and surface.cut_off
        return shaped and not may_be_large and surface.level and surface.base_m is not None

    def _take_track(self, top: Surface) -> tuple[int, Track]:
        for identity, track in reversed(self._known.items()):
            moved = top.landing_point(track.top.middle) - track.top.middle
            if planar_norm(moved) < _SAME_PLATFORM_M and abs(moved[2]) < RAISED_M:
                return identity, self._known.pop(identity)
        return next(self._ids), Track(top)


def _carries(below: Surface, above: Surface) -> bool:
    return above.base_m is not None and abs(above.base_m - below.middle[2]) < RAISED_M and below.covers(above.middle)
