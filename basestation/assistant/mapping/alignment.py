"""Aligns each frame to the map in tilt and height, since no camera is mounted or calibrated quite true."""

import math

import numpy as np
from numba import njit

from alight.geometry import Array, clamp
from basestation.assistant.cloud import Cloud
from basestation.assistant.mapping.cells import CELL_M, TRUSTED_VOTES, locate, noise_at

_SAMPLES = 700  # points of a frame that are enough for a fit
_MIN_INLIERS = 60
_MIN_NOISE_AT_1M, _USUAL_NOISE_AT_1M, _MAX_NOISE_AT_1M = 0.004, 0.012, 0.04
_MAX_TILT = math.tan(math.radians(6.5))  # a mount 3° off on each axis, over a floor 2° off; more is a ramp
_USUAL_TILT_STEP = math.tan(math.radians(2.5))
_GAIN, _DOUBTFUL_GAIN = 0.1, 0.01
_MIN_RANGE_M = 0.7  # from nearer, a book on the ground would pass for a tilt
_LIFT_GATE_M, _MAX_LIFT_GATE_M = 0.02, 0.15
_MAX_OFFSET_M, _MAX_SCALE_ERROR = 0.01, 0.025  # of one camera from the rest
_MIN_SPREAD_M = 0.05  # of ground, as a standard deviation each way; a slice through a wall has less
_AMPLE_SPREAD = 0.2  # the same, over the camera's height; a full view has 0.3, and a lone platform 0.1
_BIN_M = 0.04


class Alignment:
    """One camera's errors, learned in flight. Most of what it sees is taken to be level."""

    def __init__(self) -> None:
        self.noise_at_1m = _USUAL_NOISE_AT_1M
        self.lift_m = 0.0  # from the heights that it measures to the map's
        self.ground_m = 0.0  # the level that fills most of its picture, as it measures it
        self._tilt = np.zeros(2)  # the slope that level ground seems to have
        self._fits, self._sees_ground = 0.0, False
        self._lift_gate_m = _MAX_LIFT_GATE_M

    def level(self, cloud: Cloud) -> Cloud:
        """The frame, turned about its camera so that the ground is level."""
        plane = np.array([0.0, *self._tilt])
        rounds = 2 if self._fits >= 1 else 6
        fit = _fit_ground(_sample(cloud), cloud.origin, cloud.rotation, plane, self.noise_at_1m, rounds)
        inliers, spread_m, noise = fit
        self.ground_m, tilt = float(plane[0]), plane[1:]
        self._sees_ground = inliers >= _MIN_INLIERS and spread_m > _MIN_SPREAD_M
        if self._sees_ground and math.hypot(*tilt) < _MAX_TILT:
            # Noise tilts a small, far patch by degrees, as it does a platform on a floor without depth.
            range_m = float(cloud.origin[2]) - self.ground_m
            worth = (spread_m / max(_AMPLE_SPREAD * range_m, spread_m)) ** 4
            self._fits += worth
            doubtful = range_m < _MIN_RANGE_M or math.dist(tilt, self._tilt) > _USUAL_TILT_STEP
            gain = 1 / max(self._fits, 1) if self._fits * _GAIN < 1 else _DOUBTFUL_GAIN if doubtful else _GAIN
            self._tilt += (tilt - self._tilt) * gain * worth
            self.noise_at_1m += (clamp(noise, _MIN_NOISE_AT_1M, _MAX_NOISE_AT_1M) - self.noise_at_1m) * gain * worth
        return cloud.levelled(self._tilt)

    def match(self, cloud: Cloud, cells: Array, drift_m: float) -> None:
        """Find the lift that lays a levelled frame on the map. `drift_m` is that of all the cameras together."""
        arguments = _sample(cloud), cloud.origin, cloud.rotation, cells, self.noise_at_1m
        overlap, inliers, residual = _height_residual(*arguments, self.lift_m, self._lift_gate_m)
        if self._sees_ground and inliers >= max(_MIN_INLIERS, overlap / 3):
            self.lift_m += residual
            self._lift_gate_m = max(_LIFT_GATE_M, self._lift_gate_m / 2)
        elif self._sees_ground and overlap >= _MIN_INLIERS:
            # Slowly, so that the map takes in something new under the camera before the lift can explain it away.
            self._lift_gate_m = min(self._lift_gate_m * 1.1, _MAX_LIFT_GATE_M)
        own_m = _MAX_OFFSET_M + _MAX_SCALE_ERROR * abs(cloud.origin[2] - self.ground_m)
        self.lift_m = clamp(self.lift_m, drift_m - own_m, drift_m + own_m)


def _sample(cloud: Cloud) -> Array:
    return np.ascontiguousarray(cloud.points[:: len(cloud.points) // _SAMPLES | 1])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fit_ground(
    points: Array, origin: Array, rotation: Array, plane: Array, noise_at_1m: float, rounds: int
) -> tuple[int, float, float]:
    """Refine `plane` (the height under the camera, and two slopes).

    Returns its inliers, their spread the narrowest way, and their noise at 1 m.
    """
    xs, ys, zs = points[:, 0] - origin[0], points[:, 1] - origin[1], points[:, 2] - origin[2]
    depths = xs * rotation[0, 2] + ys * rotation[1, 2] + zs * rotation[2, 2]
    counts = np.zeros(128, np.int32)
    for n in range(len(zs)):
        counts[min(max(int((plane[1] * xs[n] + plane[2] * ys[n] - zs[n]) / _BIN_M), 0), len(counts) - 1)] += 1
    height = -((counts[:-1] + counts[1:]).argmax() + 1) * _BIN_M
    count = scatter = narrowest = 0.0
    for turn in range(rounds):
        count = scatter = x = y = e = xx = xy = yy = xe = ye = 0.0
        for n in range(len(zs)):
            error = zs[n] - height - plane[1] * xs[n] - plane[2] * ys[n]
            if abs(error) < (0.01 if turn else _BIN_M) + 2.5 * noise_at(depths[n], noise_at_1m):
                count += 1
                scatter += abs(error) / (depths[n] * depths[n] + 0.1)
                x, y, e = x + xs[n], y + ys[n], e + error
                xx, xy, yy = xx + xs[n] * xs[n], xy + xs[n] * ys[n], yy + ys[n] * ys[n]
                xe, ye = xe + xs[n] * error, ye + ys[n] * error
        if count < 3:
            break
        # The slopes' prior outweighs a patch that is too narrow to show one.
        xx, xy, yy = xx - x * x / count + 0.3, xy - x * y / count, yy - y * y / count + 0.3
        narrowest = ((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy) - 0.3) / count
        xe, ye = xe - x * e / count, ye - y * e / count
        along_x, along_y = (yy * xe - xy * ye) / (xx * yy - xy * xy), (xx * ye - xy * xe) / (xx * yy - xy * xy)
        height += (e - along_x * x - along_y * y) / count
        plane[1] += along_x
        plane[2] += along_y
    plane[0] = origin[2] + height
    noise = 1.35 * scatter / max(count, 1.0)  # from a trimmed mean deviation to a standard one
    return int(count), math.sqrt(max(narrowest, 0.0)), noise


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _height_residual(
    points: Array, origin: Array, rotation: Array, cells: Array, noise_at_1m: float, lift: float, gate: float
) -> tuple[int, int, float]:
    """How many points fall on mapped ground, how many agree with it, and the mean by which it lies above those."""
    overlap = inliers = 0
    total = 0.0
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        index, lap = locate(math.floor(x / CELL_M), math.floor(y / CELL_M))
        cell = cells[index]
        if cell.lap == lap and cell.votes >= TRUSTED_VOTES - 1 and cell.peak_votes == 0:
            overlap += 1
            depth = (x - origin[0]) * rotation[0, 2] + (y - origin[1]) * rotation[1, 2]
            depth += (z - origin[2]) * rotation[2, 2]
            residual = cell.height - z - lift
            if abs(residual) < gate + 2 * noise_at(depth, noise_at_1m):
                inliers += 1
                total += residual
    return overlap, inliers, total / max(inliers, 1)
