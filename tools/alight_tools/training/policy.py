"""The policy network (section III-A-2, figure 5), with a goal output."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from alight.rig import MAX_SPEED_MPS
from alight_tools.training.cmvae import LATENT as LATENT_SIZE
from alight_tools.training.cmvae import PlatformReader, dense
from alight_tools.training.scenes import ANCHORS_M
from basestation.assistant.policy_inputs import ALTITUDE, DISPLACEMENT, LATENT, STICK, VELOCITY

WIDTH = 128
STATE_SIZE = LATENT.start + LATENT_SIZE
MEMORY_SIZE = 2 * WIDTH + 3  # the LSTM's hidden and cell states, then the goal
_MOTION, _SCENE, _CANDIDATES = 15, 16, len(ANCHORS_M)
_FEATURES = _MOTION + _SCENE + 4 * _CANDIDATES


class Outputs(NamedTuple):
    velocity: Tensor  # the blend that it wants
    action: Tensor  # whatever averages with the stick to that, within the paper's limit
    goal: Tensor  # x and y from the drone, and height above the floor
    confidence: Tensor  # a logit
    aim: Tensor  # where it thinks the pilot is flying to; trained, but not exported
    memory: Tensor  # after the last step


def _length(vectors: Tensor) -> Tensor:
    return (vectors[..., :2].square().sum(dim=-1, keepdim=True) + 1e-6).sqrt()


def _motion(state: Tensor) -> Tensor:
    stick, velocity = state[..., STICK], state[..., VELOCITY]
    # The tanh tells a small stick from a centred one, which decides more than any larger difference.
    parts = [2 * state[..., ALTITUDE] - 2, 10 * state[..., DISPLACEMENT], 2 * velocity, 2 * stick, (8 * stick).tanh()]
    return torch.cat([*parts, 2 * _length(stick), 2 * _length(velocity)], dim=-1)


class Policy(nn.Module):
    """Takes (batch, time, ...) sequences. `reader` is the CM-VAE's and stays as it was trained."""

    def __init__(self, reader: PlatformReader) -> None:
        super().__init__()
        self.reader = reader.requires_grad_(False)
        self.scene = nn.Linear(LATENT_SIZE, _SCENE)
        self.current_branch = dense(_FEATURES, WIDTH, WIDTH)
        self.previous_branch = dense(_FEATURES + 3, WIDTH, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.trunk = nn.Sequential(nn.SiLU(), nn.Linear(2 * WIDTH, WIDTH), nn.SiLU())
        self.intent = nn.Linear(WIDTH, 2 + 2 + _CANDIDATES + 3 + 1)
        self.steering = dense(WIDTH + _MOTION + 8, WIDTH, WIDTH // 2, 3 + 2 + 1)

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor) -> Outputs:
        hidden, cell, goal = memory.split([WIDTH, WIDTH, 3], dim=1)
        features, candidates = self._features(state)
        before = previous[..., :STATE_SIZE]
        past = torch.cat([self._features(before)[0], previous[..., STATE_SIZE:] - before[..., STICK]], dim=-1)
        recalled, (hidden, cell) = self.lstm(
            self.previous_branch(past), (hidden[None].contiguous(), cell[None].contiguous())
        )
        trunk = self.trunk(torch.cat([self.current_branch(features), 2 * recalled], dim=-1))
        aim, goals = self._believe(trunk, candidates, state[..., DISPLACEMENT], goal)
        velocity, confidence = self._steer(trunk, state, goals.detach())
        action = (2 * velocity - state[..., STICK]).clamp(-MAX_SPEED_MPS, MAX_SPEED_MPS)
        return Outputs(velocity, action, goals, confidence, aim, torch.cat([hidden[0], cell[0], goals[:, -1]], dim=1))

    def _features(self, state: Tensor) -> tuple[Tensor, Tensor]:
        candidates = self.reader(state[..., LATENT])
        present = candidates[..., 3:].sigmoid()
        seen = torch.cat([2 * candidates[..., :3] * present, present], dim=-1).flatten(-2)
        return torch.cat([_motion(state), self.scene(state[..., LATENT]) / 2, seen], dim=-1), candidates

    def _believe(self, trunk: Tensor, candidates: Tensor, displacement: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        """Pick among the platforms in view, and filter that pick, carrying it along by dead reckoning."""
        aim, bias, scores, nudge, trust = self.intent(trunk).split([2, 2, _CANDIDATES, 3, 1], dim=-1)
        miss = (candidates[..., :2] - (aim + bias).unsqueeze(-2)).square().sum(dim=-1)
        weights = (2 * scores - 6 * miss + functional.logsigmoid(candidates[..., 3])).softmax(dim=-1)
        picked = (weights.unsqueeze(-1) * candidates[..., :3]).sum(dim=-2) + 0.1 * nudge
        trust = (2 * trust).sigmoid()
        added = trust * picked - (1 - trust) * displacement * displacement.new_tensor([1.0, 1.0, 0.0])
        goals = []
        for addition, kept in zip(added.unbind(1), (1 - trust).unbind(1), strict=True):
            goal = addition + kept * goal
            goals.append(goal)
        return aim, torch.stack(goals, dim=1)

    def _steer(self, trunk: Tensor, state: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        """A learned gate mixes the stick with a proposed velocity, so that doing nothing is easy to learn."""
        offset, clearance, stick = goal[..., :2], state[..., ALTITUDE] - goal[..., 2:], state[..., STICK]
        relative = [2 * offset, (8 * offset).tanh(), 2 * _length(offset), (8 * _length(offset)).tanh()]
        inputs = torch.cat([trunk, _motion(state), *relative, 2 * clearance, (5 * clearance).tanh()], dim=-1)
        proposal, gates, confidence = self.steering(inputs).split([3, 2, 1], dim=-1)
        gate = (3 * torch.cat([gates[..., :1], gates], dim=-1)).sigmoid()
        return stick + gate * (proposal - stick), 3 * confidence
