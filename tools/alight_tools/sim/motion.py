"""Things that move, appear and leave while the drone flies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from alight.geometry import Array, clamp
from alight.rig import Rig
from alight_tools.sim import solids as s
from alight_tools.sim.arena import Arena
from alight_tools.sim.vehicle import STEP_S

_SINKING_MPS = 0.1
_CUE_BAND_M = 0.1
_FORESIGHT_S = (0.0, 0.35, 0.7)  # people keep clear of where the drone is, and of where it is about to be


@dataclass(frozen=True)
class Cue:
    """When a move begins: as soon as all of these hold."""

    after_s: float = 0.0
    spot: tuple[float, float] = (0.0, 0.0)
    within_m: float = math.inf  # of the spot, horizontally
    sinking_through_m: float | None = None  # a height

    def given(self, time: float, position: Array, velocity: Array) -> bool:
        if time < self.after_s or math.dist(position[:2], self.spot) > self.within_m:
            return False
        if self.sinking_through_m is None:
            return True
        return bool(velocity[2] < -_SINKING_MPS and 0 <= self.sinking_through_m - position[2] < _CUE_BAND_M)


@dataclass(frozen=True, eq=False)
class Move:
    """One thing changes at a steady rate, stays so for a while, and changes back."""

    thing: int  # as in its solids' THING column
    change: Array  # (COLUMNS,) added to each of its solids
    cue: Cue
    travel_s: float = 0.0
    stay_s: float = math.inf
    berth_m: float | None = None  # a person stops this far short of the drone; other things do not stop


def shift(dx: float, dy: float, dz: float = 0.0) -> Array:
    """The change that carries a thing this far."""
    change = np.zeros(s.COLUMNS)
    change[[s.X, s.Y, s.BASE, s.HEIGHT]] = dx, dy, dz, dz
    return change


@dataclass
class _Progress:
    move: Move
    rows: Array
    began_at: float | None = None
    share: float = 0.0  # of the change


class Scenery:
    """Plays an arena's moves. `arena` is replaced and never changed, so an earlier one still shows the past."""

    def __init__(self, arena: Arena, moves: Sequence[Move], rig: Rig) -> None:
        self.arena = arena
        self.busy = False  # whether anything is moving, or will move again without a new cue from the drone
        self._rig = rig
        self._moves = [_Progress(move, np.flatnonzero(arena.solids[:, s.THING] == move.thing)) for move in moves]

    def step(self, time: float, position: Array, velocity: Array) -> None:
        """Advance by STEP_S, given the drone's true state."""
        self.busy = False
        for progress in self._moves:
            move = progress.move
            if progress.began_at is None and move.cue.given(time, position, velocity):
                progress.began_at = time
            if progress.began_at is None:
                self.busy |= time < move.cue.after_s
                continue
            going = time - progress.began_at < move.travel_s + move.stay_s
            stride = STEP_S / max(move.travel_s, STEP_S)
            share = clamp(progress.share + (stride if going else -stride), 0.0, 1.0)
            self.busy |= going and math.isfinite(move.stay_s)
            if share != progress.share:
                self._carry(progress, share, position, velocity)

    def _carry(self, progress: _Progress, share: float, position: Array, velocity: Array) -> None:
        move, before = progress.move, self.arena.solids[progress.rows]
        after = before + (share - progress.share) * move.change
        if move.berth_m is not None:
            for ahead_s in _FORESIGHT_S:
                drone = position + velocity * ahead_s
                if self._gap(after, drone) < min(move.berth_m, self._gap(before, drone)):
                    return
        solids = self.arena.solids.copy()
        solids[progress.rows] = after
        self.arena = replace(self.arena, solids=solids)
        progress.share = share
        self.busy = True

    def _gap(self, solids: Array, drone: Array) -> float:
        x, y, z = drone
        return s.clearance(solids, x, y, self._rig.propeller_reach_m, z, z + self._rig.propeller_height_m)
