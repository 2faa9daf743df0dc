"""SDL's virtual devices, which take its real event path."""

import ctypes
import json
import re
from ctypes import c_uint16, c_uint32, c_void_p
from pathlib import Path

_RUMBLE = ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_uint16, c_uint16)


class _Description(ctypes.Structure):
    _fields_ = (
        *((name, c_uint16) for name in ("version", "type", "axes", "buttons", "hats", "vendor", "product", "padding")),
        *((name, c_uint32) for name in ("button_mask", "axis_mask")),
        ("name", ctypes.c_char_p),
        *((name, c_void_p) for name in ("user", "update", "player")),
        ("rumble", _RUMBLE),
        *((name, c_void_p) for name in ("triggers", "light", "effect")),
    )


class VirtualJoystick:
    def __init__(self, gamepad=True, name=None, axes=6, hats=0):
        self.rumbles = []
        self._sdl = ctypes.CDLL(re.search(r"/\S*libSDL2-2\S*", Path("/proc/self/maps").read_text())[0])
        self._sdl.SDL_JoystickOpen.restype = c_void_p
        rumble = _RUMBLE(lambda _, heavy, light: self.rumbles.append((heavy, light)) or 0)
        self._description = _Description(version=1, type=1 if gamepad else 4, axes=axes, buttons=15, rumble=rumble)
        self._description.name, self._description.hats = name and name.encode(), hats
        self._index = self._sdl.SDL_JoystickAttachVirtualEx(ctypes.byref(self._description))
        self._joystick = c_void_p(self._sdl.SDL_JoystickOpen(self._index))
        _KEPT.append(self)

    def set(self, axes=None, buttons=None, hat=None):
        if hat is not None:
            self._sdl.SDL_JoystickSetVirtualHat(self._joystick, 0, hat)
        for axis, value in (axes or {}).items():
            self._sdl.SDL_JoystickSetVirtualAxis(self._joystick, int(axis), round(value * 32767))
        for button, down in (buttons or {}).items():
            self._sdl.SDL_JoystickSetVirtualButton(self._joystick, int(button), int(down))

    def unplug(self):
        self._sdl.SDL_JoystickDetachVirtual(self._index)


_KEPT = []  # SDL may call a device's rumble until it quits


def plug_into_this_base_station(folder):
    """Its controls follow folder/controls.json, and its rumbles go to folder/rumbles.json."""
    from basestation.sticks.gamepad import Gamepads

    read = Gamepads.read

    def follow(gamepad):
        device = _KEPT[0] if _KEPT else VirtualJoystick()
        device.set(**json.loads((folder / "controls.json").read_text()))
        (folder / "rumbles.json").write_text(json.dumps(device.rumbles))
        return read(gamepad)

    Gamepads.read = follow
