"""How an autopilot's own estimate drifts from the truth, and how that moves the drone."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from alight.geometry import Array

_POSITION_LOOP_S = 1.0  # ArduPilot's position controller has a gain of 1 a second
_HEIGHT_SIGMA_MPS, _HEIGHT_TIME_S, _BAROMETER_DRIFT_MPS = 0.015, 0.5, 0.002


class DriftModel(NamedTuple):
    """The horizontal errors of one source of position. Each sigma is for one axis."""

    velocity_sigma_mps: float  # of the velocity's error, which the position integrates
    velocity_time_s: float  # for which that error is correlated
    bias_sigma_mps: float = 0.0  # steady through a flight
    scale_errors: tuple[float, float] = (0.0, 0.0)  # the range of the share by which it misjudges a distance
    wander_sigma_mps: float = 0.0  # of the corrections to its position, which its velocity does not show
    wander_time_s: float = 1.0
    yaw_sigma_rad: float = 0.0  # of the compass against the frame of the positions


# Fitted to ArduCopter 4.6.2 SITL's drift over 3, 10 and 60 s. docs/simulator.md compares them.
FLOW = DriftModel(0.02, 0.5, bias_sigma_mps=0.002, scale_errors=(0.0, 0.02))
POOR_FLOW = DriftModel(0.025, 1.0, bias_sigma_mps=0.004, scale_errors=(0.04, 0.11))
GPS = DriftModel(0.03, 0.5, wander_sigma_mps=0.045, yaw_sigma_rad=math.radians(3))
RTK = DriftModel(0.012, 0.3, yaw_sigma_rad=math.radians(3))


class Drift:
    """One flight's errors, each as the estimate less the truth. Height is the barometer's."""

    def __init__(self, model: DriftModel, rng: Generator) -> None:
        self.position_error, self.velocity_error = np.zeros(3), np.zeros(3)
        self.yaw_error = rng.normal(0, model.yaw_sigma_rad)
        self._rng = rng
        self._scale = rng.uniform(*model.scale_errors) * rng.choice((-1, 1)) * np.array([1.0, 1.0, 0.0])
        self._bias = np.append(rng.normal(0, model.bias_sigma_mps, 2), rng.choice((-1, 1)) * _BAROMETER_DRIFT_MPS)
        # Two rows of Ornstein-Uhlenbeck noise: the velocity's error, and the corrections.
        velocity, wander = model.velocity_sigma_mps, model.wander_sigma_mps
        self._sigmas = np.array([(velocity, velocity, _HEIGHT_SIGMA_MPS), (wander, wander, 0.0)])
        self._times_s = np.array([(model.velocity_time_s,) * 2 + (_HEIGHT_TIME_S,), (model.wander_time_s,) * 3])
        self._noise = self._sigmas * rng.standard_normal((2, 3))
        self._chase = np.zeros(3)

    @property
    def unasked_velocity(self) -> Array:
        """What the drone truly does beyond its command, since the autopilot holds the estimate to that command."""
        return self._chase - self.velocity_error

    def step(self, elapsed_s: float, true_velocity: Array) -> None:
        kept = np.exp(-elapsed_s / self._times_s)
        self._noise = kept * self._noise + self._sigmas * np.sqrt(1 - kept**2) * self._rng.standard_normal((2, 3))
        error, correction = self._noise
        self.velocity_error = error + self._bias + self._scale * true_velocity
        self.position_error = self.position_error + (self.velocity_error + correction) * elapsed_s
        self._chase += (-correction - self._chase) * elapsed_s / _POSITION_LOOP_S
