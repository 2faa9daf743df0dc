"""The published comparison: every system under every condition, on paired seeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from alight_tools.debrief.study import mcnemar
from alight_tools.evaluation.landings import SYSTEMS, Landing, Trial, collect
from alight_tools.evaluation.perception import measure_perception
from alight_tools.evaluation.summary import summarise
from alight_tools.evaluation.trajectories import plot_trajectories
from alight_tools.output import markdown_table, write_results
from alight_tools.workers import workers
from basestation.assistant.models import Models

_SCENES = 4000


class Row(NamedTuple):
    title: str
    condition: str
    landings: int = 300
    rate_hz: int = 10
    systems: tuple[str, ...] = tuple(SYSTEMS)


ROWS = (
    Row("The paper's arena", "arena", 1000),
    Row("The paper's sweep", "sweep", 510),
    Row("Scattered platforms", "scattered"),
    Row("Late, dark and noisy", "degraded"),
    Row("One camera dead", "one-camera"),
    Row("Platforms 0.9 m apart", "crowded"),
    Row("Aim past the midpoint", "past-midpoint"),
    Row("Arena, 50 calls a second", "arena", rate_hz=50, systems=("shipped",)),
    Row("Arena, default response", "default-response", systems=("shipped",)),
    Row("Arena, tuned response", "tuned-response", systems=("shipped",)),
)


def publish(
    folder: Path, seed: int, models: Path | None, most: int | None, cluster: str | None
) -> tuple[dict[str, Any], str]:
    """Write results.json, results.md and two pictures. `most` shortens every row."""
    Trial("shipped", "arena", seed, models=models).check()
    folder.mkdir(parents=True, exist_ok=True)
    results: dict[str, Any] = {}
    loaded = Models(models)
    perception = measure_perception(loaded, seed, min(_SCENES, most or _SCENES), folder / "reconstructions.png")
    with workers(cluster) as executor:
        for row in ROWS:
            trials = [Trial(system, row.condition, seed, row.rate_hz, models) for system in row.systems]
            flown = {
                trial.system: collect(trial, min(row.landings, most or row.landings), executor) for trial in trials
            }
            results[row.title] = {system: summarise(landings) for system, landings in flown.items()}
            if "classical" in flown:
                results[row.title]["paired"] = _paired(flown["shipped"], flown["classical"])
            if row is ROWS[0]:
                plot_trajectories(flown, seed, loaded.manifest.platform_width_m, folder / "trajectories.png")
    everything, table = {"rows": results, "perception": perception}, _markdown(results)
    write_results(folder, everything, table)
    return everything, table


def _paired(ours: Sequence[Landing], theirs: Sequence[Landing]) -> dict[str, float]:
    """McNemar's exact test on safety, and Wilcoxon's on the error."""
    pairs = [(a.outcome, b.outcome) for a, b in zip(ours, theirs, strict=True)]
    won, lost = sum(a.safe > b.safe for a, b in pairs), sum(a.safe < b.safe for a, b in pairs)
    differences = [a.error_m - b.error_m for a, b in pairs]
    return {
        "won": won,
        "lost": lost,
        "safe_p": mcnemar(won, lost),
        "error_difference_m": float(np.mean(differences)),
        "error_p": float(stats.wilcoxon(differences).pvalue) if any(differences) else 1.0,
    }


def _markdown(results: dict[str, Any]) -> str:
    def cell(summary: dict[str, Any] | None) -> str:
        if not summary:
            return ""
        low, high = (100 * end for end in summary["safe_interval"])
        error = f"{summary['mean_error_m']:.4f} ± {summary['error_margin_m']:.4f} m"
        return f"{summary['safe_share']:.1%} ({low:.1f}-{high:.1f})<br>{error}"

    def versus(paired: dict[str, float] | None) -> str:
        template = "{won} won, {lost} lost, p={safe_p:.2g}<br>{error_difference_m:+.4f} m, p={error_p:.2g}"
        return template.format(**paired) if paired else ""

    header = [
        "Conditions",
        "Landings",
        "Unassisted",
        "Classical",
        "Policy alone",
        "Shipped",
        "Shipped against classical",
    ]
    rows = [
        [title, str(row["shipped"]["count"]), *(cell(row.get(system)) for system in SYSTEMS), versus(row.get("paired"))]
        for title, row in results.items()
    ]
    return markdown_table(header, rows)
