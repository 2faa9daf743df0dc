"""The adapter on real logs and lines, and the simulated autopilot's traps."""

import contextlib
import csv
import os
import socket
import tty

import numpy as np
import pytest
from conftest import eventually
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.link.messages import Landed, Pose
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND
from bench import Bench
from companion.autopilot.ardupilot import ArduPilot
from companion.config import AutopilotConfig

READ_IDS = (0, 1, 22, 30, 32, 49, 65, 77, 193, 245, 253)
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
    assert states[-1].radio_live and not states[-1].checks_pass and any(state.position for state in states)
    assert any("Disarm Switch on" in state.warning for state in states)


def test_a_sitl_flight_with_faults_is_followed(data, stack):
    states = list(play(data / "sitl/flight_faults_tuned.tlog", stack))
    assert changes([s.mode for s in states]) == ["STABILIZE", "GUIDED", "LOITER", *["GUIDED", "LAND"] * 3]
    assert changes([s.armed for s in states]) == [False, True, False]
    assert changes([s.landed for s in states])[1:4] == [Landed.ON_GROUND, Landed.TAKING_OFF, Landed.IN_AIR]
    assert changes([s.estimator_healthy for s in states]) == [None, True, False]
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

    def test_an_origin_set_while_the_estimator_starts_is_lost_for_good(self, stack):
        bench = Bench(stack)
        bench.controller.set_origin(100.0)
        bench.run(6)
        assert bench.controller.arming_obstacle() == "AHRS: waiting for home"

    def test_a_setpoint_cancels_take_off(self, stack):
        bench = Bench(stack)
        bench.until(lambda: bench.output.ready)
        bench.until(lambda: bench.controller.armed, take_off=True)
        for _ in range(400):
            bench.controller.take_setpoint(np.array([0, 0, 1.0]), 0.0)
            bench.step()
        assert bench.position[2] == 0.12

    def test_poses_before_the_origin_count_height_twice(self, stack):
        controller = Bench(stack, {"EK3_OGN_HGT_MASK": 0}).controller
        controller.take_pose(0, np.array([0, 0, 0.5]), 0.0)
        controller.set_origin(100.0)
        assert controller.position[2] == pytest.approx(1.0)

    def test_drifts_without_poses_and_notices_late(self, stack):
        bench = Bench(stack, {"FS_GCS_TIMEOUT": 3}).take_off()
        assert not bench.controller.disarm()
        bench.controller.parameters["FS_GCS_ENABLE"], bench.lost, start = 0, {"companion"}, bench.position.copy()
        assert bench.until(lambda: bench.controller.mode == LAND) == pytest.approx(7.9, abs=0.2)
        assert np.linalg.norm(bench.position - start) == pytest.approx(0.6, abs=0.15)

    def test_the_wrong_mask_turns_the_nose_and_nothing_caps_the_speed(self, stack):
        bench = commanded_directly(stack, (0, 1.5, 0), yaw_rate=None, seconds=1.6)
        assert bench.vehicles.angles[0, 2] > 1 and bench.speed > 1.4

    def test_invalid_setpoints_make_it_swing(self, stack):
        swings = []
        commanded_directly(stack, None, seconds=6, until=lambda bench: swings.append(bench.vehicles.velocity[0, 0]))
        assert min(swings) < -0.3 and max(swings) > 0.3

    def test_software_can_overrule_the_radio_and_a_low_throttle_drops_it(self, stack):
        bench = Bench(stack).take_off()
        bench.safety_pilot, radio = None, bench.controller.radio
        radio.yaw = 0.3
        bench.run(0.5)
        assert bench.vehicles.angles[0, 2] > 0.4
        radio.switch, radio.throttle, bench.controller.parameters["PILOT_SPEED_DN"] = ALT_HOLD, 0.0, 250
        bench.run(0.8)
        assert bench.vehicles.velocity[0, 2] < -1
        assert bench.controller.set_mode(GUIDED) and bench.step() is None and bench.controller.mode == GUIDED

    def test_an_origin_at_altitude_0_makes_the_height_creep(self, stack):
        bench = Bench(stack)
        bench.controller.set_origin(0.0)
        bench.run(16)
        assert "POSITIONS_DIFFER" in bench.alerts and not bench.output.ready

    @pytest.mark.parametrize("speed", [0.15, 0.3, 0.6, 1.2])
    def test_touches_down_as_sitl_does(self, data, stack, speed):
        with (data / "sitl/touch_tuned.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["segment"] == f"descend_{speed}_then_keep"]
        sinking = [float(row["true_vd"]) for row in rows]
        touch = next(n for n in range(50, len(rows)) if sinking[n] < speed / 3)
        landed = next(n for n, row in enumerate(rows) if row["landed_state"] == "1")
        bench = commanded_directly(stack, (0, 0, -speed), until=lambda bench: bench.vehicles.resting[0])
        assert bench.vehicles.contacts[0].down_mps == pytest.approx(max(sinking[touch - 10 : touch]), abs=0.12)
        touched_at = bench.controller.now
        commanded_directly(stack, (0, 0, -speed), until=lambda bench: bench.controller.landed, bench=bench)
        assert bench.controller.now - touched_at == pytest.approx((landed - touch) * 0.02, abs=0.35)


def commanded_directly(stack, velocity, yaw_rate=0.0, seconds=20, until=lambda bench: False, bench=None):
    bench = bench or Bench(stack, {"FS_GCS_TIMEOUT": 3}).take_off()
    controller, end = bench.controller, bench.controller.now + seconds
    while controller.now < end and not until(bench):
        controller.gcs_heard_at = controller.now
        controller.take_pose(int(controller.now * 2e6), bench.position.copy(), bench.vehicles.angles[0, 2])
        controller.take_setpoint(velocity and np.array(velocity), yaw_rate)
        controller.step()
    return bench


def test_behind_a_router_with_a_ground_station_attached(stack):
    bench = Bench(stack)
    router, station = (stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)) for _ in range(2))
    router.bind(("127.0.0.1", 0))
    router.setblocking(False)
    ends, ground_station = {("127.0.0.1", bench.autopilot.port)}, mavlink.MAVLink(None, 255, 190)
    chatter = [
        mavlink.MAVLink_heartbeat_message(mavlink.MAV_TYPE_GCS, 8, 0, 0, 0, 3).pack(ground_station),
        mavlink.MAVLink_statustext_message(2, b"not the autopilot").pack(ground_station),
    ]
    bench.restart_companion(port=router.getsockname()[1])
    step = bench.step

    def step_and_route():
        step()
        for packet in chatter:
            station.sendto(packet, router.getsockname())
        with contextlib.suppress(BlockingIOError):
            while True:
                packet, source = router.recvfrom(4096)
                ends.add(source)
                for end in ends - {source}:
                    router.sendto(packet, end)

    bench.step = step_and_route
    assert not bench.take_off().alerts
    bench.lost = {"companion"}  # the ground station's heartbeats must not hide this
    assert bench.until(lambda: bench.controller.mode == LAND) < 2.2


@given(st.binary(max_size=300), st.sampled_from(sorted(mavlink.mavlink_map)), st.integers(0, 2**32))
def test_no_bytes_on_the_line_upset_the_adapter(noise, message_id, seed):
    """Junk, and then a well-framed message with a random payload from the autopilot itself."""
    for kind in (mavlink.mavlink_map[message_id], mavlink.mavlink_map[READ_IDS[seed % len(READ_IDS)]]):
        payload = np.random.default_rng(seed).bytes(kind.unpacker.size)
        packet = bytes([0xFD, len(payload), 0, 0, 0, 1, 1]) + kind.id.to_bytes(3, "little") + payload
        packet += mavlink.x25crc(packet[1:] + bytes([kind.crc_extra])).crc.to_bytes(2, "little")
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as line:
            line.bind(("127.0.0.1", 0))
            adapter = ArduPilot(AutopilotConfig(url=f"udpout:127.0.0.1:{line.getsockname()[1]}"))
            adapter.update(0.0)
            peer = line.recvfrom(300)[1]
            for datagram in (HEARTBEAT, packet, noise or b"\0"):
                line.sendto(datagram, peer)
            assert adapter.update(0.1).system_id == 200
            adapter.connection.close()
