"""Any control can stop the drone, and every change of control is heard, felt and explained."""

import math

import pytest

from alight.link.messages import STILL
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND
from basestation.assistant.decision import Mode
from basestation.cues import Cue
from basestation.messages import Pad, Phase
from bench import Bench


@pytest.fixture
def flying(stack):
    bench = Bench(stack, policy="classical")
    bench.other_pads = [Pad(source="gamepad 1")]
    bench.take_off().cues.clear()
    return bench


def press_other(bench, button, **frozen):
    for down in (True, False):
        bench.other_pads = [Pad(source="gamepad 1", **{button: down})]
        bench.run(0.1, **frozen)


def test_another_device_stops_a_frozen_pad_and_then_flies_and_lands(flying):
    frozen = {"stick": (0.6, 0, 0.6)}
    flying.run(0.5, **frozen)
    press_other(flying, "hold", **frozen)
    assert flying.output.phase is Phase.HOLD and flying.output.command.velocity == STILL and Cue.CONTROL in flying.cues
    assert "gamepad 1" in flying.shown["HELD"] and "gamepad 1" in flying.shown["HANDED_OVER"]
    press_other(flying, "hold", **frozen)
    assert flying.output.phase is Phase.FLYING and flying.output.stick == STILL and "HELD" not in flying.shown
    press_other(flying, "land", **frozen)
    flying.until(lambda: not flying.controller.armed, **frozen)
    assert flying.contact.feet == 4


def test_a_press_on_another_device_never_resumes(flying):
    flying.press("hold")
    press_other(flying, "hold")
    assert flying.output.phase is Phase.HOLD


def test_the_mode_changes_in_flight_only_by_a_long_press_with_the_sticks_centred(flying):
    flying.press("mode")
    flying.run(1.2, mode=True, stick=(0, 0, 0.2))
    flying.run(1.2, mode=True)
    assert flying.output.mode is Mode.ASSIST and Cue.CONTROL not in flying.cues
    flying.run(0.1)
    flying.run(2.5, mode=True)
    assert flying.output.mode is Mode.HORIZONTAL and Cue.CONTROL in flying.cues and "horizontal" in flying.shown["MODE"]


def test_the_cause_of_a_hold_stays_until_the_pilot_answers(flying):
    pad, flying.pad = flying.pad, None
    flying.run(0.02)
    flying.pad = pad
    flying.run(8)
    assert flying.output.phase is Phase.HOLD and not flying.alerts and flying.cues.count(Cue.ALARM) == 1
    assert flying.shown["CONTROLS_LOST"].startswith("Earlier: No gamepad")
    flying.press("hold")
    assert flying.output.phase is Phase.FLYING and not flying.shown


@pytest.mark.parametrize("what", ["throttle", "failsafe", "radio", "position"])
def test_these_sound_the_alarm(flying, what):
    flying.safety_pilot, controller = None, flying.controller
    if what == "failsafe":
        controller.set_mode(LAND)
    if what == "position":
        controller.take_pose = lambda *_: None
        controller._position_error = controller._position_error + 0.4
    controller.radio.throttle, controller.radio.on = 0.0 if what == "throttle" else 0.5, what != "radio"
    flying.until(lambda: Cue.ALARM in flying.cues, limit_s=1.2)


def test_a_takeover_with_the_throttle_down_comes_down_softly(flying):
    flying.safety_pilot, radio = None, flying.controller.radio
    radio.throttle, radio.switch = 0.0, ALT_HOLD
    flying.until(lambda: flying.contact)
    assert flying.contact.down_mps < 0.6


def test_a_hand_back_outside_the_fence_waits_for_the_pilot_who_can_stop_the_return(flying):
    flying.carry_by_radio((3.3, 0, 1.4))
    flying.hand_back()
    flying.run(1)
    assert flying.output.phase is Phase.HOLD and "LEFT_GUIDED" in flying.shown and "back inside" in flying.output.prompt
    for button, phase in (("hold", Phase.RETURN), ("hold", Phase.HOLD), ("hold", Phase.RETURN), ("land", Phase.LAND)):
        flying.press(button)
        flying.run(0.1)
        assert flying.output.phase is phase


def test_a_drone_landed_by_radio_outside_the_fence_stays_down(flying):
    flying.carry_by_radio((3.3, 0, 1.0))
    flying.safety_pilot, flying.controller.radio.throttle = None, 0.0
    flying.until(lambda: flying.contact)
    flying.run(0.4)
    flying.controller.radio.switch = GUIDED
    flying.watchers.append(lambda tick, output: heights.append(flying.position[2]))
    heights = []
    flying.until(lambda: not flying.controller.armed, limit_s=5)
    assert max(heights) < 0.01


def test_a_motor_stop_that_is_released_does_not_fly_again(flying):
    flying.until(lambda: flying.position[2] < 0.25, stick=(0, 0, -0.5))
    flying.controller.radio.motor_stop = True
    flying.run(0.6)
    flying.controller.radio.motor_stop, heights = False, []
    flying.watchers.append(lambda tick, output: heights.append(flying.position[2]))
    flying.until(lambda: not flying.controller.armed, limit_s=5, stick=(1.2, 0, 1.2))
    assert max(heights) < 0.13 and math.hypot(*flying.position[:2]) < 0.1 and "MOTORS_STOPPED" in flying.shown


def test_a_second_outage_sounds_its_own_alarm(flying):
    for _ in range(2):
        flying.cues.clear()
        flying.lost = {"link"}
        flying.run(0.7)
        flying.lost = set()
        flying.run(2)
        assert flying.cues.count(Cue.ALARM) == 1 and set(flying.shown) == {"LINK_LOST"}
