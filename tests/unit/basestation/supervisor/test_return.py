import math

import numpy as np
import pytest
import shapely

from alight.link.messages import STILL
from alight.rig import DEFAULT_RIG
from alight_tools.sim.arena import furnish
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, STEP_S, Airframe, Vehicles
from basestation.messages import Phase
from basestation.supervisor.fence import Fence
from basestation.supervisor.fence_config import FenceConfig
from basestation.supervisor.way_back import WayBack
from bench import Bench
from fences import FENCES, U_SHAPE, random_room

REACH_M, BERTH_M, MAP_M = 0.28, 0.15, 1.6


class ExactMap:
    """Answers as the terrain does, from (shape, top) pairs."""

    def __init__(self, things=(), ground_m=0.0):
        self.things, self.ground_m, self._near = list(things), ground_m, []

    def look_from(self, position):
        window = shapely.box(*position[:2] - MAP_M, *position[:2] + MAP_M)
        self._near = [(shape & window, top_m) for shape, top_m in self.things if shape.intersects(window)]
        nearest_m = min((least_distance(position[None], shape) for shape, _ in self._near), default=math.inf)
        self._radius_m = max(min(REACH_M + BERTH_M, nearest_m - 1e-4), 0.2)

    def lowest_flight(self, start, end):
        line = shapely.LineString([start[:2], end[:2]])
        return max([self.ground_m, *(top_m for shape, top_m in self._near if shape.distance(line) < self._radius_m)])


def fly_back(start, terrain=None, config=FENCES["cylinder"], each_step=lambda seconds: None):
    """The path of a sluggish drone until it rests well inside or has held for 3 s, and whether it has no way."""
    fence, rng = Fence(config, DEFAULT_RIG), np.random.default_rng(0)
    vehicles = Vehicles([Airframe(DEFAULT_RESPONSE.delayed(0.1))], [solid(90, 90, (1, 1, 0))[None]], DEFAULT_RIG, [rng])
    lift = np.array([0, 0, 100])  # keeps the simulator's floor out of it
    vehicles.position[0] = start + lift
    way_back, path, steps_inside, steps_blocked = WayBack(fence), [], 0, 0
    while steps_inside < 100 and steps_blocked < 150 and len(path) * STEP_S < 30:
        each_step(len(path) * STEP_S)
        path.append(position := vehicles.position[0] - lift)
        if terrain:
            terrain.look_from(position)
        steps_inside += bool(steps_inside or fence.well_inside(position))
        steps_blocked += way_back.blocked
        if steps_inside:
            command = fence.limit(np.zeros(3), position, vehicles.velocity[0])
        else:
            command = way_back.fly(position, vehicles.velocity[0], terrain, 0.0)
            assert math.hypot(*command[:2]) < 0.301 and abs(command[2]) < 0.301
        vehicles.step(command[None])
    assert way_back.blocked or (steps_inside and fence.room(path[-1]) > 0.1), path[-1]
    return np.array(path), way_back.blocked


def least_distance(path, shape):
    return shapely.distance(shape, shapely.points(path[:, :2])).min()


def test_it_goes_to_the_nearest_place_inside():
    path, _ = fly_back((0.3, 2, 1.4), config=FenceConfig(polygon_m=U_SHAPE))
    assert path[-1] == pytest.approx((0.56, 2, 1.4), abs=0.06) and path[:, 0].min() > 0.28
    path, _ = fly_back((2.5, 2.3, 1.4), config=FENCES["room"])
    assert path[-1] == pytest.approx((2.47, 1.5, 1.4), abs=0.07)


def test_it_leaves_a_zone_by_the_near_side():
    path, _ = fly_back((-1, 1.3, 1.4), config=FENCES["pillars"])
    assert path[-1, :2] == pytest.approx((-1, 1.95), abs=0.12)


def test_it_goes_round_a_zone_that_lies_in_its_way():
    config = FenceConfig(polygon_m=FENCES["room"].polygon_m, keep_out=[{"centre_m": (2.9, 0), "diameter_m": 0.4}])
    path, blocked = fly_back((3.8, 0.05, 1.4), config=config)
    assert not blocked and least_distance(path, config.shapes[1]) > REACH_M


@pytest.mark.parametrize("ground_m, flown_m", [(-2, -1.4), (0, 0.6), (1, 1.6), (-math.inf, 0.6)])
def test_it_rises_over_the_ground_wherever_that_is(ground_m, flown_m):
    path, _ = fly_back((3.6, 0, flown_m - 0.4), ExactMap(ground_m=ground_m))
    heights = path[path[:, 0] < 3.55, 2]
    assert flown_m - 0.05 < heights.min() and heights.max() < flown_m + 0.3


def test_it_goes_over_a_long_cabinet_and_stays_under_the_ceiling():
    cabinet = shapely.box(2.7, -4, 3.0, 4)
    path, blocked = fly_back((3.6, 0, 0.7), ExactMap([(cabinet, 1.7)]))
    assert not blocked and path[path[:, 0] < 3.0 + REACH_M + BERTH_M, 2].min() > 1.85 and path[:, 2].max() < 2.2


@pytest.mark.parametrize("top_m", [2.0, math.inf])
@pytest.mark.parametrize("y", [0, 0.02, -0.3])
def test_it_goes_round_a_tall_thing_by_one_side(top_m, y):
    person = shapely.Point(3.0, 0).buffer(0.22)
    path, blocked = fly_back((3.8, y, 1.4), ExactMap([(person, top_m)]))
    assert not blocked and least_distance(path, person) > REACH_M + BERTH_M - 0.05
    assert np.ptp(path[:, 1]) < abs(path[-1, 1] - y) + 0.15 and path[:, 2].max() < 1.5


def test_from_over_the_ceiling_it_never_comes_down_on_a_shelf():
    shelf = shapely.box(-0.4, -0.4, 0.4, 0.4)
    path, blocked = fly_back((0.1, 0, 2.6), ExactMap([(shelf, 2.2)]))
    assert not blocked and least_distance(path[path[:, 2] < 2.5], shelf) > REACH_M and path[:, 2].max() < 2.65


def test_it_holds_behind_a_long_wall_and_goes_on_when_that_is_gone():
    terrain = ExactMap([(shapely.box(2.8, -9, 3.0, 9), math.inf)])
    path, blocked = fly_back((3.6, 0, 1.4), terrain)
    assert blocked and np.ptp(path, axis=0).max() < 0.1
    path, blocked = fly_back((3.6, 0, 1.4), terrain, each_step=lambda seconds: seconds > 2 and terrain.things.clear())
    assert not blocked


def test_it_stops_for_someone_who_steps_into_its_way():
    person, terrain = shapely.Point(3.1, 0).buffer(0.22), ExactMap()

    def step_in(seconds):
        terrain.things = [(person, math.inf)] if seconds > 2 else []

    path, blocked = fly_back((4.5, 0, 1.4), terrain, each_step=step_in)
    assert not blocked and least_distance(path, person) > REACH_M + 0.1


def test_the_same_input_gives_the_same_return():
    first, second = (fly_back((3.8, 0, 1.4), ExactMap([(shapely.Point(3, 0).buffer(0.2), 3)]))[0] for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 300))])
def test_in_any_room_it_meets_nothing_and_strays_no_further_out(seed):
    rng = np.random.default_rng(seed)
    config = random_room(rng)
    fence, zones = Fence(config, DEFAULT_RIG), config.shapes[1:]
    start = next(point for point in rng.uniform((-6, -6, 0.7), (6, 6, 2), (999, 3)) if -1 < fence.room(point) < 0)
    posts = shapely.buffer(shapely.points(start[:2] + rng.uniform(-1.5, 1.5, (4, 2))), rng.uniform(0.05, 0.3, 4))
    posts = [post for post in posts if least_distance(start[None], post) > REACH_M + 0.05]
    path, _ = fly_back(start, ExactMap([(post, math.inf) for post in posts]), config)
    for shape in (*posts, *zones):
        assert least_distance(path, shape) >= min(REACH_M, least_distance(path[:1], shape) - 0.04)
    depths = [fence.outer.depth((x, y)) for x, y, _ in path]
    assert min(depths) > min(depths[0], REACH_M) - 0.3


def handed_back(stack, thing, looks, place):
    """The safety pilot shows the cameras a thing from each of `looks`, and hands back at `place`, outside the fence."""
    arena = furnish(np.random.default_rng(0), [solid(0, 0, (0.5, 0.5, 0.12))], [thing], min_room_m=6)
    bench = Bench(stack, policy="classical", arena=arena, fence=FenceConfig(diameter_m=3.4)).take_off()
    bench.carry_by_radio(*looks, place)
    bench.hand_back()
    bench.press("hold")
    assert bench.output.phase is Phase.RETURN
    return bench


def finish(bench):
    path = []
    bench.watchers.append(lambda tick, output: path.append(bench.position.copy()))
    bench.until(lambda: bench.output.phase is Phase.HOLD, limit_s=30)
    bench.run(1.5)
    assert not bench.vehicles.contacts[0] and math.hypot(*bench.position[:2]) < 1.35
    return np.array(path)


def test_the_drone_returns_over_a_cabinet(stack):
    bench = handed_back(stack, solid(1.3, 0, (0.4, 2.4, 0.9)), [(0, 0, 1.9), (2.1, 0, 1.9)], (2.1, 0, 0.7))
    bench.run(0.3)
    bench.press("hold")
    assert bench.output.phase is Phase.HOLD
    bench.press("hold")
    path = finish(bench)
    assert path[path[:, 0] < 1.9, 2].min() > 1.2 and np.abs(path[:, 1]).max() < 0.3


def test_the_drone_returns_round_a_tall_thing(stack):
    pole = solid(1.3, 0, (0.3, 0.3, 3.0), rounded=True)
    path = finish(handed_back(stack, pole, [(0.6, -0.7, 1.4), (1.9, -0.7, 1.4)], (2.0, 0, 1.4)))
    assert least_distance(path, shapely.Point(1.3, 0)) > 0.15 + REACH_M + 0.05


def test_with_no_way_back_the_drone_holds_and_calls_the_safety_pilot(stack):
    bench = handed_back(stack, solid(1.3, 0, (0.2, 5, 3)), [(0, -3.2, 1.4), (2.1, -3.2, 1.4)], (2.1, 0, 1.4))
    bench.until(lambda: "NO_WAY_BACK" in bench.alerts, limit_s=3)
    for _ in range(50):
        bench.step()
        alert = bench.output.alerts[0]
        assert alert.urgent and "Safety pilot: take over" in alert.text and bench.output.command.velocity == STILL
