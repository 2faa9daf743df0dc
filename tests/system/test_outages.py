"""How soon the link is back after an outage or a restart."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, closing

import pytest
from conftest import eventually

import link_ends
from alight.link.codec import Encoder
from alight.link.datagrams import Dialler
from alight.link.endpoint import Endpoint
from alight.link.messages import Command, Pose, Telemetry, Uplink
from alight.link.sockets import Node
from alight.link.telemetry import Bulk, brief, completed
from alight_tools.live.relay import Relay
from companion.ground_link import GroundLink
from link_ends import STATE, start, wait_after

LIMITS_S = {"commands": 0.1, "telemetry": 0.1, "front": 0.3, "back": 0.3}


def waits(notes, moment):
    eventually(lambda: all(notes[kind] and notes[kind][-1] > moment for kind in LIMITS_S))
    return {kind: wait_after(moment, notes[kind]) for kind in LIMITS_S}


def unbroken(numbers):
    return len(numbers) > 100 and numbers == list(range(numbers[0], numbers[-1] + 1))


def test_a_late_stream_never_makes_the_autopilot_seem_safe():
    whole = Telemetry(time=1, autopilot=STATE)
    bulk = Bulk(session=1, parameters=STATE.parameters, unsafe_settings=STATE.unsafe_settings)
    assert completed(brief(whole), bulk) == whole
    for late in (None, Bulk(session=1), Bulk(session=1, unsafe_settings=["since mended"])):
        assert completed(brief(whole), late).autopilot.unsafe_settings == ["one"]
    safe = Telemetry(time=1, autopilot=STATE.model_copy(update={"unsafe_settings": []}))
    assert completed(brief(safe), bulk) == safe


def test_the_longest_datagrams_of_a_flight_fit_one_packet(room, stack):
    here, level = (1.0, 2.0, 3.0), (0.0, 0.0, 0.0, 1.0)
    numbers = {"position": here, "velocity": here, "attitude": here, "throttle": 0.5, "battery_percent": 50}
    state = STATE.model_copy(update=numbers | {"firmware": "4.6.2", "warning": "w" * 100})
    problems = dict.fromkeys(("front", "back"), "p" * 9999)
    telemetry = Telemetry(time=1, echo=(1, 1), autopilot=state, camera_problems=problems, mavlink=[(1, bytes(9999))])
    command = Command(pose=Pose(position=here, velocity=here, attitude=level))
    drone = GroundLink(
        stack.enter_context(Node(room.companion.keys, "companion", ["basestation"])), room.companion.link
    )
    node = stack.enter_context(Node(room.companion.keys, "basestation", ["companion"]))
    ground = Dialler(node, "companion", Telemetry, room.companion.link)
    uplink = Uplink(command=command, base_time=1, companion_time=1)
    eventually(lambda: ground.receive() or ground.send(uplink) or drone.receive(0.01))
    drone.send(telemetry)
    ground.socket.settimeout(5)
    size = len(ground.socket.recv(9999))
    assert size <= 1500 - 28 and len(Encoder().encode(uplink)) < len(Encoder().encode(brief(telemetry)))


def test_outages_on_loopback(room, stack):
    """The median, since a busy machine may delay any one."""
    keys, far, notes = room.companion.keys, room.companion.link, defaultdict(list)
    relay = stack.enter_context(closing(Relay({far.port + 4 + n: far.port + n for n in range(4)})))
    start(link_ends.drone, keys, far, notes, stack)
    start(link_ends.ground, keys, Endpoint(port=far.port + 4), notes, stack)
    waits(notes, 0)
    measured = []
    for outage_s in (0.1, 0.3, 1.2):
        relay.stalled = True
        time.sleep(outage_s)
        ended, relay.stalled = time.monotonic(), False
        measured.append(waits(notes, ended))
    assert wait_after(ended - 1, notes["commands"]) > 0.99  # so the outage was real
    assert all(sorted(each[kind] for each in measured)[1] < limit for kind, limit in LIMITS_S.items()), measured
    assert unbroken(notes["packets"])


@pytest.mark.parametrize("restarted", ["drone", "ground"])
def test_a_restart_on_loopback(room, stack, restarted):
    keys, endpoint, notes, measured = room.companion.keys, room.companion.link, defaultdict(list), []
    start(link_ends.ground if restarted == "drone" else link_ends.drone, keys, endpoint, notes, stack)
    for _ in range(3):
        time.sleep(0.15)
        with ExitStack() as life:
            start(getattr(link_ends, restarted), keys, endpoint, notes, life)
            measured.append(waits(notes, time.monotonic())["commands"])
    assert sorted(measured)[1] < 0.2


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("bridge"), reason="needs root and iproute2")
def test_outages_between_network_namespaces(room, stack):
    """A bridge between the two stops forwarding, so that neither kernel learns of the loss, as over the air."""
    drone, air, ground = (f"alight-{os.getpid()}-{name}" for name in ("drone", "air", "ground"))

    def run(command):
        subprocess.run(command.split(), check=True)

    def forward(state):
        for port in ("port1", "port2"):
            run(f"bridge -n {air} link set dev {port} state {state}")

    for namespace in (drone, air, ground):
        run(f"ip netns add {namespace}")
        stack.callback(run, f"ip netns delete {namespace}")
    run(f"ip -n {air} link add name hub up type bridge")
    ends = []
    for n, (name, namespace) in enumerate({"drone": drone, "ground": ground}.items(), 1):
        run(f"ip -n {air} link add name port{n} up master hub type veth peer name wifi netns {namespace}")
        run(f"ip -n {namespace} addr add 10.77.0.{n}/24 dev wifi")
        run(f"ip -n {namespace} link set wifi up")
        command = ["ip", "netns", "exec", namespace, sys.executable, link_ends.__file__]
        ends.append(subprocess.Popen([*command, name, room.companion.keys, "10.77.0.1"], stdout=subprocess.PIPE))
        stack.enter_context(ends[-1])
        stack.callback(ends[-1].kill)
        ends[-1].stdout.readline()
    time.sleep(2)
    outages = []
    for outage_s in 3 * [0.1, 0.3, 0.7, 1.2, 2, 5]:
        forward("disabled")
        time.sleep(outage_s)
        reopening = time.monotonic()
        forward("forwarding")
        outages.append((outage_s, reopening, time.monotonic()))
        time.sleep(1 + outage_s / 2)
    for end in ends:
        end.terminate()
    notes = {kind: noted for end in ends for kind, noted in json.loads(end.stdout.read()).items()}

    worst = defaultdict(lambda: dict.fromkeys(LIMITS_S, 0.0))
    for outage_s, reopening, ended in outages:
        assert wait_after(reopening - outage_s / 2, notes["commands"]) > outage_s / 2  # so the outage was real
        for kind in LIMITS_S:
            worst[outage_s][kind] = max(worst[outage_s][kind], round(wait_after(ended, notes[kind]), 3))
    print(*worst.items(), sep="\n")
    assert all(each[kind] < limit for each in worst.values() for kind, limit in LIMITS_S.items())
    assert unbroken(notes["packets"])
