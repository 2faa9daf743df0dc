"""Trains the policy to imitate the teacher, on the flights that the policy itself flies (DAgger)."""

import copy
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from alight.geometry import ramp
from alight_tools.sim.outcome import Outcome
from alight_tools.training.curriculum import training_episode
from alight_tools.training.policy import SAME_PLATFORM_M, Outputs, Policy
from alight_tools.training.recipe import Recipe
from alight_tools.training.replay_buffer import Batch, ReplayBuffer
from alight_tools.training.rollout import Trace, roll_out
from alight_tools.training.stage import Stage, descend

_FLYING, _SAMPLING = 2, 3  # random streams
_GOAL_MATTERS_M = 1.0


def imitate(policy: Policy, encoder_onnx: bytes, recipe: Recipe, folder: Path, worker: Executor) -> None:
    """Each round learns from the flights so far while the worker flies the next."""
    settings = recipe.imitation
    optimizer = torch.optim.AdamW(policy.parameters(), betas=(0.9, 0.99), weight_decay=0.03, fused=True)
    kept = ReplayBuffer(settings.kept_flights)
    stage = Stage(folder, "imitation", settings.rounds, {"policy": policy, "optimizer": optimizer, "flights": kept})
    for turn in stage.steps():
        flying = worker.submit(_fly, recipe, turn, encoder_onnx, copy.deepcopy(policy))
        if turn == 0:
            kept.add(trace for trace, _ in _fly(recipe, settings.rounds, encoder_onnx, policy, teacher_share=1.0))
        rng, losses = np.random.default_rng([recipe.seed, _SAMPLING, turn]), []
        for update in range(settings.updates):
            stage.anneal(optimizer, settings.learning_rate, update / settings.updates)
            batch = kept.sample(rng, settings.batch)
            outputs = batch.through(policy)
            steering, belief = steering_loss(outputs, batch), belief_loss(outputs, batch)
            descend(optimizer, steering + belief)
            losses.append((steering.item(), belief.item()))
        traces, outcomes = zip(*flying.result(), strict=True)
        kept.add(traces)
        mean_steering, mean_belief = np.mean(losses, axis=0).tolist()
        stage.log(
            steering_loss=mean_steering,
            belief_loss=mean_belief,
            safe=float(np.mean([outcome.safe for outcome in outcomes])),
            median_error_m=float(np.median([outcome.error_m for outcome in outcomes])),
        )


def steering_loss(outputs: Outputs, batch: Batch) -> Tensor:
    errors = functional.smooth_l1_loss(outputs.velocity, batch["taught"], beta=0.04, reduction="none")
    return weighted_mean(errors, batch["valid"])


def belief_loss(outputs: Outputs, batch: Batch) -> Tensor:
    """Teaches the goal, its confidence and the pilot's aim."""
    wants_platform, captured = batch["flags"].unbind(-1)
    near = (batch["goal"][..., :2].norm(dim=-1) < _GOAL_MATTERS_M) * wants_platform
    miss = functional.smooth_l1_loss(outputs.goal, batch["goal"], beta=0.01, reduction="none")
    right = captured * ((outputs.goal - batch["goal"])[..., :2].norm(dim=-1) < SAME_PLATFORM_M)
    doubt = functional.binary_cross_entropy_with_logits(outputs.confidence, right[..., None], reduction="none")
    matches = (outputs.candidates - batch["goal"][..., None, :2]).norm(dim=-1) < SAME_PLATFORM_M
    choice = -(outputs.choice - 1e4 * ~matches).logsumexp(dim=-1, keepdim=True).clamp(min=-30)
    aim = functional.smooth_l1_loss(outputs.aim, batch["aim"], beta=0.03, reduction="none")
    aim_weight = batch["valid"] * (1 - 0.7 * captured) / (1 + batch["aim"].square().sum(dim=-1))
    return (
        0.3 * weighted_mean(miss, captured + 0.2 * near)
        + 0.5 * weighted_mean(choice, (captured + 0.3 * near) * matches.any(dim=-1))
        + 0.3 * weighted_mean(doubt, batch["valid"])
        + 0.5 * weighted_mean(aim, aim_weight)
    )


def weighted_mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses.sum(dim=-1) * weights).sum() / weights.sum().clamp(min=1)


def _fly(
    recipe: Recipe, turn: int, encoder_onnx: bytes, policy: Policy, teacher_share: float | None = None
) -> list[tuple[Trace, Outcome]]:
    rng = np.random.default_rng([recipe.seed, _FLYING, turn])
    episodes = [training_episode(rng, recipe) for _ in range(recipe.imitation.flights)]
    share = max(0.1, ramp(turn, 5, 1)) if teacher_share is None else teacher_share
    taught = rng.random((len(episodes), 1)) < share
    return roll_out(episodes, recipe.rig, encoder_onnx, policy, lambda rows, own, its: np.where(taught[rows], its, own))
