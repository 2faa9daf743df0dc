"""The assistant's manners and its modes, through the public API."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alight_tools.sim.solids import FLOOR, solid
from basestation import Assistant, Health, Observation, Reason, State
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.footing import Footing
from flying import DOWN, PLATFORM, Flight, flies_the_stick, told, toward


def test_1_centred_sticks_hover_and_letting_go_stops_a_descent(policy):
    flight = Flight(policy, (0.45, 0, 1.3))
    assert flies_the_stick(flight.fly((0, 0, 0), 3))
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.4)
    assert flies_the_stick(flight.fly((0, 0, 0), 3)) and not flight.contact


def test_2_stick_up_climbs_at_once(policy):
    flight = Flight(policy, (0.3, 0, 1.2))
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.3)
    assert flies_the_stick(flight.fly((0, 0, 0.7), 1.5)) and flight.position[2] > 0.6


def test_3_a_low_pass_is_not_captured(policy):
    assert flies_the_stick(Flight(policy, (-1, 0.1, 0.3)).fly((0.3, 0, 0), 10))


def test_3_a_pilot_who_pauses_and_moves_on_gets_a_fresh_choice(policy):
    flight = Flight(policy, (0.3, 0, 1.4))
    flight.fly(DOWN, 1.2)
    flight.fly((0, 0, 0), 1)
    assert flies_the_stick(flight.fly(toward(0.95, 0), 4))
    flight.fly(DOWN)
    assert flight.landed_on(1, (1.4, 0))


@pytest.mark.parametrize("degrees", range(0, 360, 45))
@pytest.mark.parametrize("correction", [0.0, 0.3])
def test_4_reaches_a_platform_from_0_65_m_against_gentle_corrections(policy, degrees, correction):
    aim = 0.65 * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    flight = Flight(policy, (*aim, 1.4), [PLATFORM])
    flight.fly((0, 0, 0), 0.5)
    flight.fly(toward(*aim, most=correction, down=0.6))
    assert flight.landed_on(0, (0, 0))


def test_4_a_firm_push_wins_and_the_drone_is_not_dragged_back(policy):
    flight = Flight(policy, (0.3, 0, 1.5))
    flight.fly(DOWN, 1)
    pushed = flight.fly((0.8, 0, -0.6), until=lambda: flight.position[0] > 0.6)
    assert all(np.array_equal(decision.velocity[:2], stick[:2]) for stick, decision in pushed)
    flight.fly(DOWN)
    assert flight.landed_on(1, (1.4, 0))


def test_4_authority_fades_between_gentle_and_firm(policy):
    def flown(push):
        flight = Flight(policy, (0.1, 0, 1.4))
        flight.fly(DOWN, 1.5)
        return flight.fly((push, 0, -0.6), 0.05)[0][1].velocity[0]

    gentle, between, firm = map(flown, (0.3, 0.65, 0.8))
    assert gentle < 0.1 < between < 0.5 and firm == 0.8


@pytest.mark.parametrize(
    "solids, start, surface",
    [([solid(0, 0, (1.5, 1.5, 0.3))], (0.35, -0.3, 1.5), 0), ([PLATFORM], (-1.1, 0.2, 1.4), FLOOR)],
)
def test_5_lands_where_the_pilot_is_on_a_large_surface_or_the_floor(policy, solids, start, surface):
    flight = Flight(policy, start, solids)
    reasons = [decision.reason for _, decision in flight.fly((0, 0, -1.2))]
    assert flight.landed_on(surface, start[:2], within=0.12)
    assert (reasons.count(Reason.FLOOR) > 20) == (surface == FLOOR)  # announced for two seconds and more


def test_5_moves_only_to_clear_an_edge(policy):
    flight = Flight(policy, (0.72, 0.1, 1.5), [solid(0, 0, (1.5, 1.5, 0.3))])
    flight.fly(DOWN)
    assert flight.landed_on(0, (0.72, 0.1), within=0.27)


def test_5_descends_slowly_to_the_floor_after_stepping_off_an_edge(policy):
    flight = Flight(policy, (0.9, 0.1, 2.0), [solid(0, 0, (1.5, 1.5, 0.1))])
    to_the_floor = [decision.velocity[2] for _, decision in flight.fly((0, 0, -1.2)) if decision.reason is Reason.FLOOR]
    assert flight.landed_on(FLOOR, (0.9, 0.1), within=0.4) and min(to_the_floor) == -0.5


def test_the_ground_shown_as_safe_is_the_ground_that_the_guard_accepts():
    flight = Flight("classical", (0, 0, 1.3), [solid(0, 0, (0.7, 0.7, 0.12)), solid(0.42, 0, (0.1, 0.1, 0.6))])
    flight.fly((0, 0, 0), 1)
    terrain = flight.assistant.terrain
    shown = terrain.window.corner + np.argwhere(terrain.safe_cells()) * CELL_M
    assert len(shown) > 20 and np.mean([terrain.footing(point)[0] is Footing.FIRM for point in shown]) > 0.97


@pytest.mark.parametrize("size", [(0.12, 0.12, 0.4), (0.18, 0.18, 0.15), (1.2, 0.15, 0.2)])
def test_6_steps_off_what_is_too_small_and_says_so(policy, size):
    flight = Flight(policy, (0.02, 0.01, 1.4), [solid(0, 0, size)])
    steps = flight.fly((0, 0, -1.2), 12)
    assert flight.landed_on(FLOOR, (0, 0), within=0.7) and told(steps)[-2:] == [Reason.CLEARING, Reason.FLOOR]


def test_6_holds_over_what_is_too_small_when_nothing_near_is_firm_and_says_why(policy):
    posts = [solid(0.4 * i, 0.4 * j, (0.18, 0.18, 0.2)) for i in range(-3, 4) for j in range(-3, 4)]
    flight = Flight(policy, (0.0, 0.0, 1.2), posts)
    steps = flight.fly((0, 0, -1.2), 4)
    assert not flight.contact and steps[-1][1].reason is Reason.TOO_SMALL


def test_6_never_steers_sideways_into_anything(policy):
    flight = Flight(policy, (-0.62, 0, 0.55), [PLATFORM, solid(-0.29, 0, (0.04, 1.0, 0.7))])
    flight.fly(DOWN, 8)
    assert not flight.contact or flight.contact.feet == 4


@pytest.mark.parametrize("dead", ["front", "back"])
def test_7_carries_on_with_one_camera(policy, dead):
    flight = Flight(policy, (0.5, 0.1, 1.4))
    flight.blind = {dead}
    flight.fly(DOWN)
    assert flight.landed_on(0, (0, 0))


def test_7_blind_it_asks_and_then_descends_slowly_without_steering(policy):
    flight = Flight(policy, (-0.6, 0, 1.4))
    flight.blind = {"front", "back"}
    asked = flight.fly((0, 0, -1.2), 3)
    assert not any(decision.velocity.any() for _, decision in asked) and asked[-1][1].reason is Reason.ASKING
    assert flight.fly((0, 0, 0), 0.5)[-1][1].reason is Reason.BLIND
    steps = flight.fly((0, 0, -1.2))
    assert not any(decision.velocity[:2].any() for _, decision in steps)
    assert (steps[-1][1].state, steps[-1][1].health) == (State.CREEPING, Health.BLIND)
    assert flight.landed_on(FLOOR, (-0.6, 0), within=0.15)


def test_7_blind_it_remembers_an_edge(policy):
    flight = Flight(policy, (0.25, 0, 1.0))
    flight.fly((0, 0, 0), 1)
    flight.blind = {"front", "back"}
    flight.fly((0, 0, 0), 1)
    assert flight.fly(DOWN, 6)[-1][1].reason is Reason.EDGE and not flight.contact


def test_horizontal_mode_leaves_the_throttle_to_the_pilot(policy):
    flight = Flight(policy, (0.45, 0, 1.4), mode="horizontal")
    assert all(decision.velocity[2] == -0.25 for _, decision in flight.fly((0, 0, -0.25)))
    assert flight.landed_on(0, (0, 0))


def test_manual_mode_gives_cues_only(policy):
    steps = Flight(policy, (0.45, 0, 1.4), mode="manual").fly((0, 0, -0.4))
    assert flies_the_stick(steps) and steps[12][1].target == pytest.approx((0, 0, 0.12), abs=0.03)


def test_without_the_guard_it_is_the_mean_of_stick_and_action():
    flight = Flight("learned", (0.45, 0, 1.4), guard=False)
    assert all(np.array_equal(d.velocity, (stick + d.proposal.action) / 2) for stick, d in flight.fly(DOWN))
    assert flight.landed_on(0, (0, 0), within=0.1)


@pytest.mark.parametrize("rate_hz", [10, 25, 50])
def test_the_policy_ticks_ten_times_a_second_at_any_call_rate(rate_hz):
    flight = Flight("learned", (0.45, 0, 1.4), rate_hz=rate_hz)
    steps = flight.fly(DOWN)
    assert len({d.proposal.goal.tobytes() for _, d in steps}) == pytest.approx(10 * flight.world.time, abs=2)
    assert flight.landed_on(0, (0, 0))


@given(st.lists(st.tuples(*[st.floats()] * 14), min_size=1, max_size=4))
def test_any_numbers_give_a_finite_bounded_velocity(rows):
    assistant = Assistant()
    for row in rows:
        velocity = assistant.step(Observation(row[0], row[1:4], row[4:7], row[7:11], row[11:])).velocity
        assert np.abs(velocity).max() <= 1.2


def test_7_blind_a_sideways_stick_does_not_lift_the_limit(policy):
    flight = Flight(policy, (-0.6, 0, 1.4))
    flight.blind = {"front", "back"}
    flight.fly(DOWN, 2)
    flight.fly((0, 0, 0), 1)
    assert min(decision.velocity[2] for _, decision in flight.fly((0.2, 0, -1.2), 2)) == -0.22


def test_5_a_steady_draught_does_not_keep_it_hovering_for_ever(policy):
    flight = Flight(policy, (0.1, 0, 1.0), [solid(0, 0, (0.6, 0.6, 0.12))])
    flight.world.vehicles.drift[0] = (0.17, 0, 0)
    flight.fly(DOWN, 14)
    assert flight.landed_on(0, (0, 0), within=0.16)


def test_6_does_not_sink_past_a_side_that_it_might_drift_into(policy):
    flight = Flight(policy, (0.41, 0, 0.8))
    flight.fly((0, 0, 0), 1)
    flight.blind = {"front", "back"}
    flight.fly((0, 0, 0), 1)
    assert flight.fly(DOWN, 4)[-1][1].reason is Reason.EDGE and flight.position[2] > 0.25


def test_6_does_not_hurry_sideways_with_its_feet_nearly_down(policy):
    flight = Flight(policy, (0, 0, 1.0))
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.145)
    flight.position[0] += 0.1
    assert np.hypot(*flight.fly(DOWN, 0.05)[0][1].velocity[:2]) < 0.15
