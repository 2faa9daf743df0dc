import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from alight.errors import AlightError
from alight.geometry import as_vector
from alight.rig import DEFAULT_RIG
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, STEP_S, TUNED_RESPONSE
from basestation.config import BaseStationConfig, CoreConfig
from basestation.supervisor.fence import Fence, PendingCommands
from basestation.supervisor.fence_config import FenceConfig
from fences import (
    FENCES,
    L_SHAPE,
    hostile_flights,
    random_room,
)

CONVEX = ("cylinder", "room", "wedge")


@pytest.mark.parametrize("response", [DEFAULT_RESPONSE, TUNED_RESPONSE], ids=["default", "tuned"])
@pytest.mark.parametrize("shape", FENCES)
def test_hostile_flights_stay_inside(shape, response):
    least = hostile_flights(FENCES[shape], response, count=20 if shape in CONVEX else 10, seed=0)
    assert least.min() > 0 and np.median(least) < 0.25


@pytest.mark.long
@pytest.mark.parametrize("shape, count", {**dict.fromkeys(FENCES, 2500), "cylinder": 5000}.items())
def test_thousands_of_hostile_flights_stay_inside(shape, count):
    least = np.concatenate(
        [hostile_flights(FENCES[shape], DEFAULT_RESPONSE, 50, 1 + seed) for seed in range(count // 50)]
    )
    print(f"{shape}: least room {least.min():.3f} m, median {np.median(least):.3f} m")
    assert least.min() > 0


def test_most_of_the_arena_and_all_nine_platforms_stay_usable():
    fence = Fence(FenceConfig(), DEFAULT_RIG)

    def usable(point):
        """Where the pilot can still move 0.1 m/s further out."""
        outward = np.append(point[:2] + 1e-6, 0)
        outward *= 0.1 / np.linalg.norm(outward)
        return np.allclose(fence.limit(outward, np.append(point[:2], 1.0), np.zeros(3)), outward)

    reach = max(r for r in np.arange(0, 3.4, 0.01) if usable(np.array([r, 0])))
    assert reach == pytest.approx(2.85, abs=0.02)
    assert all(math.hypot(x, y) + 0.65 < reach for x, y, _ in paper_arena(np.random.default_rng(0)).platforms)


vectors = st.tuples(*[st.floats(-1.2, 1.2)] * 3).map(np.array)


@given(vectors, vectors, vectors)
def test_the_fence_never_speeds_the_drone_up(wanted, place, velocity):
    limited = Fence(FenceConfig(), DEFAULT_RIG).limit(wanted, place * (3, 3, 1) + (0, 0, 1.3), velocity)
    for axes in (slice(0, 2), slice(2, 3)):
        assert np.linalg.norm(limited[axes]) <= max(np.linalg.norm(wanted[axes]), np.linalg.norm(velocity[axes])) + 1e-9


def test_the_pilot_slides_along_a_wall():
    limited = Fence(FENCES["room"], DEFAULT_RIG).limit(np.array([1.0, 1.0, 0]), np.array([0, 1.57, 1]), np.zeros(3))
    assert limited == pytest.approx((1, 0, 0), abs=0.01)


def glide(fence, start, stick, seconds):
    """The path of a drone that takes up each command smoothly, and coasts as the fence expects."""
    position, velocity, path = np.array(start, float), np.zeros(3), []
    pending = PendingCommands(fence.stopping)
    for step in range(round(seconds / STEP_S)):
        command = fence.limit(np.array(stick, float), position, velocity, pending.velocities)
        pending.add(step * STEP_S, as_vector(command))
        velocity = velocity + (command - velocity) * STEP_S / fence.stopping.coasting_s
        path.append(position := position + velocity * STEP_S)
    return np.array(path)


def test_the_pilot_slides_round_a_pillar_and_an_inner_corner():
    pillar = Fence(FenceConfig(keep_out=[{"centre_m": (0, 0), "diameter_m": 0.3}]), DEFAULT_RIG)
    corner = Fence(FenceConfig(polygon_m=L_SHAPE), DEFAULT_RIG)
    for fence, start, stick in ((pillar, (-2, 0.15, 1), (1, 0, 0)), (corner, (-1, 2, 1), (1, -0.6, 0))):
        path = glide(fence, start, stick, 9)
        assert path[-1, 0] > 2 and 0.1 < min(map(fence.room, path)) < 0.3


def test_a_pass_beside_a_pillar_is_not_braked():
    fence, full = Fence(FENCES["pillars"], DEFAULT_RIG), np.array([0, 1.2, 0])
    assert (fence.limit(full, np.array([1.7, -1.9, 1]), full, [(0, 1.2, 0)]) == full).all()


@pytest.mark.parametrize("shape, start", [("U", (-0.6, 1, 1)), ("pillars", (0.6, 0, 1))])
def test_a_stop_beyond_a_thin_thing_is_no_way_through_it(shape, start):
    fence, full = Fence(FENCES[shape], DEFAULT_RIG), np.array([1.2, 0, 0])
    assert fence.room(fence.stopping.rest(np.array(start), full)) > 0
    assert fence.limit(full, np.array(start), full)[0] < -0.5


def test_a_lunge_that_does_not_yet_show_in_the_velocity_counts_at_an_inner_corner():
    fence, position, along_the_bar = Fence(FENCES["T"], DEFAULT_RIG), np.array([0.9, 1.5, 1]), np.array([-1.2, 0, 0])
    assert fence.limit(along_the_bar, position, np.zeros(3))[0] == -1.2
    assert fence.limit(along_the_bar, position, np.zeros(3), [(-0.4, -1.2, 0)])[0] > -0.3


def test_a_drone_in_a_narrow_passage_is_not_drawn_through_its_wall():
    partition = {"polygon_m": [(-3, 1.25), (2, 1.25), (2, 1.3), (-3, 1.3)]}
    fence = Fence(FenceConfig(polygon_m=FENCES["room"].polygon_m, keep_out=[partition]), DEFAULT_RIG)
    assert fence.limit(np.array([0, -1, -0.4]), np.array([0, 1.65, 1]), np.zeros(3)) == pytest.approx((0, 0, -0.4))


@pytest.mark.parametrize("seed", range(20))
def test_in_any_room_the_fence_only_limits_and_the_whole_way_stays_inside(seed):
    rng = np.random.default_rng(seed)
    config = random_room(rng)
    fence, (outer, *zones) = Fence(config, DEFAULT_RIG), map(shapely.Polygon, config.outlines)
    free = shapely.difference(outer, shapely.union_all([shapely.Polygon(), *zones]))
    for position, wanted, velocity in rng.uniform(-1, 1, (200, 3, 3)) * [(5, 5, 0), (1.2,) * 3, (1.2,) * 3]:
        place = shapely.Point(position[:2])
        depth_m = free.boundary.distance(place) * (1 if free.contains(place) else -1)
        assert fence.room(position) == pytest.approx(min(depth_m - 0.28, 2.28))
        assert not fence.limit(np.zeros(3), position, np.zeros(3)).any()
        limited = fence.limit(wanted, position, velocity)
        assert math.hypot(*limited[:2]) <= max(math.hypot(*wanted[:2]), math.hypot(*velocity[:2])) + 1e-9
        if fence.well_inside(position):
            goal = position + fence.limit(wanted, position, np.zeros(3)) / fence.stopping.gain
            assert free.boundary.distance(shapely.LineString([position[:2], goal[:2]])) > 0.28 + 0.14


@pytest.mark.parametrize("seed", range(3))
def test_hostile_flights_stay_inside_random_rooms(seed):
    assert hostile_flights(random_room(np.random.default_rng(seed)), DEFAULT_RESPONSE, 5, seed).min() > 0


@pytest.mark.long
def test_hostile_flights_stay_inside_hundreds_of_random_rooms():
    rooms = [random_room(np.random.default_rng(seed)) for seed in range(200)]
    assert min(hostile_flights(room, DEFAULT_RESPONSE, 10, seed).min() for seed, room in enumerate(rooms)) > 0


@pytest.mark.parametrize(
    "corners",
    [
        L_SHAPE[::-1],
        [*L_SHAPE, L_SHAPE[0]],
        [*L_SHAPE, (-3, -3 + 1e-12)],
        [L_SHAPE[0], (0, -3), (0, -3), (1, -3), *L_SHAPE[1:]],
    ],
    ids=["clockwise", "closed", "nearly closed", "collinear"],
)
def test_an_outline_may_be_written_in_any_usual_way(corners):
    (outline,) = FenceConfig(polygon_m=corners).outlines
    assert shapely.Polygon(outline).symmetric_difference(shapely.Polygon(L_SHAPE)).area < 1e-9
    assert shapely.LinearRing(outline).is_ccw


@pytest.mark.parametrize(
    "corners",
    [
        [(-2, -2), (2, -2), (2, 2), (-2, 2)] * 2,
        [(-2, -2), (2, -2), (2, 2), (-2, -2), (-2, 2)],
        [(-3000, -2000), (3000, -2000), (3000, 2000), (-3000, 2000)],
        [(-0.58, -3), (0.581, -3), (0.581, 3), (-0.58, 3)],
    ],
    ids=["twice round", "a corner again", "huge", "narrow"],
)
def test_odd_convex_outlines_of_earlier_files_load(corners):
    config = CoreConfig.recorded({"fence": {"polygon_m": corners, "coasting_s": 0.6}})
    assert Fence(config.fence, config.rig).well_inside(np.array([0, 0, 1]))


def test_zones_survive_a_recordings_header():
    config = CoreConfig(fence=FENCES["pillars"])
    assert CoreConfig.recorded(config.model_dump(mode="json")) == config
    assert [outline.shape for outline in config.fence.outlines] == [(72, 2), (24, 2), (24, 2), (24, 2), (4, 2)]


ZONE = "[[fence.keep_out]]\n"
PILLAR = ZONE + "centre_m = [1, 1]\ndiameter_m = 0.3\n"


@pytest.mark.parametrize(
    "text, words",
    [
        (
            "polygon_m = [[0, 0], [4, 4], [4, 0], [0, 3]]",
            r"side from \[0, 0] to \[4, 4] meets the side from \[4, 0] to \[0, 3]; list the corners in order",
        ),
        ("polygon_m = [[0, 0], [5, 0], [4, 0], [4, 4], [0, 4]]", r"from \[0, 0] to \[5, 0] meets .* \[5, 0] to"),
        ("polygon_m = [[0, 0], [4, 4], [0, 0]]", "at least 3 corners"),
        ("polygon_m = []", "at least 3 corners"),
        (
            f"polygon_m = {[[1000 * x, 1000 * y] for x, y in L_SHAPE]}",
            "-?[34]000 is outside -200 to 200 m; .* in metres",
        ),
        (f"polygon_m = {[[n / 100, (n / 100) ** 2] for n in range(201)]}", "201 corners .limit 200"),
        ("polygon_m = [[0, 0], [4, 0], [4, 1], [1, 1], [1, 4], [0, 4]]\n" + PILLAR, "no room to fly"),
        (ZONE + "centre_m = [0, 0]\ndiameter_m = 6", "no room to fly"),
        (ZONE + "centre_m = [0, 0]\ndiameter_m = 40", "item 1. covers the whole fence; .*metres"),
        (ZONE + "centre_m = [0, 0]\ndiameter_m = 400", "item 1..diameter_m: 400 .*centimetres.* as 4"),
        (ZONE + "centre_m = [0, 0]\ndiameter_m = 0", "item 1..diameter_m: 0 is outside"),
        (ZONE + "centre_m = [1200, 0]\ndiameter_m = 0.4", "centre_m: 1200 is outside"),
        (PILLAR + ZONE + "centre_m = [5, 0]\ndiameter_m = 0.4", "item 2. lies 1.40 m outside the fence"),
        (ZONE + "centre_m = [1, 1]", "has centre_m; give it either"),
        (PILLAR + "polygon_m = [[0, 0], [1, 0], [0, 1]]", "give it either"),
        (ZONE + "polygon_m = [[0, 0], [1, 1], [1, 0], [0, 1]]", "item 1.: polygon_m crosses"),
        (ZONE + "polygon_m = [[0, 0], [1, 1], [2, 2]]", "not in one line"),
        (ZONE + "center_m = [1, 1]\ndiameter_m = 1", "use centre_m"),
        ("[fence.keep_out]\ncentre_m = [1, 1]\ndiameter_m = 1", "double brackets"),
        (PILLAR * 51, "51 zones .limit 50"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_fence_names_its_cause_and_remedy(tmp_path, text, words):
    (path := tmp_path / "basestation.toml").write_text("[fence]\n" + text)
    with pytest.raises(AlightError, match=words):
        Fence(BaseStationConfig.load(path).fence, DEFAULT_RIG)
