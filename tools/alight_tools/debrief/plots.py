"""A report's pictures, each as a data URL."""

import base64
import io
import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from alight.geometry import Array
from alight_tools.debrief.experience import AGAINST_PROFICIENCY
from alight_tools.debrief.flight import HEALTH, Flight
from alight_tools.debrief.grouping import Condition
from alight_tools.debrief.study import METRICS
from basestation.course.messages import Score
from basestation.course.plan import Platform
from basestation.course.scoring import ASSISTED, POSITION, STICK, TIME

_BLUE, _GREEN, _RED, _GREY = "#1f66b0", "#14794a", "#c0392b", "#667080"
_AMBER, _PURPLE = "#c77700", "#7b3fa0"
_MARKERS = {
    "safe": ("o", _GREEN),
    "too fast": ("v", _AMBER),
    "on an edge": ("^", _AMBER),
    "wrong platform": ("D", _PURPLE),
    "floor": ("x", _RED),
    "other surface": ("+", _RED),
    "crash": ("*", "black"),
    None: ("s", _GREY),
}
_PANELS_ACROSS = 4


def _url(figure: Figure) -> str:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show a name that the plots' font cannot
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=96)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _canvas(height_in: float, columns: int, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """Fixed margins, since finding them costs more than all the drawing."""
    figure = Figure(figsize=(12, height_in))
    margins = {"left": 0.06, "right": 0.99, "bottom": 0.55 / height_in, "top": 1 - 0.4 / height_in}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | {"wspace": 0.25, "hspace": 0.42})
    return figure, list(grid.flat)


def _mark(axes: Axes, ends: Sequence[tuple[str | None, Array]]) -> None:
    """Touchdown points as seen from above, each with its outcome's marker."""
    for result, (marker, color) in _MARKERS.items():
        if len(points := np.array([point for outcome, point in ends if outcome == result])):
            axes.plot(points[:, 1], points[:, 0], marker, color=color, markersize=5, label=result or "no target")
    axes.autoscale_view()
    axes.set_aspect("equal", "datalim")
    axes.invert_xaxis()


def trajectories(flights: Sequence[Flight]) -> str:
    """From above and from the side."""
    figure, (above, side) = _canvas(4.0, 2)
    above.set_position(above.get_position().shrunk(0.93, 1))  # room for the legend
    paths = [flight.rows[:, POSITION] for flight in flights]
    platforms = {platform for flight in flights for platform in flight.briefing.platforms}
    above.add_collection(PolyCollection([np.fliplr(p.outline()) for p in platforms], color="0.86", edgecolor="0.5"))
    for platform in platforms:
        corner = np.max(platform.outline(), axis=0)
        above.text(corner[1], corner[0], _short(platform.name), color=_GREY, fontsize=8, va="bottom", parse_math=False)
    spans = [(*np.percentile([x for x, _ in p.outline()], [0, 100]), p.height_m) for p in platforms]
    side.add_collection(PolyCollection([[(a, 0), (b, 0), (b, h), (a, h)] for a, b, h in spans], color="0.8"))
    for axes, columns in ((above, [1, 0]), (side, [0, 2])):
        faint = max(0.1, min(0.9, 3 / len(paths) ** 0.5))
        axes.add_collection(LineCollection([path[:, columns] for path in paths], color=_BLUE, alpha=faint, linewidth=1))
    above.margins(0.08)
    _mark(above, [(flight.score.result, np.array(flight.score.position)) for flight in flights if flight.score])
    above.set(title="From above", xlabel="to the pilot's left (m)", ylabel="away from the pilot (m)")
    if above.lines:
        above.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False, handletextpad=0.2)
    side.autoscale_view()
    side.set(title="From the side", xlabel="away from the pilot (m)", ylabel="height (m)")
    side.set_ylim(bottom=min(0.0, *(path[:, 2].min() for path in paths)))
    return _url(figure)


def touchdowns(conditions: Sequence[Condition]) -> str:
    """A panel for each condition and each shape of target, with touchdowns measured from the target's middle."""
    panels: dict[tuple[int, bytes], list[tuple[Platform, Score]]] = defaultdict(list)
    reach: dict[bytes, list[Array]] = defaultdict(list)
    for number, condition in enumerate(conditions):
        for flight in condition.flights:
            if (score := flight.score) and score.result and (target := flight.briefing.target):
                shape = np.rint(1000 * _centred_outline(target)).astype(int).tobytes()
                panels[number, shape].append((target, score))
                reach[shape].append(np.subtract(score.position, target.top)[[1, 0]])
    rows = math.ceil(len(panels) / _PANELS_ACROSS)
    figure, grid = _canvas(3.3 * rows, _PANELS_ACROSS, rows)
    for axes, ((number, shape), landed) in zip(grid, panels.items(), strict=False):
        outline = np.fliplr(_centred_outline(landed[0][0]))
        axes.add_collection(PolyCollection([outline], color="0.92", edgecolor="0.5", zorder=0))
        axes.update_datalim(reach[shape])  # so that conditions are drawn to one scale
        axes.margins(0.12)
        _mark(axes, [(score.result, np.subtract(score.position, target.top)) for target, score in landed])
        names = ", ".join(sorted({target.name for target, _ in landed}))
        title = f"{_short(conditions[number].title, 36)}\ntarget {_short(names, 30)}"
        axes.set_title(title, fontsize=9, parse_math=False, pad=3)
        axes.set_xlabel("to the pilot's left (m)")
    for axes in grid[::_PANELS_ACROSS]:
        axes.set_ylabel("away from the pilot (m)")
    for axes in grid[len(panels) :]:
        axes.set_visible(False)
    return _url(figure)


def _centred_outline(platform: Platform) -> Array:
    return np.subtract(platform.outline(), platform.position_m)


def _short(text: str, length: int = 14) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _legend(axes: Axes, handles: list[Any], titles: Iterable[str]) -> None:
    """A lab's titles stay as they were typed, even with a $ or a leading underscore."""
    for text in axes.legend(handles, [_short(title, 36) for title in titles], fontsize=8).get_texts():
        text.set_parse_math(False)


def workload(questions: list[dict[str, Any]]) -> str:
    """The paper's figure 11: each scale's mean as a bar, and each pilot as a dot."""
    figure, (axes,) = _canvas(3.2, 1)
    titles = list(questions[0]["groups"])
    width = 0.8 / len(titles)
    bars = []
    for number, title in enumerate(titles):
        groups = [question["groups"][title] for question in questions]
        places = np.arange(len(groups)) + (number + 0.5) * width - 0.4
        bars.append(axes.bar(places, [group["mean"] or 0 for group in groups], 0.92 * width, alpha=0.6))
        for place, group in zip(places, groups, strict=True):
            offsets = np.linspace(-0.3, 0.3, len(group["pilots"]) + 2)[1:-1] * width
            axes.plot(place + offsets, list(group["pilots"].values()), ".", color=_GREY, markersize=4, clip_on=False)
    axes.set_xticks(range(len(questions)), [question["question"]["id"] for question in questions])
    axes.set(ylim=(0, 100), xlim=(-0.6, len(questions) + 0.5), ylabel="workload (high is worse)")
    _legend(axes, bars, titles)
    return _url(figure)


def against_proficiency(slopes: dict[str, dict[str, dict[str, Any]]]) -> str:
    """The paper's figure 12."""
    figure, panels = _canvas(3.0, len(AGAINST_PROFICIENCY))
    for axes, key in zip(panels, AGAINST_PROFICIENCY, strict=True):
        dots = []
        for lines in slopes.values():
            line = lines[key]
            dots += axes.plot(*np.reshape(line["points"], (-1, 2)).T, "o", markersize=4)
            if line["slope"] is not None:
                axes.plot((0, 1), (line["intercept"], line["intercept"] + line["slope"]), color=dots[-1].get_color())
        axes.set_title(METRICS[key].title, fontsize=9)
        axes.set_xlabel("proficiency")
    _legend(panels[-1], dots, slopes)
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
