"""Runs recordings through the core again, and compares the commands."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from alight.errors import AlightError
from alight_tools.debrief.files import Found, spread
from alight_tools.debrief.roster import folders_above
from basestation.assistant.decision import Mode
from basestation.assistant.models import Models
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.messages import Output
from basestation.recording.format import MODEL_ARCHIVE
from basestation.recording.reader import Recording

_STRETCHES_KEPT, _STRETCHES_SHOWN, _SAME_STRETCH_S = 50, 5, 0.5
_NOT_COMPARED = "velocity", "refuge", "pose_age_s", "emergency"  # the first is measured apart; old files lack the rest
_WORTH_WORKERS_BYTES = 30_000_000
OPEN_LOOP = (
    "The recorded pilot and drone do not react to these decisions, so this is not how the flight would have gone."
)


@dataclass(frozen=True)
class Changes:
    """From what flew."""

    models: Path | None = None
    mode: Mode | None = None
    config: CoreConfig | None = None
    tolerance_mps: float = 0.0


AS_FLOWN = Changes()


def replay(path: Path, changes: Changes = AS_FLOWN) -> dict[str, Any]:
    recording = Recording(path)
    config = changes.config or recording.config
    if changes.models:
        core = Core(config.model_copy(update={"policy": "learned"}), Models(changes.models))
    else:
        core = Core(config, models_that_flew(recording) if config.policy == "learned" else None)
    ticks, first, elapsed_s, largest, differing = 0, math.inf, 0.0, 0.0, 0
    stretches: list[dict[str, Any]] = []
    for tick, flown in recording.steps():
        output = core.step(tick.model_copy(update={"mode": changes.mode}) if changes.mode else tick, flown)
        ticks, first = ticks + 1, min(first, tick.time)
        elapsed_s, difference = tick.time - first, math.dist(output.command.velocity, flown.command.velocity)
        largest = max(largest, difference)
        others = output.command.model_copy(update={name: getattr(flown.command, name) for name in _NOT_COMPARED})
        if difference > changes.tolerance_mps or (flown.armed and others != flown.command):
            differing += 1
            _note(stretches, elapsed_s, difference, flown, output)
    return {
        "recording": str(path),
        "ticks": ticks,
        "duration_s": elapsed_s,
        "max_difference_mps": largest,
        "differing_ticks": differing,
        "differences": stretches,
        "truncated": recording.truncated,
    }


def _note(stretches: list[dict[str, Any]], at_s: float, difference: float, flown: Output, again: Output) -> None:
    """Only the largest stretches are kept, so that memory does not grow with the flight."""
    if not stretches or at_s - stretches[-1]["to_s"] > _SAME_STRETCH_S:
        if len(stretches) == _STRETCHES_KEPT:
            stretches.remove(min(stretches, key=_size))
        stretches.append({"from_s": at_s, "max_difference_mps": -1.0})
    stretches[-1]["to_s"] = at_s
    if difference > _size(stretches[-1]):
        stretches[-1] |= {"max_difference_mps": difference, "flown": _doing(flown), "replayed": _doing(again)}


def _size(stretch: dict[str, Any]) -> float:
    return stretch["max_difference_mps"]


def _doing(output: Output) -> str:
    return f"{output.phase}, {output.assistance.reason}" if output.assistance else output.phase


def models_that_flew(recording: Recording) -> Models | None:
    if (version := recording.header.models) is None:
        return None
    archives = [folder / MODEL_ARCHIVE / Path(version).name for folder in folders_above(recording.path)]
    models = Models(next(filter(Path.is_dir, archives), None))
    if models.version != version:
        raise AlightError(
            f"{recording.path} flew models {version}, which are not in {archives[0]}. Copy them, or give --models."
        )
    return models


def replay_all(found: Found, changes: Changes) -> tuple[dict[str, Any], str]:
    """The result as data, and in words."""
    results = spread(partial(replay, changes=changes), found, _WORTH_WORKERS_BYTES)
    total: dict[str, Any] = {key: sum(r[key] for r in results) for key in ("ticks", "duration_s", "differing_ticks")}
    total |= {key: max(r[key] for r in results) for key in ("max_difference_mps", "truncated")}
    lines = list(found.left_out)
    for r in results:
        same = (
            f"none differs by over {changes.tolerance_mps} m/s"
            if changes.tolerance_mps
            else "every command is the same"
        )
        verdict = (
            f"{r['differing_ticks']} differ, by up to {r['max_difference_mps']:.3g} m/s"
            if r["differing_ticks"]
            else same
        )
        cut = ", where the file is cut off" if r["truncated"] else ""
        lines.append(f"{r['recording']}: {r['ticks']} ticks in {r['duration_s']:.1f} s{cut}; {verdict}")
        lines += [
            "  {from_s:.1f}-{to_s:.1f} s, up to {max_difference_mps:.2f} m/s. Flown: {flown}. Now: {replayed}.".format(
                **each
            )
            for each in sorted(r["differences"], key=_size, reverse=True)[:_STRETCHES_SHOWN]
        ]
    if total["differing_ticks"] or changes != AS_FLOWN:
        total["note"] = OPEN_LOOP
        lines.append(OPEN_LOOP)
    return total | {"flights": results, "notes": found.left_out, "refused": found.refused}, "\n".join(lines)
