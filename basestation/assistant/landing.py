"""The landing controller, for the guard, the classical policy and the teacher that the policy imitates."""

import numpy as np

from alight.centring import centring
from alight.geometry import Array, planar_norm, ramp
from basestation.assistant import parameters as p


def approach(offset: Array, velocity: Array, stick: Array) -> Array:
    """The velocity that lands on the point `offset` away, for a pilot who is pushing down."""
    clearance, keep_clear = -offset[2], funnel_clearance(offset, velocity)
    descent = min(fastest_descent(clearance, velocity[2], keep_clear), last_metre_descent(clearance, velocity[2]))
    return np.append(yielding(centring(offset, velocity), stick), max(stick[2], -descent))


def wait(clearance: float, velocity: Array, stick: Array) -> Array:
    """The stick, but no lower than the cameras need to see the platforms around."""
    return np.append(stick[:2], max(stick[2], -fastest_descent(clearance, velocity[2], p.WAIT_CLEARANCE_M)))


def yielding(steering: Array, stick: Array) -> Array:
    """The horizontal steering, which gives way to the stick as the pilot's push grows from gentle to firm."""
    pilots_share = ramp(planar_norm(stick), p.GENTLE_MPS, p.FIRM_MPS) ** 3
    return steering[:2] + (stick[:2] - steering[:2]) * pilots_share


def funnel_clearance(offset: Array, velocity: Array, slack: float = 0.0) -> float:
    """How far over its target the drone must stay while this far off and this fast; 0 once it may land."""
    miss = planar_norm(offset[:2] - velocity[:2] * p.DRIFT_LOOKAHEAD_S) - slack
    return p.LOOK_CLEARANCE_M * ramp(max(miss, 0.5 * planar_norm(velocity)), p.FUNNEL_BOTTOM_M, p.FUNNEL_TOP_M)


def levels_off_at(height: float, climb_rate: float) -> float:
    """How low the drone would sink if its descent were stopped now."""
    return height + min(climb_rate, 0.0) * p.SINK_LOOKAHEAD_S


def fastest_descent(clearance: float, climb_rate: float, keep_clear: float) -> float:
    """The most downward speed to command, to level off `keep_clear` over a surface or, at 0, to touch it softly."""
    room = levels_off_at(clearance, climb_rate) - keep_clear
    touch = p.TOUCHDOWN_MPS * ramp(keep_clear, 0.04, 0.0)
    return max(p.SINK_GAIN_PER_S * room, touch)


def last_metre_descent(clearance: float, climb_rate: float) -> float:
    """The most downward speed from which it could still stop over something that is put down below."""
    return p.LAST_METRE_MPS + fastest_descent(clearance, climb_rate, p.LAST_METRE_M)
