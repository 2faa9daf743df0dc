"""One self-contained page, and a table with a row for each landing, from any number of flights."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from alight import __version__
from alight.files import Purpose, writing
from alight_tools.debrief import plots, study
from alight_tools.debrief.columns import landing_row, landings_table
from alight_tools.debrief.files import Places, find_recordings, spread
from alight_tools.debrief.flight import HEALTH, Flight, read_flight
from alight_tools.debrief.roster import enrol
from alight_tools.debrief.spreadsheet import LANDINGS, write_table

_WORTH_WORKERS_BYTES = 300_000_000
_MOST_TIMELINES = 6
_REPORT = Purpose("a report", rb"<title>Alight debrief</title>")
NO_TARGET = "the outcome, the error, the time and path ratios, and undershoot or overshoot"


def report(places: Places, out: Path, csv_out: Path | None) -> dict[str, Any]:
    found = find_recordings(places)
    roster = enrol(spread(read_flight, found, _WORTH_WORKERS_BYTES), found)
    flights, refused = roster.flights, roster.refused
    rows = [landing_row(number, flight) for number, flight in enumerate(flights)]
    counted = [flight for flight, row in zip(flights, rows, strict=True) if not row["voided"]]
    pilots: dict[str, list[study.Landing]] = defaultdict(list)
    for flight in counted:
        if flight.score and flight.briefing.target:
            pilots[flight.briefing.pilot].append(
                study.Landing(flight.briefing.pilot, flight.briefing.target.name, flight.score)
            )
    result: dict[str, Any] = {
        "report": str(out),
        "landings": [row for row in rows if row["mode"]],
        "conditions": study.by_condition(landing for landings in pilots.values() for landing in landings),
        "pilots": {pilot: study.by_condition(landings) for pilot, landings in sorted(pilots.items())},
        "notes": roster.notes + _notes(flights, rows),
        "refused": refused,
    }
    with writing() as outputs:
        outputs.open(out, _REPORT, errors="replace").writelines(_page(result, flights, counted, rows))
        if csv_out:
            write_table(outputs, csv_out, LANDINGS, landings_table(flights))
    return result


def _notes(flights: list[Flight], rows: list[dict[str, Any]]) -> list[str]:
    counts = {
        f"had no recorded target, so these cannot be given: {NO_TARGET}. Fly a course to have them.": sum(
            not flight.briefing.target for flight in flights
        ),
        "ended in a cut, as by a power failure. Everything before the cut is here.": sum(f.truncated for f in flights),
        "held no tracked touchdown, and so no landing.": sum(not flight.score for flight in flights),
        "were voided. They are listed, but count in no figure or trajectory.": sum(row["voided"] for row in rows),
        "repeat another recording here, and are counted again.": len(flights) - len({f.briefing.id for f in flights}),
    }
    return [f"{count} of {len(flights)} flights {text}" for text, count in counts.items() if count]


def _page(result: dict[str, Any], flights: list[Flight], counted: list[Flight], rows: list[dict[str, Any]]) -> Any:
    groups: dict[str, list[Flight]] = defaultdict(list)
    for flight in counted:
        if len(flight.rows):
            groups[study.CONDITIONS[flight.score.mode] if flight.score else "No landing"].append(flight)
    health = np.concatenate([flight.health[:, 1:] for flight in flights])
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["as"] = lambda value, form: "—" if value is None else form.format(value)
    return templates.get_template("report.html").generate(
        **result,
        version=__version__,
        study=study,
        flights=list(zip(flights, rows, strict=True)),
        trajectories={title: (len(group), plots.trajectories(group)) for title, group in sorted(groups.items())},
        timelines=[(f, plots.timeline(f)) for f in flights if len(f.rows) and len(flights) <= _MOST_TIMELINES],
        health=[
            (title, key.rpartition("_")[2], _spread(column, key))
            for (key, title), column in zip(HEALTH.items(), health.T, strict=True)
        ],
        untracked_s=sum(flight.untracked_s for flight in flights),
    )


def _spread(values: Any, key: str) -> list[float | None]:
    """The median, the worst twentieth and the worst."""
    known = values[~np.isnan(values)]
    return (
        np.percentile(known, (50, 5, 0) if key.endswith("_hz") else (50, 95, 100)).tolist()
        if len(known)
        else [None] * 3
    )
