"""Finds the sticks and buttons of any joystick by watching them move."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pygame.joystick import JoystickType

from alight.errors import AlightError
from alight.geometry import Array
from alight_tools.calibration.result import Calibration, prompt
from basestation.config import BaseStationConfig
from basestation.sticks.config import Axis, DeviceMap, Switch
from basestation.sticks.gamepad import hat_sides, plugged_in, start_sdl

_STICKS = {
    "away": ("the right stick fully away from you", "fully toward you"),
    "left": ("the right stick fully left", "fully right"),
    "up": ("the left stick fully away from you", "fully toward you"),
}
_SWITCHES = {"take_off": "take-off", "hold": "hold", "land": "land"}
_OPTIONAL_SWITCHES = (  # once one is left out, so is the rest of its group
    {"mode": "mode"},
    {
        "choose_away": "the next platform away from you, such as up on a hat",
        "choose_toward": "the next platform toward you",
        "choose_left": "the next platform to the left",
        "choose_right": "the next platform to the right",
    },
    {"refuse": "refusing platforms"},
)
_MOVED, _AT_REST, _STEADY = 0.45, 0.15, 0.03
_STICK_S, _SWITCH_S, _PATIENCE_S, _OPTIONAL_S = 0.5, 0.04, 60.0, 10.0


def calibrate_gamepad(config_path: Path) -> Calibration:
    config = BaseStationConfig.load(config_path)
    start_sdl()
    found = _Mapper(_choose(plugged_in())).run()
    maps = [*(device for device in config.sticks.devices if device.guid != found.guid), found]
    settings = {"sticks": {"devices": [device.model_dump(exclude_none=True) for device in maps]}}
    return Calibration([f"Mapped {found.name}."], settings=settings)


def _choose(devices: list[JoystickType]) -> JoystickType:
    """Linux can list a keyboard or a mouse as a joystick, and those cannot be unplugged."""
    if not devices:
        raise AlightError("Found no joystick. Plug in the one to map; set a radio transmitter to USB joystick.")
    if len(devices) == 1:
        return devices[0]

    def axes(device: JoystickType) -> Array:
        return np.array([*map(device.get_axis, range(device.get_numaxes()))])

    plugged_in()
    rests, deadline = [axes(device) for device in devices], time.monotonic() + _PATIENCE_S
    prompt(f"Found {', '.join(device.get_name() for device in devices)}. Move a stick on the one to map.")
    while time.monotonic() < deadline:
        plugged_in()
        for device, rest in zip(devices, rests, strict=True):
            if np.abs(axes(device) - rest).max() > _MOVED:
                return device
        time.sleep(0.005)
    raise AlightError(f"No stick moved within {_PATIENCE_S:.0f} s. Check the device, and start again.")


class _Mapper:
    """A reading is all the axes, then all the buttons, and then the four sides of each hat."""

    def __init__(self, device: JoystickType) -> None:
        self._device, self._axes = device, device.get_numaxes()
        self._places: list[dict[str, Any]] = [
            *({"axis": axis} for axis in range(self._axes)),
            *({"button": button} for button in range(device.get_numbuttons())),
            *({"hat": hat, "side": side} for hat in range(device.get_numhats()) for side in hat_sides(device, hat)),
        ]
        # Rising, and falling: a direction pad or a three-way switch may be one axis with a use at each end.
        self._free = np.ones((2, len(self._places)), bool)
        prompt("Centre both sticks, a transmitter's throttle too, and set its switches off. Then leave them for 3 s.")
        self._rest = self._wait(lambda reading: True, 3.0)

    def run(self) -> DeviceMap:
        controls: dict[str, Any] = {name: self._stick(*words) for name, words in _STICKS.items()}
        controls |= {name: self._switch(words, _PATIENCE_S) for name, words in _SWITCHES.items()}
        for group in _OPTIONAL_SWITCHES:
            with contextlib.suppress(_NothingMoved):
                for name, words in group.items():
                    controls[name] = self._switch(f"{words} (or wait {_OPTIONAL_S:.0f} s to go without)", _OPTIONAL_S)
        return DeviceMap(guid=self._device.get_guid(), name=self._device.get_name(), **controls)

    def _stick(self, one_way: str, other_way: str) -> Axis:
        prompt(f"Hold {one_way}.")
        index, full = self._take(np.arange(len(self._places)) < self._axes, _STICK_S, _PATIENCE_S)
        self._free[:, index] = False
        prompt(f"Now {other_way}.")
        rest = float(self._rest[index])
        opposite = self._wait(lambda reading: (rest - reading[index]) * np.sign(full - rest) > _MOVED, _STICK_S)[index]
        self._release(index, "Centre it.")
        return Axis(axis=index, centre=rest, full=full, opposite=float(opposite))

    def _switch(self, purpose: str, patience_s: float) -> Switch:
        prompt(f"Press the button, or flip the switch, for {purpose}.")
        index, on = self._take(self._free, _SWITCH_S, patience_s)
        self._release(index, "Let it go, or flip it back.")
        return Switch(**self._places[index], on=on, off=float(self._rest[index]))

    def _take(self, allowed: Array, steady_s: float, patience_s: float) -> tuple[int, float]:
        """The control that moves furthest in a direction that is not yet in use, and its reading."""

        def travel(reading: Array) -> Array:
            return np.array([reading - self._rest, self._rest - reading]) * allowed * self._free

        reading = self._wait(lambda reading: travel(reading).max(initial=0) > _MOVED, steady_s, patience_s)
        way, index = divmod(int(travel(reading).argmax()), len(self._places))
        self._free[way, index] = False
        return index, float(reading[index])

    def _release(self, index: int, words: str) -> None:
        prompt(words)
        self._wait(lambda reading: abs(reading[index] - self._rest[index]) < _AT_REST, _SWITCH_S)

    def _wait(self, wanted: Callable[[Array], bool], steady_s: float, patience_s: float = _PATIENCE_S) -> Array:
        began = since = time.monotonic()
        held = self._read()
        while (now := time.monotonic()) - began < patience_s:
            if np.abs((reading := self._read()) - held).max(initial=0) > _STEADY:
                held, since = reading, now
            elif now - since > steady_s and wanted(reading):
                return reading.round(3)
            time.sleep(0.005)
        raise _NothingMoved(f"That did not happen within {patience_s:.0f} s. Check the device, and start again.")

    def _read(self) -> Array:
        device = self._device
        if device.get_instance_id() not in [each.get_instance_id() for each in plugged_in()]:
            raise AlightError("The joystick was unplugged. Plug it in, and start again.")
        hats = [down for hat in range(device.get_numhats()) for down in hat_sides(device, hat).values()]
        buttons = map(device.get_button, range(device.get_numbuttons()))
        return np.array([*map(device.get_axis, range(self._axes)), *buttons, *hats])


class _NothingMoved(AlightError):
    pass
