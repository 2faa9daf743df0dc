"""Commands that fit the simulator's pilots and vehicle to measurements."""

from pathlib import Path
from typing import Annotated

import typer

from alight.errors import AlightError
from alight_tools.cli.common import Json, Seed, finish

app = typer.Typer(no_args_is_help=True, help="Fit the simulator's pilots and vehicle to measurements.")


@app.command()
def people(
    recordings: Annotated[Path, typer.Argument(help="A folder of flights that were flown on a course.")],
    out: Annotated[Path, typer.Option(help="The folder for the figures and the plot.")] = Path("runs/fit"),
    practice: Annotated[bool, typer.Option("--practice", help="Count practice flights too.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fit the pilots to recorded people, as training does, and show the fit."""
    from alight_tools.fitting.people import show_fit
    from alight_tools.fitting.recorded import read_landings

    finish(*show_fit(read_landings(recordings, practice), out, seed), as_json)


@app.command()
def vehicle(
    steps: Annotated[list[Path], typer.Option(help="A CSV file of velocity steps; may be repeated.")],
    params: Annotated[list[Path], typer.Option(help="The autopilot's parameters, once for each --steps.")],
    as_json: Json = False,
) -> None:
    """Fit the vehicle's delay, lag and gains to an autopilot's velocity steps."""
    from alight_tools.fitting.vehicle import fit_vehicle, read_steps

    if len(steps) != len(params):
        raise AlightError(f"There are {len(steps)} --steps and {len(params)} --params. Give one for each.")
    finish(*fit_vehicle(list(map(read_steps, steps, params))), as_json)


@app.command()
def paper_pilot(
    pilots: Annotated[int, typer.Option(min=10, max=2000, help="At each proficiency.")] = 100,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fit the paper's pilot to the unassisted errors that the paper gives."""
    from alight_tools.fitting.paper_pilot import fit_paper_pilot

    finish(*fit_paper_pilot(pilots, seed), as_json)


@app.command()
def sticks(
    landings: Annotated[Path, typer.Argument(help="A CSV file of a person's sticks.")],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Compare a person's sticks with the simulated pilots'."""
    from alight_tools.fitting.stick_comparison import compare_sticks

    finish(*compare_sticks(landings, seed), as_json)
