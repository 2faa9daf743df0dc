"""TD3's critic. It sees what the actor sees and, since it never flies, the pilot's goal too (section III-A-2)."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from alight_tools.training import branches
from alight_tools.training.branches import Branches, goal_features, motion_features
from alight_tools.training.cmvae import dense
from basestation.assistant.policy_inputs import STICK

_WIDTH, _HEAD_WIDTH = 64, 128
_SITUATION, _CHOICE = _WIDTH + branches.MOTION_FEATURES + branches.GOAL_FEATURES, 7
_COST_UNIT = 5.0


class Critic(nn.Module):
    """Estimates the discounted cost to come. One that does not know the goal is the same network, given zeros."""

    def __init__(self, knows_goal: bool = True, lstm: bool = True) -> None:
        super().__init__()
        self.knows_goal = knows_goal
        self.branches = Branches(_WIDTH, lstm)
        # Layer normalisation keeps it from extrapolating wildly to actions that were never tried.
        first = nn.Linear(_SITUATION + _CHOICE, _HEAD_WIDTH), nn.LayerNorm(_HEAD_WIDTH), nn.SiLU()
        self.head = nn.Sequential(*first, dense(_HEAD_WIDTH, _HEAD_WIDTH, 1))

    def situation(self, state: Tensor, previous: Tensor, goal: Tensor) -> Tensor:
        """All that does not depend on the action, from (flights, time, ...) sequences."""
        told = goal_features(state, goal) * self.knows_goal
        return torch.cat([self.branches(state, previous)[0], motion_features(state), told], dim=-1)

    def forward(self, situation: Tensor, state: Tensor, action: Tensor) -> Tensor:
        stick = state[..., STICK]
        difference = ((action - stick).square().sum(dim=-1, keepdim=True) + 1e-3).sqrt()
        choice = [2 * (stick + action), action - stick, difference]
        return _COST_UNIT * self.head(torch.cat([situation, *choice], dim=-1))[..., 0]


class Twins(nn.Module):
    """Two critics, alike but for their random start."""

    def __init__(self, knows_goal: bool, lstm: bool) -> None:
        super().__init__()
        self.first, self.second = Critic(knows_goal, lstm), Critic(knows_goal, lstm)

    def __iter__(self) -> Iterator[Critic]:
        return iter((self.first, self.second))
