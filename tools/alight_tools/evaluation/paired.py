"""Compares two systems on the same landings."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from alight_tools.debrief.study import mcnemar
from alight_tools.evaluation.observer import Landing


def paired(ours: Sequence[Landing], theirs: Sequence[Landing]) -> dict[str, float]:
    """McNemar's exact test on safety, and Wilcoxon's on the rest. Each difference is ours less theirs."""
    pairs = list(zip(ours, theirs, strict=True))
    won = sum(a.outcome.safe > b.outcome.safe for a, b in pairs)
    lost = sum(a.outcome.safe < b.outcome.safe for a, b in pairs)
    result = {"won": won, "lost": lost, "safe_p": mcnemar(won, lost)}
    for name, unit, differences in (
        ("error", "_m", [a.outcome.error_m - b.outcome.error_m for a, b in pairs]),
        ("time", "_s", [a.outcome.duration_s - b.outcome.duration_s for a, b in pairs]),
        ("cost", "", [a.cost - b.cost for a, b in pairs]),
    ):
        result[f"{name}_difference{unit}"] = float(np.mean(differences))
        result[f"{name}_p"] = float(stats.wilcoxon(differences).pvalue) if any(differences) else 1.0
    return result


def paired_in_words(result: dict[str, float]) -> list[str]:
    templates = (
        "{won} won, {lost} lost, p={safe_p:.2g}",
        "{error_difference_m:+.4f} m, p={error_p:.2g}",
        "{time_difference_s:+.2f} s, p={time_p:.2g}",
        "cost {cost_difference:+.2f}, p={cost_p:.2g}",
    )
    return [template.format(**result) for template in templates]
