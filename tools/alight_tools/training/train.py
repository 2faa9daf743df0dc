"""The one training path: perception, then the policy, then export."""

from pathlib import Path

import torch

from alight.errors import AlightError
from alight_tools.training.cmvae import CmVae
from alight_tools.training.export import encoder_onnx, export, load_weights
from alight_tools.training.imitation import imitate
from alight_tools.training.perception import train_perception
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Recipe
from alight_tools.training.td3 import reinforce
from alight_tools.workers import worker_pool


def train(recipe: Recipe, folder: Path) -> dict[str, object]:
    """Train in `folder`, going on from any checkpoints in it, and write the models to `folder`/models."""
    _claim(folder, recipe)
    torch.set_num_threads(1)  # the other core renders
    torch.manual_seed(recipe.seed)
    model = load_weights(recipe.perception_from)[0] if recipe.perception_from else CmVae()
    train_perception(model, recipe, folder)
    torch.manual_seed(recipe.seed)
    policy = Policy(model.platform_reader)
    if recipe.policy_from:
        weights = load_weights(recipe.policy_from)[1].state_dict()
        policy.load_state_dict(weights | model.platform_reader.state_dict(prefix="reader."))
    with worker_pool(1) as worker:
        imitate(policy, encoder_onnx(model), recipe, folder, worker)
        if recipe.td3.rounds:
            policy = reinforce(policy, encoder_onnx(model), recipe, folder, worker)
    difference = export(model, policy, recipe, folder / "models")
    return {"models": str(folder / "models"), "onnx_difference": difference}


def _claim(folder: Path, recipe: Recipe) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    path, text = folder / "recipe.json", recipe.model_dump_json(indent=2)
    if path.exists() and path.read_text() != text:
        raise AlightError(f"{folder} holds a run with other settings (see {path}). Repeat them, or use a new folder.")
    path.write_text(text)
