"""The published comparison: every system under every condition, on paired seeds."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from alight_tools.evaluation.landings import Trial, collect
from alight_tools.evaluation.observer import Landing
from alight_tools.evaluation.paired import paired, paired_in_words
from alight_tools.evaluation.perception import measure_perception
from alight_tools.evaluation.summary import promises_in_words, summarise
from alight_tools.evaluation.trajectories import plot_trajectories
from alight_tools.output import check_results, markdown_table, write_results
from alight_tools.workers import workers
from basestation.assistant.models import Models

_SCENES = 4000
_COLUMNS = {"unassisted": "Unassisted", "classical": "Classical", "policy": "Policy alone", "shipped": "Shipped"}
_KNOCK_OUTS = {"no-memory": "No memory", "no-action": "No action", "nearest": "Nearest platform"}
_AGAINST, _MAX_AGAINST = "against", 300


class Row(NamedTuple):
    """A condition, and how many landings each system flies. Those with fewer fly the first of the same ones."""

    title: str
    condition: str
    shipped: int = 100
    peers: int = 60  # the classical policy, the policy alone, and that of any other models
    knock_outs: int = 0
    rate_hz: int = 10

    def counts(self) -> dict[str, int]:
        counts = {"unassisted": self.peers and self.shipped, "classical": self.peers, "policy": self.peers}
        return counts | {"shipped": self.shipped} | dict.fromkeys(_KNOCK_OUTS, self.knock_outs)


ROWS = (
    Row("The paper's arena", "arena", 2000, 300),
    Row("Staggered", "staggered", 500, 500, 200),
    Row("Staggered, starting down on the way", "staggered-early", 400, 400),
    Row("Staggered, with the direction pad", "staggered-redirect", 400, 0),
    Row("Hover, then push down", "hover", 300, 0),
    Row("The harder pilots", "harder", 400, 150),
    Row("The paper's sweep", "sweep"),
    Row("Scattered platforms", "scattered"),
    Row("Late, dark and noisy", "degraded"),
    Row("One camera dead", "one-camera"),
    Row("Optical flow, good and poor", "flow", 500, 0),
    Row("GPS, in wind", "gps", 500, 0),
    Row("Platforms 0.9 m apart", "crowded"),
    Row("Aim past the midpoint", "past-midpoint", 60),
    Row("The paper's arena, 50 calls a second", "arena", 40, 0, rate_hz=50),
)


def publish(
    folder: Path, seed: int, models: Path | None, against: Path | None, most: int | None, cluster: str | None
) -> tuple[dict[str, Any], str]:
    """Write results.json, results.md and two pictures. `most` shortens every row."""
    loaded = Models(models)
    Models(against)  # fail now, rather than after the first row
    check_results(folder, "reconstructions.png", "trajectories.png")
    results: dict[str, Any] = {}
    perception = measure_perception(loaded, seed, min(_SCENES, most or _SCENES), folder / "reconstructions.png")
    with workers(cluster) as executor:
        for row in ROWS:
            flown = _fly(row, Trial("shipped", row.condition, seed, row.rate_hz, models), against, most, executor)
            results[row.title] = {system: summarise(landings) for system, landings in flown.items()}
            results[row.title]["paired"] = {
                system: paired(flown["policy" if system == _AGAINST else "shipped"][: len(landings)], landings)
                for system, landings in flown.items()
                if system not in ("shipped", "unassisted")
            }
            if row is ROWS[0]:
                drawn = {system: flown[system] for system in _COLUMNS}
                plot_trajectories(drawn, seed, loaded.manifest.platform_width_m, folder / "trajectories.png")
            everything, tables = {"rows": results, "perception": perception}, _markdown(results)
            write_results(folder, everything, tables)  # after each row, since the whole takes long
    return everything, tables


def _fly(
    row: Row, trial: Trial, against: Path | None, most: int | None, executor: Executor
) -> dict[str, list[Landing]]:
    jobs = {system: (replace(trial, system=system), count) for system, count in row.counts().items()}
    if against:
        jobs[_AGAINST] = replace(trial, system="policy", models=against), min(row.peers, _MAX_AGAINST)
    return {name: collect(job, min(count, most or count), executor) for name, (job, count) in jobs.items() if count}


def _markdown(results: dict[str, Any]) -> str:
    hover: dict[str, Any] = next(
        (results[row.title] for row in ROWS if row.condition == "hover" and row.title in results), {}
    )
    rows = {title: row for title, row in results.items() if row is not hover}

    def versus(row: dict[str, Any], system: str) -> list[str]:
        return paired_in_words(row["paired"][system]) if system in row["paired"] else []

    main = [
        [title, *(_cell(row.get(system)) for system in _COLUMNS), "<br>".join(versus(row, "classical")[:3])]
        for title, row in rows.items()
    ]
    knock_outs = [
        [title, name, _cell(row[system]), *versus(row, system)[:3]]
        for title, row in rows.items()
        for system, name in _KNOCK_OUTS.items()
        if system in row
    ]
    others = [[title, _cell(row[_AGAINST]), *versus(row, _AGAINST)] for title, row in rows.items() if _AGAINST in row]
    tables = [
        markdown_table(["Conditions", *_COLUMNS.values(), "Shipped against classical"], main),
        markdown_table(["Conditions", "Knock-out", "Its landings", "Shipped against it", "Error", "Time"], knock_outs),
    ]
    if others:
        header = ["Conditions", "The other policy", "Ours against it", "Error", "Time", "Cost"]
        tables.append(markdown_table(header, others))
    if hover:
        tables.append(f"From a hover, {promises_in_words(hover['shipped'])}.\n")
    return "\n".join(tables)


def _cell(summary: dict[str, Any] | None) -> str:
    if not summary:
        return ""
    low, high = (100 * end for end in summary["safe_interval"])
    error = f"{summary['mean_error_m']:.4f} ± {summary['error_margin_m']:.4f} m"
    return f"{summary['safe_share']:.1%} of {summary['count']} ({low:.1f}-{high:.1f})<br>{error}"
