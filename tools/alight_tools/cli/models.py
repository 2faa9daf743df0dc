"""Commands that make and measure the models."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from alight.errors import AlightError, needs_extra
from alight.service import log_to_stderr
from alight_tools.cli.common import Json, ModelFolder, Seed, finish

app = typer.Typer()
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, in place of this machine's cores.")
]


@app.command()
def evaluate(
    landings: Annotated[int | None, typer.Option(min=1, max=100_000, help="By default the sweep's 510.")] = None,
    seed: Seed = 0,
    system: Annotated[
        Literal["policy", "shipped", "classical", "no-memory", "no-action", "nearest"] | None,
        typer.Option(help="By default the policy alone, or the shipped system where the guard is what is measured."),
    ] = None,
    condition: Annotated[
        str, typer.Option(help="The paper's sweep, or one in docs/results.md or docs/simulator.md.")
    ] = "sweep",
    rate: Annotated[Literal["10", "25", "50"], typer.Option(help="Calls a second.")] = "10",
    table: Annotated[Path | None, typer.Option(help="Fly every system and condition, and write them here.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="A recipe, whose rig is flown in place of the models' own.")
    ] = None,
    models: ModelFolder = None,
    against: Annotated[Path | None, typer.Option(help="Other models, to compare with on the same landings.")] = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Fly simulated landings through the public API, beside the same pilots unassisted."""
    from alight_tools.evaluation.conditions import NEED_THE_GUARD
    from alight_tools.evaluation.landings import Trial
    from alight_tools.evaluation.summary import compare
    from alight_tools.evaluation.sweep import SWEEP_SIZE
    from alight_tools.evaluation.table import publish
    from alight_tools.training.recipe import Recipe

    system = system or ("shipped" if condition in NEED_THE_GUARD else "policy")
    if table and (config or (system, condition, rate) != ("policy", "sweep", "10")):
        raise AlightError("--table flies every case, on the models' own rig. Leave out the options that choose one.")
    if table:
        finish(*publish(table, seed, models, against, landings, cluster), as_json)
    trial = Trial(system, condition, seed, int(rate), models, Recipe.load(config) if config else None)
    finish(*compare(trial, landings or SWEEP_SIZE, against, cluster), as_json)


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="The run's folder. Name it again to resume.")] = Path("runs/train"),
    config: Annotated[Path | None, typer.Option(help="A TOML recipe; see docs/training.md.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**31 - 1, help="In place of the recipe's.")] = None,
    as_json: Json = False,
) -> None:
    """Train the CM-VAE and the policy, and export them to ONNX."""
    from alight_tools.training.recipe import Recipe

    recipe = Recipe.load(config) if config else Recipe()
    with needs_extra("train"):
        from alight_tools.training.train import train as run
    result = run(recipe if seed is None else recipe.model_copy(update={"seed": seed}), out)
    finish(result, f"Wrote {result['models']}. Measure it with: alight evaluate --models {result['models']}", as_json)


@app.command()
def ablate(
    out: Annotated[Path, typer.Option(help="The studies' folder. Name it again to resume.")] = Path("runs/ablate"),
    study: Annotated[Literal["perception", "architecture", "costs"] | None, typer.Option(help="Just one.")] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Trainings of each variant.")] = 3,
    config: Annotated[Path | None, typer.Option(help="A TOML budget; see docs/experiments.md.")] = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Run the paper's three studies, and write their tables and plots."""
    from alight_tools.ablation.studies import Budget

    budget = Budget.load(config) if config else Budget()
    with needs_extra("train"):
        from alight_tools.ablation.run import ablate as run
    finish(*run(out, study, seeds, budget, cluster), as_json)


@app.command()
def bench(
    only: Annotated[Literal["assistant", "services", "rendering", "td3"] | None, typer.Option(help="One part.")] = None,
    footage: Annotated[Path | None, typer.Option(help="A RealSense recording, for the cameras' bit rate.")] = None,
    models: ModelFolder = None,
    as_json: Json = False,
) -> None:
    """Time each part beside its peer or floor. Fails if a target is missed."""
    from alight_tools.bench.run import bench as run

    log_to_stderr("bench")
    result, words = run(only, models, footage)
    finish(result, words, as_json, all(row["met"] is not False for row in result["rows"]))
