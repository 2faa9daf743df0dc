"""How a drone flies to a refuge and lands there. The companion and the base station both do this."""

import numpy as np

from alight.centring import centring
from alight.geometry import Array, planar_norm, ramp
from alight.link.messages import Refuge

# Without poses the autopilot's error grows with the square of the time, so each second of waiting costs much room.
RIDE_THROUGH_S = 1.4
HOLD_ALONE_S = 5.0  # an autopilot with its own estimate holds its place, so it can wait for the link
SOFT_MPS, BRISK_MPS = 0.35, 0.8
_SOFT_BELOW_M, _BRISK_ABOVE_M = 0.35, 0.8
_CROSSING_MPS, _CROSSING_START_S = 0.75, 0.8
_CLIMB_GAIN_PER_S = 2.0
_LOOKAHEAD_S = 0.4
_WAY_SLACK_M = 0.1
OVER_M = 0.1  # from a spot, where the last descent begins


def descent_mps(clearance_m: float) -> float:
    """Brisk when high, and soft enough to meet the ground when low."""
    return SOFT_MPS + (BRISK_MPS - SOFT_MPS) * ramp(clearance_m, _SOFT_BELOW_M, _BRISK_ABOVE_M)


def is_over(refuge: Refuge, position: Array, velocity: Array) -> bool:
    """Whether it may come down. Once it has begun to, a gust must not send it up again."""
    begun = position[2] < refuge.way_m - _WAY_SLACK_M and velocity[2] < -SOFT_MPS / 2
    return planar_norm(refuge.spot - position - velocity * _LOOKAHEAD_S) < (2 * OVER_M if begun else OVER_M)


def fly_to(refuge: Refuge, position: Array, velocity: Array) -> Array:
    """It climbs first if it must, sinks no lower than the way allows while it crosses, and then comes down."""
    offset = np.array(refuge.spot) - position
    across = centring(offset, velocity, _CROSSING_MPS)
    down = descent_mps(-offset[2])
    spare_m = position[2] - refuge.way_m
    if is_over(refuge, position, velocity):
        return np.append(across, -down)
    climb = np.clip(-_CLIMB_GAIN_PER_S * (spare_m + velocity[2] * _LOOKAHEAD_S), -down, SOFT_MPS)
    return np.append(across if spare_m > -_WAY_SLACK_M else np.zeros(2), climb)


def flight_time_s(distance_m: Array, altitude_m: float, way_m: Array, ground_m: Array) -> Array:
    """About how long `fly_to` takes until contact, for many refuges at once."""
    beside = distance_m > OVER_M
    crossing_s = beside * (
        np.maximum(way_m - altitude_m, 0) / SOFT_MPS + distance_m / _CROSSING_MPS + _CROSSING_START_S
    )
    left_m = np.where(beside, np.maximum(way_m, altitude_m - BRISK_MPS * crossing_s), altitude_m) - ground_m
    soft_m = np.minimum(left_m, _SOFT_BELOW_M)
    return crossing_s + soft_m / SOFT_MPS + (left_m - soft_m) / BRISK_MPS + _LOOKAHEAD_S
