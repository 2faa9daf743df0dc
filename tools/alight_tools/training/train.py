"""The one training path: perception, then the policy, then export."""

from pathlib import Path

import torch

from alight.errors import AlightError
from alight_tools.output import claim
from alight_tools.training.cmvae import CmVae
from alight_tools.training.export import export, load_weights, sight_onnx
from alight_tools.training.imitation import imitate
from alight_tools.training.perception import train_perception
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Network, Recipe
from alight_tools.training.reinforcement import reinforce
from alight_tools.workers import core_count, worker_pool
from basestation.assistant.models import Models

RECIPE, BEFORE_TD3 = "recipe.json", "before-td3"


def train(recipe: Recipe, folder: Path) -> dict[str, object]:
    """Train in `folder`, going on from any checkpoints in it, and write the models to `folder`/models."""
    if recipe.network != Network():
        raise AlightError(
            "Only the default [network] can fly. Leave it out, or compare the others with `alight ablate`."
        )
    for written in (folder / "models", folder / BEFORE_TD3):
        if written.exists() and not (folder / RECIPE).exists():
            raise AlightError(f"{written} is not this run's, and would be overwritten. Use a new folder.")
    model, policy = learn(recipe, folder, spare_cores=core_count() - 1)
    difference = export(model, policy, recipe, folder / "models")
    return {"models": str(folder / "models"), "onnx_difference": difference}


def learn(recipe: Recipe, folder: Path, spare_cores: int) -> tuple[CmVae, Policy]:
    """Spare cores render and fly while this one learns. They do not change the result."""
    claim(folder / RECIPE, described(recipe))
    torch.set_num_threads(1)
    torch.manual_seed(recipe.seed)
    model = load_weights(recipe.perception_from)[0] if recipe.perception_from else CmVae()
    train_perception(model, recipe, folder, spare_cores)
    torch.manual_seed(recipe.seed)
    policy = load_weights(recipe.policy_from)[1] if recipe.policy_from else Policy(recipe.network)
    sight = sight_onnx(model)
    with worker_pool(min(spare_cores, 1)) as worker:
        imitate(policy, sight, recipe, folder, worker)
        if recipe.imitation.rounds and recipe.td3.rounds:
            export(model, policy, recipe, folder / BEFORE_TD3)
        if recipe.td3.rounds:
            policy = reinforce(policy, sight, recipe, folder, worker)
    return model, policy


def described(recipe: Recipe) -> dict[str, object]:
    """With the weights that it starts from named by their content, which holds on any machine."""
    starts = {name: folder for name in ("perception_from", "policy_from") if (folder := getattr(recipe, name))}
    return recipe.model_dump(mode="json") | {name: Models(folder).version for name, folder in starts.items()}
