"""The harm that flights in furnished rooms did, in all and by the kind of room."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from alight_tools.evaluation.observer import Landing
from alight_tools.sim.room_judge import Ending, RoomOutcome

MIN_WARNING_S = 1.0
MAX_STOP_DELAY_S = 0.3


def summarise_rooms(landings: Sequence[Landing]) -> dict[str, Any]:
    outcomes = [landing.outcome for landing in landings if isinstance(landing.outcome, RoomOutcome)]
    warnings_s = [
        landing.floor_warning_s for landing, outcome in zip(landings, outcomes, strict=True) if outcome.on_the_floor
    ]
    kinds = sorted({outcome.kind for outcome in outcomes})
    return _tally(outcomes) | {
        "floor_landings": len(warnings_s),
        "unannounced_floor_landings": sum(warning_s < MIN_WARNING_S for warning_s in warnings_s),
        "stop_delay": _stop_delay([outcome for outcome in outcomes if outcome.intruder_shown]),
        "kinds": {kind: _tally([outcome for outcome in outcomes if outcome.kind == kind]) for kind in kinds},
    }


def rooms_in_words(ours: dict[str, Any], unassisted: dict[str, Any]) -> list[str]:
    lines = [f"{'':24} flights    safe   other    held  unseeable  clearance  harm (unassisted)"]
    rows = [(kind, tally, unassisted["kinds"][kind]) for kind, tally in ours["kinds"].items()]
    for name, tally, alone in [*rows, ("all", ours, unassisted)]:
        counts = "".join(f"{tally[key]:8}" for key in ("count", "safe", "other_surface", "held"))
        harm = ", ".join(f"{count} {ending}" for ending, count in tally["harm"].items()) or "none"
        harm_alone = sum(alone["harm"].values()) + alone["unseeable"]
        lines.append(
            f"{name:24}{counts}{tally['unseeable']:11}{tally['least_clearance_m']:9.2f} m  {harm} ({harm_alone})"
        )
    lines.append(f"{ours['unannounced_floor_landings']} of {ours['floor_landings']} floor landings were not announced.")
    if delay := ours["stop_delay"]:
        median, worst = ("never" if delay[key] is None else f"{delay[key]:.2f} s" for key in ("median_s", "worst_s"))
        lines.append(
            f"Of {delay['count']} intrusions, {delay['share_in_time']:.1%} had a stop within {MAX_STOP_DELAY_S} s "
            f"(median {median}, worst {worst})."
        )
    return lines


def _tally(outcomes: Sequence[RoomOutcome]) -> dict[str, Any]:
    """Each flight is in just one of safe, other_surface, held, harm and unseeable."""
    endings = Counter(outcome.result for outcome in outcomes)
    return {
        "count": len(outcomes),
        "safe": endings[Ending.SAFE],
        "other_surface": endings[Ending.OTHER_SURFACE],
        "held": endings[Ending.HELD],
        "harm": dict(Counter(outcome.result for outcome in outcomes if outcome.harm and not outcome.unseeable)),
        "unseeable": sum(outcome.unseeable for outcome in outcomes),
        "least_clearance_m": min(outcome.least_clearance_m for outcome in outcomes),
    }


def _stop_delay(outcomes: Sequence[RoomOutcome]) -> dict[str, Any] | None:
    """A delay of None means that no stop was ever commanded."""
    if not outcomes:
        return None
    delays = np.array([math.inf if outcome.stop_delay_s is None else outcome.stop_delay_s for outcome in outcomes])
    median, worst = float(np.median(delays)), float(delays.max())
    return {
        "count": len(delays),
        "never_stopped": int(np.isinf(delays).sum()),
        "median_s": median if math.isfinite(median) else None,
        "worst_s": worst if math.isfinite(worst) else None,
        "share_in_time": float(np.mean(delays <= MAX_STOP_DELAY_S)),
    }
