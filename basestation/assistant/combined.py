"""The learned policy, with the classical one standing in for platforms unlike any that the networks were trained on."""

from alight.geometry import Array, planar_norm
from basestation.assistant import trained_range
from basestation.assistant.classical import ClassicalPolicy
from basestation.assistant.decision import Proposal
from basestation.assistant.descent import Descent
from basestation.assistant.frame_synchronizer import FrameSynchronizer
from basestation.assistant.guarding.matching import nearest
from basestation.assistant.learned import LearnedPolicy
from basestation.assistant.mapping.surfaces import Surface
from basestation.assistant.models import Models
from basestation.assistant.observation import Observation
from basestation.assistant.parameters import COASTED_REACH_M, SNAP_M
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping

_MAP_ERROR_M = 0.01


class CombinedPolicy:
    """Ticks both policies, and gives the proposal of the one that suits the platform ahead."""

    def __init__(self, models: Models, stopping: Stopping, descent: Descent) -> None:
        self._learned, self._classical = LearnedPolicy(models), ClassicalPolicy(stopping, descent)
        self.period_s = self._learned.period_s
        narrowest_m, widest_m = (share * models.manifest.platform_width_m for share in trained_range.WIDTH_SHARES)
        self._narrowest_m, self._widest_m = narrowest_m - _MAP_ERROR_M, widest_m + _MAP_ERROR_M

    def forget(self) -> None:
        self._learned.forget()
        self._classical.forget()

    def tick(
        self, now: Observation, flown: Array, synchronizer: FrameSynchronizer, terrain: Terrain
    ) -> Proposal | None:
        learned = self._learned.tick(now, flown, synchronizer, terrain)
        classical = self._classical.tick(now, flown, synchronizer, terrain)
        ahead = nearest(terrain.platforms, classical.goal, now.position, SNAP_M)
        if learned is None or ahead is None or planar_norm(classical.goal - now.position) > COASTED_REACH_M:
            return learned
        return learned if self._is_familiar(ahead.top, terrain) else classical

    def _is_familiar(self, top: Surface, terrain: Terrain) -> bool:
        sized = self._narrowest_m <= top.lengths[0] and top.lengths[1] <= self._widest_m
        rise_m = 0.0 if top.base_m is None else top.middle[2] - top.base_m
        raised = trained_range.LOWEST_M - _MAP_ERROR_M < rise_m < trained_range.TALLEST_M
        return sized and raised and top.dark_round is None and terrain.is_open(top.middle, trained_range.OPEN_GROUND_M)
