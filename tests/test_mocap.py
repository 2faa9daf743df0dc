import socket
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from alight.geometry import euler_from_quaternion, quaternion_from_euler, rotation_matrix
from alight_tools.live.tracker import datagram
from basestation.messages import Sample
from basestation.mocap.filter import PoseFilter
from basestation.mocap.vicon import FrameClock, Vicon, parse
from conftest import eventually

angles = st.tuples(st.floats(-3, 3), st.floats(-1.2, 1.2), st.floats(-3, 3))


@given(angles)
def test_rotations_agree_with_scipy(euler):
    quaternion = quaternion_from_euler(*euler)
    assert rotation_matrix(quaternion) == pytest.approx(Rotation.from_euler("xyz", euler).as_matrix(), abs=1e-9)
    assert euler_from_quaternion(quaternion) == pytest.approx(euler, abs=1e-9)


@given(angles)
def test_trackers_angles_are_intrinsic_xyz(euler):
    attitude = Rotation.from_euler("XYZ", euler)
    ((number, name, position, quaternion),) = parse(datagram(7, "drone", (1000, -2000, 500), attitude.as_quat()))
    assert (number, name, position) == (7, "drone", (1, -2, 0.5))
    assert rotation_matrix(quaternion) == pytest.approx(attitude.as_matrix(), abs=1e-9)


@given(st.binary(max_size=400))
def test_any_datagram_gives_finite_poses_or_none(junk):
    assert all(np.isfinite([*position, *attitude]).all() for _, _, position, attitude in parse(junk))


def test_only_the_named_object_is_taken(room, stack):
    vicon = stack.enter_context(closing(Vicon(room.basestation.mocap)))
    sender = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    for name, x in (("drone2", 5000), ("drone", 1000)):
        sender.sendto(datagram(1, name, (x, 0, 0), (0, 0, 0, 1)), vicon.socket.getsockname())
    assert [sample.position for sample in eventually(vicon.receive)] == [(1, 0, 0)]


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
