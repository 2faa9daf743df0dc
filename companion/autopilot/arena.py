"""Keeps the arena where the drone took off, while the autopilot's own frame jumps and turns."""

import math

import numpy as np

from alight.geometry import Array, as_vector, planar_norm, turned, wrap_angle
from alight.link.messages import Arena


class ArenaFrame:
    """Converts between the arena and the autopilot's local frame, which is north, west and up here."""

    def __init__(self, arena: Arena) -> None:
        self.origin, self.heading = np.array(arena.origin), arena.heading
        self.age_s, self.doubt_m, self.losses = arena.age_s, arena.doubt_m, arena.losses

    @property
    def message(self) -> Arena:
        origin = as_vector(self.origin)
        return Arena(origin=origin, heading=self.heading, age_s=self.age_s, doubt_m=self.doubt_m, losses=self.losses)

    def place(self, local_position: Array) -> Array:
        return self.from_local(local_position - self.origin)

    def from_local(self, vector: Array) -> Array:
        return turned(vector, -self.heading)

    def to_local(self, vector: Array) -> Array:
        return turned(vector, self.heading)

    def shift(self, step: Array) -> None:
        """The autopilot's position has moved by this step, and the drone has not."""
        self.origin = self.origin + step

    def turn(self, angle: float, local_position: Array) -> None:
        """The autopilot's heading has turned by this angle, and the drone has not."""
        offset = local_position - self.origin
        self.origin = local_position - turned(offset, angle)
        self.heading = wrap_angle(self.heading + angle)
        self.add_doubt(2 * math.sin(angle / 2) * planar_norm(offset))  # either heading may be the true one

    def add_doubt(self, error_m: float) -> None:
        """Separate upsets err in separate directions, so they add as squares."""
        self.doubt_m = math.hypot(self.doubt_m, error_m)

    def lose(self, local_position: Array) -> None:
        """Nobody knows the way to the take-off point any more, so the origin moves under the drone."""
        self.origin = np.append(local_position[:2], self.origin[2])
        self.age_s = self.doubt_m = 0.0
        self.losses += 1
