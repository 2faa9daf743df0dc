"""The camera adapter through the real pyrealsense2."""

import time

import numpy as np
import psutil
import pytest

from alight.link.endpoint import FRAMES
from alight.link.frames import unpack
from alight.link.messages import PackedFrame
from alight.link.sockets import Node, Receiver, Sender
from alight.rig import DEFAULT_RIG
from basestation.assistant.cloud import place
from basestation.assistant.models import Models
from basestation.assistant.views import ground_views
from companion.cameras.camera import CameraError
from companion.cameras.process import CameraProcess
from companion.cameras.streamer import Streamer
from companion.config import CameraConfig
from conftest import eventually

pytest.importorskip("pyrealsense2", exc_type=ImportError)
from companion.cameras.realsense import RealSense
from software_camera import SoftwareCamera


@pytest.fixture
def stream(room, stack):
    drone = stack.enter_context(Node(room.companion.keys, "companion", ["basestation"]))
    ground = stack.enter_context(Node(room.companion.keys, "basestation", ["companion"]))

    def start(side, camera):
        address = room.companion.link.address(FRAMES[side])
        return stack.enter_context(Streamer(camera, Sender(drone, address))), Receiver(
            ground, PackedFrame, address, "companion"
        )

    return start


def test_cameras_are_chosen_by_serial_and_a_frozen_one_sends_nothing(stream):
    cameras = {"back": SoftwareCamera("222", 3000, usb="2.1"), "front": SoftwareCamera("111", 2000)}
    devices = [camera.device for camera in cameras.values()]
    for side, serial, millimetres in (("front", "111", 1000), ("back", "222", 1500)):
        streamer, frames = stream(side, RealSense(serial, devices=devices))
        frame = unpack(eventually(lambda: cameras[side].push() or frames.newest()))  # noqa: B023
        assert frame.depth.shape == (80, 142) and frame.depth[40, 70] == millimetres
        assert frame.depth_intrinsics.as_tuple() == (70, 70, 71, 40)
        assert 0 < time.monotonic() - frame.time < 2
    assert "USB 2" in eventually(lambda: streamer.problem)
    sent = []
    for _ in range(30):
        cameras["back"].push(frozen=True)
        time.sleep(0.02)
        sent += [unpack(packed).depth[0, 0] for packed in frames.receive()]
    assert sent.count(1500) == 1


def test_an_absent_camera_is_named_at_once():
    with pytest.raises(CameraError, match=r"serial 333 \(found: 111\)"):
        RealSense("333", devices=[SoftwareCamera("111", 1).device]).start()


def test_a_real_d435_recording_reaches_the_encoder(data, stream):
    _, frames = stream("front", RealSense(recording=data / "realsense/single_depth_color_640x480.bag"))
    frame = unpack(eventually(frames.newest, timeout_s=30))
    assert frame.depth.shape == (120, 160) and frame.depth_intrinsics.fx == pytest.approx(390 / 4, rel=0.02)
    wall_m = np.median(frame.depth[frame.depth > 0]) / 1000
    assert 1.0 < wall_m < 2.3 and frame.color.std() > 5

    position = np.array([0, 0, wall_m - 0.17])  # as if the wall were the floor
    cloud = place(frame, DEFAULT_RIG.front, position, np.array([0, 0, 0, 1.0]))
    seen, unseen = Models().encode(
        ground_views([[cloud, None], [None, None]], np.array([position] * 2)), np.full((2, 1), position[2])
    )
    assert np.isfinite(seen).all() and np.abs(seen - unseen).max() > 0.5


def test_the_cameras_process_reports_an_absent_camera_and_is_restarted(room, stack):
    cameras = CameraProcess(room.companion.model_copy(update={"front": CameraConfig(serial="404")}))
    stack.callback(cameras.close)
    assert "serial 404" in eventually(lambda: cameras.problems(time.monotonic()).get("front"), 30)

    def children():
        cameras.problems(time.monotonic())
        return {
            child
            for child in psutil.Process().children()
            if child.status() != "zombie" and "companion.cameras" in child.cmdline()
        }

    (first,) = children()
    first.kill()
    assert eventually(lambda: children() - {first})
