"""TD3 (Fujimoto et al. 2018) on whole flights, as in section III. It minimises cost: the worse twin is larger."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from alight.rig import MAX_SPEED_MPS
from alight_tools.training.critic import Twins
from alight_tools.training.losses import belief_loss, optimizer_step, steering_loss, weighted_mean
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Td3Recipe
from alight_tools.training.replay_buffer import Batch
from basestation.assistant.policy_inputs import STICK

_POLICY_DELAY = 2
_NOISE_CLIP = 2.5  # standard deviations


class Agent(nn.Module):
    """The actor, the twin critics, and the slow copies of them that make the critics' targets."""

    def __init__(self, actor: Policy, settings: Td3Recipe) -> None:
        super().__init__()
        self.settings, self.actor = settings, actor
        self.critics = Twins(settings.critic_knows_goal, actor.network.lstm)
        self.target_actor, self.target_critics = copy.deepcopy(actor), copy.deepcopy(self.critics)
        self.actor_optimizer = torch.optim.AdamW(actor.parameters(), fused=True)
        self.critic_optimizer = torch.optim.AdamW(self.critics.parameters(), fused=True)

    def update(self, batch: Batch, number: int, critics_only: bool = False) -> float:
        loss, situation = self._update_critics(batch)
        if number % _POLICY_DELAY == 0:
            if not critics_only:
                self._update_actor(batch, situation)
            self._update_targets()
        return loss

    @torch.no_grad()
    def targets(self, batch: Batch) -> Tensor:
        """The real costs of the next few ticks, and then the worse twin's estimate of the rest."""
        action = batch.through(self.target_actor).action
        noise = torch.randn_like(action).clamp(-_NOISE_CLIP, _NOISE_CLIP) * self.settings.smoothing_mps
        action = (action + noise).clamp(-MAX_SPEED_MPS, MAX_SPEED_MPS)
        estimates = [twin(batch.seen_by(twin), batch["state"], action) for twin in self.target_critics]
        target_q = torch.maximum(*estimates) * batch["valid"]  # nothing follows a landing
        for _ in range(self.settings.n_step):
            target_q = batch["cost"] + self.settings.discount * functional.pad(target_q[:, 1:], (0, 1))
        return target_q

    def learnable(self, batch: Batch) -> Tensor:
        """A time limit is no ending, so the ticks whose targets look past one teach nothing."""
        looks_past = functional.pad(batch["valid"], (0, self.settings.n_step))[:, self.settings.n_step :] == 0
        return batch["valid"] * ~(looks_past & (batch["timed_out"] > 0))

    def _update_critics(self, batch: Batch) -> tuple[float, Tensor]:
        target_q = self.targets(batch)
        situations = [batch.seen_by(twin) for twin in self.critics]
        twins = zip(self.critics, situations, strict=True)
        estimates = torch.stack([twin(seen, batch["state"], batch["action"]) for twin, seen in twins], dim=-1)
        # Squared, to learn the mean: a robust loss overlooks the reward for a safe landing while that is still rare.
        loss = weighted_mean((estimates - target_q[..., None]).square() / 2, self.learnable(batch))
        optimizer_step(self.critic_optimizer, loss, max_norm=10.0)
        return loss.item(), situations[0].detach()

    def _update_actor(self, batch: Batch, situation: Tensor) -> None:
        outputs, critic = batch.through(self.actor), self.critics.first
        # The action's limit hides the gradient of whatever lies beyond it, so that is pulled back in.
        beyond = (2 * outputs.velocity - batch["state"][..., STICK] - outputs.action).square()
        critic.requires_grad_(False)
        cost = critic(situation, batch["state"], outputs.action)
        critic.requires_grad_(True)
        loss = weighted_mean((cost + beyond.mean(dim=-1))[..., None], batch["valid"])
        if self.actor.network.goal == "inferred":
            supervised = steering_loss(outputs, batch, self.settings.vertical_share) + belief_loss(outputs, batch)
            loss = loss + self.settings.imitation_weight * supervised
        optimizer_step(self.actor_optimizer, loss)

    @torch.no_grad()
    def _update_targets(self) -> None:
        for source, target in ((self.actor, self.target_actor), (self.critics, self.target_critics)):
            for ours, theirs in zip(source.parameters(), target.parameters(), strict=True):
                theirs.lerp_(ours, self.settings.tau)
