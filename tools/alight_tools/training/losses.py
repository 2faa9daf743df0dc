"""The policy's supervised losses, and the gradient step, which the stages share."""

import torch
from torch import Tensor
from torch.nn import functional

from alight_tools.training.branches import length, platforms_in
from alight_tools.training.policy import Belief, Outputs
from alight_tools.training.replay_buffer import Batch

_SAME_PLATFORM_M = 0.25
_GOAL_MATTERS_M, _AIM_MATTERS_M = 1.0, 0.5


def steering_loss(outputs: Outputs, batch: Batch, vertical_share: float = 1.0) -> Tensor:
    """Against the teacher, except while the two mean different platforms: that is the goal's fault."""
    errors = functional.smooth_l1_loss(outputs.velocity, batch["taught"], beta=0.04, reduction="none")
    errors = errors * errors.new_tensor([1.0, 1.0, vertical_share])
    captured = batch["flags"][..., 1]
    return weighted_mean(errors, batch["valid"] * (1 - captured * ~is_goal(outputs.goal, batch["goal"])))


def belief_loss(outputs: Outputs | Belief, batch: Batch) -> Tensor:
    """Teaches which platform is the goal, where exactly it is, the confidence in it, and the pilot's aim."""
    wants_platform, captured, deciding = batch["flags"].unbind(-1)
    near = wants_platform * (length(batch["goal"]) < _GOAL_MATTERS_M)[..., 0]
    arriving = near * (length(batch["aim"]) < _AIM_MATTERS_M)[..., 0]
    right = is_goal(outputs.goal, batch["goal"])

    choice, in_view = _choice_loss(outputs.scores, batch)
    miss = functional.smooth_l1_loss(outputs.goal, batch["goal"], beta=0.004, reduction="none")
    doubt = functional.binary_cross_entropy_with_logits(outputs.confidence[..., 0], captured * right, reduction="none")
    aim = functional.smooth_l1_loss(outputs.aim, batch["aim"], beta=0.02, reduction="none")
    aim_weight = batch["valid"] * (1 - 0.7 * captured) / (1 + 4 * batch["aim"].square().sum(dim=-1))
    return (
        0.5 * weighted_mean(choice[..., None], (deciding + 0.25 * captured + 0.1 * arriving) * in_view)
        + 1.5 * weighted_mean(miss, (captured + 0.2 * near) * right)
        + 0.2 * weighted_mean(doubt[..., None], batch["valid"])
        + 0.5 * weighted_mean(aim, aim_weight)
    )


def _choice_loss(scores: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """Cross-entropy, and whether the goal is in view. Of several sightings of the goal, only the truest counts."""
    places, chances = platforms_in(batch["state"])
    misses = length(places - batch["goal"][..., None, :])[..., 0]
    matches = misses < _SAME_PLATFORM_M
    truest = functional.one_hot((misses - 0.2 * chances[..., 0] + ~matches).argmin(dim=-1), misses.shape[-1]).bool()
    log_odds = (scores - 1e4 * (matches & ~truest)).log_softmax(dim=-1)
    return -(log_odds * truest).sum(dim=-1), matches.any(dim=-1)


def is_goal(place: Tensor, goal: Tensor) -> Tensor:
    return length(place - goal)[..., 0] < _SAME_PLATFORM_M


def weighted_mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses.sum(dim=-1) * weights).sum() / weights.sum().clamp(min=1)


def optimizer_step(optimizer: torch.optim.Optimizer, loss: Tensor, max_norm: float = 1.0) -> None:
    optimizer.zero_grad()
    loss.backward()
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    torch.nn.utils.clip_grad_norm_(parameters, max_norm, foreach=True)
    optimizer.step()
