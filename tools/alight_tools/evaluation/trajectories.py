"""Draws flights over the paper's arena, after its figure 13."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.evaluation.observer import Landing
from alight_tools.output import save_figure

_DRAWN = 280  # as many as the paper's people flew each way
_TITLES = {"policy": "policy alone"}


def plot_trajectories(flown: dict[str, list[Landing]], seed: int, width_m: float, path: Path) -> None:
    figure = Figure(figsize=(3.7 * len(flown), 4.9), layout="constrained")
    arena = CONDITIONS["arena"](seed, 0).arena
    panels = figure.subplots(1, len(flown), sharex=True, sharey=True)
    for axes, (system, landings) in zip(panels, flown.items(), strict=True):
        drawn = landings[:_DRAWN]
        for x, y in arena.platforms[:, :2]:
            axes.add_patch(Rectangle((y - width_m / 2, x - width_m / 2), width_m, width_m, fc="0.85", ec="0.3"))
        for landing in drawn:
            axes.plot(landing.path[:, 1], landing.path[:, 0], color="tab:blue", alpha=0.13, linewidth=0.7)
        ends, safe = np.array([each.path[-1] for each in drawn]), np.array([each.outcome.safe for each in drawn])
        axes.plot(ends[safe, 1], ends[safe, 0], ".", color="darkgreen", markersize=3, label="safe")
        axes.plot(ends[~safe, 1], ends[~safe, 0], "x", color="tab:red", markersize=4, label="failed")
        title = f"{_TITLES.get(system, system)}: {safe.sum()} of {len(drawn)} safe"
        axes.set(title=title, xlabel="to the pilot's left (m)", xlim=(2.3, -2.3), ylim=(-2.3, 2.3), aspect="equal")
    panels[0].set(ylabel="away from the pilot (m)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, markerscale=2)
    save_figure(figure, path, dpi=90)
