"""What real ArduPilot does to the unwary: the simulated one does it too, and the adapter and the rules avoid it."""

import math
import os
import termios
import time
import tty
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.geometry import as_vector
from alight.link.messages import Landed, Pose
from alight.parameters import changes_needed
from alight.rig import DEFAULT_RIG
from alight_tools.live.autopilot import Autopilot
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND, LOITER, PARAMETERS, RTL, Radio
from alight_tools.setup import parameter_files
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.vehicle import STEP_S, TUNED_RESPONSE, Airframe, Vehicles
from companion.autopilot.ardupilot import ArduPilot
from companion.autopilot.radio import RadioReader
from companion.autopilot.streams import STREAMS_HZ, Streams
from companion.config import AutopilotConfig

START_M = 0.12


class Drone:
    """The adapter and the simulated autopilot alone, with perfect poses."""

    def __init__(self, stack, **parameters):
        rng = np.random.default_rng(0)
        self.vehicles = Vehicles([Airframe(TUNED_RESPONSE)], [paper_arena(rng).solids], DEFAULT_RIG, [rng])
        self.vehicles.position[0], self.vehicles.resting[0] = (0, 0, START_M), True
        self.position, self.velocity, self.radio = self.vehicles.position[0], self.vehicles.velocity[0], Radio()
        self.radio.switch = GUIDED
        self.autopilot = stack.enter_context(closing(Autopilot(self.vehicles, self.radio, PARAMETERS | parameters, 0)))
        self.adapter = ArduPilot(AutopilotConfig(url=f"udpout:127.0.0.1:{self.autopilot.port}"))
        stack.callback(self.adapter.connection.close)
        self.controller, self.state, self.companion, self.poses = self.autopilot.controller, None, True, True

    def step(self):
        self.autopilot.step()
        if self.companion:
            self.state = self.adapter.update(now := self.controller.now)
            attitude = tuple(self.vehicles.attitude(0))
            pose = Pose(position=as_vector(self.position), velocity=as_vector(self.velocity), attitude=attitude)
            if self.poses:
                self.adapter.offer_pose(pose, now, now)

    def run(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.step()
        return self

    def until(self, condition, limit_s=20):
        began = self.controller.now
        while self.step() or not condition():
            assert self.controller.now - began < limit_s, self.state
        return self.controller.now - began

    def launch(self, climb_m=1.4):
        self.until(lambda: self.state and self.state.checks_pass)
        self.adapter.arm()
        self.adapter.take_off(climb_m)
        return self

    def hover(self):
        self.launch().until(lambda: self.state.landed is Landed.IN_AIR)
        return self.run(1)


def test_the_settings_are_read_in_two_seconds_and_never_pass_unread(stack):
    drone, verdicts = Drone(stack, AVOID_ENABLE=3), []
    drone.until(lambda: drone.state)
    drone.until(lambda: verdicts.append(drone.state.unsafe_settings) or "AVOID_ENABLE" in str(verdicts[-1]), 2.1)
    assert all(len(verdict) == 1 for verdict in verdicts)
    drone.controller.parameters["AVOID_ENABLE"] = 0
    drone.until(lambda: not drone.state.unsafe_settings, 3)


def test_a_stock_cube_gives_all_its_reasons_at_once_and_arms_with_the_doctors_changes(data, stack):
    stock = parameter_files.read(data / "ardupilot/00_default.param").values
    stock |= {"GPS1_TYPE": stock.pop("GPS_TYPE"), "BRD_SAFETY_DEFLT": 1}
    stock |= {"FRAME_CLASS": 1, "BATT_LOW_VOLT": 14, "RC8_OPTION": 31}  # the technician's part
    state = Drone(stack, **stock).run(4).state
    assert not state.checks_pass and all(words in state.warning for words in ("safety switch", "GPS 1", "mag field"))
    drone = Drone(stack, **stock | {change.name: change.wanted for change in changes_needed(stock, 200)}).hover()
    assert not (drone.state.unsafe_settings or drone.state.warning) and drone.state.throttle_centred


def test_the_reasons_go_once_it_would_arm(stack):
    drone = Drone(stack)
    drone.radio.motor_stop = True
    assert "Emergency Stopped" in drone.run(6).state.warning and drone.state.motors_stopped
    drone.radio.motor_stop = False
    assert not drone.run(0.3).state.warning and not drone.state.motors_stopped


@pytest.mark.parametrize("mask, error_m", [(0, 0.4), (4, 0.0)])
def test_a_late_companion_and_a_drifting_barometer(stack, mask, error_m):
    drone = Drone(stack, EK3_OGN_HGT_MASK=mask)
    drone.companion = False
    drone.run(40).companion = True
    assert drone.run(4).state.position[2] - START_M == pytest.approx(error_m, abs=0.02)


def test_position_and_velocity_are_the_feets_and_go_when_they_are_old(stack):
    drone = Drone(stack, VISO_POS_Z=0.3).hover()
    assert drone.controller.reported_position[2] - drone.position[2] == pytest.approx(0.3, abs=0.01)
    for _ in range(60):
        drone.adapter.fly((0.5, 0.3, 0))
        drone.step()
        assert drone.state.position == pytest.approx(drone.position, abs=0.04)
    assert drone.state.velocity == pytest.approx(drone.velocity, abs=0.03) and drone.velocity[1] > 0.2
    drone.poses = False
    assert drone.run(8).state.position and not drone.state.estimator_healthy
    drone.autopilot._reports[mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED] = lambda: None
    assert drone.run(0.6).state.position is None and drone.state.velocity is None


@pytest.mark.parametrize("after_s, spoilt", [(2.7, False), (3.1, True)])
def test_a_setpoint_late_in_spool_up_is_an_internal_error(stack, after_s, spoilt):
    drone = Drone(stack).launch().run(after_s)
    drone.adapter.fly((0, 0, 0))
    assert (drone.run(1).state.landed is Landed.IN_AIR) == drone.controller.internal_error == spoilt
    assert drone.position[2] == START_M and bool(drone.controller.arming_obstacle()) == spoilt


def test_disarming_aborts_a_launch_cleanly(stack):
    drone = Drone(stack).launch().run(3.1)
    drone.adapter.disarm()
    assert not drone.run(1).state.armed and drone.state.checks_pass and drone.position[2] == START_M


@pytest.mark.parametrize("speed_up, fastest, past_m", [(50, 0.8, 0.07), (250, 1.6, 0.15)])
def test_take_off_ends_a_little_high(stack, speed_up, fastest, past_m):
    drone, speeds = Drone(stack, WPNAV_SPEED_UP=speed_up).launch(), []
    drone.until(lambda: speeds.append(drone.velocity[2]) or drone.state.landed is Landed.IN_AIR)
    assert max(speeds) == pytest.approx(fastest, rel=0.35)
    assert drone.run(2).position[2] - START_M - 1.4 == pytest.approx(past_m, abs=0.06)


@pytest.mark.parametrize("use, mode", [(1, RTL), (0, GUIDED)])
def test_a_rangefinder_that_loses_the_floor_in_take_off(stack, use, mode):
    drone = Drone(stack, WPNAV_RFND_USE=use)
    drone.controller.rangefinder_in_range = True
    drone.launch().run(3.6).controller.rangefinder_in_range = False
    assert drone.run(1.2).controller.mode == mode


def test_a_failsafe_landing_hovers_first_and_needs_the_switch_moved_afterwards(stack):
    drone = Drone(stack).hover()
    drone.companion = False
    drone.until(lambda: drone.controller.mode == LAND, 2.1)
    assert drone.until(lambda: drone.velocity[2] < -0.1) == pytest.approx(4.3, abs=0.2)
    drone.companion = True
    drone.until(lambda: not drone.controller.armed)
    assert drone.run(1).controller.mode == LAND


@pytest.mark.parametrize(
    "parameters, switch, lost, mode",
    [
        ({}, ALT_HOLD, "companion", ALT_HOLD),
        ({"FS_OPTIONS": 0}, ALT_HOLD, "companion", LAND),
        ({}, LOITER, "poses", LAND),
        ({"FS_EKF_ACTION": 3}, ALT_HOLD, "poses", LAND),
        ({"FS_EKF_THRESH": 0}, GUIDED, "poses", GUIDED),
        ({}, GUIDED, "on", LAND),
        ({"FS_OPTIONS": 20}, GUIDED, "on", GUIDED),
    ],
)
def test_failsafes(stack, parameters, switch, lost, mode):
    drone = Drone(stack, **parameters).hover()
    drone.radio.switch = switch
    setattr(drone.radio if lost == "on" else drone, lost, False)
    assert drone.run(8.3).controller.mode == mode


@pytest.mark.parametrize("action, mode", [(0, GUIDED), (1, LAND)])
def test_a_low_voltage_is_an_empty_battery_whatever_the_percentage(stack, action, mode):
    drone = Drone(stack, BATT_FS_LOW_ACT=action).hover()
    drone.autopilot.volts = 13.5
    assert drone.until(lambda: drone.state.battery_percent < 90) == pytest.approx(10, abs=0.3)
    assert drone.state.battery_percent == 0 and drone.controller.mode == mode


def test_the_safety_pilot_flies_it_and_cannot_drop_it(stack):
    drone = Drone(stack).hover()
    drone.radio.switch, drone.radio.throttle, drone.radio.roll = ALT_HOLD, 0.42, 0.25
    assert drone.run(1.5).velocity == pytest.approx((0, 0.5, 0), abs=0.07) and drone.state.throttle_centred
    drone.radio.throttle = 0.0
    assert drone.run(1.5).velocity[2] == pytest.approx(-0.5, abs=0.07) and not drone.state.throttle_centred


def test_stock_radio_options_refuse_a_centred_throttle_only_on_arming(stack):
    drone = Drone(stack, RC_OPTIONS=32).launch().run(0.5)
    assert drone.state.checks_pass and not drone.state.armed and "Throttle" in drone.state.warning


def test_the_motor_stop_drops_it_and_then_disarms_it(stack):
    drone = Drone(stack).hover()
    drone.radio.motor_stop = True
    assert drone.until(lambda: drone.vehicles.resting[0]) == pytest.approx(math.sqrt(2 * 1.47 / 9.81), abs=0.1)
    assert drone.state.armed and drone.state.motors_stopped
    drone.until(lambda: not drone.state.armed, 5)


def test_releasing_the_motor_stop_resumes_a_take_off(stack):
    drone = Drone(stack).launch().run(1)
    drone.radio.motor_stop = True
    assert drone.run(4).position[2] == START_M
    drone.radio.motor_stop = False
    assert drone.run(3).position[2] > 0.4


@pytest.mark.parametrize(
    "values, stopped",
    [
        ({"RC8_OPTION": 31}, [False, False, True, True, True, False]),
        ({"RC8_OPTION": 31, "RC8_REVERSED": 1}, [False, False, True, True, True, False]),
        ({"RC8_OPTION": 31, "RC8_REVERSED": 1, "RC_OPTIONS": 128}, [True, True, False, False, False, True]),
        ({"RC8_OPTION": 32}, [True, False, False, False, False, True]),
        ({"RC8_OPTION": 165}, [True, False, False, False, False, True]),
    ],
)
def test_each_motor_stop_has_its_own_sense(values, stopped):
    reader, seen = RadioReader(values), [False]
    for pulse in (1000, 1500, 2000, 1500, 0, 1000):  # 0 is a lost radio
        seen.append(reader.motors_stopped([pulse] * 16, seen[-1]))
    assert seen[1:] == stopped


def test_the_throttle_is_read_from_its_own_channel_and_calibration():
    calibration = {"RC1_MIN": 1100, "RC1_MAX": 1700, "RC1_DZ": 30, "RC1_REVERSED": 1}
    reader = RadioReader({"RCMAP_THROTTLE": 1, "THR_DZ": 100} | calibration)
    readings = [reader.throttle([pulse] + [1400] * 15) for pulse in (1100, 1400, 1455, 1460, 1900, 0)]
    assert [centred for _, centred in readings] == [False, True, True, False, False, None]
    assert [readings[n][0] for n in (0, 1, 4)] == [1, 0.5, 0]
    assert RadioReader({}).throttle([1500] * 16) == (None, None)


@given(st.sampled_from(sorted(STREAMS_HZ)), st.floats(0.05, 0.4) | st.floats(0.7, 2), st.integers(0, 99))
def test_a_stream_is_named_if_it_is_slow_and_never_for_jitter(name, share, seed):
    streams, named, period_s = Streams(), [], 1 / (share * STREAMS_HZ[name])
    arrivals = np.arange(0, 8, period_s)
    for now in np.sort(arrivals + np.random.default_rng(seed).uniform(0, 0.3, len(arrivals))):
        streams.hear(name, now)
        named.append(name in streams.lacking(now))
    assert named[-1] if share < 0.5 else not any(named)


@pytest.mark.parametrize("flow_control", [True, False])
def test_a_serial_line_that_is_not_drained(stack, flow_control):
    far, near = os.openpty()
    tty.setraw(near)
    os.set_blocking(far, False)
    stack.callback(os.close, near), stack.callback(os.close, far)
    adapter = ArduPilot(AutopilotConfig(url=os.ttyname(near)))
    stack.callback(adapter.connection.close)
    received = bytearray()

    def fly_for(seconds, speed, burst=1, drained=False):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            for _ in range(burst):
                adapter.fly((speed, 0, 0))
            with suppress(BlockingIOError):
                while drained:
                    received.extend(os.read(far, 4096))
            time.sleep(0.01)

    if flow_control:
        termios.tcflow(near, termios.TCOOFF)
    fly_for(0.01, 1.0, burst=2000)  # more than any buffer holds
    fly_for(0.3, 0.75)
    fly_for(0.05, 0.5)
    termios.tcflow(near, termios.TCOON)
    fly_for(0.3, 0.25, drained=True)
    parser = mavlink.MAVLink(None)
    parser.robust_parsing = True
    setpoints = [m for m in parser.parse_buffer(bytes(received)) if m.get_msgId() >= 0]
    speeds = [m.vx for m in setpoints]
    # What the far end had already taken in, 4 kB, is beyond recall.
    assert speeds.count(1.0) <= (0 if flow_control else 4096 / 60) and speeds == sorted(speeds, reverse=True)
    after_the_cut = [m.get_seq() for m in setpoints if m.vx < 1]
    assert speeds[-1] == 0.25 and set(np.diff(after_the_cut) % 256) == {1}
    assert bytes(received).rpartition(bytes(280))[2][4] == after_the_cut[0]  # not swallowed by a half packet
