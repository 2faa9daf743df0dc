"""Tables of our results beside the paper's, and plots after its figures 8 and 9."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from scipy.stats import binned_statistic

from alight.geometry import Array
from alight_tools.ablation.studies import STUDIES, Budget, Run
from alight_tools.evaluation.sweep import sweep_proficiency
from alight_tools.output import markdown_table, save_figure, write_results
from basestation.course.scoring import SAFE_DOWN_MPS, SAFE_SIDEWAYS_MPS

_COLUMNS = {
    "depth_error_m": ("Depth error (m)", ".4f"),
    "bare_floor_error_m": ("Guessing a bare floor (m)", ".4f"),
    "safe_iou": ("Safe-to-land IoU", ".3f"),
    "error_m": ("Mean error (m)", ".3f"),
    "safe": ("Safe", ".1%"),
    "wrong_platform": ("Wrong platform", ".1%"),
    "off_platform": ("Edge or floor", ".1%"),
    "never": ("Never landed", ".1%"),
    "sideways": ("Too fast sideways", ".1%"),
    "down": ("Too fast down", ".1%"),
    "staggered_error_m": ("Staggered: mean error (m)", ".3f"),
    "staggered_safe": ("Staggered: safe", ".1%"),
}
_PAPER_UNASSISTED = "0.362 m"
_PROFICIENCY_BINS = 6
_MARKERS = "osD^v"


def publish(results: Mapping[Run, dict], unassisted: dict, budget: Budget, folder: Path) -> tuple[dict[str, Any], str]:
    """Write results.json, results.md and a picture for each study of policies."""
    studies: dict[str, dict[str, list[dict]]] = {}
    for run, result in results.items():
        studies.setdefault(run.study, {}).setdefault(run.variant, []).append(result)
    figures, tables = {}, []
    for study, variants in studies.items():
        if len(variants) == 1:  # only the baseline that it shares with another
            continue
        figures[study] = {name: [_figures(result) for result in seeds] for name, seeds in variants.items()}
        rows = [(*STUDIES[study][name][:2], seeds) for name, seeds in figures[study].items()]
        if study != "perception":
            rows.append(("Unassisted", _PAPER_UNASSISTED, [_figures(unassisted)]))
            titled = {STUDIES[study][name].title: seeds for name, seeds in variants.items()}
            _plot(titled, unassisted["sweep"], budget, folder / f"{study}.png")
        tables.append(_table(study, rows))
    everything, text = {"budget": budget.model_dump(), "studies": figures}, "\n".join(tables)
    write_results(folder, everything, text)
    return everything, text


def _figures(result: dict) -> dict[str, float]:
    if "sweep" not in result:
        return {key: result[key] for key in _COLUMNS if key in result}
    landings = result["sweep"]
    on_one, never = _column(landings, "on_a_platform"), _column(landings, "result") == "never landed"
    columns = {
        "error_m": _column(landings, "error_m"),
        "safe": _column(landings, "safe"),
        "wrong_platform": on_one & (_column(landings, "result") == "wrong surface"),
        "off_platform": ~on_one & ~never,
        "never": never,
        "sideways": _column(landings, "sideways_mps") >= SAFE_SIDEWAYS_MPS,
        "down": _column(landings, "down_mps") >= SAFE_DOWN_MPS,
        "staggered_error_m": _column(result["staggered"], "error_m"),
        "staggered_safe": _column(result["staggered"], "safe"),
    }
    return {key: float(values.mean()) for key, values in columns.items()}


def _column(rows: Sequence[dict], key: str) -> Array:
    return np.array([row[key] for row in rows])


def _table(study: str, rows: Sequence[tuple[str, str, list[dict[str, float]]]]) -> str:
    def cell(seeds: list[dict[str, float]], key: str) -> str:
        values, form = _column(seeds, key), _COLUMNS[key][1]
        mean, least, most = (f"{value:{form}}" for value in (values.mean(), values.min(), values.max()))
        return mean if least == most else f"{mean} ({least.removesuffix('%')}-{most})"

    keys = list(rows[0][2][0])
    header = [study.capitalize(), "Seeds", *(_COLUMNS[key][0] for key in keys), "The paper"]
    body = [[title, str(len(seeds)), *(cell(seeds, key) for key in keys), paper] for title, paper, seeds in rows]
    return markdown_table(header, body)


def _plot(variants: Mapping[str, list[dict]], unassisted: list[dict], budget: Budget, path: Path) -> None:
    figure = Figure(figsize=(10, 6.6), layout="constrained")
    panels = figure.subplots(2, 2)
    updates = np.maximum(np.arange(budget.rounds) - 1, 0) * budget.updates  # before each round's flights
    proficiency = [sweep_proficiency(index) for index in range(budget.landings)]
    edges = np.linspace(0, 1, _PROFICIENCY_BINS + 1)
    middles = (edges[1:] + edges[:-1]) / 2

    def by_proficiency(landings: list[dict], key: str) -> Array:
        return binned_statistic(proficiency, _column(landings, key).astype(float), bins=edges).statistic

    rows = (("mean_error_m", "error_m", "mean landing error (m)"), ("safe", "safe", "share of safe landings"))
    for (training, validation), (logged, measured, label) in zip(panels, rows, strict=True):
        for (title, seeds), marker in zip(variants.items(), _MARKERS, strict=False):
            _band(training, updates, [_column(seed["training"], logged) for seed in seeds], title, marker)
            _band(validation, middles, [by_proficiency(seed["sweep"], measured) for seed in seeds], title, marker)
        validation.plot(middles, by_proficiency(unassisted, measured), "k--", label="Unassisted")
        training.set(ylabel=label, xlabel="TD3 updates")
        validation.set(xlabel="the pilot's proficiency", xlim=(0, 1))
    panels[0, 0].set_yscale("log")  # early flights may miss by metres
    panels[0, 0].yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    panels[0, 0].yaxis.set_major_formatter("{x:g}")
    panels[0, 0].minorticks_off()
    panels[0, 1].set_ylim(bottom=0)
    for axes in panels[1]:
        axes.set_ylim(0, 1.02)
    panels[0, 0].set_title("In training: random arenas, with exploration noise")
    panels[0, 1].set_title("Trained: the paper's sweep")
    figure.legend(*panels[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    save_figure(figure, path, dpi=90)


def _band(axes: Axes, x: Array, seeds: list[Array], title: str, marker: str) -> None:
    """The mean over the seeds, and their range."""
    every = max(1, len(x) // _PROFICIENCY_BINS)
    (line,) = axes.plot(x, np.mean(seeds, axis=0), label=title, marker=marker, markersize=4, markevery=every)
    axes.fill_between(x, np.min(seeds, axis=0), np.max(seeds, axis=0), color=line.get_color(), alpha=0.15, linewidth=0)
    axes.grid(alpha=0.3)
