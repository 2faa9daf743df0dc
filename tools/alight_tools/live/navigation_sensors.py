"""The sensors by which a SITL on the MuJoCo quadrotor navigates without motion capture, and their faults."""

import math
from collections.abc import Set

import numpy as np
from numpy.random import Generator

from alight.geometry import Array

# Chosen to be like a plain receiver and a small flow sensor; none was measured on a device.
_WANDER_M, _WANDER_S = 0.7, 60.0
_FLOW_NOISE_RAD_PER_S, _FLOW_SCALE_ERROR = 0.05, 0.02
_RANGE_NOISE_M = 0.02
FLOW_PERIOD_S = 0.04
_GPS_FAULTS_M = {"gps-jump": 2.0, "gps-glitch": 18.0}  # to the east


class GaussMarkov:
    """A horizontal vector that wanders about zero, with a standard deviation and a memory."""

    def __init__(self, deviation: float, memory_s: float, rng: Generator) -> None:
        self._deviation, self._memory_s, self._rng = deviation, memory_s, rng
        self.value = rng.normal(0, deviation, 2)

    def step(self, seconds: float) -> Array:
        kept = math.exp(-seconds / self._memory_s)
        self.value = kept * self.value + self._rng.normal(0, self._deviation * math.sqrt(1 - kept**2), 2)
        return self.value


class Gps:
    """SITL's own GPS has no horizontal error, so the error is added to the position that SITL is told."""

    def __init__(self, faults: Set[str], rng: Generator) -> None:
        self._faults = faults
        self._wander = GaussMarkov(_WANDER_M, _WANDER_S, rng)

    def error_ne_m(self, seconds: float) -> Array:
        """North and east, after this much more time."""
        east_m = sum(metres for name, metres in _GPS_FAULTS_M.items() if name in self._faults)
        return self._wander.step(seconds) + np.array([0.0, east_m])


class FlowSensor:
    """A MAVLink flow sensor and a rangefinder at the IMU. Unlike SITL's own, they see the platforms."""

    def __init__(self, frame_s: float, rng: Generator) -> None:
        self._frames_per_period = round(FLOW_PERIOD_S / frame_s)
        self._rng = rng
        self._scale = rng.normal(1, _FLOW_SCALE_ERROR, 2)
        self._rates: list[tuple[float, float]] = []

    def measure_range(self, true_m: float) -> float:
        return true_m + self._rng.normal(0, _RANGE_NOISE_M)

    def see(self, gyro: list[float], velocity: list[float], range_m: float) -> None:
        """One frame's true motion, in the body's forward, right and down."""
        self._rates.append((gyro[0] - velocity[1] / range_m, gyro[1] + velocity[0] / range_m))

    def take_counts(self) -> tuple[int, int] | None:
        """OPTICAL_FLOW's flow_x and flow_y, once a period has passed. ArduPilot multiplies them by that period."""
        if len(self._rates) < self._frames_per_period:
            return None
        rates = self._rng.normal(np.mean(self._rates, axis=0) * self._scale, _FLOW_NOISE_RAD_PER_S)
        self._rates.clear()
        x, y = np.clip(rates / FLOW_PERIOD_S, -1000, 1000)
        return round(x), round(y)
