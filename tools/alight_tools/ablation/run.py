"""Trains and measures each variant with each seed, as one job, and keeps every result as it comes."""

import json
import threading
from concurrent.futures import as_completed
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Console

from alight.rig import DEFAULT_RIG
from alight_tools.ablation.publish import publish
from alight_tools.ablation.studies import STUDIES, Budget, Run
from alight_tools.evaluation.landings import Trial, collect
from alight_tools.evaluation.perception import measure_perception
from alight_tools.evaluation.sweep import sweep_episode
from alight_tools.output import replacing
from alight_tools.training.export import encoder_onnx, export
from alight_tools.training.rollout import roll_out
from alight_tools.training.stage import history
from alight_tools.training.train import claim, learn
from alight_tools.workers import workers
from basestation.assistant.models import Models

_VALIDATION_SEED = 0
_torch_in_use = threading.Lock()  # its seed is the process's, and a Dask worker may have several threads


def ablate(
    folder: Path, study: str | None, seeds: int, budget: Budget, cluster: str | None
) -> tuple[dict[str, Any], str]:
    """The results as data, and as Markdown."""
    claim(folder / "budget.json", budget)
    studies = [study] if study else list(STUDIES)
    runs = [Run(name, variant, seed) for seed in range(seeds) for name in studies for variant in STUDIES[name]]
    kept = {run: folder / f"{run.name}.json" for run in runs}
    with workers(cluster) as executor:
        alone = collect(Trial("unassisted", "sweep", _VALIDATION_SEED), budget.landings, executor)
        jobs = {
            executor.submit(_train_and_measure, run, budget, folder.absolute() / run.name): run
            for run in runs
            if not kept[run].exists()
        }
        for done, job in enumerate(as_completed(jobs), len(runs) - len(jobs) + 1):
            with replacing(kept[jobs[job]], "w") as file:
                json.dump(job.result(), file)
            Console(stderr=True).print(f"{jobs[job].name} is done: {done} of {len(runs)}")
    results = {run: json.loads(path.read_text()) for run, path in kept.items()}
    return publish(results, [asdict(landing.outcome) for landing in alone], budget, folder)


def _train_and_measure(run: Run, budget: Budget, folder: Path) -> dict[str, Any]:
    recipe = run.recipe(budget)
    with _torch_in_use:
        model, policy = learn(recipe, folder, spare_cores=0)
        if run.study == "perception":
            export(model, policy, recipe, folder / "models")
            return measure_perception(Models(folder / "models"), _VALIDATION_SEED, budget.scenes)
        # Flown as in training, not through the public API, which has no way to tell an oracle the goal.
        episodes = [sweep_episode(_VALIDATION_SEED, index) for index in range(budget.landings)]
        flights = roll_out(episodes, DEFAULT_RIG, encoder_onnx(model), policy)
    return {"training": history(folder, "td3"), "landings": [asdict(outcome) for _, outcome in flights]}
