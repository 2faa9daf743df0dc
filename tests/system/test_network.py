"""The link over a lossy, jittery wire between two network namespaces of this test's own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import eventually

from alight_tools.live.room import Room
from basestation.recording.reader import Recording
from link_ends import wait_after

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(
        os.geteuid() != 0 or not all(map(shutil.which, ("ip", "wirefilter", "vde_switch"))),
        reason="needs root, iproute2, vde-switch and vde-wirefilter",
    ),
]

DRONE, GROUND = f"alight-{os.getpid()}-drone", f"alight-{os.getpid()}-ground"
# The demo, with the base station alone started in the ground's namespace.
FLY = f"""
import json, sys, threading, psutil
from contextlib import ExitStack
from pathlib import Path
from alight_tools.live.demo import Demo, DemoPlan
from alight_tools.live.room import Room
start = psutil.Popen
there = ["ip", "netns", "exec", "{GROUND}"]
psutil.Popen = lambda command, **options: start(there * ("basestation" in command) + command, **options)
with ExitStack() as stack:
    demo = Demo(DemoPlan(Path(), landings=int(sys.argv[2])), Room(Path(sys.argv[1])), stack)
    print(json.dumps(demo.run(threading.Event())))
"""


def ip(namespace, *commands):
    for command in commands:
        subprocess.run(["ip", "-n", namespace, *command.split()], check=True)


class Wire:
    """The link crosses the bad wire. The simulated Vicon and the pilot reach the base station over a clean one."""

    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        for namespace in (DRONE, GROUND):
            subprocess.run(["ip", "netns", "add", namespace], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", namespace])
        ip(
            DRONE,
            "link set lo up",
            f"link add clean type veth peer name clean netns {GROUND}",
            "tuntap add near mode tap",
            "tuntap add far mode tap",
        )
        self._start("vde_switch", "--hub", "--tap", "near", "--sock", folder / "hub")
        time.sleep(1)
        self._start("wirefilter", "-v", f"{folder / 'hub'}:tap://far", "-M", folder / "control")
        time.sleep(1)
        ip(DRONE, f"link set far netns {GROUND}")
        for host, namespace, bad in ((1, DRONE, "near"), (2, GROUND, "far")):
            ip(
                namespace,
                f"addr add 10.77.0.{host}/24 dev {bad}",
                f"addr add 10.77.1.{host}/24 dev clean",
                f"link set {bad} up",
                "link set clean up",
            )
        room = Room(folder, gamepad=False)
        for path in (room.companion_path, room.basestation_path):
            text = path.read_text()
            for table, host in (("link", "10.77.0.1"), ("mocap", "10.77.1.2"), ("cockpit", "10.77.1.2")):
                text = text.replace(f"[{table}]", f'[{table}]\nhost = "{host}"')
            path.write_text(text)

    def _start(self, *command):
        command = ["ip", "netns", "exec", DRONE, *map(str, command)]
        process = self._stack.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        self._stack.callback(process.terminate)
        return process

    def spoil(self, loss_percent, jitter_ms):
        """In each direction: this loss, and a delay anywhere from 0 to `jitter_ms`."""
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self._folder / "control"))
            for line in (f"loss {loss_percent}", f"delay {jitter_ms / 2:g}+{jitter_ms / 2:g}", "showinfo"):
                control.sendall(line.encode() + b"\n")
                time.sleep(0.02)
            settings = " ".join(control.recv(1 << 16).decode().split())
        assert f"Loss L->R {loss_percent}+" in settings and f"Delay L->R {jitter_ms / 2:g}+" in settings, settings

    def fly(self, landings, once_flying=lambda: None):
        demo, log = self._start(sys.executable, "-c", FLY, self._folder, landings), self._folder / "basestation.log"
        eventually(lambda: demo.poll() is not None or (log.exists() and "you are flying" in log.read_text()), 120)
        once_flying()
        result = json.loads(demo.stdout.read())
        print({key: result[key] for key in ("landings", "holds", "hardest_contact_mps")})
        assert not result["left_fence"] and result["hardest_contact_mps"] < 0.6 and not result["problem"]
        return result


def test_flies_normally_through_2_percent_loss_and_30_ms_of_jitter(tmp_path, stack):
    wire = Wire(tmp_path, stack)
    wire.spoil(2, 30)
    result = wire.fly(landings=5)
    steps = [step for path in result["recordings"] for step in Recording(Path(path)).steps() if step[1].armed]
    ages = [tick.time - frame.time for tick, _ in steps for frame in tick.frames.values()]
    blind = sum("BLIND" in {alert.name for alert in output.alerts} for _, output in steps) / len(steps)
    rate, age = len(ages) / len(steps) * 25, sorted(ages)[len(ages) // 2]
    print(f"{rate:.1f} frames/s a camera, median age {age:.2f} s, blind {blind:.1%} of the time")
    assert all(landing["safe"] for landing in result["landings"]) and result["holds"] == 0 and blind < 0.01


def test_fails_safe_through_10_percent_loss_and_100_ms_of_jitter(tmp_path, stack):
    wire = Wire(tmp_path, stack)
    assert wire.fly(landings=1, once_flying=lambda: wire.spoil(10, 100))["landings"]


def test_fails_safe_through_a_2_s_outage(tmp_path, stack):
    wire, ended = Wire(tmp_path, stack), []

    def outage():
        time.sleep(1)
        wire.spoil(100, 0)
        time.sleep(2)
        wire.spoil(0, 0)
        ended.append(time.monotonic())

    result = wire.fly(landings=2, once_flying=outage)
    ticks = [tick for path in result["recordings"] for tick, _ in Recording(Path(path)).steps()]
    heard = [tick.time for tick in ticks if tick.telemetry and abs(tick.time - ended[0]) < 4]
    assert wait_after(ended[0] - 1, heard) > 0.8 and wait_after(ended[0], heard) < 0.2
