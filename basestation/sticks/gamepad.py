"""Any gamepad that SDL knows, in Mode 2 (the left stick climbs, the right one moves), or a device with a map."""

import contextlib
import math
import os
from collections import deque

import pygame
from pygame._sdl2 import controller
from pygame.joystick import JoystickType

from alight.geometry import ramp
from basestation.cues import Cue
from basestation.messages import BUTTONS, Pad
from basestation.sticks.config import DeviceMap, HatSide, SticksConfig, Switch

_AXES = (pygame.CONTROLLER_AXIS_RIGHTY, pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_LEFTY)
_BUTTONS = {
    "take_off": pygame.CONTROLLER_BUTTON_A,
    "hold": pygame.CONTROLLER_BUTTON_B,
    "land": pygame.CONTROLLER_BUTTON_X,
    "mode": pygame.CONTROLLER_BUTTON_Y,
    "choose_away": pygame.CONTROLLER_BUTTON_DPAD_UP,
    "choose_toward": pygame.CONTROLLER_BUTTON_DPAD_DOWN,
    "choose_left": pygame.CONTROLLER_BUTTON_DPAD_LEFT,
    "choose_right": pygame.CONTROLLER_BUTTON_DPAD_RIGHT,
    "refuse": pygame.CONTROLLER_BUTTON_RIGHTSHOULDER,
}
# Linux names each part of a keyboard or mouse with one of these, and lists many of them as joysticks.
_NOT_STICKS = (" Keyboard", " Keypad", " Mouse", " System Control", " Consumer Control")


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
    """The devices that have sticks to fly with. Also brings every reading up to date."""
    return list(_by_index().values())


def hat_sides(device: JoystickType, hat: int) -> dict[HatSide, bool]:
    """Which sides of a hat are pressed."""
    right, up = device.get_hat(hat)
    return {"up": up > 0, "down": up < 0, "left": right < 0, "right": right > 0}


def _by_index() -> dict[int, JoystickType]:
    pygame.event.clear()
    try:
        listed = {index: pygame.Joystick(index) for index in range(pygame.joystick.get_count())}
        return {index: device for index, device in listed.items() if _has_sticks(index, device)}
    except pygame.error:  # unplugged in between
        return {}


def _has_sticks(index: int, device: JoystickType) -> bool:
    named_otherwise = (device.get_name() or "").endswith(_NOT_STICKS) and not controller.is_controller(index)
    return device.get_numaxes() >= len(_AXES) and not named_otherwise


class Gamepads:
    """Each device is a source of its own, so that a spare one never takes over by merely being there."""

    def __init__(self, config: SticksConfig) -> None:
        start_sdl()
        self.unmapped = ""  # the name of a device that needs a map, if no other is of any use
        self._config, self._maps = config, {device.guid: device for device in config.devices}
        self._devices: dict[str, JoystickType] = {}
        self._controllers: dict[str, controller.Controller] = {}
        self._pulses: deque[tuple[float, float, float]] = deque()
        self._pulse_ends = -math.inf

    def close(self) -> None:
        controller.quit()
        pygame.joystick.quit()

    def read(self) -> list[Pad]:
        listed = _by_index()
        self._devices = {f"gamepad {device.get_instance_id()}": device for device in listed.values()}
        # One that was unplugged would go on reading zeros.
        self._controllers = {source: each for source, each in self._controllers.items() if source in self._devices}
        pads = []
        for index, (source, device) in zip(listed, self._devices.items(), strict=True):
            with contextlib.suppress(pygame.error):  # unplugged in between, or it lacks a control that its map names
                if controls := self._controls(index, source, device):
                    x, y, z = map(self._speed, controls[0])
                    pads.append(
                        Pad(source=source, stick=(x, y, z), mapped=device.get_guid() in self._maps, **controls[1])
                    )
        self.unmapped = "" if pads else next((device.get_name() for device in self._devices.values()), "")
        return pads

    def rumble(self, cues: list[Cue], now: float) -> None:
        """Call every tick. Every device feels it, since any can stop the drone. A new cue replaces the last."""
        if cues:
            self._pulses, self._pulse_ends = deque(cues[0].pulses), now
        if self._pulses and now >= self._pulse_ends:
            heavy, light, seconds = self._pulses.popleft()
            self._pulse_ends = now + seconds
            for device in self._devices.values():
                device.rumble(heavy, light, round(seconds * 1000))

    def _controls(self, index: int, source: str, device: JoystickType) -> tuple[list[float], dict[str, bool]] | None:
        """A map outranks SDL's own, which can mistake a transmitter for a gamepad."""
        if mapped := self._maps.get(device.get_guid()):
            return _read_mapped(device, mapped)
        if source not in self._controllers and controller.is_controller(index):
            self._controllers[source] = controller.Controller(index)
        if not (standard := self._controllers.get(source)):
            return None
        buttons = {name: bool(standard.get_button(button)) for name, button in _BUTTONS.items()}
        # SDL counts down and right as positive; the arena counts forward, left and up.
        return [-standard.get_axis(axis) / 32767 for axis in _AXES], buttons

    def _speed(self, travel: float) -> float:
        live, expo = ramp(abs(travel), self._config.dead_zone, 1.0), self._config.expo
        return math.copysign(min(1.0, (1 - expo) * live + expo * live**3) * self._config.top_speed_mps, travel) + 0.0


def _read_mapped(device: JoystickType, controls: DeviceMap) -> tuple[list[float], dict[str, bool]]:
    def pressed(switch: Switch | None) -> bool:
        if switch is None:
            return False
        if switch.hat is not None and switch.side:
            return hat_sides(device, switch.hat)[switch.side]
        reading = device.get_button(switch.button or 0) if switch.axis is None else device.get_axis(switch.axis)
        return ramp(reading, switch.off, switch.on) > 0.75  # so that a three-way switch's middle is off

    axes = controls.away, controls.left, controls.up
    buttons = {name: pressed(getattr(controls, name)) for name in BUTTONS}
    return [axis.deflection(device.get_axis(axis.axis)) for axis in axes], buttons
