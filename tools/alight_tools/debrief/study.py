"""The paper's Table I and its tests, from landings that had a target."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from basestation.course.messages import Score
from basestation.course.scoring import TAKEOVER

BASELINE = "manual"
CONDITIONS = {
    "manual": "Unassisted",
    "assist": "Assisted",
    "horizontal": "Horizontal",
    "mixed": "Mode changed",
    TAKEOVER: "Landed by a takeover",
}
MISSES = ("undershoot", "overshoot", "aside")
ALPHA = 0.01  # the paper's


class Landing(NamedTuple):
    pilot: str
    target: str
    score: Score


def mcnemar(won: int, lost: int) -> float:
    """The exact test, from the pairs in which only one of the two succeeded."""
    return float(stats.binomtest(won, won + lost).pvalue) if won + lost else 1.0


def _welch(a: list[float], b: list[float]) -> Any:
    return stats.ttest_ind(a, b, equal_var=False)


class Metric(NamedTuple):
    title: str
    form: str
    field: str
    summary: Callable[[list[float]], Any]
    test_name: str
    test: Callable[[list[float], list[float]], Any] | None  # None is on pairs
    paper: tuple[float, float]  # unassisted, assisted


METRICS = {
    "success_rate": Metric("Success rate", "{:.1%}", "success", np.mean, "McNemar", None, (0.51429, 0.98214)),
    "mean_error_m": Metric("Average landing error", "{:.3f} m", "error_m", np.mean, "Welch", _welch, (0.325, 0.091)),
    "median_error_m": Metric(
        "Median landing error", "{:.3f} m", "error_m", np.median, "Mood", stats.median_test, (0.159, 0.081)
    ),
    "error_variance_m2": Metric(
        "Landing error variance", "{:.2g} m²", "error_m", stats.tvar, "Levene", stats.levene, (0.069, 0.006)
    ),
    "time_ratio_s_per_m": Metric(
        "Time taken / starting distance", "{:.2f} s/m", "time_ratio_s_per_m", np.mean, "Welch", _welch, (10.329, 6.872)
    ),
    "path_ratio": Metric(
        "Distance travelled / starting distance", "{:.2f}", "path_ratio", np.mean, "Welch", _welch, (1.705, 1.522)
    ),
}


def by_condition(landings: Iterable[Landing]) -> dict[str, dict[str, Any]]:
    """Each condition's figures and, for the assisted ones, p-values against the unassisted. None is too few."""
    groups: dict[str, list[Landing]] = defaultdict(list)
    for landing in landings:
        groups[landing.score.mode].append(landing)
    table = {mode: _figures(groups[mode]) for mode in CONDITIONS if mode in groups}
    for mode in table.keys() & {"assist", "horizontal"} if BASELINE in table else ():
        table[mode] |= _tests(groups[BASELINE], groups[mode])
    return table


def _values(landings: Sequence[Landing], field: str) -> list[float]:
    values = [getattr(landing.score, field) for landing in landings]
    return [value for value in values if value is not None]


def _defined(compute: Callable[..., Any], *samples: list[float]) -> float | None:
    """None for samples that are too small, or too alike."""
    with warnings.catch_warnings(action="ignore"):
        try:
            result = compute(*samples)
        except ValueError:
            return None
    value = float(getattr(result, "pvalue", result))
    return value if np.isfinite(value) else None


def _figures(landings: Sequence[Landing]) -> dict[str, Any]:
    failures = Counter(str(landing.score.miss) for landing in landings if not landing.score.success)
    return {
        "landings": len(landings),
        **{key: _defined(metric.summary, _values(landings, metric.field)) for key, metric in METRICS.items()},
        "mean_assistance_m": _defined(np.mean, _values(landings, "assistance_m")),
        "failures": failures.total(),
        **{f"{miss}_share": failures[miss] / failures.total() if failures else None for miss in MISSES},
    }


def _tests(unassisted: Sequence[Landing], assisted: Sequence[Landing]) -> dict[str, Any]:
    """A pair is one pilot's nth landing on one target, under each condition."""
    attempts: dict[tuple[str, str], tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for side, landings in enumerate((unassisted, assisted)):
        for landing in landings:
            attempts[landing.pilot, landing.target][side].append(landing.score.success)
    pairs = Counter(pair for sides in attempts.values() for pair in zip(*sides, strict=False))
    p: dict[str, float | None] = {}
    for key, metric in METRICS.items():
        samples = _values(unassisted, metric.field), _values(assisted, metric.field)
        if metric.test is None:
            p[key] = mcnemar(pairs[False, True], pairs[True, False]) if pairs else None
        else:
            p[key] = _defined(metric.test, *samples) if min(map(len, samples)) > 1 else None
    return {"p": p, "pairs": pairs.total()}
