"""One self-contained page, and a table with a row for each landing, from any number of flights."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from alight import __version__
from alight.files import Purpose, writing
from alight.geometry import Array
from alight_tools.debrief import experience, grouping, plots, questionnaires, study
from alight_tools.debrief.columns import LANDING, landing_row, landings_table
from alight_tools.debrief.files import Places, find_recordings, spread
from alight_tools.debrief.flight import HEALTH, Flight, read_flight
from alight_tools.debrief.grouping import Section
from alight_tools.debrief.roster import note_on, take_roster
from alight_tools.debrief.spreadsheet import LANDINGS, open_table, write_rows
from basestation.course.messages import Answers

_REPORT = Purpose("a report", rb"<title>Alight debrief</title>")
_WORTH_WORKERS_BYTES = 300_000_000
_MAX_TIMELINES, _MAX_SECTIONS_DRAWN = 6, 12
_NO_TARGET = "the outcome, the error, the time and path ratios, and undershoot or overshoot"


def report(places: Places, out: Path, csv_out: Path | None) -> dict[str, Any]:
    with writing() as outputs:  # opened first, so that a bad name is refused before the long work
        page = outputs.open(out, _REPORT, errors="replace")
        table = open_table(outputs, csv_out, LANDINGS, LANDING.names or ()) if csv_out else None
        found = find_recordings(places)
        roster = take_roster(spread(read_flight, found, _WORTH_WORKERS_BYTES), found)
        flights, sections = roster.flights, grouping.sections(roster.flights)
        result: dict[str, Any] = {
            "report": str(out),
            "landings": [landing_row(number, flight) for number, flight in enumerate(flights) if flight.score],
            "courses": [_analysis(section, roster.answers) for section in sections],
            "notes": [*roster.notes, *_not_counted(flights), *_kept_apart(sections)],
            "refused": roster.refused,
        }
        page.writelines(_page(result, flights, sections))
        if table:
            write_rows(table, landings_table(flights))
    return result


def _analysis(section: Section, answers: list[Answers]) -> dict[str, Any]:
    return {
        "title": section.title,
        **section.key._asdict(),
        **study.performance(section),
        "questionnaires": questionnaires.summaries(section, answers),
        "regression": experience.regression(section, answers),
    }


def _not_counted(flights: list[Flight]) -> Iterator[str]:
    reasons = {
        "were voided. They are listed, but count in no figure or trajectory.": [f for f in flights if f.voided],
        f"had no recorded target, so these cannot be given: {_NO_TARGET}. Fly a course to have them.": [
            flight for flight in flights if not flight.briefing.target
        ],
        "were flown without motion capture, so they cannot be judged against their targets.": [
            flight for flight in flights if flight.briefing.target and not flight.briefing.scored
        ],
    }
    for reason, some in reasons.items():
        yield from note_on(some, flights, reason)


def _kept_apart(sections: list[Section]) -> Iterator[str]:
    if len(sections) > 1:
        yield (
            f"The flights fall into {len(sections)} sections, which share no figure. Courses, versions of one course, "
            "practice and simulated pilots are all kept apart."
        )
    if len(sections) > _MAX_SECTIONS_DRAWN:
        yield f"Only the first {_MAX_SECTIONS_DRAWN} sections have pictures. Report on fewer flights to see the others."
    for section in sections:
        labels = Counter((each.label, each.mode) for each in section.conditions if each.testable)
        for (label, _), count in labels.items():
            if count > 1:
                yield f"In {section.title}, {count} different assistants flew as {label!r}. Each has its own column."
        if irregular := sum(len(each.landings) for each in section.conditions if not each.testable):
            yield (
                f"In {section.title}, landings by a takeover or with a change of mode have their own columns, and are "
                f"in no other figure or test: {irregular}."
            )


def _page(result: dict[str, Any], flights: list[Flight], sections: list[Section]) -> Iterator[str]:
    health = np.concatenate([flight.health[:, 1:] for flight in flights])
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["as"] = lambda value, form: "—" if value is None else form.format(value)
    pictures = map(_pictures, sections[:_MAX_SECTIONS_DRAWN], result["courses"])
    return templates.get_template("report.html").generate(
        **result,
        version=__version__,
        study=study,
        experience=experience,
        questionnaires=questionnaires,
        flights=[(flight, landing_row(number, flight)) for number, flight in enumerate(flights)],
        pictures=dict(enumerate(pictures)),
        timelines=[(f, plots.timeline(f)) for f in flights if len(f.rows) and len(flights) <= _MAX_TIMELINES],
        health=[
            (title, key.rpartition("_")[2], _percentiles(column, key))
            for (key, title), column in zip(HEALTH.items(), health.T, strict=True)
        ],
        untracked_s=sum(flight.untracked_s for flight in flights),
    )


def _pictures(section: Section, analysis: dict[str, Any]) -> dict[str, Any]:
    groups = [(condition.title, condition.flights) for condition in section.conditions]
    groups.append(("No landing", [flight for flight in section.unfinished if len(flight.rows)]))
    workload = analysis["questionnaires"].get(questionnaires.TLX)
    slopes = (analysis["regression"] or {}).get("slopes")
    return {
        "trajectories": [(title, len(group), plots.trajectories(group)) for title, group in groups if group],
        "touchdowns": plots.touchdowns(section.conditions) if analysis["conditions"] else None,
        "workload": plots.workload(workload) if workload else None,
        "proficiency": plots.against_proficiency(slopes) if slopes else None,
    }


def _percentiles(values: Array, key: str) -> list[float | None]:
    """The median, the worst twentieth and the worst."""
    known = values[~np.isnan(values)]
    if not len(known):
        return [None] * 3
    return np.percentile(known, (50, 5, 0) if key.endswith("_hz") else (50, 95, 100)).tolist()
