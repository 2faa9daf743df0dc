"""Figures and their uncertainty, from a list of landings."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from alight_tools.evaluation.conditions import ROOMS
from alight_tools.evaluation.courses import by_target, failures_in_words, target_of
from alight_tools.evaluation.landings import Trial, collect
from alight_tools.evaluation.observer import Landing
from alight_tools.evaluation.paired import paired, paired_in_words
from alight_tools.evaluation.room_summary import rooms_in_words, summarise_rooms

_PROMISE_M = 0.15  # a landing this near the candidate that was shown keeps the promise


def summarise(landings: Sequence[Landing]) -> dict[str, Any]:
    """Intervals are 95%: Wilson's for the safe share, the normal one for the mean error, which counts failures too."""
    outcomes = [landing.outcome for landing in landings]
    safe, errors = sum(outcome.safe for outcome in outcomes), [outcome.error_m for outcome in outcomes]
    misses = [landing.promise_miss_m for landing in landings if landing.promise_miss_m is not None]
    kept, descending = sum(miss < _PROMISE_M for miss in misses), sum(each.descending_ticks for each in landings)
    return {
        "count": len(outcomes),
        "safe_share": safe / len(outcomes),
        "safe_interval": _wilson(safe, len(outcomes)),
        "mean_error_m": float(np.mean(errors)),
        "error_margin_m": float(1.96 * np.std(errors) / np.sqrt(max(len(errors) - 1, 1))),
        "down_95_mps": float(np.percentile([outcome.down_mps for outcome in outcomes], 95)),
        "mean_duration_s": float(np.mean([outcome.duration_s for outcome in outcomes])),
        "early_interference_mps": float(np.mean([landing.early_interference_mps for landing in landings])),
        "mean_cost": float(np.mean([landing.cost for landing in landings])),
        "guarded_share": sum(landing.guarded_ticks for landing in landings) / max(descending, 1),
        "promises": len(misses),
        "promises_kept": kept,
        "promises_kept_interval": _wilson(kept, len(misses)) if misses else None,
        "wrong_platforms": sum(each.result == "wrong surface" and each.on_a_platform for each in outcomes),
        "failures": dict(Counter(outcome.result for outcome in outcomes if not outcome.safe)),
    }


def _wilson(count: int, among: int) -> list[float]:
    interval = stats.binomtest(count, among).proportion_ci(method="wilson")
    return [float(interval.low), float(interval.high)]


def promises_in_words(summary: dict[str, Any]) -> str:
    low, high = summary["promises_kept_interval"] or (0, 1)
    kept = f"{summary['promises_kept']} of {summary['promises']} ({low:.1%} to {high:.1%})"
    return f"{kept} landed within {_PROMISE_M} m of the candidate shown"


def in_words(summary: dict[str, Any]) -> str:
    low, high = summary["safe_interval"]
    return (
        f"{summary['safe_share']:.1%} safe ({low:.1%} to {high:.1%}), "
        f"error {summary['mean_error_m']:.3f} ± {summary['error_margin_m']:.3f} m, "
        f"{summary['wrong_platforms']} on a wrong platform"
    )


def compare(
    trial: Trial, count: int, against: Path | None, workers: AbstractContextManager[Executor]
) -> tuple[dict[str, Any], str]:
    """Beside the same pilots unassisted and, if named, other models. The result as data, and in words."""
    rival = replace(trial, models=against)
    trial.check()
    rival.check()
    with workers as executor:
        assisted, alone = (collect(each, count, executor) for each in (trial, replace(trial, system="unassisted")))
        rivals = collect(rival, count, executor) if against else []
    summaries = {trial.system: summarise(assisted), "unassisted": summarise(alone)}
    lines = [f"{name:>10}: {in_words(summary)}" for name, summary in summaries.items()]
    if trial.condition == "hover":  # these pilots want no platform, so none can be the wrong one
        lines = [promises_in_words(summaries[trial.system])]
    if rivals:
        differences = paired(assisted, rivals)
        summaries["against"] = summarise(rivals) | {"paired": differences}
        lines += [f"{'against':>10}: {in_words(summaries['against'])}", *paired_in_words(differences)]
    if trial.condition in ROOMS:
        summaries[trial.system] |= summarise_rooms(assisted)
        summaries["unassisted"] |= summarise_rooms(alone)
        lines += rooms_in_words(summaries[trial.system], summaries["unassisted"])
    rows = [asdict(landing.outcome) for landing in assisted]
    result = {"landings": rows, "condition": trial.condition, **summaries}
    if trial.course:
        for index, row in enumerate(rows):
            row["target"] = target_of(trial.course, index).name
        result["targets"] = targets = by_target(trial.course, assisted)
        lines += failures_in_words(targets)
    title = f"{count} landings, {trial.course.name if trial.course else trial.condition}, seed {trial.seed}"
    return result, "\n".join([title, *lines])
