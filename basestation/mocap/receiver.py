"""Receives one object's poses."""

import importlib.util
import math
import subprocess
import sys
import time
from collections import deque

from alight.errors import AlightError
from alight.every import Every
from basestation.messages import Sample
from basestation.mocap.bridge import USUAL_PORTS
from basestation.mocap.config import MocapConfig, Placement
from basestation.mocap.datagram import names, parse
from basestation.mocap.listener import Listener

TRACKER_PORT = 51001
_MAX_NAMES = 8
_SILENT_S = 0.5
_CLOCK_FRAMES, _MIN_CLOCK_FRAMES = 200, 20
_MAX_DELAY_S = 0.1


class FrameClock:
    """Times frames by their numbers, since jitter in their arrival would turn into false velocity."""

    def __init__(self) -> None:
        self._frames: deque[tuple[int, float]] = deque(maxlen=_CLOCK_FRAMES)
        self._late_since = math.inf

    def time_of(self, number: int, arrived: float) -> float:
        frames = self._frames
        if frames and not -_MIN_CLOCK_FRAMES < number - frames[-1][0] < _CLOCK_FRAMES:
            frames.clear()  # Tracker restarted
        frames.append((number, arrived))
        if len(frames) < _MIN_CLOCK_FRAMES or number <= frames[0][0]:
            return arrived
        # Delay only ever adds, so the line through the promptest frame of each end is the true clock.
        rough = (arrived - frames[0][1]) / (number - frames[0][0])
        ordered, third = list(frames), len(frames) // 3
        (early, began), (late, ended) = (
            min(part, key=lambda f: f[1] - rough * f[0]) for part in (ordered[:third], ordered[-third:])
        )
        estimate = ended + (number - late) * (ended - began) / (late - early) if late > early else math.inf
        # A late burst was queued and keeps its true times. Frames that stay late mean that the numbering paused.
        self._late_since = min(self._late_since, arrived) if arrived - estimate > _MAX_DELAY_S else math.inf
        if arrived - self._late_since > _MAX_DELAY_S:
            frames.clear()
            self._late_since = math.inf
        return min(arrived, estimate)


class MocapReceiver:
    """Gives the configured object's poses in the arena's frame, and says why when there are none."""

    def __init__(self, config: MocapConfig) -> None:
        self._config, self._placement, self._clock = config, Placement(config), FrameClock()
        self._port = config.port or USUAL_PORTS.get(config.system, TRACKER_PORT)
        self._bridge: subprocess.Popen[bytes] | None = None
        self._restart = Every(1.0)
        self._tracked_at: dict[str, float] = {}
        self._frame_at = self._pose_at = -math.inf
        self._object_exists = False
        if config.system != "udp" and not importlib.util.find_spec("motioncapture"):
            raise AlightError(
                f'mocap.system is "{config.system}", which needs the `vicon` extra. '
                "Install it, on Python 3.13 or older."
            )
        self._listener = Listener(config.host, self._port) if config.system == "udp" else Listener("127.0.0.1", 0)
        self.socket = self._listener.socket
        self.sockets = [self.socket]  # for the service to wait on

    def close(self) -> None:
        if self._bridge:
            self._bridge.kill()
            self._bridge.wait()
        self.socket.close()

    def receive(self) -> list[Sample]:
        if self._config.system != "udp" and self._restart.due(time.monotonic()):
            self._keep_bridge_running()
        samples = []
        for datagram in self._listener.receive():
            now = self._frame_at = time.monotonic()
            self._object_exists = self._object_exists or self._config.object in names(datagram)
            for number, name, position, attitude in parse(datagram):
                if name in self._tracked_at or len(self._tracked_at) < _MAX_NAMES:
                    self._tracked_at[name] = now
                if name == self._config.object:
                    self._pose_at = now
                    samples.append(self._placement.sample(self._clock.time_of(number, now), position, attitude))
        return samples

    def take_names(self) -> list[str]:
        """Of the objects tracked in the last half second."""
        since = time.monotonic() - _SILENT_S
        self._tracked_at = {name: at for name, at in self._tracked_at.items() if at > since}
        return sorted(self._tracked_at)

    def problem(self) -> str:
        """Why no poses come, and what to do. Empty while they do."""
        since, name = time.monotonic() - _SILENT_S, self._config.object
        if self._pose_at > since:
            return ""
        if self._frame_at <= since:
            return self._why_no_frames()
        if self._object_exists:
            return f'"{name}" is occluded or switched off. Uncover its markers, and bring it into the cameras\' view.'
        others = ", ".join(self.take_names())
        found = f"reports only: {others}" if others else "tracks no object"
        return f'The tracking system {found}. Check that "{name}" is enabled and in view, or correct mocap.object.'

    def _why_no_frames(self) -> str:
        system, host, port = self._config.system, self._config.host, self._port
        if system != "udp":
            return (
                f"The {system} server at {host}:{port} sends no frames. Check that it is live, "
                f"and check mocap.host and mocap.port (usually {USUAL_PORTS[system]})."
            )
        if other := self._listener.other_address:
            return f"A stream comes to {other}, but mocap.host is {host}. Correct that, or Tracker's address."
        if not self._listener.address_is_up():
            return f"This machine has no address {host}. Plug in the tracking network, or correct mocap.host."
        return f"Nothing comes to {host}:{port}. Enable Tracker's UDP object stream to there, and check the firewall."

    def _keep_bridge_running(self) -> None:
        if not self._bridge or self._bridge.poll() is not None:
            arguments = self._config.system, self._config.host, str(self._port), str(self.socket.getsockname()[1])
            self._bridge = subprocess.Popen(
                [sys.executable, "-m", "basestation.mocap.bridge", *arguments], stdout=subprocess.DEVNULL
            )


class NoReceiver:
    """Takes its place without motion capture, when the pose comes in the drone's telemetry."""

    sockets = ()

    def close(self) -> None:
        pass

    def receive(self) -> list[Sample]:
        return []

    def take_names(self) -> list[str]:
        return []

    def problem(self) -> str:
        return ""


def open_receiver(config: MocapConfig) -> MocapReceiver | NoReceiver:
    return NoReceiver() if config.system == "none" else MocapReceiver(config)
