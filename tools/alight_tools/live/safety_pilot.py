"""Works the simulated radio as a safety pilot would."""

import math
from typing import Protocol

from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND, Radio

_REACTION_S, _HOVER_S = 0.5, 4.0


class Aircraft(Protocol):
    """What can be seen of the simulated autopilot and of a SITL alike."""

    radio: Radio
    now: float
    armed: bool
    mode: int


class SafetyPilot:
    """Consents on the ground, and never moves the throttle from its centre."""

    def __init__(self) -> None:
        self._armed, self._changed_at, self._land_at = False, 0.0, math.inf

    def step(self, aircraft: Aircraft) -> None:
        radio = aircraft.radio
        if aircraft.armed != self._armed:
            self._armed, self._changed_at = aircraft.armed, aircraft.now
        if aircraft.now > self._land_at:
            self.land(aircraft)
        if aircraft.now - self._changed_at < _REACTION_S:
            return
        if not aircraft.armed and aircraft.mode != GUIDED:
            radio.switch = ALT_HOLD if radio.switch == GUIDED else GUIDED  # it acts only when moved
            self._changed_at = aircraft.now

    def take_over(self, aircraft: Aircraft) -> None:
        """Hover on the radio for a moment and then land, unless told to hand back first."""
        aircraft.radio.switch, self._land_at = ALT_HOLD, aircraft.now + _HOVER_S

    def hand_back(self, aircraft: Aircraft) -> None:
        aircraft.radio.switch, self._land_at = GUIDED, math.inf

    def land(self, aircraft: Aircraft) -> None:
        aircraft.radio.switch, self._land_at = LAND, math.inf
