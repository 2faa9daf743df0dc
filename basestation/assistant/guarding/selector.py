"""Owns the target: the platform that the pilot named or the policy chose, and the firm spot to land on."""

import math

import numpy as np

from alight.geometry import Array, planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.decision import Proposal
from basestation.assistant.descent import Descent, is_moving
from basestation.assistant.guarding import matching
from basestation.assistant.guarding.preview import Preview
from basestation.assistant.guarding.spots import has_room_below, is_too_late, spot_on, step_aside, step_reach_m
from basestation.assistant.guarding.wish import Wish
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.mapping.platforms import Platform
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping


class TargetSelector:
    """One descent's target. The guard makes another when the pilot pushes firmly or moves on."""

    def __init__(self, stopping: Stopping, descent: Descent, wish: Wish) -> None:
        self.platform: Platform | None = None
        self.spot: Array | None = None  # on the platform; without one, where it steps to
        self.doubt_s = 0.0  # for which the pilot has pushed against it, and the policy has doubted it
        self.stuck_s = 0.0  # for which it has stood still on the way to the platform
        self.may_hold = True  # False while the pilot keeps the throttle
        self.promised = False  # the target is what the pilot was shown as they hovered, and they have not moved on
        self._stopping, self._descent, self._wish = stopping, descent, wish
        self._abandoned = False  # the platform cannot be had, so it lands on whatever is firm
        self._chosen_at = np.zeros(3)  # where the drone was when it took the platform
        self._travelled_m = 0.0  # sideways, in this descent
        self._choices = 0  # how often it has taken a platform

    @property
    def refused(self) -> bool:
        return self._abandoned or self._wish.refused

    def abandon_platforms(self) -> None:
        self.drop_target()
        self._abandoned = True

    def drop_target(self) -> None:
        self.platform, self.spot, self.promised = None, None, False

    def keep_promise(self, now: Observation, preview: Preview) -> None:
        """Take what the pilot was shown as the target, until they push. Call in every step."""
        if planar_norm(now.stick) > (p.PUSHING_MPS if self.platform else p.QUIET_MPS):
            self.promised = False
        elif preview.settled and now.stick[2] <= -p.DELIBERATE_MPS and not (self.promised or self.platform):
            self.promised, self._chosen_at = True, now.position
            self.platform, self.spot = preview.platform, None if preview.platform or preview.in_place else preview.spot

    def update(
        self, now: Observation, elapsed_s: float, proposal: Proposal | None, terrain: Terrain, looked_s: float
    ) -> None:
        """Call while the pilot descends. They have done so for `looked_s` with no platform."""
        self._travelled_m += planar_norm(now.velocity) * elapsed_s * is_moving(now)
        if self.platform and self.spot is not None and np.abs(now.velocity).max() < p.QUIET_MPS:
            self.stuck_s += elapsed_s
        self.doubt_s = self.doubt_s + elapsed_s if self._is_doubted(now, proposal) else 0.0

        before, given_up = self.platform, self.refused or (self.doubt_s > p.DOUBT_S and not self._wish.platform)
        self.platform = None if given_up else self._choose(now, proposal, terrain, looked_s)
        if (before and before.id) != (self.platform and self.platform.id):
            self.spot, self._chosen_at, self.promised = None, now.position, False
            self._choices += self.platform is not None
        if self.platform:
            first = self.spot is None
            self.spot = spot_on(self.platform, self.spot, now.position, self._chosen_at, terrain)
            if not self.may_hold:  # it cannot wait over the edge, as it otherwise would
                safe_here = terrain.underfoot[0] is Footing.FIRM and not self.platform.top.covers(now.position)
                if self.spot is None or (first and safe_here and is_too_late(self.spot, now)):
                    self.abandon_platforms()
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
        held = self.platform and matching.found_again(self.platform, terrain)
        offset = _offset(held, position) if self.spot is None or not held else self.spot - position
        if proposal and self._wish.platform:
            return self._wish.platform
        if _is_committed(offset):
            return held
        if proposal is None:  # it finishes from memory what is already centred and low
            return held if planar_norm(offset) < p.COMMITTED_M / 2 and -offset[2] < p.LOOK_CLEARANCE_M else None
        if self.promised or (held and self._choices >= p.MAX_CHOICES and not pushing):
            return held

        below = matching.platforms_below(position, terrain)
        if proposal.confidence >= (p.SURE_CONFIDENCE if pushing or self._descent.between_pulses else p.TAKE_CONFIDENCE):
            meant = matching.nearest(below, proposal.goal, position, p.SNAP_M)
            # What has been put on the target is in the way, and no new platform.
            new = meant and not (held and (meant.id == held.id or held.top.covers(meant.top.middle)))
            crossing = pushing and looked_s > p.MAX_LOOK_S
            if meant and new:
                in_reach = matching.in_reach(meant, now, self._stopping, self._descent.began_at)
                return meant if in_reach and not crossing else None
        if held and (not pushing or planar_norm(offset) < p.SNAP_M or proposal.confidence >= p.KEEP_CONFIDENCE):
            return held
        if self._is_dithering(now, looked_s):
            return matching.nearest(below, position, position, p.REACH_M)
        if not pushing and has_looked(now, looked_s, self._descent):  # it will learn no more
            goal = proposal.goal if proposal.confidence >= p.KEEP_CONFIDENCE else position
            return matching.likeliest(goal, now, terrain, self._stopping, self._descent)
        return None

    def _spot_nearby(self, now: Observation, terrain: Terrain, looked_s: float) -> Array | None:
        """Without a platform: firm ground to step to if there is none below, or to settle on if the pilot dithers."""
        position = now.position
        reach_m = step_reach_m(self.refused)
        dithering = self._is_dithering(now, looked_s)
        if planar_norm(now.stick) > p.PUSHING_MPS and not dithering:
            return None
        kept = self.spot if self.spot is not None and planar_norm(self.spot - position) < 1.2 * reach_m else None
        stay = has_room_below(position, terrain) and not (dithering and is_moving(now))
        if kept is None and (stay or not (self.refused or has_looked(now, looked_s, self._descent))):
            return None
        return step_aside(position, kept, self.refused, terrain)


def has_looked(now: Observation, looked_s: float, descent: Descent) -> bool:
    """Whether a descent has waited long enough for the policy to choose."""
    return looked_s >= (p.MAX_LOOK_S if is_moving(now) or descent.between_pulses else p.MIN_LOOK_S)


def _offset(platform: Platform | None, position: Array) -> Array:
    return platform.top.landing_point(position) - position if platform else np.full(3, math.inf)


def _is_committed(offset: Array) -> bool:
    return bool(max(planar_norm(offset), -offset[2]) < p.COMMITTED_M)
