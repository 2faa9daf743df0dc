"""Any gamepad that SDL knows, in Mode 2: the left stick climbs, the right stick moves."""

import math
import os

import pygame
from pygame._sdl2 import controller

from alight.geometry import ramp
from alight.rig import MAX_SPEED_MPS
from basestation.messages import Pad

_DEAD_ZONE, _EXPO = 0.1, 0.4
_AXES = (pygame.CONTROLLER_AXIS_RIGHTY, pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_LEFTY)
_BUTTONS = {
    "take_off": pygame.CONTROLLER_BUTTON_A,
    "hold": pygame.CONTROLLER_BUTTON_B,
    "land": pygame.CONTROLLER_BUTTON_X,
    "mode": pygame.CONTROLLER_BUTTON_Y,
}


def _speed(axis: int) -> float:
    """SDL counts down and right as positive; the arena counts forward, left and up."""
    travel = ramp(abs(axis) / 32767, _DEAD_ZONE, 1.0)
    return math.copysign(min(1.0, (1 - _EXPO) * travel + _EXPO * travel**3) * MAX_SPEED_MPS, -axis) + 0.0


class Gamepad:
    """Needs no display. Use it from the main thread."""

    def __init__(self) -> None:
        os.environ["SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS"] = "1"  # or the sticks read zero without focus
        if not pygame.display.get_init():
            os.environ["SDL_VIDEODRIVER"] = "dummy"
            pygame.display.init()
        pygame.joystick.init()
        controller.init()
        self._controller: controller.Controller | None = None

    def close(self) -> None:
        controller.quit()
        pygame.joystick.quit()

    def read(self) -> Pad | None:
        pygame.event.clear()  # pumps too; values change only then
        if self._controller and not self._controller.attached():
            self._controller = None  # it would go on reading zeros
            return None
        if not self._controller:
            index = next((i for i in range(controller.get_count()) if controller.is_controller(i)), None)
            if index is None:
                return None
            try:
                self._controller = controller.Controller(index)
            except pygame.error:  # unplugged again in between
                return None
        x, y, z = (_speed(self._controller.get_axis(axis)) for axis in _AXES)
        buttons = {name: bool(self._controller.get_button(button)) for name, button in _BUTTONS.items()}
        return Pad(source="gamepad", stick=(x, y, z), **buttons)
