"""Figures and their uncertainty, from a list of landings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy import stats

from alight_tools.evaluation.conditions import ROOMS
from alight_tools.evaluation.landings import Landing, Trial, collect
from alight_tools.evaluation.room_summary import rooms_in_words, summarise_rooms
from alight_tools.workers import workers


def summarise(landings: Sequence[Landing]) -> dict[str, Any]:
    """Intervals are 95%: Wilson's for the safe share, the normal one for the mean error, which counts failures too."""
    outcomes = [landing.outcome for landing in landings]
    safe, errors = sum(outcome.safe for outcome in outcomes), [outcome.error_m for outcome in outcomes]
    interval = stats.binomtest(safe, len(outcomes)).proportion_ci(method="wilson")
    return {
        "count": len(outcomes),
        "safe_share": safe / len(outcomes),
        "safe_interval": [float(interval.low), float(interval.high)],
        "mean_error_m": float(np.mean(errors)),
        "error_margin_m": float(1.96 * np.std(errors) / np.sqrt(max(len(errors) - 1, 1))),
        "down_95_mps": float(np.percentile([outcome.down_mps for outcome in outcomes], 95)),
        "mean_duration_s": float(np.mean([outcome.duration_s for outcome in outcomes])),
        "early_interference_mps": float(np.mean([landing.early_interference_mps for landing in landings])),
        "failures": dict(Counter(outcome.result for outcome in outcomes if not outcome.safe)),
    }


def in_words(summary: dict[str, Any]) -> str:
    low, high = summary["safe_interval"]
    return (
        f"{summary['safe_share']:.1%} safe ({low:.1%} to {high:.1%}), "
        f"error {summary['mean_error_m']:.3f} ± {summary['error_margin_m']:.3f} m"
    )


def compare_with_unassisted(trial: Trial, count: int, cluster: str | None = None) -> tuple[dict[str, Any], str]:
    """The result as data, and in words."""
    trial.check()
    with workers(cluster) as executor:
        assisted, alone = (collect(each, count, executor) for each in (trial, replace(trial, system="unassisted")))
    summaries = {trial.system: summarise(assisted), "unassisted": summarise(alone)}
    lines = [f"{name:>10}: {in_words(summary)}" for name, summary in summaries.items()]
    if trial.condition in ROOMS:
        summaries[trial.system] |= summarise_rooms(assisted)
        summaries["unassisted"] |= summarise_rooms(alone)
        lines += rooms_in_words(summaries[trial.system], summaries["unassisted"])
    result = {"landings": [asdict(landing.outcome) for landing in assisted], "condition": trial.condition, **summaries}
    return result, "\n".join([f"{count} landings, {trial.condition}, seed {trial.seed}", *lines])
