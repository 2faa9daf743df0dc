"""The real services, the cockpit and the recorder, flying the simulated drone."""

import os
import tempfile
import threading
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.errors import AlightError
from alight.geometry import Vector
from alight.link.frames import pack
from alight.link.messages import PackedFrame
from alight_tools.bench import relay
from alight_tools.bench.row import Row, at_most
from alight_tools.debrief.replay import replay
from alight_tools.live.demo import Demo, DemoPlan
from alight_tools.live.room import Room
from basestation.assistant.models import Models
from basestation.cockpit.window import has_display
from basestation.display import Display
from basestation.messages import Phase
from basestation.recording.format import Traffic
from basestation.recording.reader import Recording
from companion.autopilot.ned import flip

_LANDINGS, _FRAMES_PER_S, _FLOOR = 4, 60, "bare pyzmq and pymavlink"


class _Watched(Demo):
    """A demo that notes when things happen, and restarts the base station before its last flight."""

    def __init__(self, plan: DemoPlan, room: Room, stack: ExitStack) -> None:
        self.began, self.firsts = time.monotonic(), dict[str, float]()
        self.moves: list[tuple[float, Vector]] = []
        self.loads: list[tuple[float, dict[str, float]]] = []  # while flying: the time, and each program's CPU seconds
        super().__init__(plan, room, stack)

    def _watch(self, display: Display) -> None:
        now, phase, landings = time.monotonic(), display.output.phase, len(self._referee.landings)
        if self._pilot and (not self.moves or self._pilot.stick != self.moves[-1][1]):
            self.moves.append((now, self._pilot.stick))
        restarted = display.output.time > self.firsts.get("killed", np.inf)
        events = {
            "ready": display.output.ready,
            "lifted": self._referee.lifted_at,
            "again": restarted and display.output.ready,
        }
        self.firsts = {name: now for name, happened in events.items() if happened} | self.firsts
        if landings < _LANDINGS - 1 and phase is Phase.FLYING and (not self.loads or now - self.loads[-1][0] > 1):
            self.loads.append((now, self._services.cpu_s()))
        if landings == _LANDINGS - 1 and display.output.ready and "killed" not in self.firsts:
            self._services.kill("basestation")
            self.firsts["killed"] = time.monotonic()
            self._services.start("basestation")


def measure(models: Path | None, footage: Path | None) -> Iterator[Row]:
    if not has_display():
        os.environ["SDL_VIDEODRIVER"] = "offscreen"
    with tempfile.TemporaryDirectory(prefix="alight-bench-") as name:
        with ExitStack() as stack:
            room = Room(Path(name), gamepad=False, models=str(Models(models).folder.absolute()))
            demo = _Watched(DemoPlan(Path(name), window=True, landings=_LANDINGS, seed=8), room, stack)
            result = demo.run(threading.Event())
        recordings = [Recording(Path(path)) for path in result["recordings"]]
        frame_s, stick_s = (
            np.concatenate(each) for each in zip(*(_delays(r, demo.moves) for r in recordings), strict=True)
        )
        frames = (
            _real_frames(footage)
            if footage
            else [
                t.frames["front"] for t, o in recordings[0].steps() if "front" in t.frames and o.phase is Phase.FLYING
            ]
        )
        size = float(np.mean([len(frame.depth) + len(frame.color) for frame in frames]))
        frame_floor, stick_floor = (
            1000 * np.percentile(each, 99) for each in relay.delays([bytes(int(size)), bytes(100)])
        )
        yield at_most(
            "Frame to wire, 99th percentile", 1000 * np.percentile(frame_s, 99), "ms", 40, frame_floor, _FLOOR
        )
        yield at_most(
            "Stick to wire, 99th percentile", 1000 * np.percentile(stick_s, 99), "ms", 25, stick_floor, _FLOOR
        )

        (began, before), (ended, after) = demo.loads[0], demo.loads[-1]
        load = {program: 100 * (after[program] - before[program]) / (ended - began) for program in after}
        memory = {program: max(each[program] for each in result["memory_mb"]) for program in load}
        yield at_most("Companion's CPU", load["companion"], "% of a core", 15)
        yield at_most("Companion's memory", memory["companion"], "MB", 150)
        yield at_most(
            f"Two cameras, {'recorded' if footage else 'simulated'} frames", size * 8e-6 * _FRAMES_PER_S, "Mbit/s", 10
        )
        yield at_most("Base station's memory", memory["basestation"], "MB", 600)
        yield at_most("Base station, restart to ready", demo.firsts["again"] - demo.firsts["killed"], "s", 3)
        yield at_most("Demo, start to ready", demo.firsts["ready"] - demo.began, "s", 10)
        yield at_most("Demo, start to lift-off", demo.firsts["lifted"] - demo.began, "s", 10)
        yield at_most("Cockpit's CPU at 30 frames/s", load["cockpit"], "% of a core", 100)

        replay(recordings[0].path)
        began = time.perf_counter()
        speed = sum(replay(each.path)["duration_s"] for each in recordings) / (time.perf_counter() - began)
        yield Row("Replay", speed, "x real time", None, "", "at least 10", speed >= 10)


def _delays(recording: Recording, moves: list[tuple[float, Vector]]) -> tuple[list[float], list[float]]:
    """A setpoint on the wire is traced to its tick by its velocity, so only ticks that changed it are counted."""
    mav, sent = mavlink.MAVLink(None), list[tuple[float, bytes]]()
    for traffic in recording.messages(Traffic):
        for when, packet in traffic.packets:
            if (m := mav.decode(bytearray(packet))).get_msgId() == mavlink.MAVLINK_MSG_ID_SET_POSITION_TARGET_LOCAL_NED:
                sent.append((when, _key(flip((m.vx, m.vy, m.vz)))))
    steps = [(tick, output) for tick, output in recording.steps() if output.phase is Phase.FLYING]
    frame_s, stick_s, moved_at = [], [], {stick: when for when, stick in moves}
    for n, (tick, output) in enumerate(steps[1:], 1):
        # A command that the next overtook never reaches the wire, but that next one used its frame too.
        old = _key(steps[n - 1][1].command.velocity)
        new = {_key(later.command.velocity) for _, later in steps[n : n + 10]} - {old}
        on_wire = (when for when, key in sent[bisect(sent, (tick.time,)) :][:20] if key in new)
        if _key(output.command.velocity) != old and (out_at := next(on_wire, None)):
            frame_s += [out_at - frame.time for frame in tick.frames.values()]
            if output.stick != steps[n - 1][1].stick and 0 < out_at - moved_at.get(output.stick, 0) < 1:
                stick_s.append(out_at - moved_at[output.stick])
    return frame_s, stick_s


def _key(velocity: Vector) -> bytes:
    return (np.array(velocity, np.float32) + 0).tobytes()


def _real_frames(footage: Path) -> list[PackedFrame]:
    from companion.cameras.camera import CameraError
    from companion.cameras.realsense import RealSense

    camera = RealSense(recording=footage)
    try:
        camera.start()
        frames = [pack(frame) for _ in range(10) if (frame := camera.read(1.0))]
        camera.stop()
    except CameraError as error:
        raise AlightError(str(error)) from error
    if not frames:
        raise AlightError(f"{footage} holds no depth and colour frames. Name a RealSense recording.")
    return frames
