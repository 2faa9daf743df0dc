"""Statistical tests, which give None where a sample is too small or has no spread."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from scipy import stats

_MAX_GROUPS_IN_ALL_PAIRS = 5
T = TypeVar("T")


def defined(compute: Callable[..., Any], *samples: Sequence[float]) -> float | None:
    """A summary of the samples, or a test's p-value."""
    with warnings.catch_warnings(action="ignore"):
        try:
            result = compute(*samples)
        except ValueError:
            return None
    value = float(getattr(result, "pvalue", result))
    return value if np.isfinite(value) else None


def welch(first: Sequence[float], second: Sequence[float]) -> Any:
    if min(len(first), len(second)) < 2 or not (varies(first) or varies(second)):
        raise ValueError("the samples are too small, or have no spread")
    return stats.ttest_ind(second, first, equal_var=False)


def across_pilots(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, Any]:
    """Compares two conditions from one value for each pilot, since one person's landings are not independent.

    The test is paired, on the pilots who flew both. If fewer did than flew either one alone, it is Welch's, on those.
    """
    both = [pilot for pilot in first if pilot in second]
    only_first = [value for pilot, value in first.items() if pilot not in second]
    only_second = [value for pilot, value in second.items() if pilot not in first]
    test = None
    if len(both) >= min(len(only_first), len(only_second)):
        differences = [second[pilot] - first[pilot] for pilot in both]
        result = {"test": "paired t", "pilots": len(both), "difference": defined(np.mean, differences)}
        if varies(differences):
            test = stats.ttest_1samp(differences, 0)
    else:
        difference = float(np.mean(only_second) - np.mean(only_first))
        result = {"test": "Welch", "pilots": len(only_first) + len(only_second), "difference": difference}
        if defined(welch, only_first, only_second) is not None:
            test = welch(only_first, only_second)
    if test is None:
        return result | {"interval": None, "p": None}
    return result | {"interval": [float(end) for end in test.confidence_interval(0.95)], "p": float(test.pvalue)}


def pairs_to_compare(groups: Sequence[T]) -> list[tuple[T, T]]:
    """Every pair of a few groups. Of many, the first against each of the others."""
    if len(groups) <= _MAX_GROUPS_IN_ALL_PAIRS:
        return list(combinations(groups, 2))
    return [(groups[0], other) for other in groups[1:]]


def varies(values: Sequence[float]) -> bool:
    """Equal values that differ by rounding alone would give p = 0."""
    return len(values) > 1 and not np.allclose(values, values[0], rtol=1e-9, atol=1e-12)
