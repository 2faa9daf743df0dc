"""The CM-VAE's encoder and the LSTM policy, for one flight."""

import numpy as np

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from basestation.assistant.decision import Proposal
from basestation.assistant.frame_synchronizer import FrameSynchronizer
from basestation.assistant.models import Models
from basestation.assistant.observation import Observation
from basestation.assistant.policy_inputs import PolicyInputs
from basestation.assistant.terrain import Terrain
from basestation.assistant.views import ground_views

_ONLY_ROW = np.array([0])


class LearnedPolicy:
    """Runs a model folder's networks. They get heights from the ground round the drone, wherever that is."""

    def __init__(self, models: Models) -> None:
        self.period_s = models.manifest.period_s
        self._models = models
        self.forget()

    def forget(self) -> None:
        self._inputs = PolicyInputs(1, self._models.manifest.latent_size)
        self._memory = np.zeros((1, self._models.manifest.memory_size), np.float32)

    def tick(
        self, now: Observation, flown: Array, synchronizer: FrameSynchronizer, terrain: Terrain
    ) -> Proposal | None:
        """None if the networks gave something that is not a number."""
        position, ground_m = now.position[None], terrain.ground_m
        views = ground_views([synchronizer.clouds], synchronizer.position[None], ground_m)
        latent = self._models.encode(views, position[:, 2:] - ground_m)
        motion = position, now.velocity[None], now.stick[None]
        inputs = self._inputs.tick(_ONLY_ROW, *motion, latent, flown[None], ground_m)
        action, goal, confidence, memory = outputs = self._models.act(*inputs, self._memory)
        if not np.isfinite(np.concatenate(outputs, axis=1)).all():
            self._memory = np.zeros_like(self._memory)
            return None
        self._memory = memory
        action = np.clip(action[0].astype(float), -MAX_SPEED_MPS, MAX_SPEED_MPS)
        return Proposal(action, goal[0] + np.append(now.position[:2], ground_m), float(confidence[0, 0]))
