import itertools
import string

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alight.parameters import unsafe_settings
from alight.rig import DEFAULT_RIG
from alight_tools.live.flight_controller import PARAMETERS
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, STEP_S, TUNED_RESPONSE, Airframe, Vehicles
from basestation.messages import Phase
from basestation.supervisor.faults import Fault, Reaction
from basestation.supervisor.fence import Fence, FenceConfig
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
FENCES = {
    "cylinder": FenceConfig(),
    "room": FenceConfig(polygon_m=[(-3, -2), (-3, 2), (3, 2), (3, -2)]),
    "wedge": FenceConfig(polygon_m=[(-2, -2), (6, 0), (-2, 2), (-2, -2)]),
}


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
        assert len(fault.alert(*[0.25] * blanks).text) < 125


def hostile_flights(config, response, count, seconds, seed=0):
    """The least room that each of `count` flights had, under full sticks that change at random."""
    rng, fence = np.random.default_rng(seed), Fence(config, DEFAULT_RIG)
    airframes = [Airframe(response.delayed(rng.uniform(0, 0.2))) for _ in range(count)]
    vehicles = Vehicles(airframes, [solid(50, 50, (1, 1, 0))[None]] * count, DEFAULT_RIG, rng.spawn(count))
    vehicles.position[:, 2] = 1.4
    sticks, least = rng.choice([-1.2, 0, 1.2], (count, 3)), np.full(count, np.inf)
    for _ in range(round(seconds / STEP_S)):
        change = rng.random((count, 3)) < 0.006
        sticks[change] = rng.choice([-1.2, -1.2, 0.4, 1.2, 1.2], change.sum())
        sticks[vehicles.position[:, 2] < 1.3, 2] = 1.2
        states = list(zip(sticks, vehicles.position, vehicles.velocity, strict=True))
        vehicles.step(np.clip([fence.limit(*state) for state in states], -1.2, 1.2))
        least = np.minimum(least, [fence.room(position) for position in vehicles.position])
    return least


@pytest.mark.parametrize("response", [DEFAULT_RESPONSE, TUNED_RESPONSE], ids=["default", "tuned"])
@pytest.mark.parametrize("shape", FENCES)
def test_hostile_sticks_stay_inside(shape, response):
    least = hostile_flights(FENCES[shape], response, count=24, seconds=20)
    assert 0 < least.min() < 0.2


vectors = st.tuples(*[st.floats(-1.2, 1.2)] * 3).map(np.array)


@given(vectors, vectors, vectors)
def test_the_fence_never_speeds_the_drone_up(wanted, place, velocity):
    limited = Fence(FenceConfig(), DEFAULT_RIG).limit(wanted, place * (3, 3, 1) + (0, 0, 1.3), velocity)
    for axes in (slice(0, 2), slice(2, 3)):
        assert np.linalg.norm(limited[axes]) <= max(np.linalg.norm(wanted[axes]), np.linalg.norm(velocity[axes])) + 1e-9


def test_the_pilot_slides_along_a_wall():
    limited = Fence(FENCES["room"], DEFAULT_RIG).limit(np.array([1.0, 1.0, 0]), np.array([0, 1.57, 1]), np.zeros(3))
    assert limited == pytest.approx((1, 0, 0), abs=0.01)


def test_a_polygon_that_is_not_convex_is_refused():
    with pytest.raises(ValueError, match="convex"):
        FenceConfig(polygon_m=[(0, 0), (4, 0), (4, 4), (2, 1), (0, 4)])


def test_copter_4_7_names_and_units_are_understood():
    newer = {k: v for k, v in PARAMETERS.items() if k not in ("LAND_SPEED", "WPNAV_ACCEL")}
    assert not list(unsafe_settings(newer | {"LAND_SPD_MS": 0.3, "WP_ACC": 2.5}, 200))
    (complaint,) = unsafe_settings(newer | {"LAND_SPD_MS": 1.0, "WP_ACC": 2.5}, 200)
    assert complaint.startswith("LAND_SPD_MS is 1; set it to 0.3")


def test_ardupilots_own_defaults_are_refused(data):
    values = {
        name: float(value)
        for name, value in (line.split(",") for line in (data / "sitl/default.param").read_text().split())
    }
    refused = {text.split()[0] for text in unsafe_settings(values, 200)}
    assert refused >= {"GUID_TIMEOUT", "FS_THR_ENABLE", "FS_GCS_ENABLE", "FS_DR_ENABLE", "SYSID_MYGCS"}
