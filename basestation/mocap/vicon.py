"""Vicon Tracker's UDP object stream."""

import math
import socket
import struct
import time
from collections import deque
from collections.abc import Iterator

from alight.errors import AlightError
from alight.geometry import Quaternion, Vector, quaternion_from_euler
from basestation.config import MocapConfig
from basestation.messages import Sample

HEADER = struct.Struct("<IB")  # frame number, item count
ITEM = struct.Struct("<BH24s6d")  # id, size, name, millimetres, radians about x, then the new y, then the new z
_READS = 256
_CLOCK_FRAMES, _LEAST_CLOCK_FRAMES = 200, 20
_MOST_DELAY_S = 0.1


def parse(datagram: bytes) -> Iterator[tuple[int, str, Vector, Quaternion]]:
    """The frame number, name, position and attitude of each whole, finite item."""
    if len(datagram) < HEADER.size:
        return
    number, count = HEADER.unpack_from(datagram)
    count = min(count, (len(datagram) - HEADER.size) // ITEM.size)
    for _, _, name, *values in ITEM.iter_unpack(datagram[HEADER.size :][: count * ITEM.size]):
        if all(abs(value) < 1e6 for value in values):
            x, y, z, rx, ry, rz = values
            # Rx Ry Rz is the inverse of aviation's Rz Ry Rx with the angles negated.
            qx, qy, qz, qw = quaternion_from_euler(-rx, -ry, -rz).tolist()
            yield (
                number,
                name.split(b"\0")[0].decode(errors="replace"),
                (x / 1000, y / 1000, z / 1000),
                (-qx, -qy, -qz, qw),
            )


class FrameClock:
    """Times frames by their numbers, since jitter in their arrival would turn into false velocity."""

    def __init__(self) -> None:
        self._frames: deque[tuple[int, float]] = deque(maxlen=_CLOCK_FRAMES)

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
        return min(arrived, max(estimate, arrived - _MOST_DELAY_S))


class Vicon:
    def __init__(self, config: MocapConfig) -> None:
        self._name, self._clock = config.object, FrameClock()
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        try:
            self.socket.bind((config.host, config.port))
        except OSError as error:
            self.socket.close()
            raise AlightError(
                f"Cannot listen for Vicon on {config.host}:{config.port}: {error.strerror}. "
                "mocap.host must be an address of this machine, and the port must be free."
            ) from error

    def close(self) -> None:
        self.socket.close()

    def receive(self) -> list[Sample]:
        samples = []
        for _ in range(_READS):
            try:
                datagram = self.socket.recv(2048)
            except BlockingIOError:
                break
            for number, name, position, attitude in parse(datagram):
                if name == self._name:
                    samples.append(
                        Sample(time=self._clock.time_of(number, time.monotonic()), position=position, attitude=attitude)
                    )
        return samples
