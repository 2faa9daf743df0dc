"""TD3 (Fujimoto et al. 2018) on whole flights, as in section III. It minimises cost: the worse twin is larger."""

import copy
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from alight_tools.sim.outcome import Outcome
from alight_tools.training.costs import flight_costs
from alight_tools.training.critic import Critics
from alight_tools.training.curriculum import training_episode
from alight_tools.training.losses import belief_loss, steering_loss, weighted_mean
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Recipe, Td3Recipe
from alight_tools.training.replay_buffer import Batch, ReplayBuffer
from alight_tools.training.rollout import Trace, roll_out
from alight_tools.training.stage import Stage, descend
from basestation.assistant.policy_inputs import STICK

_FLYING, _SAMPLING, _VALIDATING = 4, 5, 6  # random streams
_NOISE_MEMORY = 0.88  # of the Ornstein-Uhlenbeck exploration, each tick
_SMOOTHING_MPS, _SMOOTHING_LIMIT_MPS = 0.08, 0.2
_ACTOR_EVERY = 2


class Agent(nn.Module):
    def __init__(self, actor: Policy, settings: Td3Recipe) -> None:
        super().__init__()
        self.settings, self.actor = settings, actor
        self.critics = Critics(reader=None if settings.critic_knows_goal else actor.reader)
        self.target_actor, self.target_critics = copy.deepcopy(actor), copy.deepcopy(self.critics)
        self.actor_optimizer = torch.optim.AdamW(actor.parameters(), fused=True)
        self.critic_optimizer = torch.optim.AdamW(self.critics.parameters(), fused=True)

    def update(self, batch: Batch, number: int, critics_only: bool = False) -> float:
        loss = self._improve_critics(batch)
        if number % _ACTOR_EVERY == 0:
            if not critics_only:
                self._improve_actor(batch)
            self._move_targets()
        return loss

    def _improve_critics(self, batch: Batch) -> float:
        with torch.no_grad():
            action = batch.through(self.target_actor).action
            noise = (torch.randn_like(action) * _SMOOTHING_MPS).clamp(-_SMOOTHING_LIMIT_MPS, _SMOOTHING_LIMIT_MPS)
            to_come = self.target_critics(batch, (action + noise).clamp(-MAX_SPEED_MPS, MAX_SPEED_MPS)).amax(dim=0)
            target = to_come * batch["valid"]  # nothing follows a landing
            for _ in range(self.settings.lookahead):
                target = batch["cost"] + self.settings.discount * functional.pad(target[:, 1:], (0, 1))
        estimates = self.critics(batch, batch["action"])
        # Squared, to learn the mean: a robust loss overlooks the reward for a safe landing while that is still rare.
        errors = (estimates - target).square() / 2
        loss = weighted_mean(errors.permute(1, 2, 0), batch["learnable"])
        descend(self.critic_optimizer, loss, max_norm=10.0)
        return loss.item()

    def _improve_actor(self, batch: Batch) -> None:
        outputs = batch.through(self.actor)
        # The action's limit hides the gradient of whatever lies beyond it, so that is pulled back in.
        beyond = (2 * outputs.velocity - batch["state"][..., STICK] - outputs.action).square()
        self.critics.twins.requires_grad_(False)
        cost = self.critics(batch, outputs.action, twins=1).permute(1, 2, 0)
        self.critics.twins.requires_grad_(True)
        loss = weighted_mean(cost + beyond.mean(dim=-1, keepdim=True), batch["valid"])
        if self.actor.network.goal == "inferred":
            loss = loss + belief_loss(outputs, batch)
        descend(self.actor_optimizer, loss + self.settings.imitation_weight * steering_loss(outputs, batch))

    @torch.no_grad()
    def _move_targets(self) -> None:
        for source, target in ((self.actor, self.target_actor), (self.critics, self.target_critics)):
            for ours, theirs in zip(source.parameters(), target.parameters(), strict=True):
                theirs.lerp_(ours, self.settings.target_rate)


def reinforce(policy: Policy, encoder_onnx: bytes, recipe: Recipe, folder: Path, worker: Executor) -> Policy:
    """Returns the result or, if that validates no better, the policy as it came."""
    settings = recipe.td3
    agent, kept = Agent(copy.deepcopy(policy), settings), ReplayBuffer(settings.kept_flights)
    parts = {"agent": agent, "actor": agent.actor_optimizer, "critic": agent.critic_optimizer, "flights": kept}
    stage = Stage(folder, "td3", settings.rounds, parts)
    for turn in stage.steps():
        flying = worker.submit(_explore, recipe, turn, encoder_onnx, copy.deepcopy(agent.actor))
        rng, losses = np.random.default_rng([recipe.seed, _SAMPLING, turn]), [0.0]
        torch.manual_seed(rng.integers(1 << 62))
        for update in range(settings.updates if turn else 0):
            stage.anneal(agent.critic_optimizer, settings.critic_learning_rate, update / settings.updates)
            stage.anneal(agent.actor_optimizer, settings.actor_learning_rate, update / settings.updates)
            warming_up = turn < settings.warm_up_share * settings.rounds
            losses.append(agent.update(kept.sample(rng, settings.batch), update, critics_only=warming_up))
        flights = flying.result()
        costs = [flight_costs(trace, outcome, settings.costs) for trace, outcome in flights]
        learnable = [_learnable(trace, outcome, settings.lookahead) for trace, outcome in flights]
        kept.add((trace for trace, _ in flights), cost=costs, learnable=learnable)
        stage.log(
            critic_loss=float(np.mean(losses)),
            cost=float(np.mean([cost.sum() for cost in costs])),
            safe=float(np.mean([outcome.safe for _, outcome in flights])),
            mean_error_m=float(np.mean([outcome.error_m for _, outcome in flights])),
        )
    if not settings.validation_flights:
        return agent.actor
    before = worker.submit(_validate, recipe, encoder_onnx, copy.deepcopy(policy))
    after = _validate(recipe, encoder_onnx, agent.actor)
    stage.say(f"td3 validation (safe share, less the mean error in metres): {before.result()} before, {after} after")
    return agent.actor if after > before.result() else policy


def _learnable(trace: Trace, outcome: Outcome, lookahead: int) -> Array:
    """A time limit is no ending, so the ticks that look past one teach nothing."""
    ticks = len(trace.state)
    return np.arange(ticks) < ticks - lookahead * (outcome.result == "never landed")


def _explore(recipe: Recipe, turn: int, encoder_onnx: bytes, policy: Policy) -> list[tuple[Trace, Outcome]]:
    settings, rng = recipe.td3, np.random.default_rng([recipe.seed, _FLYING, turn])
    episodes = [training_episode(rng, recipe, settings.paper_share) for _ in range(settings.flights)]
    sigma = settings.exploration_mps * (1 - 0.8 * turn / settings.rounds) * rng.uniform(0, 2, (len(episodes), 1))
    noise = rng.standard_normal((len(episodes), 3))

    def wander(rows: Array, own: Array, taught: Array) -> Array:
        noise[:] = _NOISE_MEMORY * noise + (1 - _NOISE_MEMORY**2) ** 0.5 * rng.standard_normal(noise.shape)
        return np.clip(own + (sigma * noise)[rows], -MAX_SPEED_MPS, MAX_SPEED_MPS)

    return roll_out(episodes, recipe.rig, encoder_onnx, policy, wander)


def _validate(recipe: Recipe, encoder_onnx: bytes, policy: Policy) -> float:
    settings, rng = recipe.td3, np.random.default_rng([recipe.seed, _VALIDATING])
    episodes = [training_episode(rng, recipe, settings.paper_share) for _ in range(settings.validation_flights)]
    flights = roll_out(episodes, recipe.rig, encoder_onnx, policy)
    return round(float(np.mean([outcome.safe - outcome.error_m for _, outcome in flights])), 4)
