"""Procedural surface materials."""

from functools import cache

import numpy as np

from alight.geometry import Array

MATERIAL_COUNT = 512
TILE = 32  # texels a side; a power of two, so that wrapping is a mask


@cache
def materials() -> tuple[Array, Array]:
    """Every material's (TILE, TILE, 3) reflectance, and its texels per metre."""
    rng = np.random.default_rng(0)
    u, v = np.mgrid[:TILE, :TILE] / TILE
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(TILE), np.fft.fftfreq(TILE))) + 1 / TILE
    tiles = np.empty((MATERIAL_COUNT, TILE, TILE, 3), np.float32)
    for index, tile in enumerate(tiles):
        a, b = rng.integers(1, 5, 2)
        clouds = np.fft.ifft2(np.fft.fft2(rng.normal(size=u.shape)) / frequency ** rng.uniform(0, 2)).real
        pattern = [
            (clouds - clouds.min()) / np.ptp(clouds),
            (np.floor(2 * a * u) + np.floor(2 * b * v)) % 2,  # checks
            np.sin(2 * np.pi * (a * u + (b - 1) * v)) / 2 + 0.5,  # stripes
            (a * u % 1 < 0.1) | (b * v % 1 < 0.1),  # grout
            np.hypot(a * u % 1 - 0.5, a * v % 1 - 0.5) < 0.3,  # dots
            np.zeros_like(u),  # paint
        ][index % 6][..., None]
        base, other = rng.uniform(0.03, 1, (2, 1)) * (1 - rng.random() * rng.random((2, 3)))
        tile[:] = base + (other - base) * rng.uniform(0.2, 1) * pattern
    return tiles, TILE / rng.uniform(0.2, 2.5, MATERIAL_COUNT)
