"""The person of the `person` fault."""

import math
from dataclasses import replace

import numpy as np

from alight.geometry import Array
from alight.rig import Rig
from alight_tools.sim import solids as s
from alight_tools.sim.arena import Arena
from alight_tools.sim.furniture import TORSO_DEPTH_M, person, toward
from alight_tools.sim.motion import Cue, Move, Scenery, shift

_THING = 1
_GAP_M = 0.1  # between them and the platform's middle
_WALK_M, _WALK_MPS = 1.2, 1.4
_BERTH_M = 0.12
_FORESIGHT_S = 1.0


class Bystander:
    """While `wanted`, walks up to the `target` from the side away from the drone and stands there. Then leaves."""

    def __init__(self, arena: Arena, rig: Rig) -> None:
        self.wanted = False
        self.target: Array | None = None
        self._rig, self._first_row = rig, len(arena.solids)
        nobody = np.zeros_like(person(np.zeros(2), 0.0))
        self.arena = self._empty = replace(arena, solids=np.vstack([arena.solids, nobody]))
        self._walk: Scenery | None = None
        self._bearing, self._coming = 0.0, False

    @property
    def solids(self) -> Array:
        """Their body, or no rows while they are not there."""
        return self.arena.solids[self._first_row :] if self._walk else self.arena.solids[:0]

    def step(self, now: float, position: Array, velocity: Array) -> None:
        if self.wanted and not self._walk and self.target is not None:
            self._come(self.target, position + _FORESIGHT_S * velocity)
        elif self._coming and not self.wanted:
            self._set_off(self.arena, coming=False)
        if self._walk:
            self._walk.step(now, position, velocity)
            self.arena = self._walk.arena
            if not (self._coming or self._walk.busy):
                self.arena, self._walk = self._empty, None

    def _come(self, target: Array, drone: Array) -> None:
        self._bearing = math.atan2(target[1] - drone[1], target[0] - drone[0])
        start = target[:2] + (_GAP_M + TORSO_DEPTH_M / 2 + _WALK_M) * toward(self._bearing)
        solids = self._empty.solids.copy()
        solids[self._first_row :] = person(start, self._bearing)
        solids[self._first_row :, s.THING] = _THING
        self._set_off(replace(self._empty, solids=solids), coming=True)

    def _set_off(self, arena: Arena, coming: bool) -> None:
        dx, dy = (-_WALK_M if coming else _WALK_M) * toward(self._bearing)
        move = Move(_THING, shift(dx, dy), Cue(), _WALK_M / _WALK_MPS, berth_m=_BERTH_M)
        self._walk, self._coming = Scenery(arena, [move], self._rig), coming
