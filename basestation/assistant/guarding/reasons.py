"""Names the reason for what the guard has done."""

from alight.geometry import Array, planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.decision import Reason, State
from basestation.assistant.guarding.limits import Context
from basestation.assistant.guarding.states import Facts
from basestation.assistant.mapping.footing import Footing

_HOLDS = {
    Footing.FIRM: Reason.TOO_FAST,
    Footing.UNEVEN: Reason.EDGE,
    Footing.SLOPED: Reason.SLOPE,
    Footing.CROWDED: Reason.TOO_CLOSE,
    Footing.UNMEASURED: Reason.EDGE,
}


def explain(at: Context, facts: Facts, wanted: Array, flown: Array) -> Reason:
    """`wanted` is the velocity before the limits, and `flown` after them."""
    if at.state is State.ASKING:
        return Reason.ASKING
    if at.state is State.CREEPING:
        return Reason.UNSEEN
    if at.state in (State.APPROACHING, State.LANDING):
        return _on_the_way_down(at, facts, wanted, flown)
    if at.state is State.HOLDING and facts.platform and facts.offset_m is None:
        return Reason.OBSTRUCTED
    if at.state is State.HOLDING and facts.disturbed:
        return Reason.DISTURBED
    if not at.steering and planar_norm(flown - wanted) > p.QUIET_MPS / 2:
        return Reason.BRAKING
    if at.state is State.FOLLOWING or flown[2] <= wanted[2]:
        return Reason.PILOT
    if planar_norm(at.now.stick) >= p.FIRM_MPS:
        return Reason.PUSHED
    if at.state is State.LOOKING:
        return Reason.LOOKING
    footing = at.terrain.footing(at.now.position, p.AMPLE_MARGIN_M)[0]
    return Reason.TOO_SMALL if footing is Footing.UNEVEN and at.terrain.over_small_top() else _HOLDS[footing]


def _on_the_way_down(at: Context, facts: Facts, wanted: Array, flown: Array) -> Reason:
    stalled = planar_norm(flown) < p.QUIET_MPS / 2 and planar_norm(at.now.velocity) < p.QUIET_MPS / 2
    if at.spot is not None and stalled and flown[2] > -p.DESCENDING_MPS and planar_norm(wanted) > p.SLOW_MPS:
        return Reason.BLOCKED if at.terrain.way_is_seen(at.spot) else Reason.UNSEEN_WAY
    if facts.platform:
        return Reason.LANDING if at.state is State.LANDING else Reason.STEERING
    if at.state is State.APPROACHING:
        return Reason.CLEARING
    return Reason.FLOOR if at.floor else Reason.IN_PLACE
