"""Watches a disarmed drone through the running base station."""

import time
from collections.abc import Generator

from alight.errors import AlightError
from basestation.config import BaseStationConfig
from basestation.display import Seat
from basestation.messages import Tick

_PATIENCE_S = 15.0


def tracked_ticks(config: BaseStationConfig) -> Generator[Tick]:
    """Each that has a new sample."""
    newest, tracked_at = None, time.monotonic()
    with Seat(config.keys, config.cockpit) as seat:
        while time.monotonic() - tracked_at < _PATIENCE_S:
            if not (display := seat.receive(wait_s=0.1)):
                continue
            if display.output.armed:
                raise AlightError("The drone is armed. Disarm it and take its propellers off before calibrating.")
            if display.config_digest != config.digest:
                raise AlightError("The base station runs another configuration than this file's. Restart it.")
            if display.tick.samples and display.tick.samples[-1] != newest:
                newest, tracked_at = display.tick.samples[-1], time.monotonic()
                yield display.tick
        cause = (
            "The drone is not tracked" if seat.connected else "The base station does not answer, and must be running"
        )
    raise AlightError(f"{cause}. `alight doctor` gives the remedy.")
