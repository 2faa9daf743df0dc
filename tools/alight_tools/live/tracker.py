"""A simulated Vicon Tracker, and the ways in which one fails."""

import math
import socket
from collections.abc import Set

from numpy.random import Generator

from alight.geometry import Array, euler_from_quaternion, quaternion_from_euler
from basestation.mocap.config import MocapConfig
from basestation.mocap.datagram import pack
from basestation.mocap.receiver import TRACKER_PORT

_NOISE_M, _NOISE_RAD = 0.0003, 0.002


class Tracker:
    """The simulated Vicon, which sends its UDP object stream."""

    def __init__(self, config: MocapConfig, rng: Generator) -> None:
        self._config, self._rng = config, rng
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._shown: tuple[Array, Array] | None = None

    def close(self) -> None:
        self._socket.close()

    def report(self, number: int, position: Array, attitude: Array, faults: Set[str]) -> None:
        roll, pitch, yaw = self._rng.normal(euler_from_quaternion(attitude), _NOISE_RAD)
        position = self._rng.normal(position, _NOISE_M)
        if "pose-jump" in faults:
            position[1] += 0.8
        if "pose-other" in faults:  # a spare drone on the floor
            position = self._rng.normal((2.6, -1.0, 0.0), _NOISE_M)
        if "pose-zero" in faults:
            position, roll, pitch, yaw = position * 0, 0.0, 0.0, 0.0
        if not ("pose-frozen" in faults and self._shown):
            self._shown = position, quaternion_from_euler(roll, pitch, yaw + math.pi * ("pose-flip" in faults))
        if "pose" not in faults and self._shown:
            address = self._config.host, self._config.port or TRACKER_PORT
            self._socket.sendto(pack(number, self._config.object, *self._shown), address)
