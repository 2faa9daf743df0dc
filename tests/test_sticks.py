"""The gamepad through SDL's real event path."""

import ctypes
import re
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pygame
import pytest

from basestation.assistant.decision import Mode
from basestation.cockpit.keyboard import Keyboard
from basestation.messages import Pad
from basestation.sticks.gamepad import Gamepad
from basestation.sticks.selector import Selector


def test_a_gamepad_is_plugged_in_flown_and_unplugged_without_focus(stack):
    gamepad = stack.enter_context(closing(Gamepad()))
    pygame.display.set_mode((8, 8), pygame.HIDDEN)  # with a window that lacks focus, SDL would read zeros
    stack.callback(pygame.display.quit)
    sdl = ctypes.CDLL(re.search(r"/\S*libSDL2-2\S*", Path("/proc/self/maps").read_text())[0])
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    for _ in range(2):
        assert gamepad.read() is None
        index = sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)
        joystick = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))
        assert gamepad.read() == Pad(source="gamepad")
        for axis, value in ((1, 2000), (2, 32767), (3, -32768)):  # left stick in its dead zone; right one up and right
            sdl.SDL_JoystickSetVirtualAxis(joystick, axis, value)
        sdl.SDL_JoystickSetVirtualButton(joystick, 0, 1)
        assert gamepad.read() == Pad(source="gamepad", stick=(1.2, -1.2, 0), take_off=True)
        sdl.SDL_JoystickDetachVirtual(index)


def test_keys_ramp_to_a_gentle_speed_and_stop_at_once():
    keyboard, held = Keyboard(), defaultdict(bool, {pygame.K_UP: True, pygame.K_s: True})
    sticks = [keyboard.read(held, set(), 0.1).stick for _ in range(10)]
    assert sticks[0] == pytest.approx((0.1, 0, -0.1)) and sticks[-1] == (0.5, 0, -0.5)
    assert keyboard.read(defaultdict(bool), {pygame.K_SPACE}, 0.1) == Pad(source="keyboard", hold=True)


def test_control_passes_in_flight_only_by_a_deliberate_press():
    selector = Selector(Mode.ASSIST)

    def source(now, *pads, armed=True):
        selector.offer(pads, now)
        return getattr(selector.select(now, armed), "source", None)

    gamepad, keys, pressed = Pad(source="gamepad"), Pad(source="keyboard"), Pad(source="keyboard", hold=True)
    assert source(0, gamepad, keys, armed=False) == "gamepad"
    assert source(1, gamepad, pressed) == "gamepad"
    assert source(2, keys) is None
    assert source(3, pressed) == "keyboard"


def test_the_mode_button_steps_once_a_press():
    selector = Selector(Mode.ASSIST)
    for now, down in enumerate([False, True, True, False]):
        selector.offer([Pad(source="gamepad", mode=down)], now)
        selector.select(now, armed=False)
    assert selector.mode is Mode.HORIZONTAL
