"""How the drone stops. The guard, the fence and the cockpit all use this one model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alight.geometry import Array, limit_norm, planar_norm

DEFAULT_COASTING_S = 0.95  # measured: ArduPilot's default response, with 0.2 s of delay
MIN_COASTING_S, MAX_COASTING_S = 0.6, 4.0
_APPROACH_SHARE = 0.855  # of the room left, in each coasting time; at 1 or more a quick drone would oscillate
_STICK_WEIGHT = 0.8  # chosen: the stick says more of where a pilot is going than the velocity does


@dataclass(frozen=True)
class Stopping:
    """Told to stop, the drone coasts as far as it flies in `coasting_s`. `alight calibrate response` measures that."""

    coasting_s: float = DEFAULT_COASTING_S

    @property
    def gain(self) -> float:
        """The speed, per metre of room, at which it may close on something and still stop short."""
        return _APPROACH_SHARE / self.coasting_s

    def rest(self, position: Array, velocity: Array) -> Array:
        """Where it would come to rest if it were told to stop now."""
        return position + velocity * self.coasting_s

    def aim(self, position: Array, velocity: Array, stick: Array) -> Array:
        """Where the pilot's own flying would come to rest, in x and y."""
        return self.rest(position, _STICK_WEIGHT * stick + (1 - _STICK_WEIGHT) * velocity)[:2]

    def brake(self, wanted: Array, position: Array, velocity: Array, reachable: Callable[[Array], Array]) -> Array:
        """The horizontal velocity nearest to `wanted` that stops short of a boundary.

        `reachable` takes the point in x and y that the drone is heading for. It returns that point if the way is
        open, and otherwise the point to head for instead.
        """
        rest = self.rest(position, velocity)[:2]
        heading_for = rest + wanted[:2] / self.gain
        allowed = reachable(heading_for)
        if np.array_equal(allowed, heading_for):
            return wanted[:2]
        # It may brake, but never moves a drone that is at rest.
        return limit_norm(self.gain * (allowed - rest), max(planar_norm(wanted), planar_norm(velocity)))
