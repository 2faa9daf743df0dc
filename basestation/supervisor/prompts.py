"""What the pilot can do now."""

import math

from basestation.messages import Phase
from basestation.supervisor.faults import Reaction
from basestation.supervisor.phases import COUNTDOWN_S, Facts


def prompt(phase: Phase, in_phase_s: float, facts: Facts, deadline_s: float) -> str:
    within = f"Down within {max(0, math.ceil(deadline_s))} s." if math.isfinite(deadline_s) else ""
    match phase:
        case Phase.GROUND:
            return "Ready. Hold the take-off button." if facts.may_take_off else "Not ready to take off."
        case Phase.COUNTDOWN:
            return f"Take-off in {math.ceil(COUNTDOWN_S - in_phase_s)}. Move a stick to cancel."
        case Phase.TAKE_OFF:
            return "Move a stick to cancel."
        case Phase.HOLD if facts.reaction is Reaction.LAND_NOW:
            return f"Press land. {within}"
        case Phase.HOLD if facts.reaction is Reaction.RETURN:
            return "Centre the sticks and press hold to fly back inside."
        case Phase.HOLD:
            return (
                "See the alert."
                if facts.reaction >= Reaction.HOLD
                else "Centre the sticks and press hold to fly again."
            )
        case Phase.RETURN:
            return "Press hold to stop."
        case Phase.LAND:
            return within if facts.unstoppable else f"Press hold to stop. {within}".strip()
        case Phase.RADIO:
            return "Your sticks do nothing until the safety pilot selects GUIDED."
        case Phase.SETTLE | Phase.ABORT:
            return "Wait for the motors to stop."
    return ""
