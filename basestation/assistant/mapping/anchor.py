"""Decides whether the pose drifts, and if it does, keeps the map fixed to the ground."""

import math

import numpy as np

from alight.geometry import Array, planar_norm
from basestation.assistant.cloud import Cloud
from basestation.assistant.mapping.drift import DriftFilter
from basestation.assistant.observation import Observation

_EVIDENCE_S = 3.0
_PLAIN_DRIFT_M, _ERROR_PER_M = 0.03, 0.025  # the second is for each metre flown, since no mount is quite true
_STILL_M, _STILL_S = 0.006, 1.0
_MIN_INFORMATION = 1000.0  # a frame that fixes the drift to 3 cm
_SEVERAL_THINGS_M = 0.5  # the spread of rims; those of one platform have less


class Anchor:
    """Leads from the pose's frame to the map's, in x and y.

    It takes the pose as true until the ground is plainly seen to move, so that motion capture loses nothing. From
    then on it follows the drift for the rest of the flight.
    """

    def __init__(self) -> None:
        self._filter = DriftFilter()
        self._offset_at_start: Array | None = None  # the filter's, when the drift became plain
        self._last: Observation | None = None
        self._last_offset, self._moved, self._flown = np.zeros(2), np.zeros(2), np.zeros(2)
        self._still_at, self._still_since, self._was_still = np.zeros(2), math.inf, False

    @property
    def drifts(self) -> bool:
        return self._offset_at_start is not None

    def shift(self, time: float = math.inf) -> Array:
        """What to add to a position: the latest, or one from this recent time."""
        if self._offset_at_start is None:
            return np.zeros(3)
        return np.append(self._filter.offset - self._filter.since(time) - self._offset_at_start, 0.0)

    def velocity_error(self, velocity: Array) -> Array:
        """What to add to a velocity."""
        return np.append(self._filter.velocity_error(velocity), 0.0) if self.drifts else np.zeros(3)

    @property
    def creep_mps(self) -> Array:
        """How the drone moves over the ground when it is told to stay."""
        return np.append(self._filter.creep_mps, 0.0) if self.drifts else np.zeros(3)

    def move(self, now: Observation) -> None:
        """Call in every step, before its frames."""
        self._filter.predict(now)
        if self._last and not self.drifts:
            kept = math.exp((self._last.time - now.time) / _EVIDENCE_S)
            self._moved *= kept
            self._flown = kept * self._flown + (now.position - self._last.position)[:2]
        self._last = now

    def look(self, cloud: Cloud, noise_at_1m: float, lift_m: float) -> None:
        """Take in a levelled frame. `lift_m` leads from its heights to the map's."""
        fit = self._filter.correct(cloud, noise_at_1m, lift_m)
        if self.drifts:
            return
        offset, time = self._filter.offset, cloud.frame.time
        step, self._last_offset = offset - self._last_offset, offset
        if np.trace(fit.information) < _MIN_INFORMATION:
            return
        self._moved += step
        error_m = _ERROR_PER_M * planar_norm(self._flown)
        if time < self._still_since or planar_norm(offset - self._still_at) > _STILL_M + error_m / 2:
            self._still_at, self._still_since = offset, time
        self._was_still |= time - self._still_since > _STILL_S
        # One thing that stood still and now moves is rolling. It says nothing about the pose.
        telling = fit.spread_m > _SEVERAL_THINGS_M or not self._was_still or self._filter.wanders
        if telling and planar_norm(self._moved) > _PLAIN_DRIFT_M + error_m:
            self._offset_at_start = offset
