"""The assistant on a pose that drifts, which it is not told of."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.evaluation.landings import fly
from alight_tools.sim.drift import FLOW, GPS, POOR_FLOW, RTK, Drift, DriftModel
from alight_tools.sim.furniture import person
from alight_tools.sim.motion import Cue, Move, shift
from alight_tools.sim.solids import THING, solid
from basestation import Assistant, Reason
from basestation.assistant.mapping.anchor import Anchor
from basestation.assistant.mapping.drift import _update
from flying import DOWN, NEIGHBOUR, PLATFORM, Flight, flies_the_stick, told, toward

STILL = (0, 0, 0)


def drifting(flight, velocity, in_position_only=False):
    """At a steady rate. The autopilot holds the estimate, so the drone truly moves the other way."""
    drift, rate = flight.world.drifts[0], np.append(velocity, 0.0)

    def step(elapsed_s, _):
        drift.position_error = drift.position_error + rate * elapsed_s
        drift.velocity_error, drift._chase = (np.zeros(3), -rate) if in_position_only else (rate, np.zeros(3))

    drift.step = step
    return flight


def flight_with_drift(start, solids=(PLATFORM, NEIGHBOUR), policy="learned", **options):
    return Flight(policy, start, solids, episode={"drift": DriftModel(0.0, 1.0)}, **options)


@pytest.mark.parametrize(
    "model, three_s, ten_s",
    [(FLOW, 0.04, 0.06), (POOR_FLOW, 0.08, 0.15), (GPS, 0.13, 0.20), (RTK, 0.02, 0.03)],
    ids=["flow", "poor flow", "gps", "rtk"],
)
def test_the_simulated_drift_is_no_kinder_than_sitl_s_and_not_twice_as_bad(model, three_s, ten_s):
    """The medians were measured on ArduCopter 4.6.2, flying squares at 0.6 m/s."""
    errors, sides = np.zeros((12, 400, 2)), 0.6 * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    for seed, flight in enumerate(errors):
        drift = Drift(model, np.random.default_rng(seed))
        for tick in range(len(flight)):
            drift.step(0.1, sides[tick // 45 % 4])
            flight[tick] = drift.position_error[:2]
    for ticks, measured_m in ((30, three_s), (100, ten_s)):
        change_m = np.median(np.linalg.norm(errors[:, ticks:] - errors[:, :-ticks], axis=2))
        assert 0.85 * measured_m < change_m < 2 * measured_m


@settings(max_examples=5, deadline=None, derandomize=True, phases=[Phase.generate])
@given(st.floats(0, math.tau), st.booleans(), st.sampled_from([10, 50]))
def test_it_lands_on_the_real_platform_under_a_steady_drift(heading, lone, rate_hz):
    flight = flight_with_drift((0.4, 0.1, 1.4), (PLATFORM,) if lone else (PLATFORM, NEIGHBOUR), rate_hz=rate_hz)
    drifting(flight, 0.03 * np.array([math.cos(heading), math.sin(heading)]))
    assert flies_the_stick(flight.fly(STILL, 3))
    assert Reason.DISTURBED not in told(flight.fly(DOWN)) and flight.landed_on(0, (0, 0), within=0.04)


def test_its_points_and_its_terrain_are_where_the_pose_now_has_them(policy):
    flight = drifting(flight_with_drift((0.3, 0, 1.4), policy=policy), (0.05, -0.04), in_position_only=True)
    decision = flight.fly(toward(0.3, 0), 8)[-1][1]
    platform = flight.world.drifts[0].position_error[:2]
    assert math.hypot(*platform) > 0.5 and math.dist(decision.candidate[:2], platform) < 0.03
    terrain = flight.assistant.terrain
    assert math.dist(min(terrain.platforms, key=lambda each: each.top.middle[0]).top.middle[:2], platform) < 0.03
    assert not terrain.is_floor(platform) and terrain.is_floor(platform + np.array([0.7, 0]))
    assert {each.id for each in terrain.platforms} <= {0, 1}


def test_a_wandering_position_does_not_carry_it_into_what_it_can_no_longer_see():
    """Low down beside a table, no rim is in view, and only the velocity shows the drift."""
    flight = flight_with_drift((0, 0, 1.2), [solid(0, 1.0, (1.0, 0.8, 0.7))])
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.55)
    drifting(flight, (0, -0.06), in_position_only=True).fly((0, 0.3, 0), 12)
    assert not flight.contact and flight.least_clearance > 0.05


def test_a_person_beside_the_platform_stays_on_the_map_as_it_drifts():
    flight = flight_with_drift((0, -0.5, 1.5), [PLATFORM, NEIGHBOUR, *person(np.array([0, 0.42]), 0.0)])
    steps = drifting(flight, (0, -0.03)).fly(DOWN, 12)
    assert flight.least_clearance > 0.1 and Reason.OBSTRUCTED in told(steps)


def test_with_true_poses_alignment_changes_nothing(monkeypatch):
    def paths():
        episodes = [CONDITIONS[condition](7, 1) for condition in ("arena", "staggered", "degraded")]
        return [landing.path for landing in fly(episodes, [Assistant() for _ in episodes])]

    aligned = paths()
    monkeypatch.setattr(Anchor, "move", lambda *_: None)
    monkeypatch.setattr(Anchor, "look", lambda *_: None)
    assert all(np.array_equal(*pair) for pair in zip(aligned, paths(), strict=True))


@pytest.mark.parametrize("condition, within_m", [("flow", 0.04), ("gps", 0.07)])
def test_pilots_land_by_flow_and_by_gps(condition, within_m):
    episodes = [replace(CONDITIONS[condition](7, index), time_limit_s=30) for index in range(2, 7)]
    outcomes = [landing.outcome for landing in fly(episodes, [Assistant() for _ in episodes])]
    assert all(outcome.safe for outcome in outcomes) and np.mean([each.error_m for each in outcomes]) < within_m


@pytest.mark.parametrize("hovered_s", [0.5, 5.0])
def test_a_trolley_that_fills_the_view_does_not_move_what_the_map_sees_later(hovered_s):
    """The poses are true. After a hover it knows that; without one it follows the trolley, but only while in view."""
    trolley = solid(0, 0, (1.2, 0.8, 0.4))
    trolley[THING] = 1
    pushed = {"kind": "trolley", "moves": (Move(1, shift(0, 0.6), Cue(after_s=hovered_s), travel_s=6),)}
    flight = Flight("classical", (0, 0, 1.5), [trolley, solid(0, 3.0, (1.2, 0.1, 1.0))], episode=pushed)
    flight.fly(STILL, hovered_s + 3)
    assert flight.assistant._perception.anchor.drifts == (hovered_s < 1)
    flight.fly(toward(0, 2.6, 1.0), 3.5)
    flight.fly(toward(0, 1.8, 0.8), 2)
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.7)
    flight.fly(STILL, 15)
    assert Reason.BRAKING in told(flight.fly((0, 0.4, 0), 8)) and flight.least_clearance > 0.1


def test_two_rims_a_degree_apart_show_no_slide_along_them():
    """Low over a platform each camera sees one rim. They disagree by 3 mm, which a slide of 0.17 m would explain."""
    state, covariance = np.zeros(9), np.eye(9) * 0.04**2
    for angle, across_m in [(0.2, 0.0), (0.217, 0.003)] * 50:
        normal = np.array([math.cos(angle), math.sin(angle)])
        _update(state, covariance, 2e5 * np.outer(normal, normal), 2e5 * normal * (across_m - normal @ state[:2]))
    assert math.hypot(*state[:2]) < 0.005
