"""The supervisor's state machine. It sees only reactions and a few facts, never the faults behind them."""

from dataclasses import dataclass

from basestation.messages import Phase
from basestation.supervisor.faults import Reaction

HOLD_BUTTON_S, COUNTDOWN_S, TAKE_OFF_LIMIT_S = 1.0, 3.0, 15.0
ARMING_LIMIT_S = 3.0


@dataclass(frozen=True)
class Facts:
    reaction: Reaction = Reaction.NONE  # the gravest
    may_take_off: bool = False  # preflight passes
    armed: bool = False
    guided: bool = False
    airborne: bool = False  # the autopilot has finished its take-off
    touching: bool = False
    inside: bool = True  # well inside the fence
    centred: bool = True
    lifting: bool = False  # the stick is well up
    take_off_held_s: float = 0.0
    hold_pressed: bool = False  # in this tick
    land_pressed: bool = False


def next_phase(phase: Phase, in_phase_s: float, facts: Facts) -> Phase:
    if not facts.armed:
        return _disarmed(phase, in_phase_s, facts)
    if not facts.guided:
        return Phase.RADIO
    if facts.reaction is Reaction.STOP or phase in (Phase.GROUND, Phase.COUNTDOWN, Phase.RADIO):
        return Phase.HOLD  # a drone that someone else armed or flew waits for the pilot, or for a fault
    if phase is Phase.TAKE_OFF and not facts.airborne:
        aborted = facts.reaction >= Reaction.HOLD or facts.hold_pressed or facts.land_pressed
        return Phase.HOLD if aborted or in_phase_s > TAKE_OFF_LIMIT_S else phase
    if facts.touching and phase in (Phase.FLYING, Phase.LAND, Phase.SETTLE, Phase.HOLD, Phase.RETURN):
        return Phase.SETTLE
    if facts.reaction >= Reaction.LAND:
        return Phase.LAND
    if facts.reaction is Reaction.RETURN or (phase is Phase.RETURN and not facts.inside):
        return Phase.RETURN
    return _as_the_pilot_asks(phase, facts)


def _disarmed(phase: Phase, in_phase_s: float, facts: Facts) -> Phase:
    if not facts.may_take_off or facts.hold_pressed or facts.land_pressed:
        return Phase.GROUND
    if phase is Phase.GROUND and facts.take_off_held_s >= HOLD_BUTTON_S:
        return Phase.COUNTDOWN
    if phase is Phase.COUNTDOWN:
        return Phase.TAKE_OFF if in_phase_s >= COUNTDOWN_S else phase
    return phase if phase is Phase.TAKE_OFF and in_phase_s < ARMING_LIMIT_S else Phase.GROUND


def _as_the_pilot_asks(phase: Phase, facts: Facts) -> Phase:
    if phase is Phase.LAND:
        return Phase.HOLD if facts.hold_pressed or facts.lifting else phase
    if facts.reaction is Reaction.HOLD or phase is Phase.RETURN or (phase is Phase.SETTLE and not facts.lifting):
        return Phase.HOLD
    if facts.land_pressed:
        return Phase.LAND
    if phase is Phase.HOLD:
        return Phase.FLYING if facts.hold_pressed and facts.centred else phase
    return Phase.HOLD if facts.hold_pressed else Phase.FLYING
