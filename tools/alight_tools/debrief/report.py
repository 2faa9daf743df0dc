"""One self-contained page, and a table with a row for each landing, from any number of flights."""

import csv
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from alight import __version__
from alight_tools.debrief import plots, study
from alight_tools.debrief.files import spread
from alight_tools.debrief.flight import HEALTH, Flight, read_flight
from alight_tools.output import replacing
from basestation.course import logbook
from basestation.course.messages import Score

_WORTH_WORKERS_BYTES = 300_000_000
_MOST_TIMELINES = 6
_FIGURES = [name for name in Score.model_fields if name != "position"]
NO_TARGET = "the outcome, the error, the time and path ratios, and undershoot or overshoot"


def report(paths: list[Path], out: Path, csv_out: Path | None) -> dict[str, Any]:
    flights, refused = spread(read_flight, paths, _WORTH_WORKERS_BYTES)
    flights.sort(key=lambda flight: flight.began_unix_s)
    voided = {each for flight in flights for each in flight.briefing.replaces}
    for folder in {path.parent for path in paths}:
        voided |= {entry.id for entry in logbook.read(folder).values() if entry.voided}
    rows = [_row(flight, flight.briefing.id in voided) for flight in flights]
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
        "notes": _notes(flights, rows),
        "refused": refused,
    }
    with replacing(out, "w", encoding="utf-8", errors="replace") as file:
        file.writelines(_page(result, flights, counted, rows))
    if csv_out:
        with replacing(csv_out, "w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows({key: _cell(value) for key, value in row.items()} for row in result["landings"])
    return result


def _row(flight: Flight, voided: bool) -> dict[str, Any]:
    briefing, score = flight.briefing, flight.score
    return {
        "recording": flight.path.name,
        "began": time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(min(flight.began_unix_s, 2**33))),
        "pilot": briefing.pilot,
        "course": briefing.course,
        "number": briefing.number,
        "target": briefing.target.name if briefing.target else None,
        "voided": voided,
        "safe": score.result == "safe" if score and score.result else None,
        **{name: getattr(score, name, None) for name in _FIGURES},
        **dict(zip(("x_m", "y_m", "z_m"), score.position if score else [None] * 3, strict=True)),
        "alerts": " ".join(alert.name for alert in flight.alerts),
        "truncated": flight.truncated,
    }


def _cell(value: object) -> object:
    """A spreadsheet would run a name that begins as a formula does."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return round(value, 4) if isinstance(value, float) else value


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
