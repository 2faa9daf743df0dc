"""TD3's twin critics. They never fly, so they may know the pilot's goal (section III-A-2)."""

import torch
from torch import Tensor, nn

from alight_tools.training.cmvae import PlatformReader, dense
from alight_tools.training.replay_buffer import Batch
from basestation.assistant.policy_inputs import ALTITUDE, LATENT, STICK, VELOCITY

_WIDTH, _INPUTS = 128, 28
_COST_UNIT = 5.0


class Critics(nn.Module):
    """Given a `reader`, they know neither goal nor aim, and see the platform below as the policy does."""

    def __init__(self, twins: int = 2, reader: PlatformReader | None = None) -> None:
        super().__init__()
        self.reader = reader
        self.twins = nn.ModuleList(dense(_INPUTS, _WIDTH, _WIDTH, _WIDTH, 1) for _ in range(twins))

    def forward(self, batch: Batch, action: Tensor, twins: int = 2) -> Tensor:
        """(twins, flights, time) estimates of the discounted cost to come."""
        state, goal, aim, wants_platform = batch["state"], batch["goal"], batch["aim"], batch["flags"][..., :1]
        if self.reader is not None:
            below = self.reader(state[..., LATENT])[..., 0, :]
            wants_platform, aim = below[..., 3:].sigmoid(), torch.zeros_like(aim)
            goal = below[..., :3] * wants_platform
        offset, stick, clearance = goal[..., :2], state[..., STICK], state[..., ALTITUDE] - goal[..., 2:]
        distance, correction = offset.norm(dim=-1, keepdim=True), action - stick
        place = [offset, (5 * offset).tanh(), distance, (4 * distance).tanh(), clearance, (4 * clearance).tanh()]
        motion = [2 * state[..., VELOCITY], stick, batch["previous_action"], goal[..., 2:], aim.tanh()]
        choice = [stick + action, correction, (correction.square().sum(dim=-1, keepdim=True) + 1e-3).sqrt()]
        inputs = torch.cat([*place, *motion, wants_platform, *choice], dim=-1)
        return _COST_UNIT * torch.stack([twin(inputs)[..., 0] for twin in list(self.twins)[:twins]])
