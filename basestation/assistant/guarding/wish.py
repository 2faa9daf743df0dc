"""What the pilot has said with the direction pad, or by refusing platforms."""

from alight.geometry import planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.decision import Choice
from basestation.assistant.guarding.matching import found_again
from basestation.assistant.mapping.platforms import Platform
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain


class Wish:
    """The pilot's own choice, which outranks any policy's and outlasts a descent."""

    def __init__(self) -> None:
        self.platform: Platform | None = None
        self.refused = False
        self._away_m = 0.0  # that the stick has asked to go from the platform

    @property
    def choice(self) -> Choice:
        return Choice.NAMED if self.platform else Choice.REFUSED if self.refused else Choice.INFERRED

    def name(self, platform: Platform) -> None:
        self.platform, self.refused, self._away_m = platform, False, 0.0

    def update(self, now: Observation, elapsed_s: float, terrain: Terrain) -> None:
        """The name lapses when the pilot flies out of reach, or pushes firmly away on the way down."""
        self.platform = self.platform and found_again(self.platform, terrain)
        if not self.platform:
            return
        offset = self.platform.top.landing_point(now.position) - now.position
        distance, push, descending = planar_norm(offset), planar_norm(now.stick), now.stick[2] < -p.DESCENDING_MPS
        away_mps = -float(now.stick[:2] @ offset[:2]) / max(distance, 1e-3)
        if push > (p.PUSHING_MPS if descending else p.QUIET_MPS):
            self._away_m = max(self._away_m + away_mps * elapsed_s, 0.0)
        left = distance > p.REACH_M and self._away_m > p.LEFT_BEHIND_M
        if left or (descending and push >= p.FIRM_MPS and away_mps > 0):
            self.platform = None
