"""The body that the actor and the critics share in design (section III-A-2, figure 5), and what they are fed."""

import torch
from torch import Tensor, nn

from alight_tools.training.cmvae import dense
from alight_tools.training.scenes import ANCHORS_M
from basestation.assistant.policy_inputs import ALTITUDE, DISPLACEMENT, LATENT, STICK, VELOCITY

# In place of the latent, a state holds the platforms that the CM-VAE reads from it.
PLATFORMS, PLATFORM_COUNT = LATENT, len(ANCHORS_M)
STATE_SIZE = LATENT.start + 4 * PLATFORM_COUNT
MOTION_FEATURES, GOAL_FEATURES = 18, 8
_FEATURES = MOTION_FEATURES + 4 * PLATFORM_COUNT + 2


class Branches(nn.Module):
    """One branch for the current state, and one through an LSTM for the previous state and action."""

    def __init__(self, width: int, lstm: bool = True) -> None:
        super().__init__()
        self.current = dense(_FEATURES, width, width)
        self.previous = dense(_FEATURES + 3, width, width)
        self.lstm = nn.LSTM(width, width, batch_first=True) if lstm else None
        self.joined = nn.Sequential(nn.SiLU(), nn.Linear(2 * width, width), nn.SiLU())

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """Takes (batch, time, ...) sequences. The memory is the LSTM's hidden and cell states; None is zeros."""
        before, action = previous.split([STATE_SIZE, 3], dim=-1)
        recalled = self.previous(torch.cat([_features(before), action - before[..., STICK]], dim=-1))
        if self.lstm is not None:
            states = None if memory is None else tuple(half.contiguous() for half in memory[None].chunk(2, dim=-1))
            recalled, states = self.lstm(recalled, states)
            memory = torch.cat(states, dim=-1)[0]
        return self.joined(torch.cat([self.current(_features(state)), 2 * recalled], dim=-1)), memory


def two_scales(values: Tensor) -> Tensor:
    """Each value twice: as it is, and magnified near zero, where centimetres decide."""
    return torch.cat([2 * values, (8 * values).tanh()], dim=-1)


def length(vectors: Tensor) -> Tensor:
    """Of the horizontal part, with a gradient at zero."""
    return (vectors[..., :2].square().sum(dim=-1, keepdim=True) + 1e-6).sqrt()


def platforms_in(state: Tensor) -> tuple[Tensor, Tensor]:
    """Each platform's x and y from the drone and its height; and the chance that it is there."""
    places, chances = state[..., PLATFORMS].unflatten(-1, (PLATFORM_COUNT, 4)).split([3, 1], dim=-1)
    return places, chances


def motion_features(state: Tensor) -> Tensor:
    stick, velocity = state[..., STICK], state[..., VELOCITY]
    parts = [2 * state[..., ALTITUDE] - 2, 10 * state[..., DISPLACEMENT], two_scales(velocity), two_scales(stick)]
    return torch.cat([*parts, 2 * length(stick), 2 * length(velocity)], dim=-1)


def goal_features(state: Tensor, goal: Tensor) -> Tensor:
    return two_scales(torch.cat([goal[..., :2], length(goal), state[..., ALTITUDE] - goal[..., 2:]], dim=-1))


def _features(state: Tensor) -> Tensor:
    places, chances = platforms_in(state)
    seen = torch.cat([2 * places * chances, chances], dim=-1).flatten(-2)
    return torch.cat([motion_features(state), seen, (8 * places[..., 0, :2]).tanh()], dim=-1)
