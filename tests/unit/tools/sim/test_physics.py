"""The MuJoCo quadrotor and its wire format, without a SITL."""

import json
import math
import socket
import struct
import sys
from contextlib import closing

import numpy as np
import pytest
from conftest import complaint
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from scipy.optimize import brentq

from alight.errors import AlightError
from alight.rig import DEFAULT_RIG
from alight_tools.live import sitl
from alight_tools.live.navigation_sensors import FLOW_PERIOD_S, GaussMarkov
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import STEP_S, Airframe, Vehicles

pytest.importorskip("mujoco")
from alight_tools.live.physics import Physics
from alight_tools.live.quadrotor import FRAME_S, MASS_KG, Quadrotor, thrust_n

ROOM = np.array([solid(0, 0, (0.5, 0.5, 0.12)), solid(2, 0, (0.5, 0.5, 0.3), rounded=True), solid(0, 3, (2, 0.2, 3))])
HOVER = brentq(lambda pulse: 4 * thrust_n(pulse) - MASS_KG * 9.81, 1000, 2000)
FRAMES = round(STEP_S / FRAME_S)


def flown(position, pulses, seconds, frame_type=1):
    """The body, and its mean readings in the last step."""
    body = Quadrotor(DEFAULT_RIG, ROOM, np.random.default_rng(0), frame_type)
    body.place(position)
    for _ in range(round(seconds / STEP_S)):
        body.stir_air(STEP_S)
        readings = [body.step(pulses) for _ in range(FRAMES)]
    return body, np.mean(readings, axis=0)


def test_it_hovers_a_little_over_half_throttle_and_falls_without():
    body, _ = flown((0, 0, 2), [HOVER] * 4, 0.8)
    assert 1500 < HOVER < 1600 and abs(body.velocity[2]) < 0.35  # what it lost while the motors sped up
    body, readings = flown((0, 0, 2), [1000] * 4, 0.4)
    assert body.velocity[2] == pytest.approx(-0.4 * 9.81) and np.allclose(readings[3:6], 0)


def test_thrust_that_sinks_it_in_free_air_lifts_it_off_a_platform_but_not_far():
    weak = [HOVER - 10] * 4
    assert flown((0, 0, 2), weak, 0.8)[0].velocity[2] < -0.4
    assert 0.13 < flown((0, 0, 0.12), weak, 0.8)[0].position[2] < 0.3


# The signs of roll, pitch and yaw that each motor gives, as in the motor diagrams of ArduPilot's manual.
@pytest.mark.parametrize(
    "frame_type, turns",
    [(1, [(-1, 1, 1), (1, -1, 1), (1, 1, -1), (-1, -1, -1)]), (0, [(-1, 0, 1), (1, 0, 1), (0, 1, -1), (0, -1, -1)])],
)
def test_the_motors_are_in_ardupilots_order(frame_type, turns):
    for motor, signs in enumerate(turns):
        _, readings = flown((0, 0, 2), 1000 + 300 * np.eye(4)[motor], 0.1, frame_type)
        assert tuple(np.sign(readings[:3].round(1))) == signs


class Served:
    """The physics, and a socket that speaks as SITL's does."""

    def __init__(self, stack, position, velocity=(0, 0, 0), yaw=0.0, source="mocap", faults=frozenset()):
        rng = np.random.default_rng(0)
        self.vehicles = Vehicles([Airframe()], [ROOM], DEFAULT_RIG, [rng])
        self.physics = stack.enter_context(closing(Physics(self.vehicles, ROOM, DEFAULT_RIG, rng, 0, source, faults)))
        self.physics.body.place(position, yaw, velocity)
        self.socket, self.number = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)), 0
        self.socket.connect(("127.0.0.1", self.physics.port))
        self.socket.settimeout(1)

    def send(self, number, pulse=1000, magic=18458, channels=16):
        self.socket.send(struct.pack(f"<HHI{channels}H", magic, 1200, number, *[pulse] * channels))

    def run(self, seconds, **packet):
        """Returns the last reply."""
        for _ in range(round(seconds / STEP_S)):
            for self.number in range(self.number + 1, self.number + 1 + FRAMES):  # noqa: B020
                self.send(self.number, **packet)
            assert self.physics.step(1.0)
            replies = [self.socket.recv(1024) for _ in range(FRAMES)]
        return replies[-1]


@pytest.mark.parametrize("packet", [{}, {"magic": 29569, "channels": 32}])
def test_the_replies_are_in_sitls_format_and_axes(stack, packet):
    reply = Served(stack, (2, 0.1, 0.3), yaw=math.pi / 2).run(0.5, **packet)
    assert reply.startswith(b"\n") and reply.endswith(b"\n") and b" " not in reply
    state = json.loads(reply)
    assert state["timestamp"] == 0.5 and state["no_time_sync"] == 1
    assert state["position"] == pytest.approx((2, -0.1, -0.454), abs=0.002)
    assert state["imu"]["accel_body"] == pytest.approx((0, 0, -9.81), abs=0.01)
    assert abs(np.dot(state["quaternion"], (0.5**0.5, 0, 0, -(0.5**0.5)))) == pytest.approx(1, abs=1e-4)  # to the west
    moving = json.loads(Served(stack, (0, 0, 2), (1, 2, 3), yaw=1).run(STEP_S, **packet))
    assert moving["velocity"] == pytest.approx((1, -2, -2.8), abs=0.02)


def test_time_passes_only_with_new_frames(stack):
    served = Served(stack, (0, 0, 2))
    served.run(STEP_S)
    served.send(served.number)  # SITL's reminder, after a stall
    served.send(99, magic=1)
    served.socket.send(b"hello")
    assert not served.physics.step(0.01) and served.physics.frames == FRAMES
    assert json.loads(served.run(STEP_S))["timestamp"] == 2 * STEP_S and served.physics.reboots == 0
    served.number = 0
    assert json.loads(served.run(STEP_S))["timestamp"] == 3 * STEP_S and served.physics.reboots == 1


def test_without_power_the_motors_ignore_sitl(stack):
    served = Served(stack, (0, 0, 0.12))
    served.physics.powered = False
    served.run(0.4, pulse=1900)
    assert served.vehicles.resting[0]
    served.physics.powered = True
    served.run(0.4, pulse=1900)
    assert not served.vehicles.resting[0]


@pytest.mark.parametrize("x, surface, feet, tipped", [(0, 0, 4, False), (0.13, 0, 4, False), (0.2, 0, 2, True)])
def test_it_tips_once_two_feet_miss_the_platform(stack, x, surface, feet, tipped):
    served = Served(stack, (x, 0, 0.37), (0, 0, 0))
    served.run(0.24)
    contact = served.vehicles.contacts[0]
    assert (contact.surface, contact.feet, contact.struck) == (surface, feet, None)
    assert contact.down_mps == pytest.approx(math.sqrt(2 * 9.81 * 0.25), abs=0.03)
    served.run(1.5)
    assert served.physics.tipped == tipped


def test_it_slides_as_far_as_friction_allows(stack):
    served = Served(stack, (-2, 0, 0), (0.6, 0, 0))
    served.run(1)
    assert served.vehicles.position[0, 0] + 2 == pytest.approx(0.6**2 / (2 * 0.7 * 9.81), rel=0.35)
    assert not served.physics.tipped and abs(served.vehicles.velocity[0]).max() < 1e-3


def test_a_propeller_that_meets_a_wall_is_a_strike(stack):
    served = Served(stack, (0, 2.5, 2), (0, 1, 0))
    served.run(0.3)
    assert served.vehicles.contacts[0].struck == "propeller"


def test_physics_without_an_autopilot_is_refused():
    assert "--autopilot" in complaint("demo", "--headless", "--physics", "mujoco")


@pytest.fixture
def connect(stack, monkeypatch):
    """Joins the physics to a listening socket. Returns that SITL's end of the MAVLink line too."""
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    radio = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    radio.bind(("127.0.0.1", 0))
    monkeypatch.setattr(sitl, "_INSTANCES", 0)
    monkeypatch.setattr(sitl, "_RADIO_PORT", radio.getsockname()[1])

    def connected(physics_port=0):
        monkeypatch.setattr(sitl, "_PHYSICS_PORT", physics_port)
        rng, url = np.random.default_rng(0), f"tcp:127.0.0.1:{server.getsockname()[1]}"
        vehicles = Vehicles([Airframe()], [ROOM], DEFAULT_RIG, [rng])
        ours = stack.enter_context(closing(sitl.SitlOnPhysics(url, 0, set(), vehicles, ROOM, DEFAULT_RIG, rng)))
        return ours, stack.enter_context(server.accept()[0])

    return connected


def test_a_sitl_with_its_own_model_is_refused_and_not_rebooted(connect):
    ours, theirs = connect()
    parser = mavlink.MAVLink(None, 1, 1)
    theirs.sendall(parser.sim_state_encode(*[0] * 21).pack(parser))
    with pytest.raises(AlightError, match="--model JSON"):
        for _ in range(50):
            ours.step()
    assert {m.command for m in parser.parse_buffer(theirs.recv(4096))} == {mavlink.MAV_CMD_SET_MESSAGE_INTERVAL}


def test_a_port_in_use_a_strange_frame_and_a_missing_library_are_named(connect, stack, monkeypatch):
    physics = Served(stack, (0, 0, 1)).physics
    with pytest.raises(AlightError, match=f"port {physics.port}.*Stop the other"):
        connect(physics.port)
    with pytest.raises(AlightError, match="FRAME_TYPE is 3"):
        physics.build(3)
    monkeypatch.setitem(sys.modules, "mujoco", None)
    for name in ("physics", "quadrotor"):
        monkeypatch.delitem(sys.modules, f"alight_tools.live.{name}")
    with pytest.raises(AlightError, match=r"mujoco.*\[physics\]"):
        connect()


def replies(stack, start, position, velocity=(0, 0, 0), faults=frozenset(), seconds=STEP_S):
    served = Served(stack, start, velocity, source=position, faults=faults)
    return served, json.loads(served.run(seconds, pulse=round(HOVER)))


@pytest.mark.parametrize("x, top_m", [(1, 0), (2, 0.3)])
def test_the_rangefinder_and_the_flow_see_the_platforms(stack, x, top_m):
    served, reply = replies(stack, (x, 0, 0.5), "flow", (0.5, 0.3, 0), seconds=FLOW_PERIOD_S)
    range_m = 0.5 + 0.154 - top_m
    assert reply["rng_1"] == pytest.approx(range_m, abs=0.06)
    # As ArduPilot reads them: flying left turns the image about +x, and flying forward about +y.
    rates = np.array(served.physics.flow.take_counts()) * FLOW_PERIOD_S
    assert rates == pytest.approx((0.3 / range_m, 0.5 / range_m), abs=0.15)
    assert served.physics.flow.take_counts() is None


def test_a_gps_glitch_moves_the_position_and_not_the_height_or_velocity(stack):
    _, sound = replies(stack, (0, 0, 2), "gps")
    _, glitched = replies(stack, (0, 0, 2), "gps", faults={"gps-glitch"})
    assert 0.01 < math.hypot(*sound["position"][:2]) < 3
    assert np.subtract(glitched["position"], sound["position"]) == pytest.approx((0, 18, 0), abs=1e-4)
    assert glitched["velocity"] == sound["velocity"]


def test_the_wander_has_its_deviation_and_memory():
    wander = GaussMarkov(0.7, 60, np.random.default_rng(0))
    track = np.array([wander.step(30) for _ in range(5000)])
    assert track.std() == pytest.approx(0.7, rel=0.05)
    assert np.corrcoef(track[2:, 0], track[:-2, 0])[0, 1] == pytest.approx(math.exp(-1), abs=0.06)


def test_only_gps_is_flown_in_wind(stack):
    calm, windy = (replies(stack, (0, 0, 2), source, seconds=0.5)[1]["velocity"][:2] for source in ("flow", "gps"))
    assert math.hypot(*calm) < 0.1 < 0.25 < math.hypot(*windy)
