"""The speed limit of optical flow. ArduPilot applies its own in LOITER only, so both machines apply this one."""

import numpy as np

from alight.geometry import Array, limit_norm, planar_norm

_SPEED_PER_CLEARANCE_PER_S = 1.0  # on SITL, twice this made the estimate diverge and the drone hit the ground
MIN_LIMIT_MPS = 0.2  # a landing must still be able to centre itself
_LOOKAHEAD_S = 0.5


def limit_speed(wanted: Array, velocity: Array, clearance_m: float) -> Array:
    """`wanted`, no faster sideways than flow can follow from the height that it will soon have. It may always brake."""
    soon_m = clearance_m + _LOOKAHEAD_S * min(wanted[2], velocity[2], 0.0)
    limit_mps = max(MIN_LIMIT_MPS, _SPEED_PER_CLEARANCE_PER_S * soon_m)
    if wanted[:2] @ velocity[:2] < 0:
        limit_mps = max(limit_mps, planar_norm(velocity))
    return np.append(limit_norm(wanted[:2], limit_mps), wanted[2])
