"""The camera adapter through the real pyrealsense2, and the processes that it runs in."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest
from conftest import eventually

from alight.link.endpoint import FRAMES
from alight.link.frames import unpack
from alight.link.messages import PackedFrame
from alight.link.sockets import Node, Receiver, Sender
from alight.rig import DEFAULT_RIG
from basestation.assistant.cloud import place
from basestation.assistant.models import Models
from basestation.assistant.views import ground_views
from companion.cameras import process, streamer
from companion.cameras.camera import CameraError
from companion.cameras.process import CameraProcesses
from companion.cameras.streamer import Streamer
from companion.config import CameraConfig, CompanionConfig

pytest.importorskip("pyrealsense2", exc_type=ImportError)
from companion.cameras.realsense import RealSense
from software_camera import MODES, InRecoveryMode, SoftwareCamera, Unopenable, Usb


@pytest.fixture
def stream(room, stack):
    drone = stack.enter_context(Node(room.companion.keys, "companion", ["basestation"]))
    ground = stack.enter_context(Node(room.companion.keys, "basestation", ["companion"]))

    def start(side, camera):
        address = room.companion.frames_address(side)
        return stack.enter_context(Streamer(side, camera, Sender(drone, address))), Receiver(
            ground, PackedFrame, address, "companion"
        )

    return start


@pytest.fixture
def running(stack, stream, monkeypatch):
    """A camera that streams by itself, and a streamer with less patience."""
    monkeypatch.setattr(streamer, "_SILENT_S", 0.4)
    monkeypatch.setattr(streamer, "_RETRY_S", 0.05)

    def start(camera):
        (thread := threading.Thread(target=camera.stream, args=[stop := threading.Event()])).start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        return stream("front", RealSense("1", devices=Usb(camera)))

    return start


def test_cameras_are_chosen_by_serial_among_broken_neighbours_and_a_frozen_one_sends_nothing(stream):
    cameras = {"back": SoftwareCamera("222", 3000, usb="2.1"), "front": SoftwareCamera("0111", 2000)}
    usb = Usb(InRecoveryMode(), Unopenable(), *cameras.values())
    for side, serial, millimetres, shape, lens in (
        ("front", "111", 1000, (80, 142), (70, 70, 71, 40)),
        ("back", "222", 1500, (90, 160), (78.75, 78.75, 79.875, 45)),
    ):
        sending, frames = stream(side, RealSense(serial, devices=usb))
        frame = unpack(eventually(lambda: cameras[side].push() or frames.newest()))  # noqa: B023
        assert frame.depth.shape == shape and frame.depth[40, 70] == millimetres
        assert frame.depth_intrinsics.as_tuple() == lens and frame.color.shape == (80, 142, 3)
        assert 0 < time.monotonic() - frame.time < 2
    assert "USB 2" in sending.problem
    sent = []
    for _ in range(30):
        cameras["back"].push(frozen=True)
        time.sleep(0.02)
        sent += [unpack(packed).depth[0, 0] for packed in frames.receive()]
    assert sent.count(1500) == 1


def test_an_absent_camera_is_named_at_once():
    with pytest.raises(CameraError, match=r"serial 333 \(found: 111\)"):
        RealSense("333", devices=Usb(InRecoveryMode(), SoftwareCamera("111"))).start()


def test_a_camera_without_a_small_mode_names_usb_2(monkeypatch):
    monkeypatch.setitem(MODES, "2.1", ([(640, 480)], [(640, 480)]))
    with pytest.raises(CameraError, match=r"no small depth image.*USB 2"):
        RealSense("1", devices=Usb(SoftwareCamera("1", usb="2.1"))).start()


def test_one_camera_cannot_be_both_by_a_leading_zero():
    with pytest.raises(ValueError, match="same serial"):
        CompanionConfig(autopilot={"url": "/dev/null"}, front={"serial": "012"}, back={"serial": 12})


def test_a_camera_that_a_restart_does_not_mend_is_reset_once_and_not_called_absent(running):
    sending, frames = running(camera := SoftwareCamera("1", stuck=True, reboot_s=0.5))
    said = []
    eventually(lambda: said.append(sending.problem) or frames.newest())
    assert camera.resets == 1 and not sending.problem
    problems = [problem for problem in dict.fromkeys(said) if problem not in ("", streamer.STARTING)]
    assert len(problems) == 2 and "no new frame" in problems[0] and "was reset" in problems[1]


def test_colour_that_stops_is_not_sent_as_new(running, monkeypatch):
    monkeypatch.setattr(streamer, "_SILENT_S", 3.0)
    sending, frames = running(camera := SoftwareCamera("1"))
    eventually(frames.newest)
    camera.color_stopped, colors = True, []
    eventually(lambda: colors.extend(packed.color for packed in frames.receive()) or sending.problem)
    assert "colour stopped" in sending.problem and max(map(colors.count, colors), default=0) <= 4
    camera.color_stopped = False
    eventually(frames.newest)
    assert not sending.problem and not camera.resets


def test_a_real_d435_recording_reaches_the_encoder(data, stream):
    _, frames = stream("front", RealSense(recording=data / "realsense/single_depth_color_640x480.bag"))
    frame = unpack(eventually(frames.newest, timeout_s=30))
    assert frame.depth.shape == (120, 160) and frame.depth_intrinsics.fx == pytest.approx(390 / 4, rel=0.02)
    wall_m = np.median(frame.depth[frame.depth > 0]) / 1000
    assert 1.0 < wall_m < 2.3 and frame.color.std() > 5

    position = np.array([0, 0, wall_m - 0.17])  # as if the wall were the floor
    cloud = place(frame, DEFAULT_RIG.cameras["front"], position, np.array([0, 0, 0, 1.0]))
    seen, unseen = Models().encode(
        ground_views([[cloud, None], [None, None]], np.array([position] * 2)), np.full((2, 1), position[2])
    )
    assert np.isfinite(seen).all() and np.abs(seen - unseen).max() > 0.5


# The front camera's driver hangs in every process until the camera has been reset.
PLANT = """
import pathlib, pyrealsense2 as rs, software_camera
from companion.cameras import streamer
name, was_reset = sys.orig_argv[4], pathlib.Path({folder!r}) / "was reset"
camera = software_camera.SoftwareCamera(name)
if name == "front" and not was_reset.exists() and {trouble!r}:
    streamer._SILENT_S = 0.3
    if "--reset" in sys.orig_argv:
        camera.device.hardware_reset = was_reset.touch
    else:
        camera.stuck = True
        exec({trouble!r})
software_camera.plug_into_this_process(camera)
"""


@pytest.fixture
def on_usb(room, stack, planted, tmp_path, monkeypatch):
    """Gives the configuration of two software cameras, and what receives each one's frames."""
    monkeypatch.setattr(process, "_IN_TURN_S", 0.0)
    monkeypatch.setattr(process, "_REPLACE_S", 0.1)
    ground = stack.enter_context(Node(room.companion.keys, "basestation", ["companion"]))

    def plug_in(trouble=""):
        planted("companion.cameras", PLANT.format(folder=str(tmp_path), trouble=trouble))
        config = room.companion.model_copy(
            update={"cameras": {name: CameraConfig(serial=name) for name in ("front", "back")}}
        )
        return config, {
            name: Receiver(ground, PackedFrame, config.frames_address(name), "companion") for name in config.cameras
        }

    return plug_in


def camera_processes(parent=None):
    found = {}
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if "companion.cameras" in (words := child.cmdline()):
                found[words[4]] = child
    return found


@pytest.mark.parametrize(
    "trouble",
    [
        "rs.pipeline.start = software_camera.hang_with_the_gil",
        pytest.param("rs.pipeline.stop = software_camera.hang", marks=pytest.mark.long),
    ],
)
def test_a_hung_driver_is_replaced_and_reset_while_the_other_camera_streams(on_usb, stack, monkeypatch, trouble):
    config, frames = on_usb(trouble)
    cameras = stack.enter_context(closing(CameraProcesses(config)))
    eventually(frames["back"].newest, 30)
    healthy, said, captured = camera_processes()["back"], set(), []
    monkeypatch.setattr(process, "HUNG_S", 3.0)

    def front_is_back():
        said.update(cameras.problems(time.monotonic()).items())
        if any("hung" in problem for _, problem in said):
            monkeypatch.setattr(process, "HUNG_S", 30.0)  # a busy machine starts Python slowly
        captured.extend(packed.time for packed in frames["back"].receive())
        return frames["front"].newest()

    eventually(front_is_back, 40)
    assert any(name == "front" and "hung" in problem for name, problem in said)
    assert (config.keys.parent / "was reset").exists()
    assert camera_processes()["back"] == healthy and np.diff(captured).max() < 1
    eventually(lambda: not cameras.problems(time.monotonic()))


def test_a_port_that_is_not_free_is_waited_for_and_a_dead_process_is_replaced_alone(on_usb, stack):
    config, frames = on_usb()
    with socket.create_server(("127.0.0.1", config.link.port + FRAMES)):
        cameras = stack.enter_context(closing(CameraProcesses(config)))
        eventually(lambda: "Cannot open" in cameras.problems(time.monotonic())["front"], 30)
        first = camera_processes()
    eventually(lambda: not cameras.problems(time.monotonic()), 30)
    assert camera_processes() == first

    first["front"].kill()
    eventually(lambda: "status -9" in cameras.problems(time.monotonic()).get("front", ""))
    eventually(lambda: not cameras.problems(time.monotonic()), 30)
    assert eventually(frames["front"].newest) and camera_processes()["back"] == first["back"]
    cameras.close()
    assert not camera_processes()


PARENT = """
import sys, time
from alight.service import stop_on_signal
from companion.cameras import process
from companion.config import CompanionConfig
stop_on_signal()
process._IN_TURN_S = 0
cameras = process.CameraProcesses(CompanionConfig.model_validate_json(sys.argv[1]))
time.sleep(120)
"""


@pytest.mark.parametrize(
    "trouble", ["", pytest.param("rs.pipeline.start = software_camera.hang_with_the_gil", marks=pytest.mark.long)]
)
def test_camera_processes_outlast_ctrl_c_and_end_with_their_parent(on_usb, stack, trouble):
    config, frames = on_usb(trouble)
    command = [sys.executable, "-c", PARENT, config.model_dump_json()]
    parent = stack.enter_context(subprocess.Popen(command, start_new_session=True))
    stack.callback(parent.kill)
    eventually(frames["back"].newest, 30)
    children = camera_processes(parent.pid)
    os.killpg(parent.pid, signal.SIGINT)  # as a terminal does
    later = time.monotonic() + 0.5
    eventually(lambda: any(packed.time > later for packed in frames["back"].receive()))
    assert len(children) == 2 and camera_processes(parent.pid) == children

    def alive(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() != psutil.STATUS_ZOMBIE

    parent.kill()
    eventually(lambda: not any(map(alive, children.values())), 30 if trouble else 5)
