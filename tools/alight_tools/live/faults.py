"""The faults that a demo can rehearse."""

import math
from dataclasses import dataclass
from typing import Self

from alight.errors import AlightError
from alight.geometry import Array, planar_norm

NAMES = ("gamepad", "cameras", "pose", "link", "basestation", "companion", "takeover")
_CRUISE_MPS, _LAST_STRETCH_M = 0.3, 0.5


@dataclass(frozen=True)
class PlannedFault:
    name: str
    when: str | float  # "cruise", "descent", or seconds after the first lift-off

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, when = text.partition("@")
        try:
            if name in NAMES and (when in ("cruise", "descent") or 0 <= float(when) < math.inf):
                return cls(name, when if when.isalpha() else float(when))
        except ValueError:
            pass
        raise AlightError(f"{text!r} is no fault. Give NAME@WHEN: {', '.join(NAMES)}, at cruise, descent or seconds.")

    def due(self, flown_s: float, clearance_m: float, velocity: Array) -> bool:
        if isinstance(self.when, float):
            return flown_s >= self.when
        if self.when == "cruise":
            return planar_norm(velocity) > _CRUISE_MPS
        return bool(velocity[2] < -0.1 and clearance_m < _LAST_STRETCH_M)
