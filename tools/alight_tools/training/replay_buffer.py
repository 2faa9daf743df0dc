"""The flights kept for learning from."""

from collections import deque
from collections.abc import Iterable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from alight_tools.training.policy import MEMORY_SIZE, Outputs, Policy
from alight_tools.training.rollout import Trace

_POOL = 3  # batches are cut from this many times their size, sorted by length, so that little is padding


class Batch(dict[str, Tensor]):
    """The fields of Trace as (flights, time, ...) tensors, and `valid`, which is 0 in the padding."""

    def through(self, policy: Policy) -> Outputs:
        state = self["state"]
        before = torch.cat([torch.zeros_like(state[:, :1]), state[:, :-1]], dim=1)
        previous = torch.cat([before, self["previous_action"]], dim=-1)
        return policy(state, previous, state.new_zeros(len(state), MEMORY_SIZE), self["goal"])


class ReplayBuffer:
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
        chosen = pool[rng.integers(_POOL) * size :][:size]
        return Batch({name: pad_sequence([f[name] for f in chosen], batch_first=True) for name in chosen[0]})

    def state_dict(self) -> dict[str, object]:
        """Joined into a few tensors, which save far quicker than thousands."""
        joined = {name: torch.cat([f[name] for f in self._flights]) for name in self._flights[0]}
        return {"joined": joined, "lengths": [len(flight["valid"]) for flight in self._flights]}

    def load_state_dict(self, saved: dict) -> None:
        columns = {name: values.split(saved["lengths"]) for name, values in saved["joined"].items()}
        self._flights.extend(dict(zip(columns, parts, strict=True)) for parts in zip(*columns.values(), strict=True))
