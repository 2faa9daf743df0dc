"""Whole flights and their faults, through real MAVLink in simulated time."""

import math

import numpy as np
import pytest

from alight.geometry import quaternion_from_euler
from alight.link.messages import STILL, Telemetry
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND, LOITER
from alight_tools.sim.vehicle import DEFAULT_RESPONSE
from basestation.assistant.decision import Health
from basestation.cues import Cue, Cues
from basestation.messages import Pad, Phase, Sample, Tick
from bench import PILOT, Bench


@pytest.fixture
def flying(stack):
    return Bench(stack).take_off()


def landed_softly(bench):
    bench.until(
        lambda: not bench.controller.armed, limit_s=30, **bench.pad.model_dump(exclude={"source"}) if bench.pad else {}
    )
    return bench.vehicles.resting[0] and bench.vehicles.contacts[0].down_mps < 0.6


def drift_out(bench):
    """In a draught that the autopilot does not notice."""
    bench.until(lambda: bench.position[0] > 2.8, stick=(1.2, 0, 0))
    while bench.output.phase is not Phase.RETURN:
        bench.vehicles.position[0, 0] += 0.0018
        bench.run(0.02)


def test_takes_off_lands_disarms_and_goes_again(flying):
    assert flying.position[2] == pytest.approx(1.4, abs=0.06)
    flying.until(lambda: flying.output.phase is Phase.SETTLE, stick=(0, 0, -1.2))
    assert flying.vehicles.resting[0]
    assert flying.until(lambda: not flying.controller.armed) < 2.5
    contact = flying.vehicles.contacts[0]
    assert (contact.surface, contact.feet) == (4, 4) and contact.down_mps < 0.3
    assert flying.take_off().position[2] > 1.2


def test_avoids_the_autopilots_traps(flying):
    flying.run(1, stick=(0, 1.0, 0))
    poses, commands = flying.heard("VISION_POSITION_ESTIMATE"), flying.heard("COMMAND_LONG")
    origin_at, origin = flying.heard("SET_GPS_GLOBAL_ORIGIN")[0]
    assert origin_at < poses[0][0] and origin.altitude > 0
    assert flying.tick.telemetry.autopilot.position == pytest.approx(flying.position, abs=0.08)
    assert np.diff([pose.usec for _, pose in poses]).min() > 20_000
    assert {m.type_mask for _, m in flying.heard("SET_POSITION_TARGET_LOCAL_NED")} == {1479}
    assert abs(flying.vehicles.angles[0, 2]) < 0.01
    assert not any(m.command == 176 or (m.command == 400 and m.param2) for _, m in commands)  # no mode, nothing forced
    assert flying.position[1] > 0.3


def test_turns_the_nose_forward_and_keeps_the_arenas_axes(stack):
    bench = Bench(stack, yaw=2.0).take_off()
    bench.run(6, stick=(0.2, 0, 0))
    assert abs(bench.vehicles.angles[0, 2]) < math.radians(10)
    assert bench.position[:2] == pytest.approx((1.15, 0), abs=0.15)


@pytest.mark.parametrize(
    "name, value",
    [
        ("FS_OPTIONS", 0),
        ("GUID_TIMEOUT", 3),
        ("FS_THR_ENABLE", 1),
        ("FS_GCS_ENABLE", 1),
        ("BATT_FS_LOW_ACT", 2),
        ("RC8_OPTION", 0),
    ],
)
def test_preflight_refuses_unsafe_settings_until_they_are_fixed(stack, name, value):
    bench = Bench(stack)
    good, bench.controller.parameters[name] = bench.controller.parameters[name], value
    bench.run(5)
    bench.run(6, take_off=True)
    assert not bench.controller.armed and name.replace("RC8", "RCn") in bench.alerts["UNSAFE_SETTING"]
    bench.controller.parameters[name] = good
    bench.take_off()


def test_take_off_needs_consent_a_held_button_and_centred_sticks(stack):
    bench = Bench(stack)
    pilot, bench.safety_pilot = bench.safety_pilot, None
    bench.run(5)
    bench.run(6, take_off=True)
    assert "LOITER" in bench.alerts["NOT_GUIDED"]
    bench.safety_pilot = pilot
    bench.run(8, take_off=True)  # pressed before it was ready
    bench.run(0.1)
    bench.run(0.6, take_off=True)  # too briefly
    bench.run(5)
    assert bench.output.ready
    bench.until(lambda: bench.output.phase is Phase.COUNTDOWN, take_off=True)
    bench.run(5, stick=(0.5, 0, 0))
    assert not any(m.command == 400 for _, m in bench.heard("COMMAND_LONG"))


def test_a_refusal_to_arm_is_shown_in_the_autopilots_words(stack):
    bench = Bench(stack)
    bench.until(lambda: bench.output.ready)
    bench.autopilot._faults = {"refusal"}
    bench.until(lambda: "AUTOPILOT_SAYS" in bench.alerts, take_off=True)
    assert "refused to arm" in bench.alerts["AUTOPILOT_SAYS"]
    bench.until(lambda: bench.output.phase is Phase.GROUND)


@pytest.mark.parametrize("stick", [(1.2, 0, 0), (-1.2, 1.2, 1.2)])
def test_full_stick_stays_inside_the_fence(stack, stick):
    bench = Bench(stack, response=DEFAULT_RESPONSE.delayed(0.1)).take_off()
    bench.run(12, stick=stick)
    assert 0 < bench.least_room < 0.25 and "AT_FENCE" in bench.alerts


def test_a_drone_outside_the_fence_returns_and_waits(flying):
    drift_out(flying)
    flying.until(lambda: flying.output.phase is Phase.RETURN, stick=(1.2, 0, 0))
    flying.until(lambda: flying.output.phase is Phase.HOLD, stick=(1.2, 0, 0))
    flying.run(1, stick=(1.2, 0, 0), hold=True)
    assert flying.output.phase is Phase.HOLD and flying.position[0] < 3.05


def test_the_autopilot_lands_if_the_companion_dies(flying):
    flying.lost = {"companion"}
    assert flying.until(lambda: flying.controller.mode == LAND) < 2.1
    assert "Safety pilot" in flying.alerts["LINK_LOST"] and landed_softly(flying)


def test_a_short_gap_in_tracking_is_ridden_through(flying):
    flying.lost = {"pose"}
    flying.run(0.1, stick=(0.4, 0, 0))
    flying.lost = set()
    flying.run(1, stick=(0.4, 0, 0))
    assert flying.output.phase is Phase.FLYING


@pytest.mark.parametrize("interruption", ["stall", "companion", "basestation"])
def test_motion_resumes_only_when_the_pilot_says_so(flying, interruption):
    flying.run(0.6, stick=(0.5, 0, 0))
    flying.lost = {"link"}
    flying.run(0.32, stick=(0.5, 0, 0))
    flying.lost = set()
    {"stall": list, "companion": flying.restart_companion, "basestation": flying.restart_base_station}[interruption]()
    flying.run(3, stick=(0.5, 0, 0))
    assert flying.output.phase is Phase.HOLD and flying.speed < 0.06 and flying.controller.mode == GUIDED
    flying.run(0.1, hold=True)
    flying.run(1.5, stick=(0.5, 0, 0))
    assert flying.speed > 0.4


@pytest.mark.parametrize(
    "change",
    [
        {"position": (0, 0, 0), "attitude": (0, 0, 0, 1)},
        {"position": (0.001, 0.002, 1.35), "attitude": (0, 0, 0, 1)},
        {"attitude": tuple(quaternion_from_euler(0, 0, math.pi))},
        {"attitude": tuple(quaternion_from_euler(math.pi, 0, 0))},
        "jump",
        {"attitude": tuple(quaternion_from_euler(0, 0, math.radians(60)))},
    ],
)
def test_false_poses_never_reach_the_autopilot(flying, change):
    def distort(sample):
        x, y, z = sample.position
        return sample.model_copy(update={"position": (x + 1, y, z)} if change == "jump" else change)

    flying.distort = distort
    flying.until(lambda: flying.position[2] < 1.2, limit_s=4)
    assert (
        math.dist(flying.tick.telemetry.autopilot.position, flying.position) < 0.2
        and abs(flying.controller.angles[2]) < 0.1
    )


def test_lost_controls_hold_and_then_land(flying):
    flying.run(0.5, stick=(0.3, 0, 0))
    flying.pad = None
    flying.run(0.04)
    assert flying.output.phase is Phase.HOLD and flying.output.command.velocity == STILL
    assert landed_softly(flying) and flying.vehicles.contacts[0].feet == 4


@pytest.mark.parametrize("policy", ["learned", "classical"])
def test_a_takeover_makes_the_assistant_forget_its_platform(stack, policy):
    flying = Bench(stack, policy=policy).take_off()
    flying.until(lambda: flying.output.assistance.target and flying.position[2] < 1.0, stick=(0, 0, -0.3))
    flying.controller.radio.switch = LOITER
    flying.until(lambda: flying.output.phase is Phase.RADIO)
    while flying.position[0] < 0.7:  # to open floor, a metre from every platform
        flying.vehicles.position[0, :2] += 0.005
        flying.step()
    flying.controller.radio.switch = GUIDED
    flying.until(lambda: flying.output.phase is Phase.HOLD)
    assert flying.output.assistance.target is None
    flying.run(0.1, land=True)
    flying.hold()
    assert landed_softly(flying) and math.dist(flying.position[:2], (0.7, 0.7)) < 0.3


def test_a_button_held_through_a_gap_in_the_controls_is_no_new_press(flying):
    flying.run(0.1, hold=True)
    held, flying.pad = flying.pad, None
    flying.run(0.4)
    flying.pad = held
    flying.run(0.1, hold=True)
    assert flying.output.phase is Phase.HOLD


def test_covered_cameras_raise_an_alert_and_the_floor_is_still_announced(flying):
    flying.until(lambda: flying.position[0] > 0.35, stick=(0.35, 0.35, 0))
    flying.until(lambda: flying.position[0] > 0.62, stick=(0.2, 0.2, 0))
    flying.run(1)
    flying.lost = {"depth"}
    flying.until(lambda: "BLIND" in flying.alerts, limit_s=0.8)
    flying.until(lambda: flying.output.toward_floor, stick=(0, 0, -0.4))
    assert flying.output.assistance.health is Health.BLIND and Cue.FLOOR in Cues().update(flying.output, aids=True)


def test_an_unknown_battery_level_refuses_take_off(stack):
    bench = Bench(stack)
    bench.until(lambda: bench.output.ready)
    telemetry = bench.tick.telemetry
    unknown = telemetry.model_copy(
        update={"autopilot": telemetry.autopilot.model_copy(update={"battery_percent": None})}
    )
    output = bench.core.step(bench.tick.model_copy(update={"time": bench.tick.time + 0.02, "telemetry": unknown}))
    assert not output.ready and [alert.name for alert in output.alerts] == ["BATTERY_UNKNOWN"]


def test_the_safety_pilot_takes_over_and_hands_back(flying):
    flying.controller.radio.switch = ALT_HOLD
    flying.run(0.3, stick=(1, 0, 0))
    flying.autopilot.heard.clear()
    flying.run(2, stick=(1, 0, 0))
    assert flying.output.phase is Phase.RADIO and flying.controller.mode == ALT_HOLD
    assert flying.heard("VISION_POSITION_ESTIMATE") and not flying.heard("SET_POSITION_TARGET_LOCAL_NED")
    flying.controller.radio.switch = GUIDED
    flying.run(1, stick=(1, 0, 0))
    assert flying.output.phase is Phase.HOLD


def test_the_watchdog_leaves_the_safety_pilot_in_control(flying):
    flying.controller.radio.switch = LOITER
    flying.run(0.3)
    flying.lost = {"link"}
    flying.run(3)
    assert flying.controller.mode == LOITER


def test_warns_of_an_uncentred_throttle_and_a_lost_camera(flying):
    flying.safety_pilot, flying.controller.radio.throttle, flying.lost = None, 0.0, {"back"}
    flying.run(1)
    assert "back" in flying.alerts["CAMERA"] and "THROTTLE" in flying.alerts and flying.output.phase is Phase.FLYING


def test_an_empty_battery_lands_and_refuses_take_off(flying):
    flying.autopilot.battery, flying.pad = 0.1, Pad(source=PILOT, stick=(0, 0, 1.2))
    assert landed_softly(flying)
    flying.run(5)
    assert not flying.output.ready and "BATTERY_EMPTY" in flying.alerts


def test_a_small_jump_in_tracking_gives_no_false_velocity(flying):
    flying.distort = lambda s: s.model_copy(update={"position": (s.position[0] + 0.12, *s.position[1:])})
    flying.run(1)
    assert max(abs(m.x) for _, m in flying.heard("VISION_SPEED_ESTIMATE")) < 0.15 and flying.output.phase is Phase.HOLD


def test_tracking_that_returns_after_a_long_occlusion_is_used_again(flying):
    flying.controller.radio.switch = ALT_HOLD
    flying.run(0.5)
    flying.lost = {"pose"}
    flying.run(6.5)
    flying.lost = set()
    flying.run(3)
    assert flying.controller.sensor_healthy and flying.controller.mode == ALT_HOLD


def test_an_autopilot_that_hears_but_cannot_speak_lands_with_poses(flying):
    flying.autopilot.write = lambda packet: None
    assert flying.until(lambda: flying.controller.mode == LAND) < 3.7 and flying.controller.sensor_healthy


def test_a_low_drone_outside_the_fence_rises_before_it_returns(flying):
    flying.until(lambda: flying.position[2] < 0.5, stick=(0, 0, -0.3))
    flying.run(1)
    drift_out(flying)
    assert flying.output.command.velocity == (0, 0, 0.3)
    flying.run(0.1, hold=True)
    assert flying.output.phase is Phase.HOLD and flying.output.command.velocity[2] == 0


def test_the_land_button_lands_and_stick_up_cancels_it(flying):
    flying.run(1, land=True)
    flying.run(0.1, stick=(0, 0, 0.6))
    assert flying.output.phase is Phase.HOLD
    flying.run(0.1, land=True)
    assert landed_softly(flying)


@pytest.mark.parametrize("heading", [-2.0, math.pi])
def test_a_hand_back_at_any_heading_keeps_the_pilots_directions_and_lands(flying, heading):
    flying.controller.radio.switch = LOITER
    for yaw in np.linspace(0, heading, 100):
        flying.vehicles.angles[0, 2] = yaw
        flying.step()
    flying.controller.radio.switch = GUIDED
    flying.run(0.5)
    flying.run(0.1, hold=True)
    flying.until(lambda: flying.position[0] > 0.8, stick=(0.5, 0, 0))
    flying.until(lambda: not flying.controller.armed, stick=(0, 0, -0.6))
    assert flying.position == pytest.approx((1.4, 0, 0.12), abs=0.07)


def test_it_never_turns_while_the_stick_is_down_even_as_the_guard_holds_its_height(stack):
    bench, turning = Bench(stack).take_off(), []
    bench.until(lambda: bench.position[0] > 0.25, stick=(0.3, 0, 0))
    assert bench.output.command.may_turn
    bench.watchers.append(lambda tick, output: turning.append(output.command.may_turn))
    bench.until(lambda: bench.output.phase is Phase.SETTLE, stick=(0, 0, -1.2))
    assert not any(turning)


def test_a_silent_autopilot_is_no_judge_of_poses_and_is_at_last_taken_as_landed(flying):
    situation, tick, rng = flying.core._situation, flying.tick, np.random.default_rng(0)
    for step in range(1, 1600):
        now, place = tick.time + step / 50, tuple(rng.normal((0, 0, 1.0), 3e-4))
        samples = [Sample(time=now, position=place, attitude=(0, 0, 0, 1))] * (step > 15)
        situation.update(Tick(time=now, samples=samples, telemetry=Telemetry(time=now)))
        assert step < 25 or situation.pose
    assert not situation.armed
