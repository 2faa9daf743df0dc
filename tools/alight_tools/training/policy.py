"""The actor (section III-A-2, figure 5), with a goal output."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from alight.rig import MAX_SPEED_MPS
from alight_tools.training import branches
from alight_tools.training.branches import Branches, goal_features, motion_features, platforms_in, two_scales
from alight_tools.training.cmvae import dense
from alight_tools.training.recipe import Network
from basestation.assistant.policy_inputs import STICK

WIDTH = 128
MEMORY_SIZE = 2 * WIDTH
_CONTEXT = 16


class Belief(NamedTuple):
    """What the goal head infers."""

    goal: Tensor  # x and y from the drone, and height above the floor
    confidence: Tensor  # a logit
    aim: Tensor  # where it thinks the pilot is flying to; trained, but not exported
    scores: Tensor  # of the platforms in view; likewise


class Outputs(NamedTuple):
    """What the policy gives for each tick."""

    velocity: Tensor  # the blend that it wants
    action: Tensor  # whatever averages with the stick to that, within the paper's limit
    goal: Tensor  # these four are the Belief
    confidence: Tensor
    aim: Tensor
    scores: Tensor
    memory: Tensor  # after the last step


class Policy(nn.Module):
    """Figure 5's two branches, a head that infers the goal, and a head that flies to it."""

    def __init__(self, network: Network | None = None) -> None:
        super().__init__()
        self.network = network or Network()
        self.branches = Branches(WIDTH, self.network.lstm)
        self.goal_head = GoalHead()
        self.action_head = dense(WIDTH + branches.MOTION_FEATURES + branches.GOAL_FEATURES, WIDTH, WIDTH // 2, 3 + 2)

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor, true_goal: Tensor | None = None) -> Outputs:
        """Takes (batch, time, ...) sequences. Only a network that is told the goal looks at `true_goal`."""
        joined, memory = self.branches(state, previous, memory)
        stick, inferring = state[..., STICK], self.network.goal == "inferred"
        if inferring:
            goal, confidence, aim, scores = self.goal_head(joined, state)
        else:
            goal = confidence = aim = scores = torch.zeros_like(stick)
            goal = true_goal if self.network.goal == "told" and true_goal is not None else goal

        inputs = torch.cat([joined, motion_features(state), goal_features(state, goal.detach())], dim=-1)
        proposed, gates = self.action_head(inputs).split([3, 2], dim=-1)
        # The gates make it easy to leave the stick alone. Without a teacher they shut early, and never open again.
        share = (3 * torch.cat([gates[..., :1], gates], dim=-1)).sigmoid() if inferring else 0.5
        velocity = stick + share * (proposed - stick)
        action = (2 * velocity - stick).clamp(-MAX_SPEED_MPS, MAX_SPEED_MPS)
        return Outputs(velocity, action, goal, confidence, aim, scores, memory)


class GoalHead(nn.Module):
    """Attends to one of the platforms in view, and mixes its place with the place that the LSTM remembers."""

    def __init__(self) -> None:
        super().__init__()
        self.intent = nn.Linear(WIDTH, 2 + _CONTEXT)
        self.scorer = dense(4 + 4 + 2 + _CONTEXT, 64, 64, 1)
        self.refiner = dense(WIDTH + 6 + 2, 64, 3 + 2 + 1)

    def forward(self, joined: Tensor, state: Tensor) -> Belief:
        places, chances = platforms_in(state)
        aim, context = self.intent(joined).unsqueeze(-2).split([2, _CONTEXT], dim=-1)
        where = [two_scales(places[..., :2] - aim), two_scales(places[..., :2]), chances, (chances + 0.01).log() / 2]
        contexts = context.repeat(1, 1, branches.PLATFORM_COUNT, 1)
        scores = 3 * self.scorer(torch.cat([*where, contexts], dim=-1))[..., 0]

        # The best alone, and no average: there is no platform between two platforms.
        attention = functional.one_hot(scores.argmax(dim=-1), branches.PLATFORM_COUNT).unsqueeze(-1).float()
        seen, chance = (attention * places).sum(dim=-2), (attention * chances).sum(dim=-2)
        lead = scores.detach().softmax(dim=-1).amax(dim=-1, keepdim=True)
        refined = self.refiner(torch.cat([joined, two_scales(seen), chance, lead], dim=-1))
        remembered, gates, confidence = refined.split([3, 2, 1], dim=-1)
        share = (3 * torch.cat([gates[..., :1], gates], dim=-1) - 2).sigmoid()
        return Belief(seen + share * (remembered / 4 - seen), 3 * confidence, aim[..., 0, :], scores)
