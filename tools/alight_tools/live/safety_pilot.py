"""Works the simulated radio as a safety pilot would."""

from alight_tools.live.flight_controller import GUIDED, LAND, LOITER, FlightController

_REACTION_S = 0.5


class SafetyPilot:
    """Lowers the throttle and consents on the ground, and centres it once the motors run."""

    def __init__(self, controller: FlightController) -> None:
        self._controller = controller
        self._armed, self._changed_at = False, 0.0

    def step(self) -> None:
        controller, radio = self._controller, self._controller.radio
        if controller.armed != self._armed:
            self._armed, self._changed_at = controller.armed, controller.now
        if controller.now - self._changed_at < _REACTION_S:
            return
        radio.throttle = 0.5 if controller.armed else 0.0
        if not controller.armed and controller.mode != GUIDED:
            radio.switch = LOITER if radio.switch == GUIDED else GUIDED  # it acts only when moved
            self._changed_at = controller.now

    def land(self) -> None:
        self._controller.radio.switch = LAND
