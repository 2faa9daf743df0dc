"""How far the autopilot's own estimate may have drifted since take-off."""

import math

from alight.link.messages import Arena, PositionSource

MAX_DRIFT_MARGIN_M = 1.5
# Over 60 s on SITL, poor flow drifted 0.5 m at worst and plain GPS 0.88 m. RTK drifts far less, but may fall back.
_DRIFT_M_PER_ROOT_S = {"mocap": 0.0, "flow": 0.065, "gps": 0.115}


def drift_margin_m(source: PositionSource, arena: Arena) -> float:
    """Drift and the errors that upsets have left are independent, so they add as squares."""
    return min(math.hypot(_DRIFT_M_PER_ROOT_S[source] * math.sqrt(arena.age_s), arena.doubt_m), MAX_DRIFT_MARGIN_M)
