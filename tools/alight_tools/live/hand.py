"""A technician's hands, carrying the simulated drone as `alight calibrate` asks."""

import math
import sys
import threading
from collections.abc import Callable

import numpy as np

from alight.geometry import Array, ramp

Hand = Callable[[float], tuple[Array, Array]]  # from the time, the drone's position and its roll, pitch and yaw

# Beside the platforms of the paper's arena: x, y, z, roll, pitch, yaw.
_STATIONS = np.array(
    [
        (0.7, 0.7, 0, 0, 0, 0),
        (1.7, 0.7, 0, 0, 0, 0),
        (0.7, 1.7, 0, 0, 0, 0),
        (0.7, 1.7, 0, 0, 0, math.pi),
        (0.7, 1.7, 1, 0, 0, math.pi),
        (0.7, 1.7, 1, 0, 0.5, math.pi),
    ]
)
_MOVE_S, _REST_S = 1.5, 2.0


def through_the_stations(seconds: float) -> tuple[Array, Array]:
    """What `calibrate axes` asks for. It rests at the first until time 0, and at the last for good."""
    index, into = divmod(max(seconds, 0.0), _MOVE_S + _REST_S)
    here, there = (_STATIONS[min(int(index) + n, len(_STATIONS) - 1)] for n in (0, 1))
    pose = here + (there - here) * (1 - math.cos(math.pi * ramp(into, 0, _MOVE_S))) / 2
    return pose[:3], pose[3:]


def waving(seconds: float) -> tuple[Array, Array]:
    """What `calibrate cameras` asks for: over a platform at the origin, swaying, tilting and turning."""
    sway = np.sin(seconds * np.array([1.3, 1.7, 0.9, 2.3, 1.9, 0.55]))
    pose = sway * (0.15, 0.12, 0.12, 0.14, 0.18, 1.3) + (0, 0, 1.1, 0, 0, 0)
    return pose[:3], pose[3:]


def for_calibrating(what: str) -> Hand:
    if what == "cameras":
        return waving
    print("Press Enter here once `alight calibrate axes` asks for its second step.", file=sys.stderr)
    pressed, began = threading.Thread(target=sys.stdin.readline, daemon=True), 0.0
    pressed.start()

    def waiting(now: float) -> tuple[Array, Array]:
        nonlocal began
        began = now if pressed.is_alive() else began
        return through_the_stations(now - began)

    return waiting
