"""A report's pictures, each as a data URL."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from alight_tools.debrief.flight import HEALTH, Flight
from basestation.course.scoring import ASSISTED, POSITION, STICK, TIME

_BLUE, _GREEN, _RED, _GREY = "#1f66b0", "#14794a", "#c0392b", "#667080"


def _url(figure: Figure) -> str:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=96)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _canvas(height_in: float, columns: int, widths: Sequence[float] | None = None) -> tuple[Figure, Sequence[Axes]]:
    """Fixed margins, since finding them costs more than all the drawing."""
    figure = Figure(figsize=(12, height_in))
    margins = {"left": 0.06, "right": 0.99, "bottom": 0.55 / height_in, "top": 1 - 0.35 / height_in, "wspace": 0.25}
    return figure, figure.subplots(1, columns, width_ratios=widths, gridspec_kw=margins)


def trajectories(flights: Sequence[Flight]) -> str:
    """From above, from the side, and the touchdowns around their targets."""
    figure, (above, side, ends) = _canvas(4.0, 3, (1, 1.15, 1))
    paths = [flight.rows[:, POSITION] for flight in flights]
    platforms = {platform for flight in flights for platform in flight.briefing.platforms}
    above.add_collection(PolyCollection([np.fliplr(p.outline()) for p in platforms], color="0.86", edgecolor="0.5"))
    spans = [(*np.percentile([x for x, _ in p.outline()], [0, 100]), p.height_m) for p in platforms]
    side.add_collection(PolyCollection([[(a, 0), (b, 0), (b, h), (a, h)] for a, b, h in spans], color="0.8"))
    for axes, columns in ((above, [1, 0]), (side, [0, 2])):
        faint = max(0.1, min(0.9, 3 / len(paths) ** 0.5))
        axes.add_collection(LineCollection([path[:, columns] for path in paths], color=_BLUE, alpha=faint, linewidth=1))
    scored = [(flight.score, flight.briefing.target) for flight in flights if flight.score]
    for label, marker, color, results in (
        ("safe", "o", _GREEN, ["safe"]),
        ("failed", "x", _RED, ["missed", "on an edge", "too fast"]),
        ("no target", "s", _GREY, [None]),
    ):
        if chosen := [(score.position, target) for score, target in scored if score.result in results]:
            points = np.array([position for position, _ in chosen])
            above.plot(points[:, 1], points[:, 0], marker, color=color, markersize=4, label=label)
            if len(offsets := np.array([np.subtract(position, target.top) for position, target in chosen if target])):
                ends.plot(offsets[:, 1], offsets[:, 0], marker, color=color, markersize=4, label=label)
    for outline in {tuple(map(tuple, np.subtract(t.outline(), t.position_m).round(3))) for _, t in scored if t}:
        ends.add_collection(PolyCollection([np.fliplr(outline)], color="0.92", edgecolor="0.5", zorder=0))
    for axes, title in ((above, "From above"), (ends, "Touchdowns, from the target's middle")):
        axes.autoscale_view()
        axes.set(title=title, xlabel="to the pilot's left (m)", ylabel="away from the pilot (m)")
        axes.set_aspect("equal", "datalim")
        axes.invert_xaxis()
    side.autoscale_view()
    side.set(title="From the side", xlabel="away from the pilot (m)", ylabel="height (m)", ylim=(0, None))
    ends.set_visible(bool(ends.lines))
    if ends.lines:
        ends.legend(loc="upper right")
    return _url(figure)


def timeline(flight: Flight) -> str:
    figure, (height, sideways, delays) = _canvas(2.7, 3)
    rows, times = flight.rows, flight.rows[:, TIME]
    height.plot(times, rows[:, POSITION][:, 2], color=_BLUE)
    for alert in flight.alerts:
        height.axvline(alert.first_s, color=_RED, linestyle=":")
    sideways.plot(times, rows[:, STICK][:, 0], "--", color=_BLUE, label="stick")
    sideways.plot(times, rows[:, ASSISTED][:, 0], color=_GREEN, label="assisted")
    for column, (title, style) in enumerate(zip(HEALTH.values(), ("-", ":", "--", "-."), strict=False), 1):
        delays.plot(flight.health[:, 0], flight.health[:, column], style, label=title)
    height.set(title="Height (m), and alerts" if flight.alerts else "Height (m)", xlabel="s")
    sideways.set(title="Speed away from the pilot (m/s)", xlabel="s")
    delays.set(title="Delays (ms)", xlabel="s", ylim=(0, 1.6 * delays.get_ylim()[1]))
    sideways.legend(loc="upper right", fontsize=8)
    delays.legend(loc="upper center", fontsize=8, ncols=2)
    return _url(figure)
