"""The landing controller, for the guard, the classical policy and the teacher that the policy imitates."""

from alight.geometry import Array, planar_norm, ramp
from basestation.assistant import parameters as p


def funnel_clearance(offset: Array, velocity: Array, slack: float = 0.0) -> float:
    """How far over its target the drone must stay while this far off and this fast; 0 once it may land."""
    miss = planar_norm(offset[:2] - velocity[:2] * p.DRIFT_LOOKAHEAD_S) - slack
    return p.LOOK_CLEARANCE_M * ramp(max(miss, 0.5 * planar_norm(velocity)), p.FUNNEL_BOTTOM_M, p.FUNNEL_TOP_M)


def fastest_descent(clearance: float, climb_rate: float, keep_clear: float) -> float:
    """The most downward speed to command, to level off `keep_clear` over a surface or, at 0, to touch it softly."""
    room = clearance - keep_clear + min(climb_rate, 0.0) * p.SINK_LOOKAHEAD_S
    touch = p.TOUCHDOWN_MPS * ramp(keep_clear, 0.04, 0.0)
    return max(p.SINK_GAIN_PER_S * room, touch)
