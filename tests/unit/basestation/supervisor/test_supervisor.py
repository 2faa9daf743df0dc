import dataclasses
import string

from hypothesis import given, settings
from hypothesis import strategies as st

from basestation.messages import Phase
from basestation.supervisor.faults import Fault, Reaction
from basestation.supervisor.phases import COUNTDOWN_S, Facts, next_phase

FACTS = st.builds(
    Facts,
    reaction=st.sampled_from(Reaction),
    take_off_held_s=st.sampled_from([0.0, 2.0]),
    **{field.name: st.booleans() for field in dataclasses.fields(Facts) if field.type is bool},
)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(FACTS, st.sampled_from([1.0, 4.0, 20.0]))
def test_every_phase_against_any_facts(facts, in_phase_s):
    for phase in Phase:
        after = next_phase(phase, in_phase_s, facts)
        if not facts.armed:
            assert after is Phase.GROUND or (facts.may_take_off and after in (Phase.COUNTDOWN, Phase.TAKE_OFF))
        elif not facts.guided:
            assert after is Phase.RADIO
        if after is Phase.FLYING:
            resumed = phase is Phase.HOLD and facts.hold_pressed and facts.centred and not facts.handed_over
            assert facts.reaction <= Reaction.ALARM
            assert resumed or phase in (Phase.TAKE_OFF, Phase.FLYING, Phase.SETTLE)
        if facts.hold_pressed and phase is not Phase.HOLD and not (facts.unstoppable or facts.forced):
            assert after not in (Phase.COUNTDOWN, Phase.TAKE_OFF, Phase.FLYING, Phase.RETURN, Phase.LAND)
        if after is Phase.TAKE_OFF:
            assert phase is Phase.TAKE_OFF or (phase is Phase.COUNTDOWN and in_phase_s >= COUNTDOWN_S)


def test_every_alert_fills_in():
    for fault in Fault:
        blanks = sum(field is not None for _, field, _, _ in string.Formatter().parse(fault.text))
        assert len(fault.alert(True, *[0.25] * blanks).text) < 125
