"""Trains the CM-VAE."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from alight_tools.training.cmvae import CmVae
from alight_tools.training.losses import optimizer_step
from alight_tools.training.recipe import PerceptionRecipe, Recipe
from alight_tools.training.scenes import Scenes, render_scenes
from alight_tools.training.stage import Stage

_STREAM = 1
_MAX_RENDERERS = 12


class _Batches(Dataset[Scenes]):
    """Each step's batch depends on the seed and the step alone, so a resumed run sees what an unbroken one would."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def __getitem__(self, step: int) -> Scenes:
        rng = np.random.default_rng([self._recipe.seed, _STREAM, step])
        settings = self._recipe.perception
        return render_scenes(rng, self._recipe, settings.batch // 2, settings.scenes).with_mirror_images()


def train_perception(model: CmVae, recipe: Recipe, folder: Path, spare_cores: int) -> None:
    """On a GPU if there is one, with the spare cores rendering. The model ends on the CPU."""
    settings, device = recipe.perception, "cuda" if torch.cuda.is_available() else "cpu"
    model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    stage = Stage(folder, "perception", settings.steps, {"model": model, "optimizer": optimizer})
    renderers = min(spare_cores, _MAX_RENDERERS)
    batches = iter(
        DataLoader(_Batches(recipe), batch_size=None, sampler=range(stage.done, stage.total), num_workers=renderers)
    )
    for step in stage.steps():
        noise = torch.Generator().manual_seed(recipe.seed << 32 | step)
        stage.anneal(optimizer, settings.learning_rate)
        loss, metrics = _loss(model, settings, [part.to(device) for part in next(batches)], noise)
        optimizer_step(optimizer, loss, max_norm=1000.0)
        stage.log(**metrics)
    model.cpu().eval()


def _loss(
    model: CmVae, weights: PerceptionRecipe, scenes: Sequence[Tensor], noise: torch.Generator
) -> tuple[Tensor, dict[str, float]]:
    views, altitude, height, safe, platforms = scenes
    mean, log_variance = model.encoder.distribution(views, altitude)
    latent = mean + torch.randn(mean.shape, generator=noise).to(mean.device) * (log_variance / 2).exp()
    kl = (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1).mean() / 2

    height_error = (model.height_decoder(latent) - height).abs().mean()
    safe_logits = model.safe_decoder(latent)
    safe_loss = functional.binary_cross_entropy_with_logits(safe_logits, safe)

    read, present = model.platform_reader(mean), platforms[..., 3]
    miss = (read[..., :3] - platforms[..., :3]).norm(dim=-1)
    platform_error = (miss * present).sum() / present.sum().clamp(min=1)
    presence_loss = functional.binary_cross_entropy_with_logits(read[..., 3], present)

    loss = (
        height[0].numel() * (weights.height_weight * height_error + weights.safe_weight * safe_loss)
        + weights.kl_weight * kl
        + weights.platform_weight * (3 * platform_error + presence_loss / 2)
    )
    predicted, true = safe_logits > 0, safe > 0
    return loss, {
        "depth_error_m": height_error.item(),
        "safe_iou": ((predicted & true).sum() / (predicted | true).sum().clamp(min=1)).item(),
        "platform_error_m": platform_error.item(),
        "kl": kl.item(),
    }
