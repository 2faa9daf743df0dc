"""Keeps the propeller tips inside a cylinder or a convex polygon, under a ceiling."""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial import ConvexHull, HalfspaceIntersection

from alight.config import Settings
from alight.errors import AlightError
from alight.geometry import Array, limit_norm, planar_norm
from alight.rig import Rig

_CIRCLE_SIDES = 72
_MARGIN_M = 0.15  # kept in hand against gusts and overshoot
_APPROACH = 0.855  # of the room left, in each coasting time; at 1 or more a quick drone would ring at the fence
_RETURN_MPS = 0.3
LEAST_COASTING_S = 0.6


class FenceConfig(Settings):
    diameter_m: float = Field(6.8, ge=1.5, le=200)  # about the arena's origin
    height_m: float = Field(2.5, ge=1.2, le=50)
    polygon_m: list[tuple[float, float]] | None = Field(None, min_length=3, max_length=200)  # in place of the circle
    # The drone coasts as far as it flies in this time. The default suits ArduPilot's, with 0.2 s of delay.
    coasting_s: float = Field(0.95, ge=LEAST_COASTING_S, le=4)

    @property
    def corners(self) -> Array:
        """Anticlockwise, seen from above."""
        if self.polygon_m is None:
            angles = np.arange(_CIRCLE_SIDES) * math.tau / _CIRCLE_SIDES
            return np.c_[np.cos(angles), np.sin(angles)] * self.diameter_m / 2
        corners = np.array(list(dict.fromkeys(self.polygon_m)))
        x, y = corners.T
        return corners if x @ np.roll(y, -1) > y @ np.roll(x, -1) else corners[::-1]

    def walls(self) -> tuple[Array, Array]:
        """Each side's outward normal, and its distance from the origin along it."""
        corners = self.corners
        along = np.roll(corners, -1, axis=0) - corners
        normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
        return normals, (normals * corners).sum(axis=1)

    @model_validator(mode="after")
    def _is_convex(self) -> Self:
        if len(self.corners) < 3 or (self.corners @ self.walls()[0].T > self.walls()[1] + 1e-6).any():
            raise ValueError("polygon_m must be convex, with its corners in order; leave out any that point inward")
        return self


class Fence:
    def __init__(self, config: FenceConfig, rig: Rig) -> None:
        self._normals, distances = config.walls()
        self._limits = distances - rig.propeller_reach_m  # for the body's origin
        self._ceiling = config.height_m - rig.propeller_height_m
        self._coasting_s, self._gain = config.coasting_s, _APPROACH / config.coasting_s
        self._middle = config.corners.mean(axis=0)
        self.highest_m = self._ceiling - 2 * _MARGIN_M
        if self.room(np.append(self._middle, 0.0)) < 2 * _MARGIN_M:
            raise AlightError("The fence leaves this drone no room to fly. Enlarge it; its sizes are in metres.")
        inner = HalfspaceIntersection(np.c_[self._normals, _MARGIN_M - self._limits], self._middle).intersections
        self._inner = inner[ConvexHull(inner).vertices]
        self._sides = np.roll(self._inner, -1, axis=0) - self._inner

    def room(self, position: Array) -> float:
        """From the propeller tips to the nearest wall or the ceiling; negative outside."""
        return float(min((self._limits - self._normals @ position[:2]).min(), self._ceiling - position[2]))

    def limit(self, wanted: Array, position: Array, velocity: Array) -> Array:
        """The nearest velocity to `wanted` that keeps the place where the drone would stop inside. It may slide."""
        stop = position + velocity * self._coasting_s
        horizontal = wanted[:2]
        if (self._normals @ (heading_for := stop[:2] + horizontal / self._gain) > self._limits - _MARGIN_M).any():
            horizontal = self._gain * (self._nearest_inside(heading_for) - stop[:2])
        climb = min(wanted[2], self._gain * (self._ceiling - _MARGIN_M - stop[2]))
        # It may brake, but never moves a drone that is at rest.
        horizontal = limit_norm(horizontal, max(planar_norm(wanted), planar_norm(velocity)))
        return np.append(horizontal, max(climb, min(wanted[2], -velocity[2], 0.0)))

    def _nearest_inside(self, point: Array) -> Array:
        along = ((point - self._inner) * self._sides).sum(axis=1) / np.square(self._sides).sum(axis=1)
        candidates = self._inner + self._sides * np.clip(along, 0, 1)[:, None]
        return candidates[np.square(candidates - point).sum(axis=1).argmin()]

    def way_back(self, position: Array) -> Array:
        """A slow velocity toward the inside; zero once well in."""
        beyond = (self._normals @ position[:2] - self._limits).max() > -_MARGIN_M
        inward = limit_norm(self._middle - position[:2], _RETURN_MPS) * beyond
        return np.append(inward, -_RETURN_MPS if position[2] > self._ceiling - _MARGIN_M else 0.0)
