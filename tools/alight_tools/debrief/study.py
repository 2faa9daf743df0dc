"""The paper's Table I and its tests, for one section's landings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from alight_tools.debrief.grouping import Condition, Landing, Section
from alight_tools.debrief.significance import across_pilots, defined, pairs_to_compare, welch

MISSES = ("undershoot", "overshoot", "aside")
ALPHA = 0.01  # the paper's
OUTCOMES = {
    "safe": "Safe",
    "too fast": "On the target, too fast",
    "on an edge": "On the target's edge",
    "wrong platform": "On a wrong platform",
    "floor": "On the floor",
    "other surface": "On another surface",
    "crash": "Crash",
}


def mcnemar(won: int, lost: int) -> float:
    """The exact test, from the pairs in which only one of the two succeeded."""
    return float(stats.binomtest(won, won + lost).pvalue) if won + lost else 1.0


class Metric(NamedTuple):
    """A row of Table I."""

    title: str
    form: str
    field: str
    summary: Callable[[list[float]], Any]
    test_name: str  # the paper's, which takes the landing as the unit
    test: Callable[..., Any] | None  # None is on pairs
    paper: tuple[float, float]  # unassisted, assisted


METRICS = {
    "success_rate": Metric("Success rate", "{:.1%}", "success", np.mean, "McNemar", None, (0.51429, 0.98214)),
    "mean_error_m": Metric("Average landing error", "{:.3f} m", "error_m", np.mean, "Welch", welch, (0.325, 0.091)),
    "median_error_m": Metric(
        "Median landing error", "{:.3f} m", "error_m", np.median, "Mood", stats.median_test, (0.159, 0.081)
    ),
    "error_variance_m2": Metric(
        "Landing error variance", "{:.2g} m²", "error_m", stats.tvar, "Levene", stats.levene, (0.069, 0.006)
    ),
    "time_ratio_s_per_m": Metric(
        "Time taken / starting distance", "{:.2f} s/m", "time_ratio_s_per_m", np.mean, "Welch", welch, (10.329, 6.872)
    ),
    "path_ratio": Metric(
        "Distance travelled / starting distance", "{:.2f}", "path_ratio", np.mean, "Welch", welch, (1.705, 1.522)
    ),
}


def performance(section: Section) -> dict[str, Any]:
    """The figures by condition and by pilot, and the tests between conditions. None is too few."""
    judged = [condition for condition in section.conditions if condition.landings]
    pilots: dict[str, dict[str, Any]] = defaultdict(dict)
    for condition in judged:
        for pilot, landings in condition.by_pilot().items():
            pilots[pilot][condition.name] = _figures(landings)
    compared = [] if section.key.practice else pairs_to_compare([each for each in judged if each.testable])
    return {
        "conditions": {
            each.name: {"title": each.title, "mode": each.mode, "flown_by": each.flown_by, **_figures(each.landings)}
            for each in judged
        },
        "pilots": dict(sorted(pilots.items())),
        "comparisons": [_comparison(first, second) for first, second in compared],
    }


def of_each_pilot(condition: Condition, key: str) -> dict[str, float]:
    """One of METRICS, for each pilot who has it."""
    metric = METRICS[key]
    values = {pilot: _summary(metric, landings) for pilot, landings in condition.by_pilot().items()}
    return {pilot: value for pilot, value in values.items() if value is not None}


def _values(landings: Sequence[Landing], field: str) -> list[float]:
    values = [getattr(landing.score, field) for landing in landings]
    return [value for value in values if value is not None]


def _summary(metric: Metric, landings: Sequence[Landing]) -> float | None:
    return defined(metric.summary, _values(landings, metric.field))


def _figures(landings: Sequence[Landing]) -> dict[str, Any]:
    failures = Counter(str(landing.score.miss) for landing in landings if not landing.score.success)
    outcomes = Counter(str(landing.score.result) for landing in landings)
    mistaken = Counter((each.target, each.score.platform) for each in landings if each.score.result == "wrong platform")
    return {
        "landings": len(landings),
        "pilots": len({landing.pilot for landing in landings}),
        **{key: _summary(metric, landings) for key, metric in METRICS.items()},
        "mean_assistance_m": defined(np.mean, _values(landings, "assistance_m")),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        "wrong_platforms": [
            {"target": target, "platform": platform, "landings": count}
            for (target, platform), count in mistaken.most_common()
        ],
        "fenced": sum(landing.score.fenced for landing in landings),
        "failures": failures.total(),
        **{f"{miss}_share": failures[miss] / failures.total() if failures else None for miss in MISSES},
    }


def _comparison(first: Condition, second: Condition) -> dict[str, Any]:
    by_pilot = {key: across_pilots(of_each_pilot(first, key), of_each_pilot(second, key)) for key in METRICS}
    if interval := by_pilot["success_rate"]["interval"]:
        by_pilot["success_rate"]["interval"] = np.clip(interval, -1, 1).tolist()  # two shares differ by no more
    return {
        "first": first.name,
        "second": second.name,
        "by_pilot": by_pilot,
        "by_landing": _papers_tests(first.landings, second.landings),
    }


def _papers_tests(first: Sequence[Landing], second: Sequence[Landing]) -> dict[str, Any]:
    """A pair is one pilot's nth landing on one target, under each condition."""
    attempts: dict[tuple[str, str], tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for side, landings in enumerate((first, second)):
        for landing in landings:
            attempts[landing.pilot, landing.target][side].append(landing.score.success)
    pairs = Counter(pair for sides in attempts.values() for pair in zip(*sides, strict=False))
    p: dict[str, float | None] = {}
    for key, metric in METRICS.items():
        samples = _values(first, metric.field), _values(second, metric.field)
        if metric.test is None:
            p[key] = mcnemar(pairs[False, True], pairs[True, False]) if pairs else None
        else:
            p[key] = defined(metric.test, *samples) if min(map(len, samples)) > 1 else None
    return {"p": p, "pairs": pairs.total()}
