"""Watches a disarmed drone through the running base station."""

import time
from collections.abc import Callable, Generator

from alight.errors import AlightError
from basestation.config import BaseStationConfig
from basestation.display import CockpitClient
from basestation.messages import Tick

_PATIENCE_S = 15.0


def tracked_ticks(config: BaseStationConfig) -> Generator[Tick]:
    """Each that has a new sample."""
    return _watch(config, lambda tick: tick.samples[-1:], "The drone is not tracked")


def camera_ticks(config: BaseStationConfig) -> Generator[Tick]:
    """Each that has a new frame."""
    return _watch(config, lambda tick: [frame.time for frame in tick.frames.values()], "No camera sends frames")


def _watch(config: BaseStationConfig, news: Callable[[Tick], list], silence: str) -> Generator[Tick]:
    """Each tick for which `news` gives something new. `silence` says what it means if none does."""
    newest = None
    heard_at = time.monotonic()
    with CockpitClient(config.keys, config.cockpit) as seat:
        while time.monotonic() - heard_at < _PATIENCE_S:
            if not (display := seat.receive(wait_s=0.1)):
                continue
            if display.output.armed:
                raise AlightError("The drone is armed. Disarm it and take its propellers off before calibrating.")
            if display.config_digest != config.digest:
                raise AlightError("The base station runs another configuration than this file's. Restart it.")
            if (found := news(display.tick)) and found != newest:
                newest = found
                heard_at = time.monotonic()
                yield display.tick
        cause = silence if seat.connected else "The base station does not answer, and must be running"
    raise AlightError(f"{cause}. `alight doctor` gives the remedy.")
