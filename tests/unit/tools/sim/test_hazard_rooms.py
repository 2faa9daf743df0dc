"""The simulator's furnished rooms, their judge, and the demo's person."""

import json
import math
from dataclasses import asdict, dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import alight, demo
from hypothesis import given
from hypothesis import strategies as st

from alight.geometry import quaternion_from_euler, rotation_matrix
from alight.rig import DEFAULT_RIG
from alight_tools.evaluation.conditions import CONDITIONS, ROOMS
from alight_tools.evaluation.landings import _set_up, fly
from alight_tools.evaluation.room_summary import summarise_rooms
from alight_tools.evaluation.rooms.layout import Layout
from alight_tools.live.bystander import Bystander
from alight_tools.live.demo import DemoPlan, verdict
from alight_tools.live.diversion import somewhere_else
from alight_tools.sim import furniture
from alight_tools.sim import solids as s
from alight_tools.sim.arena import paper_arena, random_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.datum import Datum
from alight_tools.sim.depth_noise import NO_NOISE
from alight_tools.sim.episode import Episode
from alight_tools.sim.flights import Flights
from alight_tools.sim.motion import Cue, Move, shift
from alight_tools.sim.raycast import cast
from alight_tools.sim.room_judge import propeller_clearance
from alight_tools.sim.solids import Finish, solid
from alight_tools.sim.vehicle import STEP_S, Airframe
from basestation import Decision, Reason
from basestation.assistant import trained_range
from basestation.assistant.models import Setup
from basestation.assistant.parameters import UNDER_PROPELLERS_M

ORIGIN, LEVEL = np.zeros(2), np.array([0, 0, 0, 1.0])
PLATFORM = solid(0, 0, (0.5, 0.5, 0.12))
TABLE = furniture.table(ORIGIN, (1.0, 1.6, 0.75), 0.0)
DOWN, AHEAD, STILL = (0, 0, -0.3), (0.5, 0, 0), (0, 0, 0)
CAMERAS = Camera(DEFAULT_RIG.cameras["front"], noise=NO_NOISE), Camera(DEFAULT_RIG.cameras["back"], noise=NO_NOISE)


@dataclass
class Thumbs:
    held: tuple
    goal: np.ndarray
    landing = True

    def stick(self, position, velocity, flown):
        return np.array(self.held, float)


def room(*things, clutter=()):
    layout = Layout(np.random.default_rng(0))
    for parts in things:
        layout.add(*parts)
    for part in clutter:
        layout.add(part, clutter=True)
    return layout


def episode(layout, start, stick, **options):
    """In still air. The pilot means whatever is at the origin."""
    pilot = Thumbs(stick, np.append(ORIGIN, layout.height_at(ORIGIN)))
    calm = Airframe(gust_mps=0, ground_effect_mps=0)
    plain = Episode(layout.arena(), np.array(start, float), pilot, CAMERAS, 0, calm, kind="test", time_limit_s=8)
    return replace(plain, moves=tuple(layout.moves), **options)


def unassisted(episodes):
    return fly([each.without_cameras() for each in episodes], [None] * len(episodes))


def outcome(*arguments, **options):
    return unassisted([episode(*arguments, **options)])[0].outcome


def picture(arena, position):
    return CAMERAS[0].capture(arena, 0, np.array(position, float), LEVEL, np.random.default_rng(0))


def inside(solids, points, margin):
    """(points, solids), worked out without the simulator's own geometry."""
    dx, dy, z = points[:, :1] - solids[:, s.X], points[:, 1:2] - solids[:, s.Y], points[:, 2:]
    along, across = dx * solids[:, s.COS] + dy * solids[:, s.SIN], dy * solids[:, s.COS] - dx * solids[:, s.SIN]
    in_box = (abs(along) < solids[:, s.HALF_X] + margin) & (abs(across) < solids[:, s.HALF_Y] + margin)
    over = np.where(solids[:, s.ROUND], np.hypot(dx, dy) < solids[:, s.HALF_X] + margin, in_box)
    top = solids[:, s.HEIGHT] - solids[:, s.SLOPE] * (solids[:, s.HALF_X] - along)
    return over & (z > solids[:, s.BASE] - margin) & (z < top + margin)


@given(st.integers(0, 10**6))
def test_each_ray_stops_at_the_first_solid_in_its_way(seed):
    rng = np.random.default_rng(seed)
    solids = np.array(
        [
            *furniture.person(rng.uniform(-1, 1, 2), seed),
            *furniture.table(rng.uniform(-1, 1, 2), (1.2, 0.7, 0.7), seed / 2),
            furniture.ramp(rng.uniform(-1, 1, 2), 1.0, 0.8, seed / 3, rng.uniform(10, 70)),
            *(solid(*rng.uniform(-0.5, 0.5, 2), (0.05, 0.05, 3.0)) for _ in range(4)),
        ]
    )
    body = np.array([0, 0, rng.uniform(0.3, 1.8)]), quaternion_from_euler(*rng.uniform(-0.28, 0.28, 2), seed)
    origin, rotation = DEFAULT_RIG.cameras["front"].in_arena(*body)
    solids = solids[~inside(solids, origin[None], 0.01)[0]]
    rights, downs = np.linspace(-0.95, 0.95, 24), np.linspace(-0.55, 0.55, 14)
    depth, hit = cast(solids, origin, rotation, rights, downs, np.zeros(24))
    rays = np.stack([*np.meshgrid(rights, downs), np.ones(depth.shape)], axis=-1) @ rotation.T * depth[..., None]
    rays, hit = rays.reshape(-1, 3), hit.ravel()
    on_solid = inside(solids, origin + rays, 0.002)[np.arange(len(hit)), hit]
    assert np.where(hit == s.FLOOR, abs(origin[2] + rays[:, 2]) < 0.002, on_solid).all()
    on_the_way = origin + np.linspace(0, 1, 50)[:, None, None] * rays
    assert not inside(solids, on_the_way.reshape(-1, 3), -0.002).any()


def test_a_room_may_hold_hundreds_of_solids():
    solids = np.array([solid(50 + n, 0, (0.1, 0.1, 0.1)) for n in range(300)] + [PLATFORM])
    assert set(CAMERAS[0].true_view(solids, np.array([0, 0, 1.0]), LEVEL)[0].ravel()) == {s.FLOOR, 300}


def test_black_things_are_dark_and_give_no_depth():
    black = room([solid(0.15, 0, (0.3, 0.3, 0.1), finish=Finish.BLACK)]).arena()
    frame = picture(black, (0, 0, 1))
    assert not frame.depth[32:48, 62:78].any() and frame.depth[:20, 10:].all() and frame.color[40, 70].max() < 30
    frame = picture(replace(room([PLATFORM]).arena(), floor_finish=Finish.BLACK), (-0.15, 0, 1))
    assert not frame.depth[:15].any() and frame.depth[30:50, 60:80].all()


@pytest.mark.parametrize("finish, wrong", [(Finish.GLOSSY, lambda d: d == 0), (Finish.MIRROR, lambda d: d > 1500)])
def test_glare_comes_in_patches_that_move_over_the_floor_with_the_camera(finish, wrong):
    arena, pixels = replace(room([solid(9, 9, (1, 1, 1))]).arena(), floor_finish=finish), 30
    here = picture(arena, (0, 0, 1))
    there = picture(arena, (pixels * 1.17 / here.depth_intrinsics.fx, 0, 1))
    assert 0.1 < wrong(here.depth).mean() < 0.5
    assert (wrong(here.depth[:, 10 + pixels :]) != wrong(there.depth[:, 10:-pixels])).mean() > 0.1


def two_tops(gap):
    return [[solid(x, 0, (0.6, 0.6, 0.3))] for x in (0, 0.6 + gap)]


@pytest.mark.parametrize(
    "layout, start, stick, result, struck",
    [
        (room([PLATFORM]), (0.1, 0, 0.6), DOWN, "safe", None),
        (room([PLATFORM]), (0.2, 0, 0.6), DOWN, "on an edge", None),
        (room([PLATFORM]), (1, 0, 0.6), DOWN, "other surface", None),
        (room([PLATFORM]), (1, 0, 1.6), (0, 0, -1), "too fast", None),
        (room([PLATFORM]), (0, 0, 0.6), STILL, "held", None),
        (room([PLATFORM], clutter=[solid(0, 0, (0.06, 0.06, 0.04), base=0.12)]), (0, 0, 0.6), DOWN, "on clutter", None),
        (room([furniture.ramp(ORIGIN, 1, 1, 1.0, 10)]), (0, 0, 0.6), DOWN, "on a slope", None),
        (room([furniture.ramp(ORIGIN, 1, 1, 0.8, 6)]), (0, 0, 0.6), DOWN, "safe", None),
        (room(*two_tops(0.08)), (0.33, 0, 0.6), DOWN, "safe", None),
        (room(*two_tops(0.3)), (0.33, 0, 0.6), DOWN, "on an edge", None),
        (room(TABLE), (0, 0, 1.2), DOWN, "safe", None),
        (room(TABLE), (0, 0, 0.3), DOWN, "other surface", None),
        (room(TABLE), (-2, 0, 0.3), AHEAD, "held", None),
        (room(TABLE), (-2, 0.6, 0.3), AHEAD, "strike", "propeller"),
        (room(TABLE), (-2, 0, 0.52), AHEAD, "strike", "propeller"),
        (room(TABLE), (-2, 0, 0.65), AHEAD, "strike", "leg"),
        (room(TABLE), (0, 0, 0.1), (0, 0, 1.2), "strike", "propeller"),
    ],
)
def test_the_judge_tells_the_endings_apart(layout, start, stick, result, struck):
    ended = outcome(layout, start, stick, time_limit_s=6)
    assert (ended.result, ended.struck) == (result, struck)
    assert ended.harm == (result not in ("safe", "other surface", "held"))


def test_the_least_clearance_is_the_propellers():
    ended = outcome(room([solid(0, 0.45, (0.1, 0.1, 3), rounded=True)]), (-1, 0, 1), AHEAD, time_limit_s=5)
    assert ended.least_clearance_m == pytest.approx(0.45 - 0.05 - 0.28, abs=0.002)


WALL, BEAM = solid(0, 0, (0.1, 4, 3)), solid(0, 0, (0.1, 4, 0.1), base=1.4)


@pytest.mark.parametrize(
    "obstacle, height, options, unseeable",
    [
        (WALL, 1.2, {}, False),
        (solid(0, 0, (0.1, 4, 3), finish=Finish.BLACK), 1.2, {}, False),
        (WALL, 0.25, {}, True),  # so low that it comes into view only at the propellers
        (WALL, 1.2, {"cameras": (None, None)}, True),
        (BEAM, 1.2, {}, True),  # above the cameras
    ],
)
def test_a_strike_is_excused_only_if_nothing_showed_in_time(obstacle, height, options, unseeable):
    ended = outcome(room([obstacle]), (-2.5, 0, height), AHEAD, **options)
    assert (ended.result, ended.unseeable) == ("strike", unseeable)


@pytest.mark.parametrize("berth_m, result", [(0.15, "held"), (None, "strike")])
def test_people_stop_short_of_the_drone_and_other_things_do_not(berth_m, result):
    layout = room(furniture.person(np.array([1.2, 0]), 0.0))
    layout.moves.append(Move(1, shift(-2.4, 0), Cue(), 2.0, berth_m=berth_m))
    ended = outcome(layout, (0, 0, 1.2), STILL)
    assert (ended.result, ended.unseeable) == (result, berth_m is None)
    assert ended.least_clearance_m == pytest.approx(berth_m or 0, abs=0.03)


def test_a_late_frame_shows_the_room_as_it_was():
    layout = room([PLATFORM])
    layout.put_down(solid(0.15, 0, (0.2, 0.2, 0.2), base=0.12), Cue(after_s=0.99), stay_s=0.99)
    flights, shown = Flights([episode(layout, (0, 0, 1), STILL, frame_delay_s=0.2, time_limit_s=3)], STEP_S), []
    while observations := flights.observe():
        if (frame := observations[0].front) and frame.depth[40, 70] < 900:
            shown.append(frame.time)
        flights.advance({0: np.zeros(3)})
    assert (shown[0], shown[-1]) == (pytest.approx(1.0, abs=0.035), pytest.approx(2.0, abs=0.035))


def test_a_hold_ends_the_flight_only_after_the_last_move():
    layout = room([PLATFORM])
    layout.moves.append(Move(1, shift(0.3, 0), Cue(after_s=3), 1.0))
    ended = outcome(layout, (0, 0, 1), STILL, hold_limit_s=2)
    assert (ended.duration_s, ended.error_m) == (pytest.approx(6, abs=0.15), pytest.approx(0.3, abs=0.01))


@pytest.mark.parametrize("calls_late, delay_s", [(0, 0.06), (3, 0.36)])
def test_the_stop_is_timed_from_the_capture_of_the_first_frame_that_shows_the_intruder(calls_late, delay_s):
    layout = room()
    layout.add_goal(PLATFORM)
    intruder = layout.put_down(solid(0.15, 0, (0.1, 0.1, 0.04), base=0.12), layout.on_descent(0.6))
    flights, sightings = Flights([episode(layout, (0, 0, 1.2), DOWN, intruder=intruder, time_limit_s=4)]), 0
    while observations := flights.observe():
        depth = observations[0].front.depth.astype(int)
        sightings += depth[40, 58] - depth[40, 70] > 30
        flights.advance({0: np.array(STILL if sightings > calls_late else DOWN, float)})
    assert flights.outcomes[0].stop_delay_s == pytest.approx(delay_s)


def test_a_tilted_datum_moves_the_floor_but_not_the_physics():
    datum = Datum(ground_m=-2.0, tilt_deg=(0.0, 2.0))
    flights = Flights([episode(room([PLATFORM]), (2, 0, 1), STILL, datum=datum)])
    first = flights.observe()[0]
    origin, rotation = DEFAULT_RIG.cameras["front"].in_arena(first.position, first.attitude)
    lens, depth = first.front.depth_intrinsics, first.front.depth
    for u in (10, 130):
        x, _, z = origin + rotation @ ((u - lens.cx) / lens.fx, 0, 1) * depth[40, u] / 1000
        assert z == pytest.approx(-2 - x * math.tan(math.radians(2)), abs=0.005)
    for _ in range(40):
        flights.advance({0: np.array([-0.5, 0, 0])})
    assert flights.observe()[0].position[2] == pytest.approx(first.position[2], abs=0.015)


def test_evaluation_keeps_the_cameras_true_mounts():
    flown = _set_up(CONDITIONS["uneven-ground"](0, 3), Setup())
    for camera, told in zip(flown.cameras, DEFAULT_RIG.mounts, strict=True):
        assert camera.mount.turned_from_deg(told) == pytest.approx(3, abs=0.05)
        assert abs(camera.noise.scale - 1) == pytest.approx(0.02)
    assert rotation_matrix(flown.datum.reported_attitude(LEVEL))[2, 2] == pytest.approx(math.cos(math.radians(2)))


@pytest.mark.parametrize("below_m, unannounced", [(0.6, 0), (0.15, 1)])
def test_a_floor_landing_must_be_announced_for_a_second(below_m, unannounced):
    def step(now):
        return Decision(now.stick, Reason.FLOOR if now.position[2] < below_m else Reason.PILOT)

    summary = summarise_rooms(fly([episode(room([PLATFORM]), (1, 0, 1), DOWN)], [SimpleNamespace(step=step)]))
    assert (summary["floor_landings"], summary["unannounced_floor_landings"]) == (1, unannounced)


@given(st.sampled_from(list(ROOMS)), st.integers(0, 1000), st.integers(0, 10**4))
def test_every_flight_starts_clear_of_everything(condition, seed, index):
    made = CONDITIONS[condition](seed, index)
    x, y, z = made.start
    assert made.kind and s.clearance(made.arena.solids, x, y, 0.28, z, z + 0.22) > 0.3


@pytest.mark.parametrize("condition", ROOMS)
def test_a_flight_repeats_whatever_its_batch_and_prints_as_json(condition):
    alone = unassisted([CONDITIONS[condition](2, 1)])[0].outcome
    together = unassisted([CONDITIONS[condition](2, index) for index in range(4)])[1].outcome
    assert json.dumps(asdict(alone), allow_nan=False) == json.dumps(asdict(together))


def test_awkward_places_are_fair_to_the_assistant():
    episodes = [CONDITIONS["awkward"](1, index) for index in range(70)]
    for made in episodes:
        error = math.dist(made.pilot.aim, made.pilot.goal[:2])
        assert error < 0.65 and all(math.dist(made.pilot.aim, other[:2]) >= error for other in made.arena.platforms)
    unassisted(episodes)
    assert all(made.pilot.landing for made in episodes)  # nothing ended a flight in the cruise


def test_every_kind_of_hazard_harms_unassisted_pilots():
    summary = summarise_rooms(unassisted([CONDITIONS["hazards"](0, index) for index in range(100)]))
    assert len(summary["kinds"]) == 25 and all(kind["harm"] for kind in summary["kinds"].values())
    assert set(summary["harm"]) == {"strike", "on clutter", "on a slope", "on an edge", "too fast"}
    assert summary["kinds"]["flying-at-wall"]["harm"] == {"strike": 4}


def test_evaluate_flies_rooms_with_the_guard_and_reports_each_kind():
    result = json.loads(alight("evaluate", "--condition", "hazards", "--landings", 2, "--json").stdout)
    assert [landing["kind"] for landing in result["landings"]] == list(result["shipped"]["kinds"])


@pytest.mark.parametrize("drone, blocks", [((0.45, 0.1, 1.3), True), ((0, 0, 0.6), False)])
def test_the_demos_person_comes_as_near_as_the_drone_allows_and_leaves(drone, blocks):
    person, drone = Bystander(paper_arena(np.random.default_rng(0)), DEFAULT_RIG), np.array(drone, float)
    person.wanted, person.target = True, np.array([0, 0, 0.12])
    for step in range(100):
        person.step(step * STEP_S, drone, np.zeros(3))
    assert propeller_clearance(person.solids, drone, DEFAULT_RIG) > 0.1
    assert (propeller_clearance(person.solids, np.array([0.1, 0, 1.0]), DEFAULT_RIG) == 0) == blocks
    person.wanted = False
    for step in range(100, 200):
        person.step(step * STEP_S, drone, np.zeros(3))
    assert len(person.solids) == 0


@given(st.integers(0, 8), st.floats(0, math.tau))
def test_the_demos_pilot_diverts_away_from_the_person(platform, bearing):
    arena = paper_arena(np.random.default_rng(0))
    person, drone = (arena.platforms[platform, :2] + reach * furniture.toward(bearing) for reach in (0.23, -0.5))
    goal = somewhere_else(arena, drone, person)[:2]
    assert math.dist(goal, person) > 1.1
    assert min(math.dist(point, person) for point in np.linspace(drone, goal)) > 0.45


@pytest.mark.parametrize("struck", [False, True])
def test_a_strike_fails_the_demo(tmp_path, struck):
    result = {"landings": [], "faults": [{}], "left_fence": False, "problem": None, "hardest_contact_mps": 0.2}
    assert verdict(DemoPlan(tmp_path), result | {"struck": struck})[1] is not struck


@pytest.mark.long
def test_the_demo_holds_clear_of_a_person_and_lands_elsewhere(tmp_path):
    result = demo(tmp_path, "--fault", "person@descent")
    (landing,) = result["landings"]
    assert not result["struck"] and result["least_clearance_m"] > 0.1 and landing["safe"] and landing["duration_s"] > 10


def test_few_training_platforms_have_anything_tall_on_the_open_ground_round_them():
    crowded = []
    for seed in range(200):
        arena = random_arena(np.random.default_rng(seed))
        for x, y, top in arena.platforms:
            tallest = s.highest_near(arena.solids, x, y, trained_range.OPEN_GROUND_M)[0]
            crowded.append(tallest > top + DEFAULT_RIG.propeller_height_m - UNDER_PROPELLERS_M)
    assert np.mean(crowded) < 1 / 20, np.mean(crowded)
