"""The two ends of the link, at their rates in flight. As a program it runs one end, and prints what that noted."""

import itertools
import json
import select
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

from alight.every import Every
from alight.link.endpoint import FRAMES, Endpoint
from alight.link.messages import AutopilotState, Command, PackedFrame, Telemetry
from alight.link.sockets import Node, Sender
from alight.service import stop_on_signal
from basestation.drone_link import DroneLink
from companion.ground_link import GroundLink

STATE = AutopilotState(
    mode="GUIDED",
    armed=True,
    system_id=255,
    parameters={f"PARAMETER_{n}": n for n in range(150)},
    unsafe_settings=["one", "two"],
)
FRESH_S = 0.1
_LENS, _CAMERAS = (70, 70, 70, 40), ("front", "back")


def drone(keys, endpoint, stop, notes):
    """Notes when fresh commands came. Both ends run on this machine, so they share a clock."""
    with Node(keys, "companion", ["basestation"]) as node:
        link = GroundLink(node, endpoint)
        cameras = {name: Sender(node, endpoint.address(FRAMES + n)) for n, name in enumerate(_CAMERAS)}
        report, film, numbers, echo = Every(0.04), Every(1 / 30), itertools.count(), None
        while not stop.is_set():
            uplink, now = link.receive(0.008), time.monotonic()
            if uplink:
                echo = uplink.base_time, now
                if uplink.companion_time and abs(now - uplink.companion_time) < FRESH_S:
                    notes["commands"].append(now)
            if report.due(now):
                packets = [(now, next(numbers).to_bytes(40)) for _ in range(8)]
                link.send(Telemetry(time=now, echo=echo, autopilot=STATE, mavlink=packets))
            for name, camera in cameras.items() if film.due(now) else ():
                images = {"depth": bytes(12000), "color": bytes(3000), "depth_lens": _LENS, "color_lens": _LENS}
                camera.send(PackedFrame(time=now, camera=name, width=141, height=80, **images))


def ground(keys, endpoint, stop, notes):
    """Notes when whole telemetry and fresh frames came, and the numbers of the autopilot's packets."""
    with Node(keys, "basestation", ["companion"]) as node:
        link, tick = DroneLink(node, endpoint, _CAMERAS), Every(0.02)
        while not stop.is_set():
            select.select([link.telemetry.socket], [], [], max(0, tick.next - time.monotonic()))
            link.listen()
            if tick.due(now := time.monotonic()):
                telemetry, packets = link.take_telemetry()
                notes["packets"] += [int.from_bytes(packet) for _, packet in packets]
                if telemetry and telemetry.autopilot == STATE:
                    notes["telemetry"].append(now)
                for name, frame in link.take_frames().items():
                    if now - frame.time < FRESH_S:
                        notes[name].append(now)
                link.send(Command(), now)


def start(end, keys, endpoint, notes, stack):
    """In a thread, until the stack closes."""
    thread = threading.Thread(target=end, args=(keys, endpoint, stop := threading.Event(), notes))
    thread.start()
    stack.callback(thread.join)
    stack.callback(stop.set)


def wait_after(moment, times):
    return next((each - moment for each in times if each > moment), float("inf"))


if __name__ == "__main__":
    name, folder, host = sys.argv[1:]
    noted, stopped = defaultdict(list), stop_on_signal()
    print("running", flush=True)
    {"drone": drone, "ground": ground}[name](Path(folder), Endpoint(host=host, port=5710), stopped, noted)
    print(json.dumps(noted))
