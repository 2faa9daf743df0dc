"""Our TD3 update, beside skrl's TD3_RNN driving our own networks on as many flights of the same length."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from alight_tools.bench.row import Row, rates, twice
from alight_tools.training.branches import STATE_SIZE
from alight_tools.training.critic import Critic
from alight_tools.training.policy import MEMORY_SIZE, Policy
from alight_tools.training.recipe import Td3Recipe
from alight_tools.training.replay_buffer import ReplayBuffer
from alight_tools.training.rollout import Trace
from alight_tools.training.td3 import Agent

_FLIGHTS, _TICKS = 64, 110  # a usual flight's
_WIDTHS = dict(zip(Trace._fields, (STATE_SIZE, 3, 3, 3, 3, 2, 3), strict=True))


def measure() -> Iterator[Row]:
    torch.set_num_threads(1)  # as in training, where the other core flies
    settings, rng = Td3Recipe(), np.random.default_rng(0)
    agent, kept, updates = Agent(Policy(), settings), ReplayBuffer(_FLIGHTS), itertools.count()
    traces = [Trace(*(rng.random((_TICKS, width)) for width in _WIDTHS.values())) for _ in range(_FLIGHTS)]
    kept.add(traces, cost=list(rng.random((_FLIGHTS, _TICKS))), timed_out=[np.zeros(_TICKS)] * _FLIGHTS)
    jobs: list[Callable[[], object]] = [lambda: agent.update(kept.sample(rng, settings.batch), next(updates))]
    try:
        jobs.append(_skrl(settings))
        peer = "skrl's TD3_RNN"
    except ImportError:
        peer = "skrl is missing; install the bench extra"
    ours, *theirs = rates(jobs, seconds=10)
    yield twice(
        f"TD3, {settings.batch} flights of {_TICKS} ticks", ours, "updates/s", theirs[0] if theirs else None, peer
    )


def _skrl(settings: Td3Recipe) -> Callable[[], object]:
    from gymnasium.spaces import Box
    from skrl.agents.torch.td3 import TD3_RNN
    from skrl.memories.torch import RandomMemory
    from skrl.models.torch import DeterministicMixin, Model
    from skrl.resources.noises.torch import GaussianNoise

    sizes = {"observation_space": 2 * STATE_SIZE + 3, "state_space": _WIDTHS["goal"], "action_space": 3}
    spaces: dict[str, Any] = {name: Box(-1.2, 1.2, (size,)) for name, size in sizes.items()} | {"device": "cpu"}

    class Wrapped(DeterministicMixin, Model):
        def __init__(self, actor: bool) -> None:
            Model.__init__(self, **spaces)
            DeterministicMixin.__init__(self)
            self.network = Policy() if actor else Critic()

        def get_specification(self) -> dict[str, Any]:
            return {"rnn": {"sequence_length": _TICKS, "sizes": [(1, 1, MEMORY_SIZE)]}}

        def compute(self, inputs: dict[str, Any], role: str = "") -> tuple[torch.Tensor, dict[str, Any]]:
            state, previous = (
                inputs["observations"].unflatten(0, (-1, _TICKS)).split([STATE_SIZE, STATE_SIZE + 3], dim=-1)
            )
            if isinstance(self.network, Policy):
                return self.network(state, previous, inputs["rnn"][0][0, ::_TICKS]).action.flatten(0, 1), {}
            goal, action = (inputs[name].unflatten(0, (-1, _TICKS)) for name in ("states", "taken_actions"))
            return self.network(self.network.situation(state, previous, goal), state, action).reshape(-1, 1), {}

    models = {
        prefix + role: Wrapped(role == "policy")
        for prefix in ("", "target_")
        for role in ("policy", "critic_1", "critic_2")
    }
    noise = {"mean": 0, "std": 0.08, "device": "cpu"}
    noises = {
        f"{kind}_noise{end}": value
        for kind in ("exploration", "smooth_regularization")
        for end, value in (("", GaussianNoise), ("_kwargs", noise))
    }
    options = {
        "batch_size": settings.batch,
        "grad_norm_clip": 1.0,
        "experiment": {"write_interval": 0, "checkpoint_interval": 0},
    }
    memory = RandomMemory(memory_size=_FLIGHTS * _TICKS, device="cpu")
    peer = TD3_RNN(models=models, memory=memory, cfg=options | noises, **spaces)
    peer.init()
    for tensor in memory.tensors.values():
        tensor.copy_(torch.rand(tensor.shape) * tensor.is_floating_point())
    memory.filled = True
    return lambda: peer.update(timestep=0, timesteps=1)
