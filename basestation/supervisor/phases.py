"""The supervisor's state machine. It sees only reactions and a few facts, never the faults behind them."""

from dataclasses import dataclass

from basestation.messages import Phase
from basestation.supervisor.faults import Reaction

HOLD_BUTTON_S, COUNTDOWN_S, TAKE_OFF_LIMIT_S = 1.0, 3.0, 15.0
ARMING_LIMIT_S = 3.0


@dataclass(frozen=True)
class Facts:
    """What the next phase depends on."""

    reaction: Reaction = Reaction.NONE  # the gravest
    may_take_off: bool = False  # preflight passes
    armed: bool = False
    guided: bool = False
    clear: bool = False  # of the ground, in a take-off
    at_height: bool = False  # the take-off is done
    touching: bool = False
    inside: bool = True  # well inside the fence
    may_return: bool = True  # it left the fence under Alight's control, and nobody has stopped its return
    forced: bool = False  # a fault demands a landing, and the pilot has not paused it
    unstoppable: bool = False  # and they no longer can
    centred: bool = True
    lifting: bool = False  # the stick is well up
    take_off_held_s: float = 0.0
    hold_pressed: bool = False  # in this tick, on any device
    land_pressed: bool = False
    handed_over: bool = False  # that device was not the one that flew, so its press can stop but not resume


def next_phase(phase: Phase, in_phase_s: float, facts: Facts) -> Phase:
    if not facts.armed:
        return _disarmed(phase, in_phase_s, facts)
    if not facts.guided:
        return Phase.RADIO
    if phase is Phase.TAKE_OFF:
        return _taking_off(in_phase_s, facts)
    if phase is Phase.ABORT:
        return phase
    if facts.touching:
        return Phase.SETTLE
    if facts.unstoppable or (facts.land_pressed and not facts.hold_pressed):
        return Phase.LAND
    if phase is Phase.LAND:
        return Phase.HOLD if facts.hold_pressed or (facts.lifting and not facts.forced) else phase
    if facts.forced:
        return Phase.LAND
    return _flying(phase, facts)


def _disarmed(phase: Phase, in_phase_s: float, facts: Facts) -> Phase:
    if not facts.may_take_off or facts.hold_pressed or facts.land_pressed:
        return Phase.GROUND
    if phase is Phase.GROUND and facts.take_off_held_s >= HOLD_BUTTON_S:
        return Phase.COUNTDOWN
    if phase is Phase.COUNTDOWN:
        return Phase.TAKE_OFF if in_phase_s >= COUNTDOWN_S else phase
    return phase if phase is Phase.TAKE_OFF and in_phase_s < ARMING_LIMIT_S else Phase.GROUND


def _taking_off(in_phase_s: float, facts: Facts) -> Phase:
    asked = facts.hold_pressed or facts.land_pressed or not facts.centred
    if not (asked or facts.reaction >= Reaction.ALARM or in_phase_s > TAKE_OFF_LIMIT_S):
        return Phase.FLYING if facts.at_height else Phase.TAKE_OFF
    if not facts.clear:
        return Phase.ABORT
    return Phase.LAND if facts.unstoppable or (facts.land_pressed and not facts.hold_pressed) else Phase.HOLD


def _flying(phase: Phase, facts: Facts) -> Phase:
    """A drone that someone else armed or flew waits in HOLD for the pilot."""
    resuming = phase is Phase.HOLD and facts.hold_pressed and facts.centred and not facts.handed_over
    if facts.reaction > Reaction.RETURN or (facts.hold_pressed and not resuming):
        return Phase.HOLD
    if facts.reaction is Reaction.RETURN:
        return Phase.RETURN if facts.may_return or resuming else Phase.HOLD
    if phase is Phase.RETURN and not facts.inside:
        return phase
    if facts.reaction is Reaction.HOLD:
        return Phase.HOLD
    going_round = phase is Phase.SETTLE and facts.lifting
    return Phase.FLYING if phase is Phase.FLYING or resuming or going_round else Phase.HOLD
