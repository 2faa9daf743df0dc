import select
import shutil
import socket
import struct
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from conftest import eventually
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from alight.geometry import euler_from_quaternion, quaternion_from_euler, rotation_matrix
from basestation.messages import Sample
from basestation.mocap import receiver as receiving
from basestation.mocap.bridge import options
from basestation.mocap.config import MocapConfig, Placement
from basestation.mocap.datagram import pack, parse
from basestation.mocap.filter import PoseFilter
from basestation.mocap.receiver import FrameClock, MocapReceiver

angles = st.tuples(st.floats(-3, 3), st.floats(-1.2, 1.2), st.floats(-3, 3))


@given(angles)
def test_rotations_agree_with_scipy(euler):
    quaternion = quaternion_from_euler(*euler)
    assert rotation_matrix(quaternion) == pytest.approx(Rotation.from_euler("xyz", euler).as_matrix(), abs=1e-9)
    assert euler_from_quaternion(quaternion) == pytest.approx(euler, abs=1e-9)


@given(angles)
def test_trackers_angles_are_intrinsic_xyz(euler):
    attitude = Rotation.from_euler("XYZ", euler)
    datagram = struct.pack("<IBBH24s6d", 7, 1, 0, 72, b"drone", 1000, -2000, 500, *euler)
    ((number, name, position, quaternion),) = parse(datagram)
    ((*_, repacked),) = parse(pack(7, "drone", position, quaternion))
    assert repacked == pytest.approx(quaternion, abs=1e-9)
    assert (number, name, position) == (7, "drone", (1, -2, 0.5))
    assert rotation_matrix(quaternion) == pytest.approx(attitude.as_matrix(), abs=1e-9)


@given(st.binary(max_size=400))
def test_any_datagram_gives_finite_poses_or_none(junk):
    assert all(np.isfinite([*position, *attitude]).all() for _, _, position, attitude in parse(junk))


def test_only_the_named_object_is_taken(room, stack):
    vicon = stack.enter_context(closing(MocapReceiver(room.basestation.mocap)))
    sender = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    for name, x in (("drone2", 5), ("drone", 0), ("drone", 1)):
        sender.sendto(pack(1, name, (x, 0, 0), (0, 0, 0, 1)), vicon.socket.getsockname())
    assert [sample.position for sample in eventually(vicon.receive)] == [(1, 0, 0)]


def test_silence_another_name_and_occlusion_each_get_their_own_remedy(room, stack, monkeypatch):
    monkeypatch.setattr(receiving, "_SILENT_S", 0.2)
    vicon = stack.enter_context(closing(MocapReceiver(room.basestation.mocap)))
    sender = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))

    def said_of(**objects):
        items = [struct.pack("<BH24s6d", 0, 72, name.encode(), x, x, x, 0, 0, 0) for name, x in objects.items()]
        sender.sendto(struct.pack("<IB", 1, len(items)) + b"".join(items), vicon.socket.getsockname())
        vicon.receive()
        return vicon.problem()

    assert f"Nothing comes to 127.0.0.1:{room.basestation.mocap.port}" in vicon.problem()
    eventually(lambda: "reports only: wand" in said_of(wand=500))
    assert "occluded" in said_of(drone=0, wand=500) and "mocap.object" not in vicon.problem()
    eventually(lambda: not said_of(drone=500))
    eventually(lambda: "occluded" in said_of(wand=500))


IN_A_NETWORK_OF_ITS_OWN = """
import select, socket, subprocess
from basestation.mocap.config import MocapConfig
from basestation.mocap.datagram import pack
from basestation.mocap.receiver import MocapReceiver

def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\\n".join(commands), text=True, check=True)

def heard(source, destination):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as tracker:
        tracker.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        tracker.bind((source, 0))
        tracker.sendto(pack(1, "drone", (1, 0, 0), (0, 0, 0, 1)), (destination, 51001))
    assert select.select([vicon.socket], [], [], 5)[0]
    return bool(vicon.receive())

ip("link set lo up")
vicon = MocapReceiver(MocapConfig(host="192.0.2.2"))
assert not vicon.receive() and "has no address 192.0.2.2" in vicon.problem()
for name, address in (("vicon", "192.0.2.2"), ("office", "198.51.100.2")):
    ip(f"link add {name} type veth peer {name}-far", f"addr add {address}/24 brd + dev {name}")
    ip(f"link set {name} up", f"link set {name}-far up")
assert "Nothing comes" in vicon.problem()
for destination in ("198.51.100.2", "198.51.100.255", "255.255.255.255"):
    assert not heard("198.51.100.2", destination) and "comes to 198.51.100.2" in vicon.problem()
for destination in ("192.0.2.2", "192.0.2.255", "255.255.255.255"):
    assert heard("192.0.2.2", destination) and not vicon.problem()
"""


def test_an_address_that_comes_up_late_gets_its_own_networks_broadcasts_and_no_others():
    alone = ["unshare", "--map-root-user", "--net"]
    probe = [*alone, "ip", "link", "add", "type", "veth"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs a network namespace and the ip command")
    subprocess.run([*alone, sys.executable, "-c", IN_A_NETWORK_OF_ITS_OWN], check=True)


def test_frame_numbers_remove_arrival_jitter():
    clock, delays = FrameClock(), np.random.default_rng(0).exponential(0.004, 600)
    errors = [clock.time_of(n, n / 120 + delay) - n / 120 for n, delay in enumerate(delays)]
    assert np.abs(errors[200:]).max() < 0.002


def filtered(rows):
    poses, believed, pose_filter = [], 0, PoseFilter()
    for t, *values in rows:
        believed += pose_filter.add(Sample(time=t, position=values[:3], attitude=values[3:]))
        poses.append(pose_filter.pose(t))
    return poses, believed / len(rows)


def test_a_real_vicon_trace(data):
    rows = np.loadtxt(data / "mocap/handheld_vicon_100hz.csv", delimiter=",")
    poses, believed = filtered(rows)
    assert believed > 0.99 and all(poses[3:])
    hindsight = savgol_filter(rows[:, 1:4], 15, 3, deriv=1, delta=0.01, axis=0)[3:]
    velocity_error = np.linalg.norm([pose.velocity for pose in poses[3:]] - hindsight, axis=1)
    position_error = np.linalg.norm([pose.position for pose in poses[3:]] - rows[3:, 1:4], axis=1)
    assert np.median(velocity_error) < 0.03 and np.percentile(position_error, 99) < 0.005


def test_a_real_trace_with_gaps_and_bursts(data):
    poses, believed = filtered(np.loadtxt(data / "mocap/crazyflie_20240616_17_03_22.csv", delimiter=",", skiprows=1))
    assert believed > 0.98 and all(poses[3:])
    assert max(np.linalg.norm(pose.velocity) for pose in poses[3:]) < 1.5


def test_axes_origin_marker_offset_and_delay_are_applied():
    # A Y-up system whose -Z points away from the pilot. The drone stands turned 90 degrees left, markers 0.1 m ahead.
    config = MocapConfig(axes=("-z", "-x", "y"), origin_m=(1, 0, 0), marker_offset_m=(0.1, 0, 0.25), delay_s=0.01)
    sample = Placement(config).sample(5.0, (1 - 0.6, 0.37, -2.0), tuple(Rotation.from_euler("y", np.pi / 2).as_quat()))
    assert sample.time == 4.99 and sample.position == pytest.approx((2, 0.5, 0.12))
    assert euler_from_quaternion(sample.attitude) == pytest.approx((0, 0, np.pi / 2))
    with pytest.raises(ValueError, match="mirror"):
        MocapConfig(axes=("y", "x", "z"))


def test_a_late_pose_is_carried_forward_to_now():
    pose_filter = PoseFilter()
    for t in np.arange(0, 0.2, 0.01):
        pose_filter.add(Sample(time=t, position=(0.8 * t, 0, 1), attitude=(0, 0, 0, 1)))
        pose = pose_filter.pose(t + 0.04)
    assert pose.position == pytest.approx((0.8 * 0.23, 0, 1), abs=1e-4)


def block(kind, payload):
    return struct.pack("<II", kind, len(payload)) + payload


DATASTREAM_GREETING = block(0x1A2B0001, block(100001, struct.pack("<6I", 5, 1, 2, 5, 9, 100004)))


def datastream_frame(number, x_mm, occluded=False):
    name = struct.pack("<I", 5) + b"drone"
    subject = struct.pack("<I", 1) + name + struct.pack("<III6f", 1, 0, 1, *[0] * 6) + name + bytes(8)
    turned_left = (0, -1, 0, 1, 0, 0, 0, 0, 1)
    pose = struct.pack("<III12d", 1, 1, 1, x_mm, 200, 300, *turned_left)
    blocks = {1: struct.pack("<q", 1350000), 2: subject, 5: struct.pack("<I", number)} | ({} if occluded else {9: pose})
    return block(0x1A2B0001, b"".join(block(kind, payload) for kind, payload in blocks.items()))


def test_vicons_own_datastream_client_is_read_and_redialled(stack):
    pytest.importorskip("motioncapture")
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    server.setblocking(False)
    receiver = stack.enter_context(closing(MocapReceiver(MocapConfig(system="vicon", port=server.getsockname()[1]))))

    def dialled():
        receiver.receive()
        return select.select([server], [], [], 0)[0] and server.accept()[0]

    for x_mm in (1000, 2000):
        with eventually(dialled, 30) as client:
            client.sendall(DATASTREAM_GREETING)
            samples = []
            for number in range(1, 100):
                client.sendall(datastream_frame(number, x_mm + number / 100))
                time.sleep(0.01)
                samples += receiver.receive()
        assert samples[-1].position == pytest.approx((x_mm / 1000, 0.2, 0.3), abs=0.002)
        assert euler_from_quaternion(samples[-1].attitude)[2] == pytest.approx(np.pi / 2, abs=1e-3)


def test_a_datastream_port_that_sends_no_frames_is_named_and_so_is_occlusion(stack):
    pytest.importorskip("motioncapture")
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    server.settimeout(30)
    receiver = stack.enter_context(closing(MocapReceiver(MocapConfig(system="vicon", port=server.getsockname()[1]))))
    receiver.receive()
    client, numbers = stack.enter_context(server.accept()[0]), iter(range(1, 10**6))
    assert not receiver.receive() and f":{server.getsockname()[1]} sends no frames" in receiver.problem()
    assert "mocap.port (usually 801)" in receiver.problem()

    def said(occluded):
        client.sendall(datastream_frame(next(numbers), 1000, occluded))
        receiver.receive()
        return receiver.problem()

    client.sendall(DATASTREAM_GREETING)
    eventually(lambda: not said(occluded=False))
    assert "occluded" in eventually(lambda: said(occluded=True))


def test_optitracks_client_is_reached_by_name_on_another_port(stack):
    """NatNet 2.9, unicast."""
    pytest.importorskip("motioncapture")
    motive = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as free:
        for each in (motive, free):
            each.bind(("127.0.0.1", 0))
        data = free.getsockname()
    motive.settimeout(30)
    config = MocapConfig(system="optitrack", host="localhost", port=motive.getsockname()[1])
    receiver = stack.enter_context(closing(MocapReceiver(config)))
    receiver.receive()
    server_info = struct.pack("<HH256s4x4BQH6x", 1, 0, b"Motive", 2, 9, 0, 0, 1, data[1])
    definitions = struct.pack("<HHii6sii3f", 5, 0, 1, 1, b"drone", 7, -1, 0, 0, 0)
    for answer in (server_info, definitions):
        motive.sendto(answer, motive.recvfrom(99)[1])
    frame = struct.pack("<HH5i8fh64x", 7, 0, 1, 0, 0, 1, 7, 1, 2, 0.5, 0, 0, 0, 1, 0, 1)
    assert eventually(lambda: motive.sendto(frame, data) and receiver.receive())[0].position == (1, 2, 0.5)
    assert options("optitrack", "localhost", 1510)["interface_ip"] == "127.0.0.1"


def test_qualisys_client_dials_the_port_after_its_base_port(stack):
    pytest.importorskip("motioncapture")
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    config = MocapConfig(system="qualisys", host="localhost", port=server.getsockname()[1] - 1)
    receiver = stack.enter_context(closing(MocapReceiver(config)))
    eventually(lambda: receiver.receive() or select.select([server], [], [], 0)[0], 30)


def test_frames_that_queued_through_a_stall_keep_their_times():
    clock = FrameClock()
    errors = [clock.time_of(n, max(n / 100, 3.3) if n >= 300 else n / 100) - n / 100 for n in range(400)]
    assert np.abs(errors).max() < 1e-6
    assert [clock.time_of(n, n / 100 + 5) - n / 100 for n in range(400, 430)][-1] == pytest.approx(5)  # it paused
