"""The `alight` command. Each subcommand imports what it needs, so that the drone never loads the ground's libraries."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from alight import __version__
from alight.errors import AlightError, one_line_errors
from alight.service import log_to_stderr, stop_on_signal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Config = Annotated[Path, typer.Option("--config", help="The TOML configuration file.")]
ModelFolder = Annotated[Path | None, typer.Option("--models", help="A model folder, in place of the shipped one.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Faults = Annotated[list[str] | None, typer.Option(metavar="NAME@WHEN", help="Rehearse one: pose@descent, say.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1)]


def main() -> None:
    with one_line_errors():
        app(prog_name="alight")


def _finish(result: dict[str, Any], words: str, as_json: bool, passed: bool = True) -> None:
    print(json.dumps(result) if as_json else words)
    raise typer.Exit(0 if passed else 1)


@app.callback(invoke_without_command=True)
def about(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """A landing assistant for drone pilots."""
    if version:
        _finish({}, __version__, as_json=False)


@app.command()
def demo(
    pilot: Annotated[
        Literal["human", "simulated"] | None, typer.Option(help="By default you, given a display.")
    ] = None,
    landings: Annotated[
        int | None, typer.Option(min=1, help="By default 3, or yours until you close the window.")
    ] = None,
    seed: Seed = 0,
    headless: Annotated[bool, typer.Option("--headless", help="Open no window.")] = False,
    record: Annotated[Path, typer.Option(help="The folder for recordings.")] = Path("recordings"),
    fault: Faults = None,
    swap_every: Annotated[int | None, typer.Option(min=1, help="Swap the battery after this many landings.")] = None,
    autopilot: Annotated[str | None, typer.Option(metavar="URL", help="Fly your own ArduCopter SITL.")] = None,
    models: ModelFolder = None,
    as_json: Json = False,
) -> None:
    """Fly a simulated drone through the real companion and base station."""
    from alight_tools.live.demo import DemoPlan, run_demo
    from alight_tools.live.faults import PlannedFault, possible_faults
    from alight_tools.sim.outcome import SAFE_DOWN_MPS
    from basestation.cockpit.window import has_display

    window = not headless and has_display()
    human = pilot == "human" or (pilot is None and window)
    faults = [PlannedFault.parse(text, possible_faults(human, window, bool(autopilot))) for text in fault or ()]
    landings = landings or (None if human else 3)
    log_to_stderr("demo")
    result = run_demo(
        DemoPlan(record, human, window, landings, seed, faults, models, autopilot, swap_every), stop_on_signal()
    )
    safe, flown = sum(landing["safe"] for landing in result["landings"]), len(result["landings"])
    unharmed = not (result["left_fence"] or result["problem"]) and result["hardest_contact_mps"] < SAFE_DOWN_MPS
    words = f"{safe} of {flown} landings safe. Recordings are in {record}."
    words += " The drone left the fence." * result["left_fence"] + (
        f" But {result['problem']}" if result["problem"] else ""
    )
    _finish(result, words, as_json, human or (unharmed and bool(safe == flown or result["faults"])))


@app.command()
def sim(
    folder: Annotated[Path, typer.Argument(help="Holds the services' configuration; written if new.")] = Path(
        "alight-sim"
    ),
    seed: Seed = 0,
    fault: Faults = None,
) -> None:
    """Run the simulated drone, cameras and Vicon alone, for the services to connect to."""
    from alight_tools.live.faults import WORLD_FAULTS, PlannedFault
    from alight_tools.live.world import run_alone

    log_to_stderr("sim")
    run_alone(folder, seed, [PlannedFault.parse(text, WORLD_FAULTS) for text in fault or ()], stop_on_signal())


@app.command()
def soak(
    minutes: Annotated[float, typer.Option(min=0.1, max=1440)] = 60,
    seed: Seed = 0,
    models: ModelFolder = None,
    as_json: Json = False,
) -> None:
    """Fly the demo on and on with random faults. Fails on a crash, an escape, a hard landing or a leak."""
    from alight_tools.live.soak import soak as run

    log_to_stderr("soak")
    findings, passed = run(minutes, seed, models, stop_on_signal())
    _finish(findings, "\n".join(f"{name}: {value}" for name, value in findings.items()), as_json, passed)


@app.command()
def companion(config: Config) -> None:
    """Run the drone's service."""
    from companion.service import serve

    serve(config)


@app.command()
def basestation(config: Config, models: ModelFolder = None) -> None:
    """Run the ground service."""
    from basestation.service import serve

    serve(config, models)


@app.command()
def cockpit(config: Config) -> None:
    """Open the pilot's window, given the base station's configuration."""
    from basestation.cockpit.window import show

    show(config)


@app.command()
def init(folder: Path) -> None:
    """Write companion.toml, basestation.toml and keys."""
    from alight_tools.setup.init import init as write

    write(folder)
    print(f"Wrote {folder}. Edit the addresses and serial numbers in both TOML files.")


@app.command()
def replay(flights: list[Path], models: ModelFolder = None, as_json: Json = False) -> None:
    """Run recordings through the core again. Fails if any command differs."""
    from alight_tools.replay import replay as run

    results = [run(path, models) for path in flights]
    total: dict[str, Any] = {key: sum(r[key] for r in results) for key in ("ticks", "duration_s", "differing_ticks")}
    total |= {key: max(r[key] for r in results) for key in ("max_difference_mps", "truncated")}
    lines = [
        f"{r['recording']}: {r['ticks']} ticks in {r['duration_s']:.1f} s{', then cut off' * r['truncated']}; "
        + (
            f"{r['differing_ticks']} differ, by up to {r['max_difference_mps']:.3g} m/s"
            if r["differing_ticks"]
            else "every command is the same"
        )
        for r in results
    ]
    _finish(total | {"flights": results}, "\n".join(lines), as_json, not total["differing_ticks"])


@app.command()
def evaluate(
    landings: Annotated[int | None, typer.Option(min=1, max=100_000, help="By default the sweep's 510.")] = None,
    seed: Seed = 0,
    system: Literal["policy", "shipped", "classical"] = "policy",
    condition: Annotated[str, typer.Option(help="The paper's sweep, or another in docs/results.md.")] = "sweep",
    rate: Annotated[Literal["10", "25", "50"], typer.Option(help="Calls a second.")] = "10",
    table: Annotated[Path | None, typer.Option(help="Fly every system and condition, and write them here.")] = None,
    models: ModelFolder = None,
    as_json: Json = False,
) -> None:
    """Fly simulated landings through the public API, beside the same pilots unassisted."""
    from alight_tools.evaluation.landings import Trial
    from alight_tools.evaluation.summary import compare_with_unassisted
    from alight_tools.evaluation.sweep import SWEEP_SIZE
    from alight_tools.evaluation.table import publish

    if table:
        _finish(*publish(table, seed, models, landings), as_json)
    trial = Trial(system, condition, seed, int(rate), models)
    _finish(*compare_with_unassisted(trial, landings or SWEEP_SIZE), as_json)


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
    try:
        from alight_tools.training.train import train as run
    except ModuleNotFoundError as error:
        raise AlightError(f'Training needs {error.name}. In the checkout, run: pip install ".[train]"') from error
    result = run(recipe if seed is None else recipe.model_copy(update={"seed": seed}), out)
    _finish(result, f"Wrote {result['models']}. Measure it with: alight evaluate --models {result['models']}", as_json)
