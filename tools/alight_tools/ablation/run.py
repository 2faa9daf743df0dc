"""Trains and measures each variant with each seed, as one job, and keeps every result as it comes."""

import json
import tempfile
import threading
from concurrent.futures import as_completed
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Console

from alight.files import Purpose, write_file
from alight.rig import DEFAULT_RIG
from alight_tools.ablation.publish import publish
from alight_tools.ablation.studies import MAX_SEEDS, MEASURED_ON, STUDIES, Budget, Run
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.evaluation.landings import Trial, collect
from alight_tools.evaluation.perception import measure_perception
from alight_tools.output import check_results, claim
from alight_tools.training.export import export, sight_onnx
from alight_tools.training.rollout import roll_out
from alight_tools.training.stage import history
from alight_tools.training.train import RECIPE, described, learn
from alight_tools.workers import workers
from basestation.assistant.models import Models

_VALIDATION_SEED, _RESULT = 0, "result.json"
_torch_in_use = threading.Lock()  # its seed is the process's, and a Dask worker may have several threads


def ablate(
    folder: Path, study: str | None, seeds: int, budget: Budget, cluster: str | None
) -> tuple[dict[str, Any], str]:
    """The results of every run in `folder`, earlier ones too, as data and as Markdown."""
    check_results(folder, *(f"{name}.png" for name in STUDIES))
    claim(folder / "budget.json", budget.model_dump())
    runs = [Run(name, variant, seed) for seed in range(MAX_SEEDS) for name in STUDIES for variant in STUDIES[name]]
    paths = {run: folder.absolute() / run.name / _RESULT for run in runs}
    for run in filter(lambda run: paths[run].exists(), runs):
        claim(paths[run].with_name(RECIPE), described(run.recipe(budget)))
    wanted = {paths[run]: run for run in runs if run.seed < seeds and study in (None, run.study)}
    missing = [run for path, run in wanted.items() if not path.exists()]
    with workers(cluster) as executor:
        alone = {}
        for condition in MEASURED_ON:
            landings = collect(Trial("unassisted", condition, _VALIDATION_SEED), budget.landings, executor)
            alone[condition] = [asdict(landing.outcome) for landing in landings]
        jobs = {executor.submit(_train_and_measure, run, budget, paths[run].parent): run for run in missing}
        for done, job in enumerate(as_completed(jobs), 1):
            write_file(paths[jobs[job]], Purpose("a run's result"), json.dumps(job.result()))
            Console(stderr=True).print(f"{jobs[job].name} is done: {done} of {len(jobs)}")
    results = {run: json.loads(path.read_text()) for run, path in paths.items() if path.exists()}
    return publish(results, alone, budget, folder)


def _train_and_measure(run: Run, budget: Budget, folder: Path) -> dict[str, Any]:
    recipe = run.recipe(budget)
    with _torch_in_use:
        model, policy = learn(recipe, folder, spare_cores=0)
        if run.study == "perception":
            with tempfile.TemporaryDirectory() as scratch:  # not to be kept: its policy is untrained
                export(model, policy, recipe, Path(scratch))
                return measure_perception(Models(scratch), _VALIDATION_SEED, budget.scenes)
        # Flown as in training, not through the public API, which has no way to tell an oracle the goal.
        result = {"training": history(folder, "td3")}
        for condition in MEASURED_ON:
            episodes = [CONDITIONS[condition](_VALIDATION_SEED, index) for index in range(budget.landings)]
            flights = roll_out(episodes, DEFAULT_RIG, sight_onnx(model), policy)
            result[condition] = [asdict(outcome) for _, outcome in flights]
    return result
