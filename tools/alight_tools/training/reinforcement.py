"""The last stage of training: the policy flies with exploration noise, and TD3 learns from what that costs."""

import copy
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import torch

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from alight_tools.sim.costs import Costs
from alight_tools.sim.outcome import Outcome
from alight_tools.training.curriculum import training_episode
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Recipe
from alight_tools.training.replay_buffer import ReplayBuffer
from alight_tools.training.rollout import Trace, roll_out
from alight_tools.training.stage import Stage
from alight_tools.training.td3 import Agent
from basestation.assistant.policy_inputs import ALTITUDE, STICK, VELOCITY

_FLYING, _SAMPLING, _VALIDATING = 4, 5, 6  # random streams
_OU_CORRELATION = 0.88  # of the Ornstein-Uhlenbeck exploration, each tick


def reinforce(policy: Policy, sight_onnx: bytes, recipe: Recipe, folder: Path, worker: Executor) -> Policy:
    """Returns the result or, if its validation flights cost no less, the policy as it came."""
    settings = recipe.td3
    agent, kept = Agent(copy.deepcopy(policy), settings), ReplayBuffer(settings.kept_flights)
    parts = {"agent": agent, "actor": agent.actor_optimizer, "critic": agent.critic_optimizer, "flights": kept}
    stage = Stage(folder, "td3", settings.rounds, parts)
    for turn in stage.steps():
        flying = worker.submit(_explore, recipe, turn, sight_onnx, copy.deepcopy(agent.actor))
        rng, losses = np.random.default_rng([recipe.seed, _SAMPLING, turn]), [0.0]
        torch.manual_seed(rng.integers(1 << 62))
        for update in range(settings.updates if turn else 0):
            stage.anneal(agent.critic_optimizer, settings.critic_learning_rate, update / settings.updates)
            stage.anneal(agent.actor_optimizer, settings.actor_learning_rate, update / settings.updates)
            warming_up = turn < settings.warm_up_share * settings.rounds
            losses.append(agent.update(kept.sample(rng, settings.batch), update, critics_only=warming_up))
        flights = flying.result()
        costs = [_costs(trace, outcome, settings.costs) for trace, outcome in flights]
        timed_out = [np.full(len(trace.state), outcome.result == "never landed") for trace, outcome in flights]
        kept.add((trace for trace, _ in flights), cost=costs, timed_out=timed_out)
        stage.log(
            critic_loss=float(np.mean(losses)),
            cost=float(np.mean([cost.sum() for cost in costs])),
            safe=float(np.mean([outcome.safe for _, outcome in flights])),
            mean_error_m=float(np.mean([outcome.error_m for _, outcome in flights])),
        )
    if not settings.validation_flights:
        return agent.actor
    before = worker.submit(_validate, recipe, sight_onnx, copy.deepcopy(policy))
    after = _validate(recipe, sight_onnx, agent.actor)
    stage.say(f"td3 validation (a flight's mean cost): {before.result():.3f} before, {after:.3f} after")
    return agent.actor if after < before.result() else policy


def _costs(trace: Trace, outcome: Outcome, weights: Costs) -> Array:
    clearance = trace.state[:, ALTITUDE][:, 0] - trace.goal[:, 2]
    return weights.of_flight(trace.action - trace.state[:, STICK], trace.state[:, VELOCITY], clearance, outcome)


def _explore(recipe: Recipe, turn: int, sight_onnx: bytes, policy: Policy) -> list[tuple[Trace, Outcome]]:
    settings, rng = recipe.td3, np.random.default_rng([recipe.seed, _FLYING, turn])
    episodes = [training_episode(rng, recipe) for _ in range(settings.flights)]
    sigma = settings.exploration_mps * (1 - 0.8 * turn / settings.rounds) * rng.uniform(0, 2, (len(episodes), 1))
    noise = rng.standard_normal((len(episodes), 3))

    def with_ou_noise(rows: Array, own: Array, taught: Array) -> Array:
        noise[:] = _OU_CORRELATION * noise + (1 - _OU_CORRELATION**2) ** 0.5 * rng.standard_normal(noise.shape)
        return np.clip(own + (sigma * noise)[rows], -MAX_SPEED_MPS, MAX_SPEED_MPS)

    return roll_out(episodes, recipe.rig, sight_onnx, policy, with_ou_noise)


def _validate(recipe: Recipe, sight_onnx: bytes, policy: Policy) -> float:
    settings, rng = recipe.td3, np.random.default_rng([recipe.seed, _VALIDATING])
    episodes = [training_episode(rng, recipe) for _ in range(settings.validation_flights)]
    flights = roll_out(episodes, recipe.rig, sight_onnx, policy)
    return float(np.mean([_costs(trace, outcome, settings.costs).sum() for trace, outcome in flights]))
