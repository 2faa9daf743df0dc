"""The policy network (section III-A-2, figure 5), with a goal output."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from alight.rig import MAX_SPEED_MPS
from alight_tools.training.cmvae import LATENT_SIZE, PlatformReader, dense
from alight_tools.training.recipe import Network
from alight_tools.training.scenes import ANCHORS_M
from basestation.assistant.policy_inputs import ALTITUDE, DISPLACEMENT, LATENT, STICK, VELOCITY

WIDTH = 128
SAME_PLATFORM_M = 0.25
STATE_SIZE = LATENT.start + LATENT_SIZE
MEMORY_SIZE = 2 * WIDTH + 3  # the LSTM's hidden and cell states, then the goal
_MOTION, _SCENE, _CANDIDATES = 15, 8, len(ANCHORS_M)
_FEATURES = _MOTION + _SCENE + 4 * _CANDIDATES


class Outputs(NamedTuple):
    velocity: Tensor  # the blend that it wants
    action: Tensor  # whatever averages with the stick to that, within the paper's limit
    goal: Tensor  # x and y from the drone, and height above the floor
    confidence: Tensor  # a logit
    aim: Tensor  # where it thinks the pilot is flying to; trained, but not exported
    candidates: Tensor  # the platforms that it chose among; likewise
    choice: Tensor  # and the log-probability of each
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

    def __init__(self, reader: PlatformReader, network: Network | None = None) -> None:
        super().__init__()
        self.network = network or Network()
        self.reader = reader.requires_grad_(False)
        self.scene = nn.Linear(LATENT_SIZE, _SCENE)
        self.current_branch = dense(_FEATURES, WIDTH, WIDTH)
        self.previous_branch = dense(_FEATURES + 3, WIDTH, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.trunk = nn.Sequential(nn.SiLU(), nn.Linear(2 * WIDTH, WIDTH), nn.SiLU())
        self.intent = nn.Linear(WIDTH, 2 + 1 + _CANDIDATES)
        self.filter = nn.Linear(WIDTH + 2, 1)
        self.steering = dense(WIDTH + 3 + _MOTION + 8, WIDTH, WIDTH // 2, 3 + 2 + 1)

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor, true_goal: Tensor | None = None) -> Outputs:
        """Only a network that is told the goal looks at `true_goal`."""
        hidden, cell, goal = memory.split([WIDTH, WIDTH, 3], dim=1)
        features, candidates = self._features(state)
        before = previous[..., :STATE_SIZE]
        past = torch.cat([self._features(before)[0], previous[..., STATE_SIZE:] - before[..., STICK]], dim=-1)
        recalled, hidden, cell = self.previous_branch(past), hidden[None].contiguous(), cell[None].contiguous()
        if self.network.lstm:
            recalled, (hidden, cell) = self.lstm(recalled, (hidden, cell))
        trunk = self.trunk(torch.cat([self.current_branch(features), 2 * recalled], dim=-1))
        aim, choice, picked = self._choose(trunk, candidates, state)
        if self.network.goal == "inferred":
            goals = self._follow(trunk, picked, state[..., DISPLACEMENT], goal)
            evidence = torch.cat([2 * picked[..., 3:] - 1, 2 * _length(goals - functional.pad(aim, (0, 1)))], dim=-1)
        else:
            evidence = torch.zeros_like(picked[..., :3])
            goals = true_goal if self.network.goal == "told" and true_goal is not None else evidence
        velocity, confidence = self._steer(torch.cat([trunk, evidence.detach()], dim=-1), state, goals.detach())
        action = (2 * velocity - state[..., STICK]).clamp(-MAX_SPEED_MPS, MAX_SPEED_MPS)
        memory = torch.cat([hidden[0], cell[0], goals[:, -1]], dim=1)
        return Outputs(velocity, action, goals, confidence, aim, candidates[..., :2], choice, memory)

    def _features(self, state: Tensor) -> tuple[Tensor, Tensor]:
        candidates = self.reader(state[..., LATENT])
        present = candidates[..., 3:].sigmoid()
        seen = torch.cat([2 * candidates[..., :3] * present, present], dim=-1).flatten(-2)
        return torch.cat([_motion(state), self.scene(state[..., LATENT]) / 2, seen], dim=-1), candidates

    def _choose(self, trunk: Tensor, candidates: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The pilot's aim, the log-odds of each platform in view, and the likeliest with the belief in it."""
        aim, reliance, scores = self.intent(trunk).split([2, 1, _CANDIDATES], dim=-1)
        places, present = candidates[..., :3], functional.logsigmoid(candidates[..., 3])
        # It prefers platforms near some point toward the aim, no further than stick and speed would carry the drone.
        # Given more freedom, it reads meanings into a stick that hold for its training pilots alone.
        coasting = 1.5 * _length(state[..., STICK]) + 0.4 * _length(state[..., VELOCITY])
        lead = aim * reliance.sigmoid()
        miss = (places[..., :2] - (lead * (coasting / _length(lead)).clamp(max=1)).unsqueeze(-2)).square().sum(dim=-1)
        choice = (0.6 * scores.tanh() - 14 * miss + present).log_softmax(dim=-1)
        # Several anchors may see the winner, and are averaged. Rivals never are: no platform stands between two.
        best = functional.one_hot(choice.argmax(dim=-1), _CANDIDATES).unsqueeze(-1).float()
        same = (_length(places - (best * places).sum(dim=-2, keepdim=True))[..., 0] < SAME_PLATFORM_M).float()
        weights = (
            3 * present - 6 * (places[..., :2] - self.reader.anchors[:, :2]).square().sum(dim=-1) + 1e4 * (same - 1)
        ).softmax(dim=-1)
        belief = (choice.exp() * same).sum(dim=-1, keepdim=True)
        picked = (weights.unsqueeze(-1) * torch.cat([places, present.exp().unsqueeze(-1)], dim=-1)).sum(dim=-2)
        return aim, choice, torch.cat([picked, belief], dim=-1).detach()

    def _follow(self, trunk: Tensor, picked: Tensor, displacement: Tensor, goal: Tensor) -> Tensor:
        """Smooth the pick and carry it by dead reckoning where the cameras lose it, but jump when it changes."""
        trust, seen = (
            self.filter(torch.cat([trunk, picked[..., 3:]], dim=-1)).sigmoid(),
            (picked[..., 3:4] > 0.8).float(),
        )
        moves = displacement * displacement.new_tensor([1.0, 1.0, 0.0])
        goals = []
        for place, gain, visible, move in zip(
            *(x.unbind(1) for x in (picked[..., :3], trust, seen, moves)), strict=True
        ):
            carried = goal - move
            jump = visible * (_length(place - carried.detach()) > SAME_PLATFORM_M).float()
            goal = carried + torch.maximum(gain, jump) * (place - carried)
            goals.append(goal)
        return torch.stack(goals, dim=1)

    def _steer(self, trunk: Tensor, state: Tensor, goal: Tensor) -> tuple[Tensor, Tensor]:
        """A learned gate mixes the stick with a proposed velocity, so that doing nothing is easy to learn."""
        offset, clearance, stick = goal[..., :2], state[..., ALTITUDE] - goal[..., 2:], state[..., STICK]
        relative = [2 * offset, (8 * offset).tanh(), 2 * _length(offset), (8 * _length(offset)).tanh()]
        inputs = torch.cat([trunk, _motion(state), *relative, 2 * clearance, (5 * clearance).tanh()], dim=-1)
        proposal, gates, confidence = self.steering(inputs).split([3, 2, 1], dim=-1)
        gate = (3 * torch.cat([gates[..., :1], gates], dim=-1)).sigmoid()
        # The paper's networks have none: without a goal loss or a teacher, it shuts early and passes no gradient again.
        return stick + (gate if self.network.goal == "inferred" else 0.5) * (proposal - stick), 3 * confidence
