"""The control laws of a landing, for the guard, the classical policy and the teacher that the policy imitates.

The gains hold for ArduPilot's default and tuned responses alike, with setpoints up to 0.2 s late.
"""

from alight.geometry import Array, limit_norm, planar_norm, ramp

DESCENDING_MPS = 0.05  # a stick further down than this asks to descend
QUIET_MPS, MEANT_MPS = 0.1, 0.35  # a sideways stick that is as good as centred, and one clearly more than gentle
GENTLE_MPS, FIRM_MPS = 0.3, 0.8  # the assistant's authority fades between these
COASTING_S = 0.7
TOUCHING_M = 0.035
LOOK_CLEARANCE_M = 0.6  # from this far over a platform, the cameras still see those beside it
TOUCHDOWN_MPS = 0.225  # slower would be softer, but would linger in ground effect and land less true

_CENTRING_GAIN, _CENTRING_DAMPING, _CENTRING_LIMIT_MPS = 2.0, 0.62, 0.6
_SINK_GAIN, _SINK_LOOKAHEAD_S = 1.5, 0.45
_FUNNEL_M = (0.045, 0.30)  # the funnel's radius at the surface, and at LOOK_CLEARANCE_M
_DRIFT_LOOKAHEAD_S = 0.35


def centring(offset: Array, velocity: Array) -> Array:
    """The horizontal velocity that brings the drone to rest `offset` away."""
    return limit_norm(_CENTRING_GAIN * offset[:2] - _CENTRING_DAMPING * velocity[:2], _CENTRING_LIMIT_MPS)


def funnel_clearance(offset: Array, velocity: Array, slack: float = 0.0) -> float:
    """How far over its target the drone must stay while this far off and this fast; 0 once it may land."""
    miss = planar_norm(offset[:2] - velocity[:2] * _DRIFT_LOOKAHEAD_S) - slack
    return LOOK_CLEARANCE_M * ramp(max(miss, 0.5 * planar_norm(velocity)), *_FUNNEL_M)


def fastest_descent(clearance: float, climb_rate: float, keep_clear: float) -> float:
    """The most downward speed to command, to level off `keep_clear` over a surface or, at 0, to touch it softly."""
    room = clearance - keep_clear + min(climb_rate, 0.0) * _SINK_LOOKAHEAD_S
    touch = TOUCHDOWN_MPS * ramp(keep_clear, 0.04, 0.0)
    return max(_SINK_GAIN * room, touch)
