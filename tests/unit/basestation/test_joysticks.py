"""Which of SDL's joysticks count as controls."""

from contextlib import closing

import pygame

from alight_tools.calibration import gamepad as mapping
from basestation.sticks.config import SticksConfig
from basestation.sticks.gamepad import Gamepads, plugged_in
from virtual_joystick import VirtualJoystick


def test_a_keyboard_that_linux_lists_as_a_joystick_is_no_control(stack):
    gamepads = stack.enter_context(closing(Gamepads(SticksConfig())))
    stack.callback(pygame.display.quit)
    VirtualJoystick(gamepad=False, name="Keychron K1 Pro System Control", axes=1)
    VirtualJoystick(gamepad=False, name="Wired Keyboard 600 Consumer Control", axes=30)
    VirtualJoystick(gamepad=False, name="Pedals", axes=2)
    assert not gamepads.read() and not gamepads.unmapped

    VirtualJoystick(gamepad=False, name="Transmitter")
    assert not gamepads.read() and gamepads.unmapped == "Transmitter"
    assert [device.get_name() for device in plugged_in()] == ["Transmitter"]

    gamepad = VirtualJoystick(name="Gamepad with Keyboard")
    gamepads.read()
    gamepad.set(buttons={1: 1})
    assert [pad.hold for pad in gamepads.read()] == [True]


def test_of_several_devices_the_one_that_moves_is_mapped(stack, monkeypatch):
    stack.enter_context(closing(Gamepads(SticksConfig())))
    stack.callback(pygame.display.quit)
    VirtualJoystick(gamepad=False, name="Gaming Device").set({0: -1})
    transmitter = VirtualJoystick(gamepad=False, name="Transmitter")
    monkeypatch.setattr(mapping, "prompt", lambda _: transmitter.set({2: 0.9}))
    assert mapping._choose(plugged_in()).get_name() == "Transmitter"
