"""The gamepad through SDL's real event path."""

import itertools
from collections import defaultdict
from contextlib import closing

import pygame
import pytest

from alight_tools.calibration import gamepad as mapping
from basestation.assistant.decision import Mode
from basestation.assistant.parameters import FIRM_MPS
from basestation.cockpit.keyboard import Keyboard
from basestation.config import BaseStationConfig
from basestation.cues import Cue
from basestation.messages import BUTTONS, DIRECTIONS, Pad, Phase
from basestation.sticks.config import SticksConfig, Switch
from basestation.sticks.gamepad import Gamepads
from basestation.sticks.selector import Selector
from virtual_joystick import VirtualJoystick


@pytest.fixture
def gamepad(stack):
    opened = stack.enter_context(closing(Gamepads(SticksConfig())))
    stack.callback(pygame.display.quit)
    return opened


def only(gamepads):
    (pad,) = gamepads.read()
    return pad.model_copy(update={"source": "gamepad"})


def test_a_spare_gamepad_does_not_take_over_until_it_is_pressed(gamepad):
    spare, pilots, selector = VirtualJoystick(), VirtualJoystick(), Selector(Mode.ASSIST)

    clock = itertools.count()

    def flying(armed):
        selector.offer_gamepads(gamepad.read(), now := next(clock))
        return selector.select(now, Phase.FLYING if armed else Phase.GROUND)

    flying(armed=False)
    pilots.set(buttons={0: 1})
    assert flying(armed=False).take_off
    pilots.unplug()
    assert flying(armed=True) is None and flying(armed=True) is None
    spare.set(buttons={1: 1})
    assert flying(armed=True).hold


def test_a_gamepad_is_plugged_in_flown_and_unplugged_without_focus(gamepad):
    pygame.display.set_mode((8, 8), pygame.HIDDEN)  # with a window that lacks focus, SDL would read zeros
    for _ in range(2):
        assert not gamepad.read()
        device = VirtualJoystick()
        assert only(gamepad) == Pad(source="gamepad")
        device.set(axes={1: 0.06, 2: 1, 3: -1}, buttons={0: 1})  # left stick in its dead zone; right one up and right
        assert only(gamepad) == Pad(source="gamepad", stick=(1.2, -1.2, 0), take_off=True)
        device.set(axes={1: -0.55})
        assert only(gamepad).stick[2] == pytest.approx(1.2 * (0.6 * 0.5 + 0.4 * 0.5**3), abs=1e-3)
        device.unplug()


def test_each_cue_rumbles_in_its_own_way(gamepad):
    device, felt = VirtualJoystick(), set()
    gamepad.read()
    for cue in Cue:
        for tick in range(100):
            gamepad.rumble([cue] * (tick == 0), tick / 50)
        felt.add(tuple(device.rumbles))
        device.rumbles.clear()
    assert len(felt) == len(Cue) and all(felt)


def test_a_radio_transmitter_is_mapped_by_moving_its_controls(gamepad, site, monkeypatch):
    # Its sticks are out of order, reversed, off centre and short of travel, and two switches are axes.
    radio, rest = VirtualJoystick(gamepad=False), {0: 0.05, 1: -0.04, 2: 0.1, 3: 0, 4: -1, 5: 1}
    radio.set(rest)
    assert not gamepad.read() and gamepad.unmapped
    moves = [{1: 0.8}, {1: -0.8}, {}, {0: -0.9}, {0: 0.9}, {}, {2: 0.9}, {2: -0.7}, {}, {4: 1}, {}, 3, {}, {5: -1}]
    script = iter([{}, *moves])

    def obey(words):
        move = next(script, {})
        radio.set(rest | move if move != 3 else rest, buttons={3: move == 3})

    monkeypatch.setattr(mapping, "prompt", obey)
    monkeypatch.setattr(mapping, "_OPTIONAL_S", 0.2)
    monkeypatch.setattr(mapping, "_STICK_S", 0.05)
    path = site / "basestation.toml"
    assert mapping.calibrate_gamepad(path).conclude(path, write=True)[2] and "# at the start" in path.read_text()
    mapped = Gamepads(BaseStationConfig.load(path).sticks)
    assert only(mapped) == Pad(source="gamepad", mapped=True) and not mapped.unmapped
    radio.set({1: 0.8, 0: 0.9, 2: -0.7, 4: 1, 5: 0}, buttons={3: 1})  # the last switch is at its middle
    pad = only(mapped)
    assert pad.stick == pytest.approx((1.2, -1.2, -1.2), abs=0.01) and (pad.take_off, pad.hold, pad.land) == (1, 1, 0)
    radio.unplug()
    assert not mapped.read()


@pytest.mark.parametrize("on_a_hat", [True, False])
def test_a_direction_pad_is_mapped_from_a_hat_or_from_two_axes(gamepad, site, monkeypatch, on_a_hat):
    device = VirtualJoystick(gamepad=False, hats=1)
    hat = [{"hat": side} for side in (pygame.HAT_UP, pygame.HAT_DOWN, pygame.HAT_LEFT, pygame.HAT_RIGHT)]
    directions = hat if on_a_hat else [{"axes": {axis: end}} for axis in (5, 4) for end in (-1, 1)]
    sticks = [move for axis in range(3) for move in ({"axes": {axis: 1}}, {"axes": {axis: -1}}, {})]
    buttons = [{"buttons": {button: 1}} for button in range(5)]
    switches = [*buttons[:4], *directions, buttons[4]]
    script = iter([{}, *sticks, *(move for switch in switches for move in (switch, {}))])

    def only_move(move):
        device.set(dict.fromkeys(range(6), 0), dict.fromkeys(range(5), 0), pygame.HAT_CENTERED)
        device.set(**move)

    monkeypatch.setattr(mapping, "prompt", lambda _: only_move(next(script)))
    monkeypatch.setattr(mapping, "_STICK_S", 0.05)
    mapping.calibrate_gamepad(path := site / "basestation.toml").conclude(path, write=True)
    mapped = Gamepads(BaseStationConfig.load(path).sticks)
    for name, switch in zip(BUTTONS, switches, strict=True):
        only_move(switch)
        assert only(mapped).down == {name}


@pytest.mark.parametrize("where", [{}, {"hat": 0}, {"button": 1, "side": "up"}, {"button": 1, "hat": 0, "side": "up"}])
def test_a_switch_is_exactly_one_control(where):
    with pytest.raises(ValueError, match="give "):
        Switch(**where)


def test_a_gamepads_direction_pad_chooses_and_its_shoulder_refuses(gamepad):
    device = VirtualJoystick()
    gamepad.read()
    for name, button in zip([*DIRECTIONS, "refuse"], (11, 12, 13, 14, 10), strict=True):
        device.set(buttons={each: each == button for each in range(15)})
        assert only(gamepad).down == {name}


def keys(*held):
    return defaultdict(bool, dict.fromkeys(held, True))


def test_shift_pushes_firmly_at_once_but_never_down_or_past_the_top_speed():
    keyboard, overruling = Keyboard(), keys(pygame.K_LSHIFT, pygame.K_LEFT, pygame.K_s)
    _, left, up = keyboard.read(overruling, set(), 0.03).stick
    assert left >= FIRM_MPS and -0.1 < up < 0
    assert keyboard.read(overruling, set(), 1).stick[2] == -0.5
    assert keyboard.read(keys(pygame.K_LEFT), set(), 0.03).stick == (0, 0.5, 0)
    assert Keyboard(top_speed_mps=0.4).read(overruling, set(), 0.03).stick[1] == 0.5


def test_an_arrow_that_is_pressed_with_c_chooses_and_does_not_fly():
    keyboard = Keyboard()
    for held, tapped in ((keys(pygame.K_c, pygame.K_UP), {pygame.K_UP}), (keys(pygame.K_UP), set())):
        pad = keyboard.read(held, tapped, 0.1)
        assert pad.down == {"choose_away"} and not any(pad.stick)
    assert keyboard.read(keys(), {pygame.K_c, pygame.K_RIGHT}, 0.1).down == {"choose_right"}  # within one frame
    keyboard.read(keys(pygame.K_c), {pygame.K_c}, 0.1)
    assert keyboard.read(keys(), {pygame.K_DOWN}, 0.1).down == {"choose_toward"}  # and across two
    keyboard.read(keys(pygame.K_LEFT), {pygame.K_LEFT}, 0.1)
    pad = keyboard.read(keys(pygame.K_LEFT, pygame.K_c), {pygame.K_c}, 0.1)  # it was flying before C came
    assert not pad.down and pad.stick[1] > 0


def test_keys_ramp_to_a_gentle_speed_and_stop_at_once():
    keyboard, held = Keyboard(), defaultdict(bool, {pygame.K_UP: True, pygame.K_s: True})
    sticks = [keyboard.read(held, set(), 0.1).stick for _ in range(10)]
    assert sticks[0] == pytest.approx((0.1, 0, -0.1)) and sticks[-1] == (0.5, 0, -0.5)
    assert keyboard.read(defaultdict(bool), {pygame.K_SPACE}, 0.1).model_dump(
        exclude_defaults=True, exclude={"source"}
    ) == {"hold": True}
    assert keyboard.read(held, set(), 0.1).source != Keyboard().read(held, set(), 0.1).source


def test_control_passes_in_flight_only_by_a_deliberate_press():
    selector = Selector(Mode.ASSIST)

    def source(now, *pads, armed=True):
        selector.offer(pads, now)
        return getattr(selector.select(now, Phase.FLYING if armed else Phase.GROUND), "source", None)

    gamepad, keys, pressed = Pad(source="gamepad"), Pad(source="keyboard"), Pad(source="keyboard", take_off=True)
    assert source(0, gamepad, keys, armed=False) == "gamepad"
    assert source(1, gamepad, pressed) == "gamepad"
    assert source(2, keys) is None
    assert source(3, pressed) == "keyboard"
    assert source(4, gamepad, keys) == "keyboard"
    assert source(5, Pad(source="gamepad", land=True), keys) == "gamepad"


@pytest.mark.parametrize("button", BUTTONS)
def test_a_switch_that_is_on_as_its_device_is_plugged_in_counts_only_once_released(button):
    selector = Selector(Mode.ASSIST)

    def pressed(now, *switch):
        selector.offer_gamepads([Pad(source="gamepad", **{button: on}) for on in switch], now)
        return getattr(selector.select(now, Phase.GROUND), button, False)

    for start in (0, 5):  # and plugged in again
        assert not any(pressed(start + tick / 50, tick > 2) for tick in range(150))
        assert not pressed(start + 3, False) and pressed(start + 3.1, True) and not pressed(start + 3.2)


def test_a_press_and_its_release_in_one_tick_count():
    selector = Selector(Mode.ASSIST)
    for now, presses in enumerate([[False], [True, False], [False]]):
        selector.offer([Pad(source="keyboard", hold=down) for down in presses], now)
        assert selector.select(now, Phase.GROUND).hold == (now == 1)


def test_the_mode_button_steps_once_a_press():
    selector = Selector(Mode.ASSIST)
    for now, down in enumerate([False, True, True, False]):
        selector.offer([Pad(source="gamepad", mode=down)], now)
        selector.select(now, Phase.GROUND)
    assert selector.mode is Mode.HORIZONTAL
