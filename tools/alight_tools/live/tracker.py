"""A simulated Vicon Tracker."""

import socket

from numpy.random import Generator
from scipy.spatial.transform import Rotation

from alight.geometry import Array
from basestation.config import MocapConfig
from basestation.mocap.vicon import HEADER, ITEM

_DATAGRAM_BYTES = 256
_NOISE_MM, _NOISE_RAD = 0.3, 0.002


def datagram(number: int, name: str, millimetres: Array, attitude: Array) -> bytes:
    angles = Rotation.from_quat(attitude).as_euler("XYZ")
    item = ITEM.pack(0, ITEM.size - 3, name.encode(), *millimetres, *angles)
    return (HEADER.pack(number, 1) + item).ljust(_DATAGRAM_BYTES, b"\0")


class Tracker:
    def __init__(self, config: MocapConfig, rng: Generator) -> None:
        self._config, self._rng = config, rng
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def close(self) -> None:
        self._socket.close()

    def report(self, number: int, position: Array, attitude: Array) -> None:
        noisy = self._rng.normal(position * 1000, _NOISE_MM), self._rng.normal(attitude, _NOISE_RAD / 2)
        self._socket.sendto(datagram(number, self._config.object, *noisy), ("127.0.0.1", self._config.port))
