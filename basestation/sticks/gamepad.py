"""Any gamepad that SDL knows, in Mode 2 (the left stick climbs, the right one moves), or a device with a map."""

import math
import os
from collections import deque

import pygame
from pygame._sdl2 import controller
from pygame.joystick import JoystickType

from alight.geometry import ramp
from basestation.cues import Cue
from basestation.messages import BUTTONS, Pad
from basestation.sticks.config import DeviceMap, SticksConfig, Switch

_AXES = (pygame.CONTROLLER_AXIS_RIGHTY, pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_LEFTY)
_BUTTONS = (
    pygame.CONTROLLER_BUTTON_A,
    pygame.CONTROLLER_BUTTON_B,
    pygame.CONTROLLER_BUTTON_X,
    pygame.CONTROLLER_BUTTON_Y,
)


def start_sdl() -> None:
    """Needs no display. Use SDL from the main thread."""
    os.environ["SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS"] = "1"  # or the sticks read zero without focus
    os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"
    if not pygame.display.get_init():
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        pygame.display.init()
    pygame.joystick.init()
    controller.init()


def plugged_in() -> list[JoystickType]:
    """Also brings every reading up to date."""
    pygame.event.clear()
    try:
        return [pygame.Joystick(index) for index in range(pygame.joystick.get_count())]
    except pygame.error:  # unplugged in between
        return []


class Gamepad:
    def __init__(self, config: SticksConfig) -> None:
        start_sdl()
        self._config, self._maps = config, {device.guid: device for device in config.devices}
        self._devices: list[JoystickType] = []  # kept, since SDL closes one that nothing holds
        self._device: JoystickType | None = None
        self._controller: controller.Controller | None = None
        self._pulses: deque[tuple[float, float, float]] = deque()
        self._pulse_ends = -math.inf

    def close(self) -> None:
        controller.quit()
        pygame.joystick.quit()

    @property
    def unmapped(self) -> str:
        """The name of a device that is plugged in and of no use without a map, if no other is in use."""
        return self._devices[0].get_name() if self._devices and not self._device else ""

    def read(self) -> Pad | None:
        self._devices = plugged_in()
        if self._device and self._device.get_instance_id() not in [each.get_instance_id() for each in self._devices]:
            self._device = self._controller = None  # it would go on reading zeros
            return None
        try:
            device = self._device or self._open()
            if device and self._controller:
                # SDL counts down and right as positive; the arena counts forward, left and up.
                travels = [-self._controller.get_axis(axis) / 32767 for axis in _AXES]
                pressed = [bool(self._controller.get_button(button)) for button in _BUTTONS]
            elif device:
                travels, pressed = _read_mapped(device, self._maps[device.get_guid()])
            else:
                return None
        except pygame.error:  # unplugged in between, or it lacks a control that its map names
            self._device = self._controller = None
            return None
        x, y, z = map(self._speed, travels)
        return Pad(source="gamepad", stick=(x, y, z), **dict(zip(BUTTONS, pressed, strict=True)))

    def rumble(self, cues: list[Cue], now: float) -> None:
        """Call every tick. The gravest new cue takes the place of whatever is playing."""
        if cues:
            self._pulses, self._pulse_ends = deque(cues[0].pulses), now
        if self._pulses and now >= self._pulse_ends:
            heavy, light, seconds = self._pulses.popleft()
            self._pulse_ends = now + seconds
            if self._device:
                self._device.rumble(heavy, light, round(seconds * 1000))

    def _open(self) -> JoystickType | None:
        """A map outranks SDL's own, which can mistake a transmitter for a gamepad."""
        self._device = next((device for device in self._devices if device.get_guid() in self._maps), None)
        for index, device in enumerate(self._devices):
            if not self._device and controller.is_controller(index):
                self._device, self._controller = device, controller.Controller(index)
        return self._device

    def _speed(self, travel: float) -> float:
        live, expo = ramp(abs(travel), self._config.dead_zone, 1.0), self._config.expo
        return math.copysign(min(1.0, (1 - expo) * live + expo * live**3) * self._config.top_speed_mps, travel) + 0.0


def _read_mapped(device: JoystickType, controls: DeviceMap) -> tuple[list[float], list[bool]]:
    def pressed(switch: Switch | None) -> bool:
        if switch is None:
            return False
        reading = device.get_button(switch.button or 0) if switch.axis is None else device.get_axis(switch.axis)
        return ramp(reading, switch.off, switch.on) > 0.75  # so that a three-way switch's middle is off

    axes = controls.away, controls.left, controls.up
    return [a.deflection(device.get_axis(a.axis)) for a in axes], [pressed(getattr(controls, b)) for b in BUTTONS]
