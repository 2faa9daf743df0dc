import itertools
import string

import pytest

from basestation.messages import Phase
from basestation.supervisor.faults import Fault, Reaction
from basestation.supervisor.phases import Facts, next_phase

SWITCHES = (
    "may_take_off",
    "armed",
    "guided",
    "airborne",
    "touching",
    "inside",
    "centred",
    "lifting",
    "hold_pressed",
    "land_pressed",
)


@pytest.mark.parametrize("phase", Phase)
def test_every_phase_against_every_event(phase):
    for reaction, *values in itertools.product(Reaction, *[(False, True)] * len(SWITCHES)):
        facts = Facts(reaction, take_off_held_s=2.0, **dict(zip(SWITCHES, values, strict=True)))
        after = next_phase(phase, 1.0, facts)
        if not facts.armed:
            assert after is Phase.GROUND or (facts.may_take_off and after in (Phase.COUNTDOWN, Phase.TAKE_OFF))
        elif not facts.guided:
            assert after is Phase.RADIO
        elif reaction is Reaction.STOP:
            assert after is Phase.HOLD
        if after is Phase.FLYING:
            resumed = phase is Phase.HOLD and facts.hold_pressed and facts.centred
            assert reaction <= Reaction.WARN and (resumed or phase in (Phase.TAKE_OFF, Phase.FLYING, Phase.SETTLE))
        assert after is not Phase.TAKE_OFF or phase is Phase.TAKE_OFF


def test_every_alert_fills_in():
    for fault in Fault:
        blanks = sum(field is not None for _, field, _, _ in string.Formatter().parse(fault.text))
        assert len(fault.alert(True, *[0.25] * blanks).text) < 125
