"""Finds firm ground on the map for a landing that nobody steers."""

import math

import numpy as np
from numba import njit

from alight import refuge
from alight.geometry import Array, as_vector, planar_norm
from alight.link.messages import Pose, Refuge
from alight.rig import Rig
from basestation.assistant import parameters as p
from basestation.assistant.decision import Decision, Reason, State
from basestation.assistant.mapping import sweeps
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.terrain import Terrain, offsets_by_distance
from basestation.pose_source import PoseSource
from basestation.supervisor.fence import MARGIN_M, Fence

_REACH_M, _SPACING_CELLS = 1.3, 3
_MAX_ROOM_M = 0.7
_STEP_M = 0.035  # a change of height that ends a level patch
_UNSEEN_ROOM_M = 0.3  # level ground probably goes on this far where no camera has looked
_HIDDEN_ROOM_M = 0.25  # something tall may stand there, but seldom right at its border
_WAY_CLEARANCE_M = 0.22
_AIM_ERROR_M = 0.05
_AMPLE = 2.2  # times the expected error; more room than that is worth no more flying
_HARM_WEIGHT = 1.5  # to strike something, or to leave the fence, is worse than an edge
_COST_PER_S = 0.08
_MAX_TRIES = 40
_UNDER_WAY_M = 0.45
_SKIMMING_M = 0.08  # without poses it may touch at any moment


def all_but_down(pose: Pose, climb_mps: float, decision: Decision, terrain: Terrain) -> Refuge | None:
    """The ground right below, once finishing a landing there is safer than any wait."""
    if climb_mps > p.DESCENDING_MPS or planar_norm(pose.velocity) > p.SLOW_MPS:
        return None
    footing, ground_m = terrain.underfoot
    landing = decision.state is State.LANDING or decision.reason is Reason.CLEARING  # the latter, on a refuge
    if climb_mps < 0 and landing and decision.target is not None:
        spot, within_m = decision.target, _UNDER_WAY_M
    elif footing is Footing.FIRM:
        spot, within_m = np.append(pose.position[:2], ground_m), _SKIMMING_M
    else:
        return None
    if pose.position[2] - spot[2] > within_m or planar_norm(spot - pose.position) > refuge.OVER_M:
        return None
    return Refuge(spot=as_vector(spot), way_m=float(spot[2]), at_once=True)


class Refuges:
    """Chooses the spot with the most room round it, for the error that the drone will have when it gets there."""

    def __init__(self, fence: Fence, rig: Rig, source: PoseSource) -> None:
        self._fence, self._rig, self._source = fence, rig, source
        self._spots = offsets_by_distance(round(_REACH_M / CELL_M / _SPACING_CELLS)).astype(int) * _SPACING_CELLS
        around = offsets_by_distance(round((_MAX_ROOM_M + rig.propeller_reach_m) / CELL_M / 2)) * 2
        self._around = np.c_[around, np.hypot(*around.T) * CELL_M]
        nothing = np.zeros((1, 1), np.float32)
        self._rooms(nothing, nothing, nothing, np.zeros((1, 2), int))  # compile now, and not in flight

    def find(self, terrain: Terrain, start: Array, blind: bool) -> Refuge | None:
        """From where the drone will come to rest. `blind` is for a companion that will fly there by itself."""
        window = terrain.window
        cells = self._spots + np.round(window.cell(start)).astype(int)
        rooms_m, heights = self._rooms(window.heights, terrain.tops.feared, terrain.tops.unseen, cells)
        usable = rooms_m > 0
        spots, rooms_m = np.c_[window.corner[:2] + cells * CELL_M, heights][usable], rooms_m[usable]
        distances_m = np.hypot(*(spots - start)[:, :2].T)
        under_m = max(terrain.highest(start, terrain.foot_reach_m), terrain.ground_m)
        ways_m = np.maximum(spots[:, 2], under_m) + _WAY_CLEARANCE_M  # at the least

        def scores(room_m: Array, distance_m: Array, way_m: Array, ground_m: Array) -> Array:
            flight_s = refuge.flight_time_s(distance_m, start[2], way_m, ground_m)
            error_m = _AIM_ERROR_M + blind * self._source.drift_m(self._source.alone_s + flight_s)
            return np.minimum(room_m / error_m, _AMPLE) - _COST_PER_S * (flight_s + distance_m)

        # The fence and the way can only lower a score, so few spots need those slower checks.
        hopes = scores(rooms_m, distances_m, ways_m, spots[:, 2])
        best, best_score, tries = None, -math.inf, 0
        for n in np.argsort(-hopes, kind="stable"):
            if hopes[n] <= best_score or tries >= (_MAX_TRIES if best else 5 * _MAX_TRIES):
                break
            room_m = np.minimum(rooms_m[n], self._fence_room(spots[n]) / _HARM_WEIGHT)
            if room_m <= 0 or scores(room_m, distances_m[n], ways_m[n], spots[n, 2]) <= best_score:
                continue
            tries += 1
            if found := self.check(terrain, start, spots[n], blind):
                score = float(scores(room_m, distances_m[n], np.array(found.way_m), spots[n, 2]))
                best, best_score = (found, score) if score > best_score else (best, best_score)
        return best

    def check(self, terrain: Terrain, start: Array, spot: Array, blind: bool = False) -> Refuge | None:
        """The spot as a refuge, if it is firm and the straight way to it is open."""
        if not (blind or self.within_reach(start, spot)):
            return None
        footing, height = terrain.footing(spot, p.KEPT_MARGIN_M)
        if footing is not Footing.FIRM or terrain.disturbed(spot) or not self._fence.allows_way(start, spot):
            return None
        spot = np.append(spot[:2], height)
        way_m = max(terrain.lowest_flight(start, spot), height) + _WAY_CLEARANCE_M
        # Unlike the guard it keeps no berth from what is unseen: the other choice is whatever lies below.
        ends = terrain.window.cell(start), terrain.window.cell(spot)
        unseen_m = sweeps.highest(terrain.tops.unseen, *ends, self._rig.propeller_reach_m / CELL_M + 2, math.inf)
        if planar_norm(spot - start) > refuge.OVER_M and unseen_m > way_m:
            return None
        reachable = way_m < max(self._fence.highest_m, start[2] - MARGIN_M)
        return Refuge(spot=as_vector(spot), way_m=way_m) if reachable else None

    def within_reach(self, start: Array, spot: Array) -> bool:
        """Whether the fence's braking lets the drone come down there."""
        return planar_norm(spot - start) < refuge.OVER_M or self._fence.may_rest_at(spot)

    def _fence_room(self, spot: Array) -> float:
        return min(self._fence.room(spot), self._fence.room_beside(spot) - self._fence.widened_m)

    def _rooms(self, heights: Array, tops: Array, hidden: Array, cells: Array) -> tuple[Array, Array]:
        rig = self._rig
        shape = max(rig.foot_offset_m) * 1.2, rig.propeller_reach_m, rig.propeller_height_m - p.UNDER_PROPELLERS_M
        return _rooms(heights, tops, hidden, cells, self._around, shape)


@njit(cache=True, nogil=True)
def _rooms(
    heights: Array, tops: Array, hidden: Array, cells: Array, around: Array, shape: tuple[float, float, float]
) -> tuple[Array, Array]:
    """For each cell, how far a drone may miss it and still stand level with its propellers free; and its height."""
    feet_m, propellers_m, headroom_m = shape
    size, rooms, levels = len(heights), np.zeros(len(cells)), np.zeros(len(cells))
    for n in range(len(cells)):
        i, j = cells[n, 0], cells[n, 1]
        if not (0 <= i < size and 0 <= j < size) or np.isnan(heights[i, j]):
            continue
        level, room = heights[i, j], _MAX_ROOM_M
        for k in range(len(around)):
            a, b, distance = i + int(around[k, 0]), j + int(around[k, 1]), around[k, 2]
            to_strike = (distance - propellers_m) / _HARM_WEIGHT
            if to_strike > room or room <= 0:
                break
            inside = 0 <= a < size and 0 <= b < size
            height, top = (heights[a, b], tops[a, b]) if inside else (np.float32(np.nan), np.float32(-np.inf))
            if not inside or hidden[a, b] > level + headroom_m:
                room = min(room, to_strike + _HIDDEN_ROOM_M)
            if top > level + headroom_m:
                room = min(room, to_strike)
            elif top > level + _STEP_M or height < level - _STEP_M:
                room = min(room, distance - feet_m)
            elif np.isnan(height):
                room = min(room, distance - feet_m + (_UNSEEN_ROOM_M if distance > propellers_m else 0.0))
        rooms[n], levels[n] = room, level
    return rooms, levels
