"""The one training path: perception, then the policy, then export."""

import hashlib
import sys
from pathlib import Path
from typing import Any

import torch

from alight.errors import AlightError
from alight_tools.fitting.people import show_fit
from alight_tools.fitting.recorded import Recorded, read_landings
from alight_tools.output import claim
from alight_tools.training.choice import learn_choice
from alight_tools.training.cmvae import CmVae
from alight_tools.training.export import export, load_weights, sight_onnx
from alight_tools.training.imitation import imitate
from alight_tools.training.perception import train_perception
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Network, Recipe
from alight_tools.training.reinforcement import reinforce
from alight_tools.workers import core_count, every_core, worker_pool
from basestation.assistant.models import Models, Setup

RECIPE, BEFORE_TD3 = "recipe.json", "before-td3"
LANDINGS, FIT = "landings.json", "fit"  # with recordings


def train(recipe: Recipe, folder: Path) -> dict[str, Any]:
    """Train in `folder`, going on from any checkpoints in it, and write the models to `folder`/models."""
    if recipe.network != Network():
        raise AlightError(
            "Only the default [network] can fly. Leave it out, or compare the others with `alight ablate`."
        )
    for written in (folder / "models", folder / BEFORE_TD3):
        if written.exists() and not (folder / RECIPE).exists():
            raise AlightError(f"{written} is not this run's, and would be overwritten. Use a new folder.")
    result: dict[str, Any] = {"models": str(folder / "models")}
    recorded = None
    if recipe.recordings:
        recorded = read_landings(recipe.recordings, recipe.choice.practice)
        recipe = _for_the_same_rig(recipe)
        result["fit"] = _fit(recorded, recipe, folder)
    model, policy = learn(recipe, folder, spare_cores=core_count() - 1)
    if recorded:
        with every_core() as workers:
            sight = sight_onnx(model)
            policy, result["choice"] = learn_choice(policy, recorded.landings, sight, recipe, folder, workers)
    result["onnx_difference"] = export(model, policy, recipe, folder / "models")
    return result


def in_words(result: dict[str, Any]) -> str:
    lines = [f"Wrote {result['models']}. Measure it with: alight evaluate --models {result['models']}"]
    if choice := result.get("choice"):
        counts = (
            "In {flights} flights by pilots fitted to landings that training did not see, "
            "it chose wrongly {wrong_before} times before training and {wrong_after} times after."
        )
        verdict = "The new choice is kept." if choice["kept"] else "That is no clear gain, so the old choice is kept."
        lines.insert(0, f"{counts.format(**choice)} {verdict}")
    return "\n".join(lines)


def _for_the_same_rig(recipe: Recipe) -> Recipe:
    """A rig or a platform width that the recipe does not name is that of the models that it starts from."""
    start = Models(recipe.perception_from).manifest
    unnamed = Setup.model_fields.keys() - recipe.model_fields_set
    return recipe.model_copy(update={name: getattr(start, name) for name in unnamed})


def _fit(recorded: Recorded, recipe: Recipe, folder: Path) -> dict[str, Any]:
    """Shows the fit before training begins. A run resumes only with the landings that it began with."""
    digest = hashlib.sha256(b"".join(landing.error.tobytes() for landing in recorded.landings)).hexdigest()
    claim(folder / RECIPE, described(recipe))
    claim(folder / LANDINGS, {"count": len(recorded.landings), "sha256": digest})
    figures, words = show_fit(recorded, folder / FIT, recipe.seed)
    print(words, file=sys.stderr)
    return figures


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
