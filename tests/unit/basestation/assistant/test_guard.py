"""The guard's parts, each alone: states, consent, reasons, the selector, the limits, landing and stopping."""

import itertools
import math
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alight.centring import centring
from alight.rig import DEFAULT_RIG
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Airframe, Vehicles
from basestation import Assistant, Observation, Proposal, Reason, State
from basestation.assistant import landing
from basestation.assistant.descent import Descent
from basestation.assistant.guarding import limits
from basestation.assistant.guarding.consent import Consent
from basestation.assistant.guarding.selector import TargetSelector
from basestation.assistant.guarding.states import Facts, next_state
from basestation.assistant.guarding.steady_reason import SteadyReason
from basestation.assistant.guarding.wish import Wish
from basestation.stopping import Stopping
from flying import NEIGHBOUR, PLATFORM
from watcher import LEVEL, STILL, Watcher

DOWN = np.array([0, 0, -1.0])
FLAGS = [field.name for field in fields(Facts) if field.name != "offset_m"]
ALL_FACTS = [
    Facts(offset_m=offset, **dict(zip(FLAGS, flags, strict=True)))
    for offset in (None, 0.05, 0.15, 0.5)
    for flags in itertools.product((False, True), repeat=len(FLAGS))
]


def test_every_state_keeps_the_rules_under_all_facts():
    reached = set()
    for state, facts in itertools.product(State, ALL_FACTS):
        reached.add(after := next_state(state, facts))
        assert (after is State.FOLLOWING) == (not facts.descending)
        if after in (State.APPROACHING, State.LANDING) and not facts.touching:
            assert not facts.disturbed and (facts.offset_m is not None or (facts.firm and not facts.platform))
        if after is State.CREEPING:
            assert facts.answered and facts.unmeasured and not facts.disturbed
    assert reached == set(State)


def test_a_landing_does_not_end_at_the_offset_at_which_it_began():
    assert next_state(State.APPROACHING, Facts(offset_m=0.15)) is State.APPROACHING
    assert next_state(State.LANDING, Facts(offset_m=0.15)) is State.LANDING
    assert next_state(State.LANDING, Facts(offset_m=0.25)) is State.APPROACHING


@pytest.mark.parametrize(
    "reason, moves, answers",
    [
        (Reason.ASKING, [(-0.6, 1.0), (0, 0.3), (-0.6, 0.1)], 1),
        (Reason.ASKING, [(-0.6, 0.3), (0, 1.0), (-0.6, 0.1)], 1),
        (Reason.ASKING, [(-0.6, 9.0)], 0),
        (Reason.ASKING, [(-0.6, 2.0), (0, 0.1), (-0.6, 0.1)], 0),
        (Reason.ASKING, [(-0.6, 0.7), (0, 0.5)] * 5, 0),
        (Reason.ASKING, [(-0.6, 2.0), (0, 2.0), (-0.12, 0.3)], 0),
        (Reason.LANDING, [(-0.6, 2.0), (0, 1.0), (-0.6, 0.1)], 0),
    ],
    ids=["steady push", "long release", "never let go", "a slip", "taps", "a tremor", "no question"],
)
def test_only_a_deliberate_release_and_push_answers(reason, moves, answers):
    consent, count = Consent(), 0
    for climb, seconds in moves:
        for _ in range(round(seconds / 0.02)):
            count += consent.answered(0.02, climb)
            consent.note(reason, climb)
    assert count == answers


@given(
    st.lists(st.sampled_from([Reason.LANDING, Reason.STEERING, Reason.EDGE, Reason.FLOOR]), min_size=2, max_size=150)
)
def test_a_hold_shows_at_once_and_stays_long_enough_to_read(reasons):
    steady = SteadyReason()
    shown = [steady.update(n / 50, reason, -0.6) for n, reason in enumerate(reasons)]
    assert all(said is Reason.EDGE for said, true in zip(shown, reasons, strict=True) if true is Reason.EDGE)
    runs = [(reason, len(list(run))) for reason, run in itertools.groupby(shown)]
    assert all(length >= 29 for reason, length in runs[:-1] if reason is Reason.EDGE)


def hovering(position, stick=DOWN, velocity=STILL):
    return Observation(0.0, position, velocity, LEVEL, stick)


def proposing(x, confidence=1.0):
    return Proposal(STILL, np.array([x, 0.1, 0.12]), confidence)


@pytest.mark.parametrize(
    "x, proposal, looked_s, chosen_x",
    [
        (0.68, proposing(1.25), 0, 1.4),  # the policy's choice, though the other is nearer
        (0.68, proposing(0.1), 0, 0.0),
        (0.4, proposing(1.4), 0, None),  # out of reach
        (0.4, proposing(0.0, confidence=0.3), 0, None),
        (0.6, proposing(0.0, confidence=0.0), 1, None),
        (0.15, proposing(0.0, confidence=0.0), 1, 0.0),  # it has waited, so it takes the one below
        (0.15, None, 1, None),
    ],
)
def test_the_selector_snaps_the_policys_choice_to_the_map(x, proposal, looked_s, chosen_x):
    selector, position = TargetSelector(Stopping(), Descent(), Wish()), (x, 0, 1.5)
    selector.update(hovering(position), 0.1, proposal, Watcher().look([PLATFORM, NEIGHBOUR], position), looked_s)
    assert selector.spot is None if chosen_x is None else selector.spot == pytest.approx((chosen_x, 0, 0.12), abs=0.02)


def test_the_selector_lets_go_after_a_second_of_a_doubted_push_and_when_refused():
    position = (0.2, 0, 1.3)
    terrain, selector = Watcher().look([PLATFORM], position), TargetSelector(Stopping(), Descent(), Wish())
    selector.update(hovering(position), 0.1, proposing(0), terrain, 0)
    held = []
    for _ in range(12):
        selector.update(hovering(position, (0.5, 0, -1)), 0.1, proposing(0, confidence=0.0), terrain, 0)
        held.append(selector.platform is not None)
    assert held[:9] == [True] * 9 and not held[-1]
    selector.abandon_platforms()
    selector.update(hovering(position), 0.1, proposing(0), terrain, 1)
    assert selector.platform is None


@pytest.fixture(scope="module")
def by_a_wall():
    position = (0.0, 0.0, 1.2)
    terrain = Watcher().look([solid(-0.45, 0, (0.5, 0.5, 0.12)), solid(0.65, 0, (0.1, 6, 2.5))], position)
    return limits.Context(hovering(position), terrain, Stopping(), State.FOLLOWING)


vectors = st.tuples(*[st.floats(-1.2, 1.2)] * 3).map(np.array)


@given(vectors, vectors, st.sampled_from(State), st.booleans())
def test_no_limit_speeds_the_drone_up_or_touches_a_climb(by_a_wall, wanted, velocity, state, steering):
    spot = np.array([-0.45, 0, 0.12]) if state in (State.APPROACHING, State.LANDING) else None
    now = hovering((0, 0, 1.2), wanted, velocity)
    context = replace(by_a_wall, now=now, state=state, spot=spot, steering=steering, hold_clearance_m=0.6)
    for limit in limits.LIMITS:
        limited = limit(wanted, context)
        assert math.hypot(*limited[:2]) <= max(math.hypot(*wanted[:2]), math.hypot(*velocity[:2])) + 1e-9
        assert limited[2] == wanted[2] if wanted[2] >= 0 else wanted[2] <= limited[2] <= 0


def test_the_obstacle_limit_takes_only_what_points_at_the_wall(by_a_wall):
    toward, along = limits.obstacles(np.array([1.0, 0.8, 0]), by_a_wall)[:2]
    assert 0.05 < toward < 0.25 and 0.5 < along <= 0.8
    assert np.array_equal(limits.obstacles(np.array([-0.5, 0.3, 0]), by_a_wall), (-0.5, 0.3, 0))


def test_the_funnel_holds_a_drone_that_is_off_its_spot_and_the_touchdown_is_soft(by_a_wall):
    def descent(limit, x, z, **more):
        spot, now = np.array([-0.45, 0, 0.12]), hovering((x, 0, z))
        return -limit(DOWN, replace(by_a_wall, now=now, state=State.LANDING, spot=spot, **more))[2]

    assert descent(limits.funnel, -0.1, 0.6) == 0 < descent(limits.funnel, -0.44, 0.6)
    assert [descent(limits.touchdown, -0.45, z) for z in (0.13, 0.8, 2.0)] == [0.225, 0.6, 1.0]
    assert descent(limits.touchdown, -0.45, 2.0, floor=True) == 0.5


def vehicle(response):
    vehicles = Vehicles(
        [Airframe(response, 0, 0)], [solid(9, 9, (1, 1, 0))[None]], DEFAULT_RIG, [np.random.default_rng(0)]
    )
    vehicles.position[0, 2] = 1.2
    return vehicles


RESPONSES = [DEFAULT_RESPONSE, TUNED_RESPONSE, DEFAULT_RESPONSE.delayed(0.2)]


@pytest.mark.parametrize("response", RESPONSES)
def test_the_landing_controller_lands_true_and_softly(response):
    drone, spot = vehicle(response), np.array([0.6, -0.2, 0])
    for _ in range(600):
        offset, velocity = spot - drone.position[0], drone.velocity[0]
        sink = landing.fastest_descent(-offset[2], velocity[2], landing.funnel_clearance(offset, velocity))
        drone.step(np.append(centring(offset, velocity), -min(sink, 1.2))[None])
    contact = drone.contacts[0]
    assert math.dist(contact.position, spot) < 0.04 and contact.down_mps < 0.33 and contact.sideways_mps < 0.1


@pytest.mark.parametrize("response", RESPONSES)
def test_the_stopping_model_closes_on_a_boundary_and_never_crosses_it(response):
    drone, stopping, furthest = vehicle(response), Stopping(), 0
    for _ in range(700):
        state = drone.position[0], drone.velocity[0]
        command = stopping.brake(np.array([1.2, 0]), *state, lambda point: np.minimum(point, (4, 9)))
        drone.step(np.append(command, 0)[None])
        furthest = max(furthest, drone.position[0, 0])
    assert 3.95 < furthest < 4.01


def test_a_coasting_time_that_cannot_be_meant_is_refused():
    with pytest.raises(ValueError, match="coasting_s is 950"):
        Assistant(coasting_s=950)


def test_a_descent_keeps_its_start_through_a_pause_and_loses_it_when_the_pilot_moves_on_or_pushes_firmly():
    def began_at(*legs):
        descent = Descent()
        for x, (stick, ticks) in enumerate(legs):
            for _ in range(ticks):
                descent.update(hovering((x, 0, 1), stick), 0.1)
        return descent.began_at[0]

    down = (0, 0, -0.6), 3
    assert began_at(down, ((0, 0, 0), 20), ((0.3, 0, 0), 4), down) == 0
    assert began_at(down, ((0.3, 0, 0), 8), down) == began_at(down, ((0.9, 0, -0.6), 1), down) == 2
