"""Commands that make and measure the models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from alight.errors import AlightError, needs_extra
from alight.service import log_to_stderr
from alight_tools.cli import fit
from alight_tools.cli.common import Json, ModelFolder, Seed, finish

if TYPE_CHECKING:
    from basestation.assistant.models import Setup

app = typer.Typer()
app.add_typer(fit.app, name="fit")
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, in place of this machine's cores.")
]


@app.command()
def evaluate(
    landings: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="By default 100 on a course, and otherwise 510.")
    ] = None,
    seed: Seed = 0,
    system: Annotated[
        Literal["policy", "shipped", "classical", "no-memory", "no-action", "nearest"] | None,
        typer.Option(help="By default the policy alone; the shipped system on a course and where the guard matters."),
    ] = None,
    condition: Annotated[
        str | None, typer.Option(help="By default the paper's sweep. docs/results.md and simulator.md have the rest.")
    ] = None,
    course: Annotated[str | None, typer.Option(metavar="FILE", help="Fly this course's platforms and targets.")] = None,
    pilots: Annotated[
        Literal["novices", "harder", "paper", "biased", "unsteady"] | None,
        typer.Option(help="Who flies the course. By default, novices."),
    ] = None,
    flights: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Score the choice of platform on these recordings.")
    ] = None,
    rate: Annotated[Literal["10", "25", "50"] | None, typer.Option(help="Calls a second. By default, 10.")] = None,
    table: Annotated[Path | None, typer.Option(help="Fly every system and condition, and write them here.")] = None,
    rig: Annotated[Path | None, typer.Option(metavar="FILE", help="Fly the [rig] of this TOML file.")] = None,
    config: Annotated[Path | None, typer.Option(help="Fly this recipe's rig and platform width.")] = None,
    models: ModelFolder = None,
    against: Annotated[
        Path | None, typer.Option(help="Other models, or `shipped`, to compare with on the same landings.")
    ] = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Fly simulated landings beside the same pilots unassisted, or score models on recorded flights."""
    scenario = {"condition": condition, "course": course, "pilots": pilots, "rate": rate, "rig": rig, "config": config}
    if flights:
        unused = {"landings": landings, "table": table, "against": against, "cluster": cluster}
        _refuse_beside("--flights, which flies nothing", **scenario, **unused)
        if system not in (None, "shipped", "classical"):
            raise AlightError(f"--flights cannot score --system {system}. Use shipped or classical.")
        from alight_tools.debrief.choices import score_choices

        finish(*score_choices([flights], models, "classical" if system == "classical" else "learned"), as_json)
    if against == Path("shipped") and not against.exists():
        from basestation.assistant.models import SHIPPED

        against = SHIPPED
    if table:
        _refuse_beside("--table, which flies every case on the models' own rig", **scenario, system=system)
        from alight_tools.evaluation.table import publish

        finish(*publish(table, seed, models, against, landings, cluster), as_json)
    if course is not None:
        _refuse_beside("--course, which is flown in place of a condition", condition=condition)
    elif pilots:
        raise AlightError("--pilots chooses who flies a course. Add --course FILE, or --course paper.")

    from alight_tools.evaluation.conditions import NEED_THE_GUARD
    from alight_tools.evaluation.courses import DEFAULT_LANDINGS
    from alight_tools.evaluation.families import families_of
    from alight_tools.evaluation.landings import Trial
    from alight_tools.evaluation.summary import compare
    from alight_tools.evaluation.sweep import SWEEP_SIZE
    from alight_tools.workers import workers
    from basestation.course.plan import Course

    plan = None if course is None else Course.named(course)
    trial = Trial(
        system=system or ("shipped" if plan or condition in NEED_THE_GUARD else "policy"),
        condition="course" if plan else condition or "sweep",
        seed=seed,
        rate_hz=int(rate or 10),
        models=models,
        setup=_setup(rig, config, models),
        course=plan,
        families=families_of(pilots or "novices"),
    )
    count = landings or (DEFAULT_LANDINGS if plan else SWEEP_SIZE)
    finish(*compare(trial, count, against, workers(cluster)), as_json)


def _refuse_beside(what: str, **options: object) -> None:
    """An option that would be ignored is refused, so that nobody trusts a figure that it never touched."""
    if given := [name for name, value in options.items() if value is not None]:
        raise AlightError(f"--{given[0]} does not go with {what}. Leave out one of the two.")


def _setup(rig: Path | None, config: Path | None, models: Path | None) -> "Setup | None":
    """As a recipe, which leaves out the delays that were calibrated on a real drone."""
    from alight_tools.rig_file import load_rig
    from alight_tools.training.recipe import Recipe
    from basestation.assistant.models import Models

    if rig:
        _refuse_beside("--rig, since both give a rig", config=config)
        return Recipe(rig=load_rig(rig), platform_width_m=Models(models).manifest.platform_width_m)
    return Recipe.load(config) if config else None


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="The run's folder. Name it again to resume.")] = Path("runs/train"),
    config: Annotated[Path | None, typer.Option(help="A TOML recipe; see docs/training.md.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**31 - 1, help="In place of the recipe's.")] = None,
    as_json: Json = False,
) -> None:
    """Train the CM-VAE and the policy, or adapt them to a rig or to recorded people, and export them to ONNX."""
    from alight_tools.training.recipe import Recipe

    recipe = Recipe.load(config) if config else Recipe()
    with needs_extra("train"):
        from alight_tools.training.train import in_words
        from alight_tools.training.train import train as run
    result = run(recipe if seed is None else recipe.model_copy(update={"seed": seed}), out)
    finish(result, in_words(result), as_json)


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
