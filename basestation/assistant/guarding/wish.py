"""What the pilot has said with the direction pad, or by refusing platforms."""

import math

from alight.geometry import Array, planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.decision import Choice
from basestation.assistant.guarding.matching import found_again, platforms_below
from basestation.assistant.mapping.platforms import Platform
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain


class Wish:
    """The pilot's own choice, which outranks any policy's and outlasts a descent."""

    def __init__(self) -> None:
        self.platform: Platform | None = None
        self.refused = False
        self._nearest_m = math.inf  # that the drone has been to the platform

    @property
    def choice(self) -> Choice:
        return Choice.NAMED if self.platform else Choice.REFUSED if self.refused else Choice.INFERRED

    def name_next(self, direction: Array, origin: Array, position: Array, terrain: Terrain) -> bool:
        """Name the platform that lies most nearly next from `origin` along this unit vector, if there is one."""
        best, least = None, math.inf
        for platform in platforms_below(position, terrain):
            x, y = platform.top.landing_point(origin)[:2] - origin[:2]
            along, across = x * direction[0] + y * direction[1], abs(x * direction[1] - y * direction[0])
            # The four directions overlap a little, so that no platform lies between two of them.
            ahead = along > p.OVER_SPOT_M and across < 1.5 * along
            if ahead and (distance := along + p.ACROSS_WEIGHT * across) < least:
                best, least = platform, distance
        if best:
            self.platform, self.refused, self._nearest_m = best, False, math.inf
        return best is not None

    def update(self, now: Observation, terrain: Terrain) -> None:
        """The name lapses when the pilot leaves the platform behind, or pushes firmly away from it on the way down."""
        self.platform = self.platform and found_again(self.platform, terrain)
        if not self.platform:
            return
        offset = self.platform.top.landing_point(now.position) - now.position
        distance = planar_norm(offset)
        self._nearest_m = min(self._nearest_m, distance)
        firm = planar_norm(now.stick) >= p.FIRM_MPS and now.stick[2] < -p.DESCENDING_MPS
        left = distance > max(p.REACH_M, self._nearest_m + p.LEFT_BEHIND_M)
        steered = now.stick[2] < -p.DESCENDING_MPS and planar_norm(now.stick) <= p.PUSHING_MPS
        if (left and not steered) or (firm and now.stick[:2] @ offset[:2] < 0):
            self.platform = None
        elif left:  # it is coasting from an earlier target, through no wish of the pilot's
            self._nearest_m = distance
