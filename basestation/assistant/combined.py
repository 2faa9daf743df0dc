"""The learned policy, with the classical one standing in for platforms unlike any that the networks were trained on."""

from alight.geometry import Array, planar_norm
from basestation.assistant.classical import ClassicalPolicy
from basestation.assistant.decision import Proposal
from basestation.assistant.learned import LearnedPolicy
from basestation.assistant.mapping.surfaces import Surface
from basestation.assistant.mapping.world_map import TALLEST_TRAINED_M
from basestation.assistant.models import Models
from basestation.assistant.observation import Observation
from basestation.assistant.senses import Senses
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping

_TRAINED_WIDTHS = (0.88, 1.52)  # times the models' usual width, with the map's error
_LOWEST_TRAINED_M = 0.07
_OPEN_GROUND_M = 0.75  # from the middle; in training, nothing tall stood this near


class CombinedPolicy:
    """Ticks both policies, and gives the proposal of the one that suits the platform ahead."""

    def __init__(self, models: Models, stopping: Stopping) -> None:
        self._learned, self._classical = LearnedPolicy(models), ClassicalPolicy(stopping)
        self.period_s = self._learned.period_s
        self._narrowest_m, self._widest_m = (share * models.manifest.platform_width_m for share in _TRAINED_WIDTHS)

    def tick(self, now: Observation, flown: Array, senses: Senses, terrain: Terrain) -> Proposal | None:
        learned = self._learned.tick(now, flown, senses, terrain)
        classical = self._classical.tick(now, flown, senses, terrain)
        if learned is None or classical.confidence <= learned.confidence:
            return learned
        tops = (platform.top for platform in terrain.platforms)
        top = min(tops, key=lambda top: planar_norm(top.landing_point(now.position) - classical.goal))
        return learned if self._is_familiar(top, terrain) else classical

    def _is_familiar(self, top: Surface, terrain: Terrain) -> bool:
        sized = self._narrowest_m <= top.lengths[0] and top.lengths[1] <= self._widest_m
        raised = top.base_m is not None and _LOWEST_TRAINED_M < top.middle[2] - top.base_m < TALLEST_TRAINED_M
        return sized and raised and top.dark_round is None and terrain.is_open(top.middle, _OPEN_GROUND_M)
