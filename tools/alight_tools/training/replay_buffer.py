"""The flights kept for learning from."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from alight_tools.training.branches import PLATFORMS
from alight_tools.training.critic import Critic
from alight_tools.training.policy import MEMORY_SIZE, Outputs, Policy
from alight_tools.training.rollout import Trace
from alight_tools.training.scenes import MIRRORED_ANCHORS
from basestation.assistant.policy_inputs import DISPLACEMENT, STICK, VELOCITY

_VECTORS = ("previous_action", "action", "taught", "goal", "aim")
_POOL = 3  # batches are cut from this many times their size, sorted by length, so that little is padding


class Batch(dict[str, Tensor]):
    """The fields of Trace as (flights, time, ...) tensors, and `valid`, which is 0 in the padding."""

    @cached_property
    def previous(self) -> Tensor:
        before = functional.pad(self["state"][:, :-1], (0, 0, 1, 0))
        return torch.cat([before, self["previous_action"]], dim=-1)

    def through(self, policy: Policy) -> Outputs:
        return policy(self["state"], self.previous, torch.zeros(len(self["state"]), MEMORY_SIZE), self["goal"])

    def seen_by(self, critic: Critic) -> Tensor:
        return critic.situation(self["state"], self.previous, self["goal"])

    def mirrored(self, axis: int) -> "Batch":
        """The same flights with x, or y, reversed. Nothing in the task tells the two apart."""
        signs = torch.ones(4)
        signs[axis] = -1
        state = self["state"].clone()
        for vector in (DISPLACEMENT, VELOCITY, STICK):
            state[..., vector] *= signs[:3]
        platforms = state[..., PLATFORMS].unflatten(-1, (-1, 4))[..., MIRRORED_ANCHORS[axis], :]
        state[..., PLATFORMS] = (platforms * signs).flatten(-2)
        vectors = {name: self[name] * signs[: self[name].shape[-1]] for name in _VECTORS}
        return Batch(self | vectors | {"state": state})


class ReplayBuffer:
    """The latest flights, whole, since the networks have memory."""

    def __init__(self, capacity: int) -> None:
        self._flights: deque[dict[str, Tensor]] = deque(maxlen=capacity)

    def add(self, traces: Iterable[Trace], **extras: list[np.ndarray]) -> None:
        for n, trace in enumerate(traces):
            fields = trace._asdict() | {name: values[n] for name, values in extras.items()}
            fields["valid"] = np.ones(len(trace.state))
            self._flights.append({name: torch.tensor(values, dtype=torch.float32) for name, values in fields.items()})

    def sample(self, rng: Generator, size: int) -> Batch:
        pool = [self._flights[index] for index in rng.integers(len(self._flights), size=size * _POOL)]
        pool.sort(key=lambda flight: len(flight["valid"]))
        batch = _padded(pool[rng.integers(_POOL) * size :][:size])
        for axis in np.flatnonzero(rng.random(2) < 0.5).tolist():
            batch = batch.mirrored(axis)
        return batch

    def in_order(self, size: int = 64) -> Iterator[Batch]:
        """Every flight once, and not mirrored."""
        flights = list(self._flights)
        return (_padded(flights[first : first + size]) for first in range(0, len(flights), size))

    def state_dict(self) -> dict[str, object]:
        """Joined into a few tensors, which save far quicker than thousands."""
        joined = {name: torch.cat([f[name] for f in self._flights]) for name in self._flights[0]}
        return {"joined": joined, "lengths": [len(flight["valid"]) for flight in self._flights]}

    def load_state_dict(self, saved: dict) -> None:
        columns = {name: values.split(saved["lengths"]) for name, values in saved["joined"].items()}
        self._flights.extend(dict(zip(columns, parts, strict=True)) for parts in zip(*columns.values(), strict=True))


def _padded(flights: list[dict[str, Tensor]]) -> Batch:
    return Batch({name: pad_sequence([flight[name] for flight in flights], batch_first=True) for name in flights[0]})
