"""Manner 9: it shows where it would land, lands there, and lets the pilot choose otherwise."""

import numpy as np
import pytest

from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.evaluation.landings import fly
from alight_tools.sim.motion import Cue, Move, shift
from alight_tools.sim.solids import FLOOR, THING, solid
from basestation import Assistant, Choice, Observation, Proposal, Reason
from basestation.assistant.descent import Descent
from flying import DOWN, PLATFORM, Flight, toward

STILL, AWAY, NEARER, LEFT = (0, 0, 0), (1.0, 0.0), (-1.0, 0.0), (0.0, 1.0)
ROW = [solid(x, y, (0.5, 0.5, 0.12)) for x, y in ((0, 0), (0.85, 0.05), (-0.85, 0), (0, 0.85))]


def shown(flight, seconds=1.0):
    return flight.fly(STILL, seconds)[-1][1]


@pytest.mark.parametrize("x", [0.0, 0.45, 0.68, 0.74, 0.76, 0.78, 1.0])
def test_it_lands_where_it_showed_on_either_side_of_its_reach(policy, x):
    flight = Flight(policy, (x, 0.0, 1.4), [PLATFORM])
    before = shown(flight)
    assert before.target is None and (x > 0.7 or before.on_platform) and (x < 0.8 or not before.on_platform)
    flight.fly(DOWN)
    assert flight.landed_on(0 if before.on_platform else FLOOR, before.candidate[:2], within=0.15)


def test_the_candidate_is_the_step_aside_that_it_would_take(policy):
    flight = Flight(policy, (0.02, 0.01, 1.4), [solid(0, 0, (0.12, 0.12, 0.4))])
    before = shown(flight)
    flight.fly(DOWN)
    assert np.hypot(*before.candidate[:2]) > 0.3 and flight.landed_on(FLOOR, before.candidate[:2], within=0.15)


def test_there_is_no_candidate_where_it_would_hold(policy):
    posts = [solid(0.4 * i, 0.4 * j, (0.18, 0.18, 0.2)) for i in range(-3, 4) for j in range(-3, 4)]
    flight = Flight(policy, (0.0, 0.0, 1.2), posts)
    assert shown(flight).candidate is None
    assert flight.fly(DOWN, 3)[-1][1].candidate is None and not flight.contact


@pytest.mark.parametrize("direction, index", [(AWAY, 1), (NEARER, 2), (LEFT, 3)])
def test_the_direction_pad_steps_the_choice_without_moving_the_drone(policy, direction, index):
    flight = Flight(policy, (0.05, 0.05, 1.6), ROW)
    assert shown(flight).choice is Choice.INFERRED
    assert flight.assistant.redirect(np.array(direction))
    after = flight.fly(STILL, 0.05)[0][1]
    assert after.choice is Choice.NAMED and after.candidate[:2] == pytest.approx(ROW[index][:2], abs=0.08)
    assert not shown(flight, 2).velocity.any()
    flight.fly(DOWN)
    assert flight.landed_on(index, ROW[index][:2])


def test_presses_add_up_and_one_with_no_platform_that_way_changes_nothing(policy):
    flight = Flight(policy, (0.0, 0.0, 1.6), ROW[:3])
    shown(flight)
    presses = [flight.assistant.redirect(way) for way in (AWAY, AWAY, LEFT, NEARER, NEARER)]
    assert presses == [True, False, False, True, True]
    assert shown(flight).candidate[:2] == pytest.approx(ROW[2][:2], abs=0.05)


@pytest.mark.parametrize("height", [0.9, 0.45])
def test_the_direction_pad_works_during_a_descent(policy, height):
    flight = Flight(policy, (0.3, 0.0, 1.5), ROW[:2])
    flight.fly(DOWN, until=lambda: flight.position[2] < height)
    assert flight.assistant.redirect(AWAY)
    flight.fly(DOWN)
    assert flight.landed_on(1, ROW[1][:2])


def test_it_is_not_redirected_once_it_cannot_help_touching_down(policy):
    flight = Flight(policy, (0.1, 0.0, 1.5), ROW[:2])
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.18)
    assert not flight.assistant.redirect(AWAY)
    flight.fly(DOWN)
    assert flight.landed_on(0, (0, 0))


def test_a_name_holds_while_the_pilot_flies_toward_it_and_lapses_when_they_leave(policy):
    flight = Flight(policy, (0.0, 0.0, 1.5), ROW[:3])
    shown(flight)
    flight.assistant.redirect(AWAY)
    assert flight.fly(toward(0.3, 0), 2)[-1][1].choice is Choice.NAMED
    assert flight.fly(toward(-0.85, 0), 4)[-1][1].choice is Choice.INFERRED
    flight.fly(DOWN)
    assert flight.landed_on(2, ROW[2][:2])


def test_a_firm_push_overrules_a_named_platform(policy):
    flight = Flight(policy, (0.0, 0.0, 1.8), ROW[:3])
    shown(flight)
    flight.assistant.redirect(AWAY)
    flight.fly(DOWN, 0.5)
    assert flight.fly((-0.9, 0, -0.6), 0.3)[-1][1].choice is Choice.INFERRED


def test_a_refusal_lands_in_place_and_lasts_while_the_pilot_moves(policy):
    flight = Flight(policy, (0.2, 0.0, 1.4), [PLATFORM])
    shown(flight)
    flight.assistant.refuse_platforms()
    flight.fly(toward(0.62, 0), 3)
    before = shown(flight)
    assert before.choice is Choice.REFUSED and not before.on_platform
    assert Reason.FLOOR in [decision.reason for _, decision in flight.fly(DOWN)]
    assert flight.landed_on(FLOOR, before.candidate[:2], within=0.12)


def test_a_refusal_can_be_undone_and_ends_with_the_flight(policy):
    flight = Flight(policy, (0.6, 0.0, 1.4), [PLATFORM])
    for undo in (lambda it: it.refuse_platforms(False), lambda it: it.redirect(NEARER), Assistant.reset):
        flight.assistant.refuse_platforms()
        assert not shown(flight).on_platform
        undo(flight.assistant)
        assert shown(flight).on_platform


@pytest.mark.parametrize("direction", [(0, 0), (np.nan, 1), (np.inf, 0), (1,), [(1, 0)]])
def test_a_direction_that_is_none_is_an_error(direction):
    with pytest.raises(ValueError, match="give a finite x and y"):
        Assistant(policy="classical").redirect(direction)


@pytest.mark.parametrize(
    "confidence, since_the_pulse_s, taken", [(0.7, 0.5, False), (0.95, 0.5, True), (0.7, 1.2, True)]
)
def test_between_two_pulses_only_a_sure_choice_is_taken(confidence, since_the_pulse_s, taken):
    class Fixed:
        period_s, forget = 0.1, lambda self: None

        def tick(self, now, *others):
            return Proposal(now.stick, np.array([0, 0, 0.12]), confidence)

    flight = Flight(lambda stopping, descent: Fixed(), (0.5, 0.0, 1.8), [PLATFORM])
    flight.fly((-0.9, 0, -0.6), 0.15)
    assert (flight.fly(DOWN, since_the_pulse_s)[-1][1].target is not None) == taken


def test_a_trembling_thumb_is_not_where_the_descent_began():
    descent = Descent()
    for time, (x, down) in enumerate([(0.0, 0.07), (0.3, 0.0), (0.6, 0.6), (0.9, 0.6)]):
        descent.update(Observation(time / 10, (x, 0, 1), STILL, (0, 0, 0, 1), (0, 0, -down)), 0.1)
    assert descent.began_at[0] == 0.6


def test_the_learned_policy_chooses_as_well_after_minutes_in_the_air():
    flight = Flight("learned", (0.3, 0.0, 1.4), ROW, episode={"time_limit_s": 200})
    flight.fly(STILL, 120)
    flight.fly(toward(1.3, 0.05), 5)
    flight.fly(STILL, 1)
    steps = flight.fly(DOWN)
    assert flight.landed_on(1, ROW[1][:2])
    assert np.mean([np.linalg.norm(decision.velocity - decision.blended) > 0.05 for _, decision in steps]) < 0.2


def test_it_prefers_a_platform_along_the_line_of_sight_to_a_nearer_one_beside_it(policy):
    along, beside = solid(0.52, 0, (0.5, 0.5, 0.12)), solid(-0.24, 0.36, (0.5, 0.5, 0.12))
    flight = Flight(policy, (-1.2, 0.0, 1.4), [along, beside])
    flight.fly(toward(0, 0), 5)
    flight.fly(DOWN)
    assert flight.landed_on(0, along[:2])


@pytest.mark.parametrize("height", [1.0, 0.7, 0.5])
def test_with_the_pilots_throttle_it_is_not_redirected_where_it_would_arrive_too_late(policy, height):
    flight = Flight(policy, (0, 0, 1.5), ROW[:2], mode="horizontal")
    shown(flight)
    flight.fly((0, 0, -0.28), until=lambda: flight.position[2] < height)
    taken = flight.assistant.redirect(AWAY)
    flight.fly((0, 0, -0.28))
    assert (height > 0.7 or not taken) and flight.landed_on(int(taken), ROW[int(taken)][:2], within=0.1)


def test_with_the_pilots_throttle_a_quick_descent_stays_on_the_platform_below(policy):
    flight = Flight(policy, (0, 0, 1.5), ROW[:2], mode="horizontal")
    shown(flight)
    assert flight.assistant.redirect(AWAY)
    flight.fly((0, 0, -0.55))
    assert (flight.contact.surface, flight.contact.feet) == (0, 4) and flight.contact.sideways_mps < 0.2


def test_it_does_not_squeeze_past_a_pole_to_a_named_platform(policy):
    flight = Flight(policy, (0, 0, 1.3), [PLATFORM, solid(1.3, 0, (0.5, 0.5, 0.12)), solid(0.65, 0.2, (0.1, 0.1, 1.8))])
    shown(flight)
    assert flight.assistant.redirect(AWAY) and shown(flight).candidate is None
    assert flight.fly(DOWN, 5)[-1][1].reason in (Reason.BLOCKED, Reason.UNSEEN_WAY) and flight.least_clearance > 0.15


def test_a_name_outlasts_the_coasting_toward_the_platform_that_it_replaced(policy):
    flight = Flight(policy, (-0.4, 0, 1.7), [PLATFORM, solid(-1.1, 0, (0.5, 0.5, 0.12))])
    shown(flight)
    flight.fly(DOWN, 0.6)
    assert flight.assistant.redirect(NEARER) and shown(flight).choice is Choice.NAMED
    flight.fly(DOWN)
    assert flight.landed_on(1, (-1.1, 0))


def test_it_is_not_redirected_to_a_top_that_it_is_about_to_sink_past(policy):
    flight = Flight(policy, (0, 0, 1.6), [PLATFORM, solid(0.95, 0, (0.5, 0.5, 0.5))])
    shown(flight)
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.75)
    assert not flight.assistant.redirect(AWAY)


@pytest.mark.parametrize("size, start_x, move_x", [((0.5, 0.5, 0.12), 0.0, -1.3), ((0.15, 0.15, 0.3), -1.2, 1.5)])
def test_after_a_pause_the_candidate_follows_what_has_moved(policy, size, start_x, move_x):
    thing = solid(start_x, 0, size)
    thing[THING] = 1
    moves = (Move(1, shift(move_x, 0), Cue(after_s=1), travel_s=1),)
    flight = Flight(policy, (0.3, 0, 1.6), [thing], episode={"kind": "moving", "moves": moves})
    shown(flight)
    flight.fly(DOWN, 0.3)
    before = shown(flight, 6)
    flight.fly(DOWN)
    assert not before.on_platform and flight.landed_on(FLOOR, before.candidate[:2], within=0.15)


def test_there_is_no_candidate_where_it_is_too_low_to_see_the_way(policy):
    flight = Flight(policy, (0.1, 0.5, 1.16), [solid(0, 0, (1.4, 1.1, 0.05), base=0.68)])
    assert shown(flight, 1.5).candidate is None and flight.fly(DOWN, 4)[-1][1].reason is Reason.UNSEEN_WAY


def test_it_does_not_swing_for_good_between_two_platforms_that_are_as_likely():
    """This pilot ends half-way between two, and the policy changes its mind each time that it nears one."""
    outcome = fly([CONDITIONS["crowded"](40, 14)], [Assistant()])[0].outcome
    assert outcome.on_a_platform and outcome.duration_s < 30
