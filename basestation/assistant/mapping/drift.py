"""Follows the sideways drift of the pose, with a Kalman filter on what the cameras see."""

import math
from collections import deque

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.cloud import Cloud
from basestation.assistant.mapping.moments import principal_axis
from basestation.assistant.mapping.rims import Fit, RimMap, find_rims

# The state. Its first part leads from the pose's frame to one that is fixed to the ground; the rest make that change.
_OFFSET = slice(0, 2)
_QUICK, _SLOW = slice(2, 4), slice(4, 6)  # errors of the velocity
_SCALE, _TURN = 6, 7  # errors in the length and the direction of each move, as from optical flow and a compass
_WANDER = 8  # the share of the position's disagreement with the velocity that is the position's fault, as with GPS
_SIGMAS = np.array([0.0, 0.0, 0.025, 0.025, 0.02, 0.02, 0.04, 0.03, 0.7])
_TIMES_S = np.array([math.inf, math.inf, 0.7, 0.7, 20.0, 20.0, 300.0, 300.0, 300.0])
_LIMITS = np.array([math.inf, math.inf, 0.1, 0.1, 0.08, 0.08, 0.15, 0.15, 1.0])  # so that no false match runs away
_SUSPICION_SIGMA = 0.15
_HISTORY = 128  # steps, which is longer than a frame lives
_SMOOTHING_S = 0.5
_CARRIED_S, _FADING_S = 1.5, 0.5  # without rims, the errors are carried on for as long as a touchdown takes, then fade
_MIN_CROSSING = 0.06
_MIN_INFORMATION = 2500.0  # a frame that fixes the offset to 2 cm


class DriftFilter:
    """Estimates `offset`, which added to a position gives one that does not drift."""

    def __init__(self) -> None:
        self._state, self._covariance = np.zeros(len(_SIGMAS)), np.diag(_SIGMAS**2)
        self._rims = RimMap()
        self._predicted: deque[tuple[float, Array]] = deque(maxlen=_HISTORY)  # each step's time, and its part of offset
        self._wander_mps = np.zeros(2)
        self._fixed_at = -math.inf

    @property
    def offset(self) -> Array:
        return self._state[_OFFSET].copy()

    @property
    def sigma_m(self) -> float:
        """Of the offset, along the axis on which it is less sure. It grows while no rim is in view."""
        return math.sqrt(self._covariance.diagonal()[_OFFSET].max())

    def velocity_error(self, velocity: Array) -> Array:
        """What to add to a reported velocity."""
        state = self._state
        return state[_QUICK] + state[_SLOW] + state[_SCALE] * velocity[:2] + state[_TURN] * _to_the_left(velocity)

    @property
    def creep_mps(self) -> Array:
        """How the drone moves over the ground while its pose stands still."""
        return self._state[_QUICK] + self._state[_SLOW] + self._wander_mps

    def suspect_wander(self) -> None:
        """Take the position to be at fault where it disagrees with the velocity, as far as frames have left it open."""
        column = self._covariance[:, _WANDER]
        gain = column / (column[_WANDER] + _SUSPICION_SIGMA**2)
        self._state = self._state + gain * (1 - self._state[_WANDER])
        self._covariance = self._covariance - np.outer(gain, column)

    def predict(self, time: float, elapsed_s: float, moved: Array, disagreement: Array) -> None:
        """`disagreement` is the velocity less the one that the position shows, both over this step."""
        if time - self._fixed_at > _CARRIED_S:  # they may have been learned from something that moved
            self._state[_QUICK.start : _WANDER] *= math.exp(-elapsed_s / _FADING_S)
        kept = np.exp(-elapsed_s / _TIMES_S)
        transition = np.diag(kept)
        transition[_OFFSET, _QUICK] = transition[_OFFSET, _SLOW] = elapsed_s * np.eye(2)
        transition[_OFFSET, _SCALE] = moved
        transition[_OFFSET, _TURN] = _to_the_left(moved)
        transition[_OFFSET, _WANDER] = disagreement * elapsed_s
        before, self._state = self._state, transition @ self._state
        self._covariance = transition @ self._covariance @ transition.T + np.diag(_SIGMAS**2 * (1 - kept**2))
        self._predicted.append((time, (self._state - before)[_OFFSET]))
        self._wander_mps += (self._state[_WANDER] * disagreement - self._wander_mps) * min(elapsed_s / _SMOOTHING_S, 1)

    def since(self, time: float) -> Array:
        """By how much the offset has grown since a time in the last second."""
        grown = np.zeros(2)
        for then, step in reversed(self._predicted):
            if then <= time:
                break
            grown += step
        return grown

    def correct(self, cloud: Cloud, noise_at_1m: float, lift_m: float) -> Fit | None:
        """Take in a levelled frame. `lift_m` leads from its heights to the map's. None if it showed too little."""
        rims, time = find_rims(cloud, noise_at_1m), cloud.frame.time
        since = self.since(time)
        fit = self._rims.fit(rims, np.array([*(self._state[_OFFSET] - since), lift_m]), time)
        _update(self._state, self._covariance, fit.information, fit.pull)
        self._rims.add(rims, np.array([*(self._state[_OFFSET] - since), lift_m]), time)
        if fit.information.trace() < _MIN_INFORMATION:
            return None
        self._fixed_at = time
        return fit


def _to_the_left(vector: Array) -> Array:
    return np.array([-vector[1], vector[0]])


@njit(cache=True, nogil=True)
def _update(state: Array, covariance: Array, information: Array, pull: Array) -> None:
    """The Kalman update for a measured offset, along each of the measurement's two axes in turn."""
    angle, strong, weak = principal_axis(information[0, 0], information[0, 1], information[1, 1])
    x, y = math.cos(angle), math.sin(angle)
    if strong > 0:
        _update_along(state, covariance, x, y, (x * pull[0] + y * pull[1]) / strong, 1 / strong)
    if weak > _MIN_CROSSING * strong:  # parallel rims say nothing of a slide along them, whatever their noise suggests
        _update_along(state, covariance, -y, x, (x * pull[1] - y * pull[0]) / weak, 1 / weak)


@njit(cache=True, nogil=True)
def _update_along(state: Array, covariance: Array, x: float, y: float, residual: float, variance: float) -> None:
    """Corrects in this direction alone. Otherwise two rims a degree apart would seem to show a slide along them."""
    seen = covariance[:, 0] * x + covariance[:, 1] * y
    total = seen[0] * x + seen[1] * y + variance
    gain = seen / total
    for first in range(0, _SCALE, 2):
        along = gain[first] * x + gain[first + 1] * y
        gain[first], gain[first + 1] = along * x, along * y
    for row in range(len(state)):
        state[row] = min(max(state[row] + gain[row] * residual, -_LIMITS[row]), _LIMITS[row])
        for column in range(row + 1):  # Joseph's form, which holds for any gain; mirrored, so that it stays symmetric
            covariance[row, column] += (total * gain[row] - seen[row]) * gain[column] - gain[row] * seen[column]
            covariance[column, row] = covariance[row, column]
