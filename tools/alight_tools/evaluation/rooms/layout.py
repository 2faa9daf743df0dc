"""A room while it is being furnished."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from alight.geometry import Array
from alight_tools.sim import solids as s
from alight_tools.sim.arena import Arena, furnish
from alight_tools.sim.motion import Cue, Move
from alight_tools.sim.pilots.base import Pilot

_CUE_RADIUS_M = 0.8
_ABOVE_CUE_M = 0.15


class Layout:
    """Collects a room's things and moves, and what the pilot means to do there."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.goal = np.zeros(3)
        self.max_error_m = 0.6  # between the goal and the pilot's aim
        self.min_cruise_m = 0.0
        self.floor_finish = s.Finish.MATT
        self.moves: list[Move] = []
        self.script: tuple[Array, Pilot] | None = None  # a start and a pilot, in place of one from the families
        self._platforms: list[Array] = []
        self._others: list[Array] = []
        self._things = 0

    @property
    def solids(self) -> Array:
        return np.array(self._platforms + self._others).reshape(-1, s.COLUMNS)

    def add(self, *parts: Array, clutter: bool = False) -> int:
        """Add one thing, and return its number."""
        self._others += self._numbered(parts, clutter)
        return self._things

    def add_platform(self, top: Array, *supports: Array) -> int:
        top, *others = self._numbered((top, *supports), clutter=False)
        self._platforms.append(top)
        self._others += others
        return self._things

    def add_goal(self, top: Array, *supports: Array) -> int:
        """Add the platform that the pilot means."""
        self.goal = top[[s.X, s.Y, s.HEIGHT]]
        return self.add_platform(top, *supports)

    def put_down(self, part: Array, cue: Cue, stay_s: float = math.inf) -> int:
        """Add clutter that is not there until the cue."""
        change = np.zeros(s.COLUMNS)
        change[s.HEIGHT] = part[s.HEIGHT]
        thing = self.add(part - change, clutter=True)
        self.moves.append(Move(thing, change, cue, stay_s=stay_s))
        return thing

    def on_descent(self, over_goal_m: float) -> Cue:
        """The cue of the drone sinking through this height. The pilot will cruise above it."""
        x, y, height = self.goal + np.array([0.0, 0.0, over_goal_m])
        self.min_cruise_m = max(self.min_cruise_m, height + _ABOVE_CUE_M)
        return Cue(spot=(x, y), within_m=_CUE_RADIUS_M, sinking_through_m=height)

    def height_at(self, at: Array) -> float:
        return s.highest_near(self.solids, at[0], at[1], 0.0)[0]

    def is_empty(self, at: Array, radius_m: float) -> bool:
        return s.highest_near(self.solids, at[0], at[1], radius_m)[1] == s.FLOOR

    def arena(self) -> Arena:
        return replace(furnish(self.rng, self._platforms, self._others, min_room_m=4.5), floor_finish=self.floor_finish)

    def _numbered(self, parts: tuple[Array, ...], clutter: bool) -> list[Array]:
        self._things += 1
        rows = np.array(parts)
        rows[:, s.THING], rows[:, s.CLUTTER] = self._things, clutter
        return list(rows)
