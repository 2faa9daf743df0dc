"""The format of Vicon Tracker's UDP object stream."""

import struct
from collections.abc import Iterator

from alight.geometry import Array, Quaternion, Vector, euler_from_quaternion, quaternion_from_euler

_HEADER = struct.Struct("<IB")  # frame number, item count
_ITEM = struct.Struct("<BH24s6d")  # id, size, name, millimetres, radians about x, then the new y, then the new z
_MIN_BYTES = 256
NO_OBJECTS = _HEADER.pack(0, 0)

# Rx Ry Rz is the inverse of aviation's Rz Ry Rx with the angles negated.


def _items(datagram: bytes) -> Iterator[tuple[int, str, list[float]]]:
    if len(datagram) < _HEADER.size:
        return
    number, count = _HEADER.unpack_from(datagram)
    count = min(count, (len(datagram) - _HEADER.size) // _ITEM.size)
    for _, _, name, *values in _ITEM.iter_unpack(datagram[_HEADER.size :][: count * _ITEM.size]):
        yield number, name.split(b"\0")[0].decode(errors="replace"), values


def names(datagram: bytes) -> list[str]:
    """Of every item, also of one that is occluded."""
    return [name for _, name, _ in _items(datagram)]


def parse(datagram: bytes) -> Iterator[tuple[int, str, Vector, Quaternion]]:
    """The frame number, name, position in metres and attitude of each whole, finite item that is not all zero."""
    for number, name, values in _items(datagram):
        if any(values[:3]) and all(abs(value) < 1e6 for value in values):
            x, y, z, rx, ry, rz = values
            qx, qy, qz, qw = quaternion_from_euler(-rx, -ry, -rz).tolist()
            yield number, name, (x / 1000, y / 1000, z / 1000), (-qx, -qy, -qz, qw)


def pack(number: int, name: str, position: Array | Vector, attitude: Array | Quaternion) -> bytes:
    x, y, z, w = attitude
    values = [1000.0 * float(metres) for metres in position] + [
        -angle for angle in euler_from_quaternion((-x, -y, -z, w))
    ]
    return (_HEADER.pack(number, 1) + _ITEM.pack(0, _ITEM.size - 3, name.encode(), *values)).ljust(_MIN_BYTES, b"\0")
