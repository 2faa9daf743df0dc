import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alight.geometry import as_vector
from alight.link.messages import GUIDED, AutopilotState, Landed, Telemetry
from alight.rig import DEFAULT_RIG
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, STEP_S, TUNED_RESPONSE, Airframe, Vehicles
from basestation import Decision, Reason
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.messages import Pad, Sample, Tick
from basestation.supervisor.fence import Fence, FenceConfig

FENCES = {
    "cylinder": FenceConfig(),
    "room": FenceConfig(polygon_m=[(-3, -2), (-3, 2), (3, 2), (3, -2)]),
    "wedge": FenceConfig(polygon_m=[(-2, -2), (6, 0), (-2, 2), (-2, -2)]),
}
IN_THE_AIR = Telemetry(time=0, autopilot=AutopilotState(mode=GUIDED, armed=True, landed=Landed.IN_AIR, system_id=200))


class HostileAssistant:
    """Worse than any policy could be, since no guard tames it: it answers whatever it is set to, whatever the stick."""

    velocity, terrain = np.zeros(3), None

    def reset(self):
        pass

    def step(self, observation, model_late):
        return Decision(self.velocity, Reason.STEERING)


def hostile_flights(config, response, count, seed, most_delay_s=0.2):
    """The least room in each of `count` flights of the core: full speed at a wall, and then lunges at random."""
    rng, fence = np.random.default_rng(seed), Fence(config, DEFAULT_RIG)
    airframes = [
        Airframe(response.delayed(rng.choice([rng.uniform(0, most_delay_s), most_delay_s]))) for _ in range(count)
    ]
    vehicles = Vehicles(airframes, [solid(50, 50, (1, 1, 0))[None]] * count, DEFAULT_RIG, rng.spawn(count))
    starts = (point for point in rng.uniform((-3, -3, 0.8), (6, 3, 2), (count * 100, 3)) if fence.room(point) > 0.2)
    vehicles.position[:] = [next(starts) for _ in range(count)]
    cores = [Core(CoreConfig(policy="classical", fence=config), None) for _ in range(count)]
    for core in cores:
        core.assistant = HostileAssistant()
    wanted, least = rng.choice([-1.2, 1.2, 1.2 * rng.random()], (count, 3)), np.full(count, np.inf)
    for step in range(round(7 / STEP_S)):
        change = rng.random((count, 3)) < 0.005
        wanted[change] = rng.choice([-1.2, -1.2, 0.4, 1.2, 1.2], change.sum())
        wanted[vehicles.position[:, 2] < 1.2, 2] = 1.2
        now, commands = step * STEP_S, []
        for core, velocity, position in zip(cores, wanted, rng.normal(vehicles.position, 3e-4), strict=True):
            core.assistant.velocity = velocity.copy()
            pad = Pad(source="test", hold=step == 5, stick=as_vector(velocity * (step > 5)))
            samples = [Sample(time=now, position=as_vector(position), attitude=(0, 0, 0, 1))]
            commands.append(core.step(Tick(time=now, pad=pad, samples=samples, telemetry=IN_THE_AIR)).command.velocity)
        vehicles.step(np.array(commands))
        least = np.minimum(least, [fence.room(position) for position in vehicles.position])
    return least


@pytest.mark.parametrize("response", [DEFAULT_RESPONSE, TUNED_RESPONSE], ids=["default", "tuned"])
@pytest.mark.parametrize("shape", FENCES)
def test_hostile_flights_stay_inside(shape, response):
    least = hostile_flights(FENCES[shape], response, count=20, seed=0)
    assert least.min() > 0 and np.median(least) < 0.25


@pytest.mark.long
@pytest.mark.parametrize("shape, count", [("cylinder", 5000), ("room", 2500), ("wedge", 2500)])
def test_ten_thousand_hostile_flights_stay_inside(shape, count):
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


def test_a_polygon_that_is_not_convex_is_refused():
    with pytest.raises(ValueError, match="convex"):
        FenceConfig(polygon_m=[(0, 0), (4, 0), (4, 4), (2, 1), (0, 4)])
