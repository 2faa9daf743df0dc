"""Decides who flies: the pilot, the policy, or the landing controller in the policy's place."""

import numpy as np

from alight.centring import centring
from alight.geometry import Array, clamp, planar_norm
from basestation.assistant import landing
from basestation.assistant import parameters as p
from basestation.assistant.decision import Proposal, State
from basestation.assistant.guarding.limits import Context
from basestation.assistant.guarding.selector import TargetSelector
from basestation.assistant.policy_inputs import blend

_MIDDLE_M = 0.005  # a spot further than this from the middle was moved for a reason that the policy does not know


def wanted_velocity(at: Context, proposal: Proposal | None, selector: TargetSelector) -> Array:
    """The velocity that the limits then act on. It never descends faster than the stick asks."""
    stick = at.now.stick
    if at.state is State.LOOKING and proposal:
        return np.append(stick[:2], clamp(blend(stick, proposal.action)[2], stick[2], 0.0))
    if not at.steering:
        return stick
    if at.spot is None:
        way_out = at.terrain.way_out()
        return np.append(landing.yielding(np.zeros(2) if way_out is None else p.RETREAT_MPS * way_out, stick), stick[2])
    controlled = landing.yielding(centring(at.spot - at.now.position, at.now.velocity), stick)
    if proposal and _is_making_for(at.spot, proposal, at.now.position, selector):
        blended = blend(stick, proposal.action)
        if planar_norm(blended[:2] - controlled) < p.LEEWAY_MPS + p.LEEWAY_SHARE * planar_norm(controlled):
            return np.append(landing.yielding(blended, stick), clamp(blended[2], stick[2], 0.0))
    return np.append(controlled, stick[2])


def _is_making_for(spot: Array, proposal: Proposal, position: Array, selector: TargetSelector) -> bool:
    """Whether the policy means this very spot, and has not stalled on the way there."""
    if not selector.platform or selector.stuck_s > p.PATIENT_S:
        return False
    in_the_middle = planar_norm(selector.platform.top.landing_point(position) - spot) < _MIDDLE_M
    miss_m = planar_norm(proposal.goal - spot)
    return in_the_middle and miss_m < p.SAME_GOAL_M + p.SAME_GOAL_SHARE * planar_norm(spot - position)
