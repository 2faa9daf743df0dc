import itertools
import string

import pytest

from alight.parameters import changes_needed
from alight_tools.live.flight_controller import PARAMETERS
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


def test_copter_4_7_names_and_units_are_understood():
    newer = {k: v for k, v in PARAMETERS.items() if k not in ("LAND_SPEED", "WPNAV_ACCEL")}
    assert not list(changes_needed(newer | {"LAND_SPD_MS": 0.3, "WP_ACC": 2.5}, 200))
    (complaint,) = changes_needed(newer | {"LAND_SPD_MS": 1.0, "WP_ACC": 2.5}, 200)
    assert complaint.words("").startswith("LAND_SPD_MS is 1; set it to 0.3")


def test_ardupilots_own_defaults_are_refused(data):
    values = {
        name: float(value)
        for name, value in (line.split(",") for line in (data / "sitl/default.param").read_text().split())
    }
    refused = {change.name for change in changes_needed(values, 200)}
    assert refused >= {"GUID_TIMEOUT", "FS_THR_ENABLE", "FS_GCS_ENABLE", "FS_DR_ENABLE", "SYSID_MYGCS"}
