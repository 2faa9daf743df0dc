"""Trains the policy to imitate the teacher, on the flights that the policy itself flies (DAgger)."""

import copy
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import torch

from alight.geometry import ramp
from alight_tools.sim.outcome import Outcome
from alight_tools.training.curriculum import training_episode
from alight_tools.training.losses import belief_loss, optimizer_step, steering_loss
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Recipe
from alight_tools.training.replay_buffer import ReplayBuffer
from alight_tools.training.rollout import Trace, roll_out
from alight_tools.training.stage import Stage

_FLYING, _SAMPLING = 2, 3  # random streams


def imitate(policy: Policy, sight_onnx: bytes, recipe: Recipe, folder: Path, worker: Executor) -> None:
    """Each round learns from the flights so far while the worker flies the next."""
    settings = recipe.imitation
    optimizer = torch.optim.AdamW(policy.parameters(), betas=(0.9, 0.99), weight_decay=0.03, fused=True)
    kept = ReplayBuffer(settings.kept_flights)
    stage = Stage(folder, "imitation", settings.rounds, {"policy": policy, "optimizer": optimizer, "flights": kept})
    for turn in stage.steps():
        flying = worker.submit(_fly, recipe, turn, sight_onnx, copy.deepcopy(policy))
        if turn == 0:
            kept.add(trace for trace, _ in _fly(recipe, settings.rounds, sight_onnx, policy, teacher_share=1.0))
        rng, losses = np.random.default_rng([recipe.seed, _SAMPLING, turn]), []
        for update in range(settings.updates):
            stage.anneal(optimizer, settings.learning_rate, update / settings.updates)
            batch = kept.sample(rng, settings.batch)
            outputs = batch.through(policy)
            steering, belief = steering_loss(outputs, batch), belief_loss(outputs, batch)
            optimizer_step(optimizer, steering + belief)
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


def _fly(
    recipe: Recipe, turn: int, sight_onnx: bytes, policy: Policy, teacher_share: float | None = None
) -> list[tuple[Trace, Outcome]]:
    rng = np.random.default_rng([recipe.seed, _FLYING, turn])
    episodes = [training_episode(rng, recipe) for _ in range(recipe.imitation.flights)]
    share = max(0.1, ramp(turn, 5, 1)) if teacher_share is None else teacher_share
    taught = rng.random((len(episodes), 1)) < share
    return roll_out(episodes, recipe.rig, sight_onnx, policy, lambda rows, own, its: np.where(taught[rows], its, own))
