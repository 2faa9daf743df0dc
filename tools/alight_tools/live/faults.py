"""The faults that a crew can rehearse, and when each strikes."""

import math
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from alight.errors import AlightError
from alight.geometry import Array, planar_norm
from alight.link.messages import PositionSource
from alight_tools.live import own_estimate

_TRACKING_FAULTS = ("pose", "pose-zero", "pose-frozen", "pose-jump", "pose-flip", "pose-other")
_DEVICE_FAULTS = ("cameras", "camera", "camera-frozen", "takeover", "radio", "battery", "ekf", "chatter", "refusal")
# These need the demo's processes, or its target.
DEMO_FAULTS = ("gamepad", "link", "basestation", "companion", "cockpit", "disk", "person")
_CRUISE_MPS, _CRUISE_HEIGHT_M = 0.3, 0.8
_LAST_STRETCH_M = 0.5
_ARRIVING_MPS, _SINKING_MPS = 0.25, 0.1
_SECONDS = r"\d{1,6}(?:\.\d+)?"


def world_faults(position: PositionSource) -> tuple[str, ...]:
    """Those that the simulator can bring about alone."""
    return (_TRACKING_FAULTS if position == "mocap" else own_estimate.FAULTS[position]) + _DEVICE_FAULTS


def possible_faults(human: bool, window: bool, sitl: bool, position: PositionSource = "mocap") -> tuple[str, ...]:
    impossible = {
        "gamepad": human,  # a person unplugs their own
        "cockpit": not window,
        "disk": sys.platform != "linux",
        "ekf": sitl and position != "mocap",  # it is made by keeping poses from SITL
        **dict.fromkeys(("chatter", "refusal", "estimate-jump", "estimate-turn"), sitl),  # it says only what it means
    }
    return tuple(name for name in world_faults(position) + DEMO_FAULTS if not impossible.get(name))


def _cruising(clearance_m: float, velocity: Array) -> bool:
    """Wind can push a drone this fast as it lifts off, so it must also be clear of the ground."""
    return clearance_m > _CRUISE_HEIGHT_M and planar_norm(velocity) > _CRUISE_MPS


@dataclass(frozen=True)
class PlannedFault:
    """One `--fault` option."""

    name: str
    when: str | float  # "start", "cruise", "descent", or seconds after lift-off
    lasts_s: float = math.inf

    @classmethod
    def parse(cls, text: str, names: tuple[str, ...]) -> Self:
        match = re.fullmatch(rf"([\w-]+)@(start|cruise|descent|{_SECONDS})(?:\+({_SECONDS}))?", text)
        if not match or match[1] not in names:
            raise AlightError(
                f"{text!r} is no fault here. Give NAME@WHEN or NAME@WHEN+SECONDS, where WHEN is start, cruise, "
                f"descent or seconds, and NAME is one of {', '.join(names)}."
            )
        return cls(match[1], match[2] if match[2].isalpha() else float(match[2]), float(match[3] or math.inf))

    def due(self, flown_s: float, clearance_m: float, velocity: Array, has_cruised: bool) -> bool:
        if isinstance(self.when, float):
            return flown_s >= self.when
        if self.when == "cruise":
            return _cruising(clearance_m, velocity)
        sinking = bool(velocity[2] < -_SINKING_MPS)
        if self.name == "person":  # they must set off now: nobody can get near a drone that is over the platform
            return has_cruised and (sinking or planar_norm(velocity) < _ARRIVING_MPS)
        return sinking and clearance_m < _LAST_STRETCH_M


class Injector:
    """Calls `switch` with a fault's name and whether it is now present."""

    def __init__(self, switch: Callable[[str, bool], None]) -> None:
        self.began: list[tuple[PlannedFault, float]] = []
        self._switch = switch
        self._waiting: list[PlannedFault] = []
        self._ends: dict[str, float] = {}
        self._lifted_at: float | None = None
        self._has_flown = self._has_cruised = False

    @property
    def lasting(self) -> bool:
        """Whether a flight has met something that is lost for good."""
        return math.inf in self._ends.values() and self._has_flown

    def plan(self, faults: Iterable[PlannedFault]) -> None:
        """Seconds count from the next lift-off."""
        self._waiting, self._lifted_at = list(faults), None

    def step(self, now: float, airborne: bool, clearance_m: float, velocity: Array) -> None:
        if airborne and self._lifted_at is None:
            self._lifted_at, self._has_flown = now, True
        self._has_cruised = airborne and (self._has_cruised or _cruising(clearance_m, velocity))
        for name in [name for name, end in self._ends.items() if now >= end]:
            del self._ends[name]
            self._switch(name, False)
        for fault in list(self._waiting):
            due = self._lifted_at is not None and fault.due(
                now - self._lifted_at, clearance_m, velocity, self._has_cruised
            )
            if (due or fault.when == "start") and fault.name not in self._ends:
                self._waiting.remove(fault)
                self.began.append((fault, now))
                self._ends[fault.name] = now + fault.lasts_s
                self._switch(fault.name, True)
