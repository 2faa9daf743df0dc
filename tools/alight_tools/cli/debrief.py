"""Commands that read recordings."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from alight.errors import AlightError
from alight.service import stop_on_signal
from alight_tools.cli.common import Json, ModelFolder, ModeName, finish

app = typer.Typer()
Flights = Annotated[list[Path], typer.Argument(metavar="FLIGHT.mcap...", help="Recordings, or folders of them.")]


@app.command()
def replay(
    flights: Flights,
    view: Annotated[bool, typer.Option("--view", help="Watch the recorded decisions in the cockpit.")] = False,
    models: ModelFolder = None,
    mode: Annotated[ModeName | None, typer.Option(help="In place of the recorded one.")] = None,
    config: Annotated[Path | None, typer.Option(help="A basestation.toml, in place of the recorded one.")] = None,
    tolerance: Annotated[float, typer.Option(min=0, help="The difference that still passes, in m/s.")] = 0.0,
    tlog: Annotated[Path | None, typer.Option(help="Instead, write the autopilot's traffic here.")] = None,
    film: Annotated[Path | None, typer.Option(help="Instead, draw the cockpit as this .gif or .png.")] = None,
    as_json: Json = False,
) -> None:
    """Run recordings through the core again. Fails if any command differs."""
    from alight_tools.debrief.files import find_recordings

    found = find_recordings(flights)
    paths = found.paths
    if sum(map(bool, (view, tlog, film, mode or config))) > 1 or (film and len(paths) > 1):
        raise AlightError("Give only one of --view, --tlog, --film (with one flight), and --mode or --config.")
    if view:
        from alight_tools.debrief.viewer import view as show

        for note in found.left_out:
            print(note, file=sys.stderr)
        if refused := found.refused + show(paths, models, stop_on_signal()):
            finish({"refused": refused}, "Some flights could not be shown.", as_json)
    elif tlog:
        from alight_tools.debrief.tlog import export_tlog

        result = export_tlog(found, tlog)
        finish(result, "\n".join([*found.left_out, f"Wrote {result['packets']} packets to {tlog}."]), as_json)
    elif film:
        from alight_tools.debrief.film import film as draw

        draw(paths[0], film)
        finish({"film": str(film), "refused": found.refused}, f"Wrote {film}.", as_json)
    else:
        from alight_tools.debrief.replay import Changes, replay_all
        from basestation.assistant.decision import Mode
        from basestation.config import BaseStationConfig

        other = BaseStationConfig.load(config) if config else None
        models = models or (other.models if other and other.policy == "learned" else None)
        result, words = replay_all(
            found, Changes(models, Mode(mode) if mode else None, other.core if other else None, tolerance)
        )
        finish(result, words, as_json, not result["differing_ticks"])


@app.command()
def report(
    flights: Flights,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    csv: Annotated[Path | None, typer.Option(help="Also write a row for each landing here.")] = None,
    as_json: Json = False,
) -> None:
    """Write a debrief of one flight, or of a whole study, as one HTML page."""
    from alight_tools.debrief.report import report as write

    result = write(flights, out, csv)
    wrote = f"Wrote {out}{f' and {csv}' if csv else ''}. Landings: {len(result['landings'])}."
    finish(result, "\n".join([*result["notes"], wrote]), as_json)


@app.command()
def export(
    flights: Flights,
    out: Annotated[Path, typer.Option(help="The folder for ticks.csv and landings.csv.")],
    as_json: Json = False,
) -> None:
    """Write every tick and every landing as CSV tables, for your own analysis."""
    from alight_tools.debrief.export import export as write

    result = write(flights, out)
    wrote = f"Wrote {', '.join(result['files'])}. Ticks: {result['ticks']}. Landings: {result['landings']}."
    finish(result, "\n".join([*result["notes"], wrote]), as_json)
