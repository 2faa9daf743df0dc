"""What depth frames alone say, in the camera's own frame: the floor's plane, a platform's middle, and legs in view."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from alight.camera import CameraFrame
from alight.geometry import Array

_OWN_MM, _OWN_SHARE = 400, 0.3  # what is this near in this many frames is part of the drone
_BANDS = 8  # of rows; a mask is a box or two in each
_TRIALS, _DISPARITY_SLACK = 40, 0.025  # per metre; stereo's noise is the same at every range in these units
_RAISED_M, _TOP_M, _MIN_TOP_M2 = 0.05, 0.03, 0.06
_NEVER_RANGED_SHARE = 0.95  # of the frames
_NEAREST_GROUND_M = 0.53  # while it is carried; the blank band is widest there
Mask = tuple[float, float, float, float]


class Sighting(NamedTuple):
    """What one frame shows of the floor and of a platform."""

    time: float
    down: Array  # the floor's unit normal, away from the camera
    range_m: float  # to the floor, along it
    platform: Array  # the middle of the nearest whole top; NaN if there is none


def _blank_band(frame: CameraFrame, baseline_m: float) -> int:
    """How many columns at the left the second imager may not see."""
    return math.floor(frame.depth_intrinsics.fx * baseline_m / _NEAREST_GROUND_M)


def own_pixels(frames: Sequence[CameraFrame], baseline_m: float) -> Array:
    """Those that show the drone itself, with a margin, since the legs flex and stereo smears their edges."""
    depths = np.array([frame.depth for frame in frames])
    near = ((depths > 0) & (depths < _OWN_MM)).mean(axis=0) > _OWN_SHARE
    # A leg that is too near to range leaves a hole, which the map would take for a black object.
    too_near = (depths == 0).mean(axis=0) > _NEVER_RANGED_SHARE
    too_near[:, : _blank_band(frames[0], baseline_m)] = False
    return ndimage.binary_dilation(near | too_near, np.ones((3, 3)), iterations=2)


def masks_over(pixels: Array) -> list[Mask]:
    rows, columns = pixels.shape
    masks = []
    for band in np.array_split(np.arange(rows), _BANDS):
        for down, across in ndimage.find_objects(ndimage.label(pixels[band])[0]):
            edges = (
                across.start / columns,
                (band[0] + down.start) / rows,
                across.stop / columns,
                (band[0] + down.stop) / rows,
            )
            left, top, right, bottom = np.round(edges, 3).tolist()
            masks.append((left, top, right, bottom))
    return masks


def sight(frame: CameraFrame, own: Array, baseline_m: float, rng: np.random.Generator) -> Sighting | None:
    """None unless most of the picture is floor."""
    lens, (v, u) = frame.depth_intrinsics, np.indices(frame.depth.shape)
    rays = np.dstack([(u - lens.cx) / lens.fx, (v - lens.cy) / lens.fy, np.ones(u.shape)])
    known = (frame.depth > _OWN_MM) & ~own
    if known.mean() < 0.3 or (plane := _floor(rays[known], 1000 / frame.depth[known], rng)) is None:
        return None
    range_m = 1 / float(np.linalg.norm(plane))
    falls = rays @ plane * range_m  # for each metre along the optical axis
    heights = np.where(known, range_m - falls * frame.depth / 1000, 0.0)
    unseen = ndimage.binary_dilation(own, iterations=2)
    unseen[:, : _blank_band(frame, baseline_m)] = unseen[:, -2:] = unseen[:2] = unseen[-2:] = True

    middles = []
    labels, count = ndimage.label(ndimage.binary_opening(heights > _RAISED_M))
    for blob in (labels == label for label in range(1, count + 1)):
        height = np.median(heights[blob])
        top = ndimage.binary_fill_holes(
            ndimage.binary_closing(blob & (np.abs(heights - height) < _TOP_M), iterations=2)
        )
        depths = (range_m - height) / falls[top]
        areas = depths**3 / (range_m - height) / lens.fx / lens.fy
        if areas.sum() > _MIN_TOP_M2 and not (blob & unseen).any():
            middles.append(np.average(rays[top] * depths[:, None], axis=0, weights=areas))
    return Sighting(frame.time, plane * range_m, range_m, min(middles, key=np.linalg.norm, default=np.full(3, np.nan)))


def _floor(rays: Array, nearness: Array, rng: np.random.Generator) -> Array | None:
    """The plane's normal over its distance: over a plane, 1 / depth is linear in the ray."""
    triples = rng.integers(len(rays), size=(_TRIALS, 3))
    guesses = (np.linalg.pinv(rays[triples]) @ nearness[triples][..., None])[..., 0]
    plane = guesses[(np.abs(guesses @ rays[::9].T - nearness[::9]) < _DISPARITY_SLACK).sum(axis=1).argmax()]
    for _ in range(3):
        on = np.abs(rays @ plane - nearness) < _DISPARITY_SLACK
        plane = np.linalg.lstsq(rays[on], nearness[on])[0]
    return plane if on.mean() > 0.5 else None
