"""The adapter on real logs and lines, and the simulated autopilot's traps."""

import os
import socket
import tty

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.link.messages import Landed, Pose
from alight_tools.live.flight_controller import GUIDED, LAND
from bench import Bench
from companion.autopilot.ardupilot import ArduPilot
from companion.config import AutopilotConfig
from conftest import eventually

HEARTBEAT = mavlink.MAVLink_heartbeat_message(2, 3, 1, GUIDED, 3, 3).pack(mavlink.MAVLink(None, 1, 1))


def tlog_packets(path):
    content, at = path.read_bytes(), 0
    while at + 10 < len(content):
        size = content[at + 9] + (12 + 13 * (content[at + 10] & 1) if content[at + 8] == 0xFD else 8)
        yield int.from_bytes(content[at : at + 8]) / 1e6, content[at + 8 : at + 8 + size]
        at += 8 + size


def play(path, stack):
    """The adapter's state after each packet of a log, sent to it over UDP."""
    line = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    line.bind(("127.0.0.1", 0))
    adapter = ArduPilot(AutopilotConfig(url=f"udpout:127.0.0.1:{line.getsockname()[1]}"))
    stack.callback(adapter.connection.close)
    adapter.update(0.0)
    peer = line.recvfrom(300)[1]
    for when, packet in tlog_packets(path):
        line.sendto(packet, peer)
        if state := adapter.update(when):
            yield state


def changes(values):
    return [value for n, value in enumerate(values) if n == 0 or value != values[n - 1]]


def test_a_real_pixhawks_log_is_read_past_the_other_systems_in_it(data, stack):
    states = list(play(data / "ardupilot/mav.tlog", stack))
    assert {(state.mode, state.armed) for state in states} == {("LOITER", False)}
    assert states[-1].radio_live and not states[-1].checks_pass and states[-1].position is not None
    assert "PreArm: Disarm Switch on" in {state.warning for state in states}


def test_a_sitl_flight_with_faults_is_followed(data, stack):
    states = list(play(data / "sitl/flight_faults_tuned.tlog", stack))
    assert changes([s.mode for s in states]) == ["STABILIZE", "GUIDED", "LOITER", *["GUIDED", "LAND"] * 3]
    assert changes([s.armed for s in states]) == [False, True, False]
    assert changes([s.landed for s in states])[1:4] == [Landed.ON_GROUND, Landed.TAKING_OFF, Landed.IN_AIR]
    assert changes([s.estimator_healthy for s in states]) == [False, True, False]
    assert 1 < max(s.position[2] for s in states if s.position) < 3


def test_a_serial_line(stack):
    far, near = os.openpty()
    tty.setraw(near)
    stack.callback(os.close, near)
    adapter = ArduPilot(AutopilotConfig(url=os.ttyname(near)))
    stack.callback(adapter.connection.close)
    os.write(far, b"noise" + HEARTBEAT)
    assert eventually(lambda: adapter.update(0.0)).mode == "GUIDED"
    assert os.read(far, 1) == b"\xfd"
    os.close(far)  # unplugged
    assert adapter.update(2.0) is None


def test_a_tcp_line_is_dialled_again(stack):
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    adapter = ArduPilot(AutopilotConfig(url=f"tcp:127.0.0.1:{server.getsockname()[1]}"))
    stack.callback(adapter.connection.close)
    server.accept()[0].close()
    assert adapter.update(0.0) is None and adapter.update(0.1) is None
    server.settimeout(5)
    stack.enter_context(server.accept()[0]).sendall(HEARTBEAT)
    assert eventually(lambda: adapter.update(0.2)).mode == "GUIDED"


def test_setpoints_are_clamped_and_always_finite(stack):
    bench = Bench(stack)
    bench.adapter.fly((5.0, -5.0, 0.5))
    bench.adapter.fly((np.nan, 1.0, 0.0))
    bench.step()
    sent = [(m.vx, m.vy, m.vz) for _, m in bench.heard("SET_POSITION_TARGET_LOCAL_NED")]
    assert sent == [pytest.approx((1.2, 1.2, -0.5)), (0, 0, 0)]


def test_poses_go_out_at_30_to_40_hz(stack):
    bench = Bench(stack)
    bench.run(3)
    bench.autopilot.heard.clear()
    for now in 3 + np.cumsum(np.random.default_rng(0).uniform(0.001, 0.009, 400)):
        bench.adapter.offer_pose(Pose(position=(0, 0, 1), velocity=(0, 0, 0), attitude=(0, 0, 0, 1)), now, now)
    bench.autopilot.step()
    stamps = [m.usec / 1e6 for _, m in bench.heard("VISION_POSITION_ESTIMATE")]
    assert 30 < 1 / np.diff(stamps).mean() < 40 and np.diff(stamps).min() > 0.02


class TestTheSimulatedAutopilot:
    def test_refuses_to_arm_without_poses(self, stack):
        controller = Bench(stack).controller
        assert not controller.arm() and "VisOdom" in controller.arming_obstacle()

    def test_a_setpoint_cancels_take_off(self, stack):
        bench = Bench(stack)
        bench.until(lambda: bench.output.ready)
        bench.until(lambda: bench.controller.armed, take_off=True)
        for _ in range(400):
            bench.controller.take_setpoint(np.array([0, 0, 1.0]), 0.0)
            bench.step()
        assert bench.position[2] == 0.12

    def test_poses_before_the_origin_count_height_twice(self, stack):
        controller = Bench(stack).controller
        controller.take_pose(0, np.array([0, 0, 0.5]), 0.0)
        controller.set_origin(100.0)
        assert controller.position[2] == pytest.approx(1.0)

    def test_drifts_without_poses_and_notices_late(self, stack):
        bench = Bench(stack, {"FS_GCS_TIMEOUT": 3}).take_off()
        assert not bench.controller.disarm()
        bench.controller.parameters["FS_GCS_ENABLE"], bench.lost, start = 0, {"companion"}, bench.position.copy()
        assert bench.until(lambda: bench.controller.mode == LAND) == pytest.approx(7.9, abs=0.2)
        assert np.linalg.norm(bench.position - start) == pytest.approx(0.6, abs=0.15)
