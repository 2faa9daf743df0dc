"""The one training path: perception, then the policy, then export."""

from pathlib import Path

import torch

from alight.config import Settings
from alight.errors import AlightError
from alight_tools.output import replacing
from alight_tools.training.cmvae import CmVae
from alight_tools.training.export import encoder_onnx, export, load_weights
from alight_tools.training.imitation import imitate
from alight_tools.training.perception import train_perception
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Network, Recipe
from alight_tools.training.td3 import reinforce
from alight_tools.workers import core_count, worker_pool


def train(recipe: Recipe, folder: Path) -> dict[str, object]:
    """Train in `folder`, going on from any checkpoints in it, and write the models to `folder`/models."""
    if recipe.network != Network():
        raise AlightError(
            "Only the default [network] can fly. Leave it out, or compare the others with `alight ablate`."
        )
    model, policy = learn(recipe, folder, spare_cores=core_count() - 1)
    difference = export(model, policy, recipe, folder / "models")
    return {"models": str(folder / "models"), "onnx_difference": difference}


def learn(recipe: Recipe, folder: Path, spare_cores: int) -> tuple[CmVae, Policy]:
    """Spare cores render and fly while this one learns. They do not change the result."""
    claim(folder / "recipe.json", recipe)
    torch.set_num_threads(1)
    torch.manual_seed(recipe.seed)
    model = load_weights(recipe.perception_from)[0] if recipe.perception_from else CmVae()
    train_perception(model, recipe, folder, spare_cores)
    torch.manual_seed(recipe.seed)
    policy = Policy(model.platform_reader, recipe.network)
    if recipe.policy_from:
        weights = load_weights(recipe.policy_from)[1].state_dict()
        policy.load_state_dict(weights | model.platform_reader.state_dict(prefix="reader."))
    with worker_pool(min(spare_cores, 1)) as worker:
        imitate(policy, encoder_onnx(model), recipe, folder, worker)
        if recipe.td3.rounds:
            policy = reinforce(policy, encoder_onnx(model), recipe, folder, worker)
    return model, policy


def claim(path: Path, settings: Settings) -> None:
    """Record a run's settings, or refuse to go on from checkpoints that were made with others."""
    text = settings.model_dump_json(indent=2)
    if path.exists() and path.read_text() != text:
        raise AlightError(
            f"{path.parent} holds a run with other settings (see {path}). Repeat them, or use a new folder."
        )
    with replacing(path, "w") as file:
        file.write(text)
