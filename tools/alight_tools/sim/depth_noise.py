"""What a D435 does to true depth."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from alight.camera import BUILDS
from alight.geometry import Array

BASELINE_M = BUILDS["d435"].baseline_m
_FIELD = 1024  # pixels a side of the noise fields, from which each image cuts its own windows
_BLOB_SIGMAS_PX = (0.8, 1.2, 2.0)  # at 141 pixels across; the first is a real wall's


class DepthNoise(NamedTuple):
    """The defaults are a real unit's: 26 mm at 1.76 m, in blobs."""

    sigma_at_1m: float = 0.0084  # grows with the square of the range
    blob_size: int = 0  # an index into _BLOB_SIGMAS_PX
    missing: float = 0.02  # the share of pixels lost, in patches
    false: float = 0.002  # the share at a wrong range, half in patches and half alone
    nearest_m: float = 0.12
    scale: float = 1.0  # a calibration error


NO_NOISE = DepthNoise(sigma_at_1m=0.0, missing=0.0, false=0.0, nearest_m=0.0)  # stereo shadows remain


def random_noise(rng: Generator) -> DepthNoise:
    harsh = rng.random() < 0.3
    return DepthNoise(
        sigma_at_1m=rng.uniform(0.002, 0.016),
        blob_size=int(rng.integers(len(_BLOB_SIGMAS_PX))),
        missing=rng.uniform(0, 0.45 if harsh else 0.06),
        false=rng.uniform(0, 0.12 if harsh else 0.01),
        nearest_m=rng.uniform(0.085, 0.25),
        scale=rng.normal(1, 0.004),
    )


@cache
def _fields() -> tuple[Array, Array, Array]:
    """Gaussian blobs of each size, uniform patches and uniform specks."""
    rng = np.random.default_rng(0)
    squared = np.add.outer(np.fft.fftfreq(_FIELD) ** 2, np.fft.rfftfreq(_FIELD) ** 2)

    def blurred(sigma: float) -> Array:
        field = np.fft.irfft2(
            np.fft.rfft2(rng.normal(size=(_FIELD, _FIELD))) * np.exp(-2 * (np.pi * sigma) ** 2 * squared)
        )
        return (field / field.std()).astype(np.float32)

    patches = 1 / (1 + np.exp(-1.702 * (0.8 * blurred(1.5) + 0.6 * blurred(5.0))))  # the normal distribution's CDF
    return np.stack([blurred(sigma) for sigma in _BLOB_SIGMAS_PX]), patches, rng.random((_FIELD, _FIELD), np.float32)


def measure(depth: Array, focal_px: float, noise: DepthNoise, rng: Generator, baseline_m: float = BASELINE_M) -> Array:
    """uint16 millimetres as the camera would report them, with fresh noise. A wider baseline ranges less near."""
    noise = noise._replace(nearest_m=noise.nearest_m * (baseline_m / BASELINE_M))
    blobs, patches, specks = _fields()
    corners = (rng.random((3, 2)) * (_FIELD - depth.shape[0], _FIELD - depth.shape[1])).astype(np.int64)
    return _measure(depth, focal_px * baseline_m, noise, blobs[noise.blob_size], patches, specks, corners)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _measure(
    depth: Array, disparity_at_1m: float, noise: DepthNoise, blobs: Array, patches: Array, specks: Array, corners: Array
) -> Array:
    rows, columns = depth.shape
    out = np.empty((rows, columns), np.uint16)
    hidden = np.empty(columns, np.bool_)
    f = np.float32  # single precision throughout lets the last loop run as vectors
    sigma, scale, false, missing = f(noise.sigma_at_1m), f(noise.scale), f(noise.false / 2 + 1e-9), f(noise.missing)
    for v in range(rows):
        true, blob = depth[v], blobs[corners[0, 0] + v, corners[0, 1] :]
        patch, speck = patches[corners[1, 0] + v, corners[1, 1] :], specks[corners[2, 0] + v, corners[2, 1] :]
        leftmost = f(1e9)
        for u in range(columns - 1, -1, -1):
            # Where the second imager sees this point. Off its edge is the blank band; behind something is a shadow.
            match = f(u) - f(disparity_at_1m) / true[u]
            hidden[u] = (match < 0) | (match > leftmost) | (true[u] < f(noise.nearest_m))
            leftmost = min(leftmost, match)
        patch_factor = f(0.4 + 1.4 * specks[corners[2, 1], corners[2, 0] + v // 12])
        for u in range(columns):
            z = true[u] * (scale + sigma * true[u] * blob[u])
            speck_factor = f(0.3) + f(1.7) * speck[u] / false
            z *= patch_factor if patch[u] > f(1) - false else (speck_factor if speck[u] < false else f(1))
            lost = hidden[u] | (patch[u] < missing) | (z < 0) | (z > f(10))
            out[v, u] = np.int32((f(0) if lost else z) * f(1000) + f(0.5))
    return out
