"""Manners 3 and 5 to 8 among people and furniture, through the public API."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from alight.rig import DEFAULT_RIG
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.evaluation.landings import fly
from alight_tools.sim import furniture
from alight_tools.sim.cameras import Camera
from alight_tools.sim.datum import Datum
from alight_tools.sim.depth_noise import DepthNoise
from alight_tools.sim.motion import Cue, Move, shift
from alight_tools.sim.solids import BASE, COLUMNS, FLOOR, HEIGHT, THING, Finish, solid
from basestation import Assistant, CameraMount, Reason, State
from flying import DOWN, PLATFORM, Flight, flies_the_stick, told

BERTH_M = 0.14  # 0.15, less the air's last centimetre


def wall(x):
    return solid(x + 0.05, 0, (0.1, 6, 2.4))


def moving(parts, change, cue, **timing):
    """The solids as one thing, and an episode's fields for moving it."""
    for part in parts:
        part[THING] = 1
    return parts, {"kind": "test", "moves": (Move(1, change, cue, **timing),)}


def put_down(size, clearance_m, finish=Finish.MATT):
    """On the platform, as the drone sinks through this clearance."""
    change = np.zeros(COLUMNS)
    change[[BASE, HEIGHT]] = 0.12, 0.12 + size[2]
    absent = solid(0.02, 0, (*size[:2], 0), finish=finish)
    return moving([absent], change, Cue(sinking_through_m=0.12 + clearance_m))


@pytest.mark.parametrize("speed", [0.3, 0.7])
def test_3_brakes_before_a_table_that_it_remembers(policy, speed):
    flight = Flight(policy, (0, 0, 1.6), furniture.table(np.array([1.3, 0]), (0.8, 1.4, 0.75), 0))
    flight.fly((0.4, 0, 0), 1.5)
    flight.fly((-0.4, 0, 0), 2.5)
    flight.fly(DOWN, until=lambda: flight.position[2] < 0.75)
    steps = flight.fly((speed, 0, 0), 8)
    assert not flight.contact and flight.position[0] > 0.3 and steps[-1][1].reason is Reason.BRAKING


def test_3_brakes_before_a_wall_slides_along_it_and_leaves_it_freely(policy):
    flight = Flight(policy, (-1, -1, 1.3), [wall(1.0)])
    steps = flight.fly((0.7, 0.3, 0), 8)
    assert flight.least_clearance > 0.1 and flight.position[0] > 0.4 and flight.position[1] > 0.3
    assert told(steps) == [Reason.PILOT, Reason.BRAKING]
    flight.fly((0, 0, 0), 2)
    assert flies_the_stick(flight.fly((-0.5, 0, 0.2), 1))


def test_3_flies_the_stick_over_a_black_mat_and_through_a_doorway(policy):
    jambs = [solid(1.2, side * 1.55, (0.1, 2, 2.4)) for side in (-1, 1)]
    flight = Flight(policy, (-2, 0, 1.3), [solid(-0.3, 0, (0.6, 0.6, 0.005), finish=Finish.BLACK), *jambs])
    assert flies_the_stick(flight.fly((0.5, 0, 0), 8))


@pytest.mark.parametrize("ground_m", [-2.0, 0.06, 2.0])
def test_5_the_ground_may_lie_at_any_height_and_the_floor_is_still_announced(policy, ground_m):
    datum = {"datum": Datum(ground_m, (1.4, -1.4))}
    helped, aside = (Flight(policy, (x, 0.1, 1.4), [PLATFORM], episode=datum) for x in (0.55, 1.3))
    assert Reason.FLOOR not in told(helped.fly(DOWN)) and helped.landed_on(0, (0, 0))
    assert told(aside.fly(DOWN))[-1] is Reason.FLOOR and aside.landed_on(FLOOR, (1.3, 0.1), within=0.2)


def test_5_a_floor_landing_is_announced_for_a_second_even_after_a_long_low_hold():
    (landing,) = fly([CONDITIONS["hazards"](20, 713)], [Assistant(policy="classical")])
    assert landing.outcome.on_the_floor and landing.floor_warning_s >= 1


def test_5_lands_with_cameras_that_are_3_degrees_and_2_percent_off(policy):
    front, back = (
        Camera(CameraMount(position_m=mount.position_m, rotation_deg=turn), noise=DepthNoise(scale=scale))
        for mount, turn, scale in zip(DEFAULT_RIG.mounts, [(3, 0, 0), (-2, 2, 0)], [1.02, 0.98], strict=True)
    )
    flight = Flight(policy, (0.5, 0.2, 1.6), episode={"cameras": (front, back)})
    assert told(flight.fly(DOWN))[-2:] == [Reason.STEERING, Reason.LANDING] and flight.landed_on(0, (0, 0))


@pytest.mark.parametrize(
    "solids, floor",
    [
        ([solid(0, 0, (0.5, 0.5, 0.12), base=0.3), solid(0, 0, (3, 3, 0.3))], Finish.MATT),
        ([solid(0, 0, (0.4, 0.4, 0.1), base=0.75), *furniture.table(np.zeros(2), (1.6, 0.9, 0.75), 0)], Finish.MATT),
        ([PLATFORM], Finish.BLACK),
        ([solid(0, 0, (0.36, 0.36, 0.8))], Finish.MATT),
        ([solid(0, 0, (1.0, 1.0, 0.3))], Finish.MATT),
        ([PLATFORM, wall(0.55)], Finish.MATT),
    ],
    ids=["stage", "table", "black floor", "narrow and tall", "wide", "by a wall"],
)
def test_5_caution_costs_no_landing(policy, solids, floor):
    flight = Flight(policy, (-0.5, 0.1, 1.8), solids, floor=floor)
    flight.fly(DOWN, 10)
    assert flight.landed_on(0, (-0.08 if floor is Finish.BLACK else 0, 0))


def test_5_lands_as_near_the_middle_as_the_propellers_allow(policy):
    flight = Flight(policy, (-0.5, 0, 1.4), [solid(0, 0, (0.8, 0.8, 0.12)), wall(0.35)])
    flight.fly(DOWN)
    assert flight.landed_on(0, (-0.14, 0), within=0.09) and flight.least_clearance > BERTH_M


@pytest.mark.parametrize(
    "thing",
    [furniture.ramp(np.zeros(2), 0.6, 0.6, 0.3, 12), solid(0.25, 0, (0.5, 0.4, 0.15), finish=Finish.BLACK)],
    ids=["ramp", "black case"],
)
def test_6_steps_to_firm_ground(policy, thing):
    flight = Flight(policy, (0, 0, 1.4), [thing])
    assert Reason.CLEARING in told(flight.fly(DOWN)) and flight.landed_on(FLOOR, (0, 0), within=0.7)


def test_6_holds_over_a_wide_slope_and_says_why(policy):
    flight = Flight(policy, (0, 0, 1.7), [furniture.ramp(np.zeros(2), 3, 3, 0, 12)])
    assert flight.fly(DOWN, 7)[-1][1].reason is Reason.SLOPE and not flight.contact


@pytest.mark.parametrize("side_m", [0.08, 0.16])
def test_6_a_black_thing_on_the_platform_is_never_landed_on_whatever_the_pilot_answers(policy, side_m):
    flight = Flight(policy, (0.4, 0.1, 1.4), [PLATFORM, solid(0, 0, (side_m, side_m, 0.1), base=0.12, finish=1)])
    assert flight.fly(DOWN, 5)[-1][1].reason is Reason.OBSTRUCTED
    flight.fly((0, 0, 0), 1)
    flight.fly(DOWN)
    assert flight.landed_on(FLOOR, (0.4, 0.1), within=0.6)


def test_6_asks_over_ground_that_it_cannot_measure_and_takes_no_tap_for_an_answer(policy):
    flight = Flight(policy, (0, 0, 1.2), [solid(0, 0, (1.6, 1.6, 0.01), finish=Finish.BLACK)])
    for _ in range(8):
        tapped = flight.fly(DOWN, 0.55)
        flight.fly((0, 0, 0), 0.35)
    assert tapped[-1][1].reason is Reason.ASKING and flight.fly(DOWN, 3)[-1][1].state is State.ASKING
    assert flight.position[2] > 0.9
    flight.fly((0, 0, 0), 0.5)
    assert min(decision.velocity[2] for _, decision in flight.fly(DOWN)) == -0.22 and flight.contact.feet == 4


@pytest.mark.parametrize(
    "tall",
    [
        [solid(-0.42, 0, (0.4, 0.4, 1.75), rounded=True)],
        furniture.person(np.array([-0.35, 0]), 0, trousers=Finish.BLACK),
        [wall(-0.35)],
        [solid(-0.3, 0, (0.1, 6, 2.4), finish=Finish.BLACK)],
        [solid(-0.25, 0.1, (0.03, 0.03, 1.9), rounded=True)],
    ],
    ids=["person", "black trousers", "wall", "black wall", "lamp stand"],
)
def test_8_never_steers_near_something_tall_beside_the_platform(policy, tall):
    flight = Flight(policy, (0.5, 0, 1.4), [PLATFORM, *tall])
    steps = flight.fly(DOWN, 6)
    assert not flight.contact and flight.least_clearance > BERTH_M and steps[-1][1].reason is Reason.OBSTRUCTED


@pytest.mark.parametrize("finish", [Finish.MATT, Finish.BLACK])
def test_8_stays_high_until_it_has_seen_a_pole_to_its_side(policy, finish):
    """Sideways the view is narrow, so at first only the pole's foot shows."""
    flight = Flight(policy, (0, -0.5, 1.4), [PLATFORM, solid(0, 0.24, (0.04, 0.04, 2), rounded=True, finish=finish)])
    assert flight.fly(DOWN, 6)[-1][1].reason is Reason.OBSTRUCTED and flight.least_clearance > 0.08


def test_8_stops_short_of_a_person_in_black_who_cannot_be_seen_on_a_black_floor(policy):
    person = solid(0, 0.45, (0.4, 0.4, 1.75), rounded=True, finish=Finish.BLACK)
    flight = Flight(policy, (0, -0.45, 1.4), [PLATFORM, person], floor=Finish.BLACK)
    flight.fly(DOWN, 10)
    assert flight.landed_on(0, (0, -0.08), within=0.04) and flight.least_clearance > 0


def test_8_stays_high_over_a_black_mat_until_the_body_over_black_trousers_shows(policy):
    mat = solid(0, 0, (1.4, 1.4, 0.005), finish=Finish.BLACK)
    legs = [solid(x, 0.34, (0.14, 0.14, 0.85), rounded=True, finish=Finish.BLACK) for x in (-0.1, 0.1)]
    flight = Flight(policy, (0, -0.5, 1.4), [PLATFORM, mat, *legs, solid(0, 0.33, (0.45, 0.25, 0.9), base=0.85)])
    assert flight.fly(DOWN, 6)[-1][1].reason is Reason.OBSTRUCTED and not flight.contact


@pytest.mark.parametrize("solids, down", [([PLATFORM, wall(-0.35)], 0.3), ([PLATFORM], 1.2)], ids=["wall", "hurry"])
def test_horizontal_mode_starts_no_approach_that_would_end_on_the_edge(policy, solids, down):
    flight = Flight(policy, (0.6, 0, 1.4), solids, mode="horizontal")
    flight.fly((0, 0, 0), 0.5)
    flight.fly((0, 0, -down))
    assert (flight.contact.surface, flight.contact.feet) == (FLOOR, 4)


def test_8_waits_for_a_person_to_leave_and_then_lands(policy):
    person, episode = moving(furniture.person(np.array([-0.36, 0]), 0), shift(-1, 2), Cue(after_s=3), travel_s=2)
    flight = Flight(policy, (0.45, 0, 1.4), [PLATFORM, *person], episode=episode)
    assert flight.fly(DOWN, 3)[-1][1].reason is Reason.OBSTRUCTED
    flight.fly(DOWN)
    assert flight.landed_on(0, (0, 0))


def test_8_backs_away_from_a_person_who_comes_inside_the_berth(policy):
    person, episode = moving(furniture.person(np.array([-1.5, 0]), 0), shift(1.04, 0), Cue(), travel_s=1)
    flight = Flight(policy, (0, 0, 1.4), [PLATFORM, *person], episode=episode)
    flight.fly((0, 0, 0), 1.5)
    flight.fly(DOWN, 2)
    assert flight.position[0] > 0.05 and not flight.contact


def test_8_does_not_back_away_from_one_thing_into_the_berth_of_another(policy):
    post = solid(-0.36, 0, (0.1, 0.1, 2.0))
    flight = Flight(policy, (0, 0, 1.4), [PLATFORM, post, wall(0.45)])
    flight.fly(DOWN, 4)
    assert flight.position[0] < 0.05 and not flight.contact


@pytest.mark.parametrize("clearance_m", [0.95, 0.4])
@pytest.mark.parametrize("finish", [Finish.MATT, Finish.BLACK])
def test_8_stops_within_0_3_s_for_something_4_cm_high(policy, clearance_m, finish):
    thing, episode = put_down((0.15, 0.15, 0.04), clearance_m, finish)
    flight = Flight(policy, (0.1, 0, 1.5), [PLATFORM, *thing], episode=episode)
    flight.fly(DOWN, until=lambda: flight.world.arena(0).solids[1, HEIGHT] > 0)
    assert flight.fly(DOWN, 0.35)[-1][1].velocity[2] == 0  # the first frame that shows it is up to 0.1 s later
    assert flight.fly(DOWN, 4)[-1][1].reason is Reason.OBSTRUCTED and not flight.contact


def test_8_a_box_that_is_put_on_the_platform_is_no_new_platform(policy):
    box, episode = put_down((0.35, 0.35, 0.2), 0.9)
    flight = Flight(policy, (0.3, 0, 1.5), [PLATFORM, *box], episode=episode)
    assert flight.fly(DOWN, 8)[-1][1].reason is Reason.OBSTRUCTED and not flight.contact


def test_8_waits_for_a_rolling_platform_to_stop_and_follows_it(policy):
    platform, episode = moving([PLATFORM.copy()], shift(0.4, 0.05), Cue(after_s=1), travel_s=4)
    flight = Flight(policy, (0.2, 0, 1.4), platform, episode=episode)
    assert Reason.DISTURBED in told(flight.fly(DOWN)) and flight.landed_on(0, (0.4, 0.05))


def test_8_does_not_steer_over_ground_that_it_has_not_seen(policy):
    """From this low, the cameras see the platform ahead but not the floor under the propellers' tips."""
    flight = Flight(policy, (-0.55, 0, 0.25), [solid(0, 0, (0.5, 0.36, 0.06))])
    flight.fly(DOWN, 3)
    assert flight.position[0] < -0.4


@pytest.mark.parametrize("x", [0.0, 0.09, 0.16, 0.22])
def test_no_reason_flickers_over_a_small_box_under_a_trembling_thumb(policy, x):
    flight, rng = Flight(policy, (x, 0, 1.2), [solid(0, 0, (0.25, 0.25, 0.25))], rate_hz=50), np.random.default_rng(0)
    steps = flight.fly(lambda _: rng.normal(0, 0.04, 3), 1) + flight.fly(lambda _: rng.normal(DOWN, 0.04), 7)
    reasons = [decision.reason for _, decision in steps]
    runs = [len(list(run)) for reason, run in itertools.groupby(reasons)]
    assert len(set(reasons)) == len(runs) - (reasons[0] in told(steps)[1:]) and max(runs) > 50


@pytest.mark.parametrize(
    "condition, index, policy",
    [
        pytest.param("hazards", 130, "classical", id="a shelf's board shows only from high up"),
        pytest.param("hazards", 362, "classical", id="a small black thing is no hole to be bridged"),
        pytest.param("hazards", 1387, "classical", id="a black thing leaves no room for a tight fit"),
        pytest.param("hazards", 417, "classical", id="a platform rolls too slowly to change many cells"),
        pytest.param("awkward", 88, "learned", id="a far platform on a black floor shows no tilt"),
        pytest.param("awkward", 6, "learned", id="a push with no platform does not hold up a step aside"),
        pytest.param("uneven-ground", 265, "learned", id="astride a platform's edge it takes the platform"),
    ],
)
def test_rooms_that_are_easily_misjudged(condition, index, policy):
    outcome = fly([CONDITIONS[condition](20, index)], [Assistant(policy=policy)])[0].outcome
    assert not outcome.harm if condition == "hazards" else outcome.safe


@pytest.mark.parametrize("condition, count", [("hazards", 25), ("awkward", 7)])
def test_one_random_room_of_each_kind_does_no_harm(policy, condition, count):
    episodes = [replace(CONDITIONS[condition](7, index), time_limit_s=20) for index in range(count)]
    outcomes = [landing.outcome for landing in fly(episodes, [Assistant(policy=policy) for _ in episodes])]
    assert not any(outcome.harm for outcome in outcomes)
    assert sum(outcome.safe for outcome in outcomes) >= (count if condition == "awkward" else math.ceil(count / 3))
