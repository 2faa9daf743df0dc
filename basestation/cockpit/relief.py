"""Paints the world map, with what is tall and what gave no depth set apart by pattern as well as colour."""

import numpy as np
from scipy import ndimage

from alight.geometry import Array
from basestation.cockpit import canvas as c

NO_DEPTH = (176, 140, 255)
_BLACK, _DARK_RED = (0, 0, 0), (96, 30, 34)


def paint(heights: Array, dark: Array, tall: Array) -> Array:
    """Pixels for heights over the ground."""
    pixels = c.shade_heights(heights)
    mark(pixels, dark, tall)
    return pixels


def thicken(cells: Array) -> Array:
    """A wall is mapped as a line one cell wide, which would be easy to miss."""
    return ndimage.maximum_filter(cells, 3) if cells.any() else cells


def mark(pixels: Array, dark: Array, tall: Array) -> None:
    i, j = np.nonzero(dark)
    pixels[i, j] = np.where(((i % 4 == 0) & (j % 4 == 0))[:, None], NO_DEPTH, _BLACK)
    i, j = np.nonzero(tall)
    pixels[i, j] = np.where(((i - j) % 4 < 3)[:, None], c.DANGER, _DARK_RED)
