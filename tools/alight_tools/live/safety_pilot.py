"""Works the simulated radio as a safety pilot would."""

import math
from typing import Protocol

from alight_tools.live.flight_controller import GUIDED, LAND, LOITER, Radio

_REACTION_S, _HOVER_S = 0.5, 3.0


class Aircraft(Protocol):
    """What can be seen of the simulated autopilot and of a SITL alike."""

    radio: Radio
    now: float
    armed: bool
    mode: int


class SafetyPilot:
    """Lowers the throttle and consents on the ground, and centres it once the motors run."""

    def __init__(self, controller: Aircraft) -> None:
        self._controller = controller
        self._armed, self._changed_at = False, 0.0
        self._land_at = math.inf

    def step(self) -> None:
        controller, radio = self._controller, self._controller.radio
        if controller.armed != self._armed:
            self._armed, self._changed_at = controller.armed, controller.now
        if controller.now > self._land_at:
            self.land()
        if controller.now - self._changed_at < _REACTION_S:
            return
        radio.throttle = 0.5 if controller.armed else 0.0
        if not controller.armed and controller.mode != GUIDED:
            radio.switch = LOITER if radio.switch == GUIDED else GUIDED  # it acts only when moved
            self._changed_at = controller.now

    def take_over(self) -> None:
        """Hover for a moment on the radio, then land."""
        self._controller.radio.switch, self._land_at = LOITER, self._controller.now + _HOVER_S

    def land(self) -> None:
        self._controller.radio.switch, self._land_at = LAND, math.inf
