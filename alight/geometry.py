"""Rotations. Quaternions are x, y, z, w; Euler angles are aviation's roll, pitch, yaw in radians."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

# One rotation at a time in plain floats: several times quicker than scipy's Rotation, and no import on the drone.


def rotation_matrix(quaternion: Array | Quaternion) -> Array:
    x, y, z, w = map(float, quaternion)
    s = 2.0 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
        ]
    )


def quaternion_from_euler(roll: float, pitch: float, yaw: float) -> Array:
    cr, cp, cy = math.cos(roll / 2), math.cos(pitch / 2), math.cos(yaw / 2)
    sr, sp, sy = math.sin(roll / 2), math.sin(pitch / 2), math.sin(yaw / 2)
    return np.array(
        [
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        ]
    )


def euler_from_quaternion(quaternion: Array | Quaternion) -> Vector:
    m = rotation_matrix(quaternion)
    return math.atan2(m[2, 1], m[2, 2]), math.asin(clamp(-m[2, 0], -1.0, 1.0)), math.atan2(m[1, 0], m[0, 0])


def tilt(quaternion: Array | Quaternion) -> float:
    """The angle between the body's up and the arena's."""
    return math.acos(clamp(rotation_matrix(quaternion)[2, 2], -1.0, 1.0))


def wrap_angle(angle: float) -> float:
    return math.remainder(angle, math.tau)


def turned(vector: Array, angle: float) -> Array:
    """About the vertical, to the left."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([cos * vector[0] - sin * vector[1], sin * vector[0] + cos * vector[1], vector[2]])


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    """0 at `zero_at`, 1 at `one_at`, straight between and flat beyond."""
    return clamp((value - zero_at) / (one_at - zero_at), 0.0, 1.0)


def planar_norm(vector: Array | Vector) -> float:
    return math.hypot(vector[0], vector[1])


def limit_norm(vector: Array, limit: float) -> Array:
    norm = math.hypot(*vector)
    return vector * (limit / norm) if norm > limit else vector


def as_vector(values: Array) -> Vector:
    return float(values[0]), float(values[1]), float(values[2])


def as_quaternion(values: Array) -> Quaternion:
    return *as_vector(values), float(values[3])
