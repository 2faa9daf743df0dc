"""Says where a descent would end, before it has a target."""

import math

import numpy as np

from alight.geometry import Array, planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.decision import Proposal
from basestation.assistant.descent import Descent, is_moving
from basestation.assistant.guarding import matching
from basestation.assistant.guarding.spots import has_room_below, spot_on, step_aside
from basestation.assistant.guarding.wish import Wish
from basestation.assistant.mapping.platforms import Platform
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping

_PERIOD_S = 0.09  # between searches for firm ground, which take far longer than the rest


class Preview:
    """The candidate that the pilot is shown. Once they have hovered over it, the selector keeps to it."""

    def __init__(self, stopping: Stopping, descent: Descent) -> None:
        self.platform: Platform | None = None
        self.spot: Array | None = None  # None if it would hold
        self.in_place = False  # the spot is right below
        self.settled = False  # the drone was at rest over it before the pilot pushed down
        self._stopping, self._descent = stopping, descent
        self._moved_at = self._agreed_at = self._updated_at = -math.inf
        self._asked: object = None

    def update(self, now: Observation, proposal: Proposal | None, terrain: Terrain, wish: Wish, refused: bool) -> None:
        last_heard_s = now.time - self._updated_at
        if is_moving(now) or last_heard_s > p.HOVERED_S:
            self._moved_at, self.settled = now.time, False
        asked = wish.platform and wish.platform.id, refused, proposal is None
        if asked != self._asked:
            self._agreed_at = -math.inf
        elif last_heard_s < _PERIOD_S:
            return
        self._asked, self._updated_at = asked, now.time

        likeliest = None
        if proposal and not refused:
            likeliest = wish.platform or matching.likeliest(proposal.goal, now, terrain, self._stopping, self._descent)
        same = (likeliest and likeliest.id) == (self.platform and self.platform.id)
        if same or now.time - self._agreed_at > p.SWITCH_S:
            self.platform, self._agreed_at = likeliest, now.time
        self._find_spot(now.position, terrain, refused, may_steer=proposal is not None)
        if self.spot is not None and _would_wait(self.spot, now.position, terrain, named=wish.platform is not None):
            self.spot = None
        if self.spot is None or not proposal:
            self.settled = False
        elif now.stick[2] > -p.DELIBERATE_MPS:
            self.settled = now.time - self._moved_at >= p.HOVERED_S

    def _find_spot(self, position: Array, terrain: Terrain, refused: bool, may_steer: bool) -> None:
        self.in_place = not self.platform and has_room_below(position, terrain)
        if self.platform:
            self.spot = spot_on(self.platform, None, position, position, terrain)
        elif self.in_place:
            self.spot = np.append(position[:2], terrain.underfoot[1])
        else:
            self.spot = step_aside(position, None, refused, terrain) if may_steer else None


def _would_wait(spot: Array, position: Array, terrain: Terrain, named: bool) -> bool:
    """Whether the guard would not take the way there. From low down, no more of that way comes into view."""
    low = position[2] - spot[2] < p.LOOK_CLEARANCE_M and planar_norm(spot - position) > p.OVER_SPOT_M
    return (low and not terrain.way_is_seen(spot)) or (named and terrain.is_blocked(spot))
