"""The policy's supervised losses, which imitation and TD3 share."""

from torch import Tensor
from torch.nn import functional

from alight_tools.training.policy import SAME_PLATFORM_M, Outputs
from alight_tools.training.replay_buffer import Batch

_GOAL_MATTERS_M = 1.0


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
