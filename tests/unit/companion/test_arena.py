"""The parts of flight without motion capture that need no flight: the arena, the stamps, the margin and the limit."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight import flow
from alight.errors import AlightError
from alight.geometry import euler_from_quaternion, planar_norm, turned, wrap_angle
from alight.link.messages import Arena, Landed
from alight.rig import DEFAULT_RIG
from basestation.confirmations import Confirmed
from basestation.mocap.config import MocapConfig
from basestation.supervisor.drift_margin import drift_margin_m
from basestation.supervisor.fence import MARGIN_M, Fence
from basestation.supervisor.fence_config import FenceConfig
from companion.autopilot.own_estimate import OwnEstimate
from companion.config import AutopilotConfig

QUICK = settings(max_examples=40, derandomize=True, deadline=None)
NED, AT_REST = np.array([1, -1, -1]), np.zeros(3)


def vectors(limit):
    return st.tuples(*[st.floats(-limit, limit)] * 3).map(np.array)


class Stream:
    """An autopilot's messages at 50 Hz, which has stood for a second."""

    def __init__(self, position, yaw):
        self.own, self.boot_ms, self.position, self.yaw = OwnEstimate(height_m=0.15), 5000, position, yaw
        self.send(50, armed=False, landed=Landed.ON_GROUND)

    def send(self, count, velocity=AT_REST, armed=True, landed=Landed.IN_AIR, delays_s=(0.0,)):
        for n in range(count):
            self.boot_ms, self.position = self.boot_ms + 20, self.position + velocity * 0.02
            now = self.sent_at + delays_s[n % len(delays_s)]
            attitude = mavlink.MAVLink_attitude_message(self.boot_ms, 0, 0, -wrap_angle(self.yaw), 0, 0, 0)
            place = mavlink.MAVLink_local_position_ned_message(self.boot_ms, *self.position * NED, *velocity * NED)
            for message in (attitude, place):
                self.own.take(message, now, armed, landed, trusted=True)
        return self.own.estimate(now)

    @property
    def sent_at(self):
        return 100 + self.boot_ms / 1000


@QUICK
@given(vectors(500), st.floats(-math.pi, math.pi), vectors(1.2), vectors(20), st.floats(-3, 3))
def test_the_arena_is_the_drone_at_take_off_through_any_reset(start, heading, velocity, jump, turn):
    stream = Stream(start, heading)
    stream.send(25, turned(velocity, heading))
    stream.position, stream.yaw = stream.position + jump, heading + turn
    estimate = stream.send(25, turned(velocity, stream.yaw))
    assert estimate.pose.position == pytest.approx(velocity, abs=0.1)
    assert estimate.pose.velocity == pytest.approx(velocity, abs=0.05)
    assert abs(euler_from_quaternion(estimate.pose.attitude)[2]) < 0.03
    assert stream.own.frame.to_local(velocity) == pytest.approx(turned(velocity, stream.yaw), abs=0.05)


def test_an_estimate_is_stamped_with_its_own_time_and_not_its_arrival():
    stream = Stream(np.zeros(3), 0.0)
    estimate = stream.send(99, delays_s=(0.001, 0.02, 0.035))
    assert estimate.time == pytest.approx(stream.sent_at, abs=0.002)
    assert stream.own.estimate(stream.sent_at + 0.3) is None


@pytest.mark.parametrize("moved_m, losses", [(0.3, 0), (1.0, 1)])
def test_a_step_in_a_silence_cannot_be_told_from_flight(moved_m, losses):
    stream = Stream(np.zeros(3), 1.0)
    stream.send(10)
    stream.boot_ms, stream.position = stream.boot_ms + 1000, stream.position + np.array([moved_m, 0, -1])
    assert stream.send(1).arena.losses == losses


def test_the_margin_covers_the_worst_drift_that_was_measured():
    minute = Arena(origin=(0, 0, 0), heading=0, age_s=60)
    assert drift_margin_m("flow", minute) >= 0.5 and drift_margin_m("gps", minute) >= 0.88
    assert drift_margin_m("gps", minute.model_copy(update={"age_s": 0})) == 0


@QUICK
@given(st.floats(0, 1.5), st.floats(0, 2.9))
def test_a_wider_margin_stops_the_drone_sooner_but_never_pushes_it(drift_m, out_m):
    fence, position = Fence(FenceConfig(), DEFAULT_RIG, about_take_off=True), np.array([out_m, 0, 1])
    fence.widen(drift_m, position, AT_REST)
    assert not fence.limit(AT_REST, position, np.array([0, 0.001, 0]))[0] < -0.002
    fence.widen(drift_m, np.array([0, 0, 1]), AT_REST)
    position[0] = 0
    for _ in range(100):
        position += 0.1 * fence.limit(np.array([1.2, 0, 0]), position, AT_REST)
    assert fence.room_beside(position) == pytest.approx(MARGIN_M + drift_m, abs=0.06)


def test_no_plan_goes_higher_than_a_drifting_fence_lets_the_drone_climb():
    fence = Fence(FenceConfig(), DEFAULT_RIG, about_take_off=True)
    fence.widen(1.5, np.array([0, 0, 1]), AT_REST)
    assert fence.limit(np.array([0, 0, 1.0]), np.array([0, 0, fence.highest_m]), AT_REST)[2] > 0.1


def test_a_fence_about_the_take_off_point_must_contain_it():
    beside = FenceConfig(polygon_m=[(0, -2), (5, -2), (5, 2), (0, 2)])
    Fence(beside, DEFAULT_RIG)
    with pytest.raises(AlightError, match="take-off point"):
        Fence(beside, DEFAULT_RIG, about_take_off=True)


@QUICK
@given(vectors(1.2), vectors(1.2), st.floats(-0.1, 3))
def test_flows_limit_only_slows_a_command(wanted, velocity, clearance_m):
    limited = flow.limit_speed(wanted, velocity, clearance_m)
    assert limited[2] == wanted[2] and planar_norm(limited) <= planar_norm(wanted) + 1e-9
    if wanted[:2] @ velocity[:2] >= 0:
        assert planar_norm(limited) <= max(clearance_m, flow.MIN_LIMIT_MPS) + 1e-9


def test_only_the_fence_needs_confirming():
    assert Confirmed().missing(MocapConfig(system="none"), FenceConfig()) == ["fence"]


@pytest.mark.parametrize(
    "given_settings, remedy",
    [
        ({"position": "flow"}, "latitude_deg"),
        ({"position": "gps", "origin": {"latitude_deg": 1, "longitude_deg": 2}}, "remove it"),
    ],
)
def test_flow_alone_has_an_origin(given_settings, remedy):
    with pytest.raises(ValidationError, match=remedy):
        AutopilotConfig(url="/dev/ttyAMA0", **given_settings)
