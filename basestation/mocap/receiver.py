"""Receives one object's poses."""

import importlib.util
import math
import socket
import subprocess
import sys
import time
from collections import deque

from alight.errors import AlightError
from alight.every import Every
from basestation.messages import Sample
from basestation.mocap.config import MocapConfig, Placement
from basestation.mocap.datagram import parse

TRACKER_PORT = 51001
_READS, _MOST_NAMES = 256, 8
_CLOCK_FRAMES, _LEAST_CLOCK_FRAMES = 200, 20
_MOST_DELAY_S = 0.1


class FrameClock:
    """Times frames by their numbers, since jitter in their arrival would turn into false velocity."""

    def __init__(self) -> None:
        self._frames: deque[tuple[int, float]] = deque(maxlen=_CLOCK_FRAMES)
        self._late_since = math.inf

    def time_of(self, number: int, arrived: float) -> float:
        frames = self._frames
        if frames and not -_LEAST_CLOCK_FRAMES < number - frames[-1][0] < _CLOCK_FRAMES:
            frames.clear()  # Tracker restarted
        frames.append((number, arrived))
        if len(frames) < _LEAST_CLOCK_FRAMES or number <= frames[0][0]:
            return arrived
        # Delay only ever adds, so the line through the promptest frame of each end is the true clock.
        rough = (arrived - frames[0][1]) / (number - frames[0][0])
        ordered, third = list(frames), len(frames) // 3
        (early, began), (late, ended) = (
            min(part, key=lambda f: f[1] - rough * f[0]) for part in (ordered[:third], ordered[-third:])
        )
        estimate = ended + (number - late) * (ended - began) / (late - early) if late > early else math.inf
        # A late burst was queued and keeps its true times. Frames that stay late mean that the numbering paused.
        self._late_since = min(self._late_since, arrived) if arrived - estimate > _MOST_DELAY_S else math.inf
        if arrived - self._late_since > _MOST_DELAY_S:
            frames.clear()
            self._late_since = math.inf
        return min(arrived, estimate)


class MocapReceiver:
    def __init__(self, config: MocapConfig) -> None:
        self._config, self._placement, self._clock = config, Placement(config), FrameClock()
        self._bridge: subprocess.Popen[bytes] | None = None
        self._restart, self._names = Every(1.0), set[str]()
        if config.system != "udp" and not importlib.util.find_spec("motioncapture"):
            raise AlightError(f'mocap.system is "{config.system}", which needs the `vicon` extra. Install it.')
        host, port = (config.host, config.port or TRACKER_PORT) if config.system == "udp" else ("127.0.0.1", 0)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        try:
            self.socket.bind((host, port))
        except OSError as error:
            self.socket.close()
            raise AlightError(
                f"Cannot listen for Vicon on {host}:{port}: {error.strerror}. "
                "mocap.host must be an address of this machine, and the port must be free."
            ) from error

    def close(self) -> None:
        if self._bridge:
            self._bridge.kill()
            self._bridge.wait()
        self.socket.close()

    def receive(self) -> list[Sample]:
        if self._config.system != "udp" and self._restart.due(time.monotonic()):
            self._keep_bridge_running()
        samples = []
        for _ in range(_READS):
            try:
                datagram = self.socket.recv(2048)
            except BlockingIOError:
                break
            for number, name, position, attitude in parse(datagram):
                if len(self._names) < _MOST_NAMES:
                    self._names.add(name)
                if name == self._config.object:
                    samples.append(
                        self._placement.sample(self._clock.time_of(number, time.monotonic()), position, attitude)
                    )
        return samples

    def take_names(self) -> list[str]:
        """Of the objects reported since the last call."""
        names, self._names = sorted(self._names), set()
        return names

    def _keep_bridge_running(self) -> None:
        if not self._bridge or self._bridge.poll() is not None:
            config = self._config
            server = f"{config.host}:{config.port}" if config.port else config.host
            arguments = config.system, server, str(self.socket.getsockname()[1])
            self._bridge = subprocess.Popen(
                [sys.executable, "-m", "basestation.mocap.bridge", *arguments], stdout=subprocess.DEVNULL
            )
