"""Runs a recording through the core again, and compares the commands."""

import math
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from alight.config import describe
from alight.errors import AlightError
from basestation.assistant.models import Models
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.recording.format import MODEL_ARCHIVE
from basestation.recording.reader import Recording


def replay(path: Path, models: Path | None = None) -> dict[str, Any]:
    """With the models that flew, unless `models` names others."""
    recording = Recording(path)
    try:
        config = CoreConfig(**{k: v for k, v in recording.header.config.items() if k in CoreConfig.model_fields})
    except ValidationError as error:
        raise AlightError(f"{path} holds a damaged configuration: {describe(error)}. Use another copy.") from error
    core = Core(config, Models(models) if models else _models_that_flew(recording))
    ticks, first, last, largest, differing = 0, math.inf, -math.inf, 0.0, 0
    for tick, flown in recording.steps():
        command = core.step(tick).command
        ticks, first, last = ticks + 1, min(first, tick.time), tick.time
        difference = math.dist(command.velocity, flown.command.velocity)
        largest = max(largest, difference)
        differing += difference > 0 or (flown.armed and command != flown.command)
    return {
        "recording": str(path),
        "ticks": ticks,
        "duration_s": last - first if ticks else 0.0,
        "max_difference_mps": largest,
        "differing_ticks": differing,
        "truncated": recording.truncated,
    }


def _models_that_flew(recording: Recording) -> Models | None:
    if (version := recording.header.models) is None:
        return None
    archive = recording.path.parent / MODEL_ARCHIVE / Path(version).name
    models = Models(archive if archive.is_dir() else None)
    if models.version != version:
        raise AlightError(
            f"{recording.path} flew models {version}, which are not in {archive}. Copy them, or give --models."
        )
    return models
