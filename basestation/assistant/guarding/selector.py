"""Owns the target: the platform that the policy chose, found on the map, and the firm spot to land on."""

import math
from collections.abc import Iterable

import numpy as np

from alight.geometry import Array, limit_norm, planar_norm, ramp
from basestation.assistant import parameters as p
from basestation.assistant.decision import Proposal
from basestation.assistant.descent import Descent
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.mapping.platforms import Platform
from basestation.assistant.mapping.surfaces import LARGE_M, RAISED_M
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping


class TargetSelector:
    """One descent's target. The guard makes another when the pilot pushes firmly or moves on."""

    def __init__(self, stopping: Stopping, descent: Descent) -> None:
        self.platform: Platform | None = None
        self.spot: Array | None = None  # on the platform; without one, where it steps to
        self.doubt_s = 0.0  # for which the pilot has pushed against it, and the policy has doubted it
        self.refused = False  # the pilot has given up platforms, to land on whatever is firm
        self.stuck_s = 0.0  # for which it has stood still on the way to the platform
        self.may_hold = True  # False while the pilot keeps the throttle
        self._stopping, self._descent = stopping, descent
        self._chosen_at = np.zeros(3)  # where the drone was when it took the platform
        self._travelled_m = 0.0  # sideways, in this descent

    def refuse_platforms(self) -> None:
        self.platform, self.spot, self.refused = None, None, True

    def update(
        self, now: Observation, elapsed_s: float, proposal: Proposal | None, terrain: Terrain, looked_s: float
    ) -> None:
        """Call while the pilot descends. They have done so for `looked_s` with no platform."""
        self._travelled_m += planar_norm(now.velocity) * elapsed_s * is_moving(now)
        if self.platform and self.spot is not None and np.abs(now.velocity).max() < p.QUIET_MPS:
            self.stuck_s += elapsed_s
        self.doubt_s = self.doubt_s + elapsed_s if self._is_doubted(now, proposal) else 0.0

        before, given_up = self.platform, self.refused or self.doubt_s > p.DOUBT_S
        self.platform = None if given_up else self._choose(now, proposal, terrain, looked_s)
        if (before and before.id) != (self.platform and self.platform.id):
            self.spot, self._chosen_at = None, now.position
        if self.platform:
            first = self.spot is None
            self.spot = _spot_on(self.platform, self.spot, now.position, self._chosen_at, terrain)
            if not self.may_hold and (self.spot is None or (first and _too_late(self.spot, now, terrain))):
                self.refuse_platforms()  # it could not wait over the edge, as it otherwise would
        if not self.platform:
            self.spot = self._spot_nearby(now, terrain, looked_s) if proposal else None

    def _is_doubted(self, now: Observation, proposal: Proposal | None) -> bool:
        """Whether the pilot's push seems to be a change of mind."""
        # Close over a platform the networks see too little to judge a slight push.
        close = _is_committed(_offset(self.platform, now.position))
        pushing = planar_norm(now.stick) > (p.INSISTING_MPS if close else p.PUSHING_MPS)
        unsure = proposal is not None and proposal.confidence < p.KEEP_CONFIDENCE
        return pushing and (unsure or self.stuck_s > p.STALEMATE_S)

    def _is_dithering(self, now: Observation, looked_s: float) -> bool:
        """Whether the pilot has long been flying to and fro about one place, and will never come to rest."""
        began_at = self._descent.began_at
        if began_at is None or looked_s < p.MAX_LOOK_S or planar_norm(now.stick) > p.INSISTING_MPS:
            return False
        return self._travelled_m > p.DITHER_M + 2 * planar_norm(now.position - began_at)

    def _choose(
        self, now: Observation, proposal: Proposal | None, terrain: Terrain, looked_s: float
    ) -> Platform | None:
        position, pushing = now.position, planar_norm(now.stick) > p.PUSHING_MPS
        held = self.platform and _found_again(self.platform, terrain)
        offset = _offset(held, position) if self.spot is None or not held else self.spot - position
        if _is_committed(offset):
            return held
        if proposal is None:  # it finishes from memory what is already centred and low
            return held if planar_norm(offset) < p.COMMITTED_M / 2 and -offset[2] < p.LOOK_CLEARANCE_M else None

        # From below its top, only a platform's side is in reach.
        below = [platform for platform in terrain.platforms if position[2] > platform.top.middle[2] - p.TOUCHING_M]
        if proposal.confidence >= (p.SURE_CONFIDENCE if pushing else p.TAKE_CONFIDENCE):
            meant = _nearest(below, proposal.goal, position, p.SNAP_M)
            # What has been put on the target is in the way, and no new platform.
            new = meant and not (held and (meant.id == held.id or held.top.covers(meant.top.middle)))
            crossing = pushing and looked_s > p.MAX_LOOK_S
            if meant and new:
                return meant if self._in_reach(meant, now) and not crossing else None
        if held and (not pushing or planar_norm(offset) < p.SNAP_M or proposal.confidence >= p.KEEP_CONFIDENCE):
            return held
        if self._is_dithering(now, looked_s):
            return _nearest(below, position, position, p.REACH_M)
        if not pushing and has_looked(now, looked_s):  # a pilot who has stopped over a platform needs no guessing
            under = terrain.surface_at(position)
            over = [platform for platform in below if platform.top is under]
            astride = [platform for platform in below if platform.top.covers(position, terrain.foot_reach_m)]
            return over[0] if over else _nearest(astride, position, position, p.REACH_M)
        return None

    def _in_reach(self, platform: Platform, now: Observation) -> bool:
        point, began_at = platform.top.landing_point(now.position), self._descent.began_at
        settled = planar_norm(now.stick) < p.QUIET_MPS and planar_norm(now.velocity) < p.GENTLE_MPS
        coasted = settled and began_at is not None and planar_norm(point - began_at) < p.REACH_M
        aim = self._stopping.aim(now.position, now.velocity, now.stick)
        return planar_norm(point[:2] - aim) < (p.COASTED_REACH_M if coasted else p.REACH_M)

    def _spot_nearby(self, now: Observation, terrain: Terrain, looked_s: float) -> Array | None:
        """Without a platform: firm ground to step to if there is none below, or to settle on if the pilot dithers."""
        position = now.position
        reach_m = p.LONG_STEP_REACH_M if self.refused else p.STEP_REACH_M
        dithering = self._is_dithering(now, looked_s)
        if planar_norm(now.stick) > p.PUSHING_MPS and not dithering:
            return None
        kept = self.spot if self.spot is not None and planar_norm(self.spot - position) < 1.2 * reach_m else None
        stay = has_room_below(position, terrain) and not (dithering and is_moving(now))
        if kept is None and (stay or not (self.refused or has_looked(now, looked_s))):
            return None
        choices = (
            (kept, 0.0, p.WIDE_MARGIN_M - p.LANDING_MARGIN_M),
            (kept, p.OVER_SPOT_M, p.WIDE_MARGIN_M),
            (kept, 0.0, p.KEPT_MARGIN_M),
            (position, reach_m, p.WIDE_MARGIN_M),
            (position, reach_m, p.AMPLE_MARGIN_M),
        )
        return _first_firm(choices, terrain)


def has_room_below(position: Array, terrain: Terrain) -> bool:
    """Whether it may land where it is. It needs less margin once it is too low to drift far."""
    footing, height = terrain.underfoot
    if footing is not Footing.FIRM:
        return False
    high = ramp(position[2] - height, p.MIN_HOLD_CLEARANCE_M, p.HOLD_CLEARANCE_M)
    margin_m = p.LANDING_MARGIN_M + high * (p.AMPLE_MARGIN_M - p.LANDING_MARGIN_M)
    return terrain.footing(position, margin_m)[0] is Footing.FIRM


def has_looked(now: Observation, looked_s: float) -> bool:
    """Whether a descent has waited long enough for the policy to choose."""
    return looked_s >= (p.MAX_LOOK_S if is_moving(now) else p.MIN_LOOK_S)


def is_moving(now: Observation) -> bool:
    return max(planar_norm(now.velocity), planar_norm(now.stick)) > p.SLOW_MPS


def _offset(platform: Platform | None, position: Array) -> Array:
    return platform.top.landing_point(position) - position if platform else np.full(3, math.inf)


def _too_late(spot: Array, now: Observation, terrain: Terrain) -> bool:
    """Whether the pilot's descent would end on the way to a spot, where it now ends on firm ground."""
    offset = spot - now.position
    needed_s = planar_norm(offset) / p.APPROACH_MPS + p.SETTLING_S
    firm, height = terrain.underfoot
    return firm is Footing.FIRM and height < spot[2] - RAISED_M and offset[2] / now.stick[2] < needed_s


def _is_committed(offset: Array) -> bool:
    return bool(max(planar_norm(offset), -offset[2]) < p.COMMITTED_M)


def _nearest(platforms: list[Platform], point: Array, position: Array, reach_m: float) -> Platform | None:
    def distance(platform: Platform) -> float:
        return planar_norm(platform.top.landing_point(position)[:2] - point[:2])

    return min((platform for platform in platforms if distance(platform) < reach_m), key=distance, default=None)


def _found_again(held: Platform, terrain: Terrain) -> Platform | None:
    """The platform as it is now. One that is covered stays as it was; one that has gone or grown large is lost."""
    for platform in terrain.platforms:
        if platform.id == held.id:
            return platform
    there = terrain.surface_at(held.top.middle)
    if there is None:
        return held
    rise = there.middle[2] - held.top.middle[2]
    return None if rise < -RAISED_M or (rise < RAISED_M and there.large) else held


def _spot_on(
    platform: Platform, spot: Array | None, position: Array, came_from: Array, terrain: Terrain
) -> Array | None:
    """The middle, or as near it as there is room. An earlier spot is kept while it will do."""
    top = platform.top
    middle = top.landing_point(position)
    kept = middle if spot is None else spot
    near_middle = planar_norm(kept - middle) < 2 * p.NEAR_MIDDLE_M
    # On ground without depth, a person in black may stand unseen at the far edge, so it stops short of the middle.
    short = limit_norm(came_from[:2] - middle[:2], max(terrain.berth_m - top.lengths[0] / 2, 0.0))
    # A black thing is larger than it shows, which leaves no room for the tight margins.
    tight = not terrain.is_dark_near(middle, top.lengths[0] / 2 - p.KEPT_MARGIN_M)
    choices = (
        (None if top.dark_round is None else middle[:2] + short, planar_norm(short), p.AMPLE_MARGIN_M),
        (middle, 0.0, p.AMPLE_MARGIN_M),
        (kept, 0.0, p.KEPT_MARGIN_M),
        (middle, min(top.lengths[1], LARGE_M) / 2, p.AMPLE_MARGIN_M),
        (middle if tight else None, p.NEAR_MIDDLE_M, p.TIGHT_MARGIN_M),
        (kept if tight and near_middle and spot is not None else None, 0.0, p.LANDING_MARGIN_M),
    )
    return _first_firm(choices, terrain, middle[2])


def _first_firm(
    choices: Iterable[tuple[Array | None, float, float]], terrain: Terrain, height: float | None = None
) -> Array | None:
    """Each choice says where to look, how far round that, and with what margin."""
    spots = (terrain.nearest_firm(at, reach, margin, height) for at, reach, margin in choices if at is not None)
    return next((spot for spot in spots if spot is not None), None)
