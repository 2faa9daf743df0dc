"""The guard's state machine. It sees only a few facts, never the map or the sensors behind them."""

from dataclasses import dataclass

from basestation.assistant import parameters as p
from basestation.assistant.decision import State


@dataclass(frozen=True)
class Facts:
    """What the next state depends on."""

    descending: bool = True  # the stick is down
    touching: bool = False  # the feet are all but on firm ground
    disturbed: bool = False  # a landing was under way, and its ground has just changed
    offset_m: float | None = None  # to a firm spot that it is to steer to
    platform: bool = False  # one is chosen, with or without such a spot
    looking: bool = False  # the policy may yet choose one
    firm: bool = False  # the ground right below is, and the drone is slow
    unmeasured: bool = False  # the ground right below is
    answered: bool = False  # the pilot has agreed to land without measured ground


def next_state(state: State, facts: Facts) -> State:
    if not facts.descending:
        return State.FOLLOWING
    if facts.touching:
        return State.LANDING
    if facts.disturbed:
        return State.HOLDING
    if facts.offset_m is not None:
        over = facts.offset_m < (p.OFF_SPOT_M if state is State.LANDING else p.OVER_SPOT_M)
        return State.LANDING if over else State.APPROACHING
    if facts.platform:
        return State.HOLDING
    if facts.unmeasured and facts.answered:
        return State.CREEPING
    if facts.looking:
        return State.LOOKING
    if facts.unmeasured:
        return State.ASKING
    return State.LANDING if facts.firm else State.HOLDING
