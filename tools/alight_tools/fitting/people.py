"""Shows how well the fitted pilots match the recorded people: in figures, and in a plot."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy import stats

from alight.files import check_output
from alight_tools.fitting.landing import MAX_ERROR_M, MeasuredLanding, measure
from alight_tools.fitting.population import prior_share
from alight_tools.fitting.recorded import Recorded
from alight_tools.fitting.simulated import fly_unassisted
from alight_tools.fitting.sticks import STICK_FIGURES, stick_statistics
from alight_tools.output import PLOT, check_results, markdown_table, save_figure, write_results
from alight_tools.sim.episode import Episode
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.training.curriculum import Flight, fitted_flight, usual_flight

REACH_M = 0.65  # the assistant takes a pilot to no platform further than this from their aim
PLOT_NAME = "fit.png"
_SIMULATED_FLIGHTS = 200
_STREAM = 11
_SIGNIFICANCE, _MIN_BIAS_M = 0.01, 0.05  # a steady bias is both clear and large enough to matter
_GROUPS = {"recorded": "Recorded", "fitted": "Fitted pilots", "usual": "Usual training pilots"}
_COLORS = {"recorded": "black", "fitted": "tab:orange", "usual": "tab:blue"}
_ERROR_FIGURES = {
    "mean_depth_m": ("Mean error in depth (+ is too far)", "{:+.2f} m"),
    "mean_sideways_m": ("Mean error sideways (+ is to the left)", "{:+.2f} m"),
    "spread_depth_m": ("Standard deviation in depth", "{:.2f} m"),
    "spread_sideways_m": ("Standard deviation sideways", "{:.2f} m"),
    "short_share": ("Landings that fall short", "{:.0%}"),
    "out_of_reach_share": (f"Aims over {REACH_M} m from the target", "{:.0%}"),
    "height_m": ("Median height at the start of the descent", "{:.1f} m"),
}


def show_fit(recorded: Recorded, folder: Path, seed: int) -> tuple[dict[str, Any], str]:
    """Writes results.md, results.json and the plot to `folder`. Returns the figures, and the same in words."""
    check_results(folder)
    check_output(folder / PLOT_NAME, PLOT)
    landings, rng = recorded.landings, np.random.default_rng([seed, _STREAM])
    groups = {
        "recorded": landings,
        "fitted": _measure([fitted_flight(rng, landings) for _ in range(_SIMULATED_FLIGHTS)], rng),
        "usual": _measure([usual_flight(rng) for _ in range(_SIMULATED_FLIGHTS)], rng),
    }
    names = sorted({landing.pilot for landing in landings})
    figures: dict[str, Any] = {name: _figures(group) for name, group in groups.items()}
    figures["pilots"] = {name: _figures([each for each in landings if each.pilot == name]) for name in names}
    figures |= {"prior_share": prior_share(landings), "notes": recorded.notes, "plot": str(folder / PLOT_NAME)}
    write_results(folder, figures, f"{_in_words(figures, _escaped)}\n![Where they aimed]({PLOT_NAME})\n")
    save_figure(_plot(groups), folder / PLOT_NAME)
    return figures, f"{_in_words(figures, str)}\nThe plot is {figures['plot']}."


def _measure(flights: list[Flight], rng: np.random.Generator) -> list[MeasuredLanding]:
    """Simulated pilots go through the same measurement as people, so its own errors show on both sides."""
    episodes = [
        Episode(arena, start, pilot, (None, None), int(rng.integers(1 << 62))) for arena, pilot, start in flights
    ]
    trajectories, _ = fly_unassisted(episodes)
    pairs = zip(trajectories, episodes, strict=True)
    measured = (measure("", trajectory, episode.pilot.goal, episode.arena.solids) for trajectory, episode in pairs)
    return [landing for landing in measured if landing]


def _errors(landings: Sequence[MeasuredLanding]) -> np.ndarray:
    return np.array([landing.error for landing in landings]).reshape(-1, 2)


def _figures(landings: Sequence[MeasuredLanding]) -> dict[str, Any]:
    errors = _errors(landings)
    mean, spread = errors.mean(axis=0).tolist(), errors.std(axis=0).tolist()
    onward = np.array([1 if landing.outward else -1 for landing in landings])
    return {
        "landings": len(landings),
        "steady_bias": any(map(_is_biased, (errors[:, 0], errors[:, 1], errors[:, 0] * onward))),
        "mean_depth_m": mean[0],
        "mean_sideways_m": mean[1],
        "spread_depth_m": spread[0],
        "spread_sideways_m": spread[1],
        "short_share": float(np.mean(errors[:, 0] * onward < 0)),
        "out_of_reach_share": float(np.mean(np.hypot(*errors.T) > REACH_M)),
        "height_m": float(np.median([landing.style.clearance_m for landing in landings])),
        **stick_statistics([landing.sticks for landing in landings], PERIOD_S),
    }


def _is_biased(errors: np.ndarray) -> bool:
    """Student's t-test against a mean of zero."""
    mean = abs(errors.mean())
    if len(errors) < 2 or mean < _MIN_BIAS_M:
        return False
    return bool(mean > stats.t.isf(_SIGNIFICANCE / 2, len(errors) - 1) * stats.sem(errors))


def _in_words(figures: dict[str, Any], escape: Callable[[str], str]) -> str:
    rows = [
        [title, *(form.format(figures[group][key]) for group in _GROUPS)]
        for key, (title, form) in (_ERROR_FIGURES | STICK_FIGURES).items()
    ]
    pilots = [
        [
            escape(name),
            str(own["landings"]),
            "{mean_depth_m:+.2f} ± {spread_depth_m:.2f} m".format(**own),
            "{mean_sideways_m:+.2f} ± {spread_sideways_m:.2f} m".format(**own),
            f"{own['short_share']:.0%}",
            "yes" if own["steady_bias"] else "not shown",
        ]
        for name, own in figures["pilots"].items()
    ]
    parts = [
        f"The pilots are fitted to {figures['recorded']['landings']} landings. "
        f"In training, {figures['prior_share']:.0%} of the pilots keep the usual errors.\n",
        markdown_table(["", *_GROUPS.values()], rows),
        markdown_table(["Pilot", "Landings", "In depth", "Sideways", "Short", "Steady bias"], pilots),
        *(f"{escape(note)}\n" for note in figures["notes"]),
    ]
    return "\n".join(parts)


def _escaped(text: str) -> str:
    """So that a name stays text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", text)


def _plot(groups: dict[str, list[MeasuredLanding]]) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    panels = figure.subplot_mosaic([["aims", "depth"], ["aims", "sideways"]])
    bins = np.linspace(-MAX_ERROR_M, MAX_ERROR_M, 35).tolist()
    for name, landings in reversed(groups.items()):
        depth, sideways = _errors(landings).T
        panels["aims"].scatter(sideways, depth, 10, _COLORS[name], alpha=0.6, linewidths=0, label=_GROUPS[name])
        panels["depth"].hist(depth, bins, density=True, histtype="step", color=_COLORS[name], linewidth=1.5)
        panels["sideways"].hist(sideways, bins, density=True, histtype="step", color=_COLORS[name], linewidth=1.5)
    panels["aims"].add_patch(Circle((0, 0), REACH_M, fill=False, linestyle=":", label="The assistant's reach"))
    panels["aims"].set(title="Where they aimed, from the middle of the target", aspect="equal")
    panels["aims"].set(ylim=(-MAX_ERROR_M, MAX_ERROR_M), ylabel="Too far (m)")
    for name in ("aims", "sideways"):  # left is on the left, as the pilot sees it
        panels[name].set(xlim=(MAX_ERROR_M, -MAX_ERROR_M), xlabel="To the left (m)")
    panels["depth"].set(xlabel="Too far (m)", ylabel="Density (1/m)")
    panels["sideways"].set(ylabel="Density (1/m)")
    for axes in panels.values():
        axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=4, markerscale=2, reverse=True)
    return figure
