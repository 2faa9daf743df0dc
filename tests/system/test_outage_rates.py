"""How outages and empty batteries end, at random moments. docs/safety.md has the figures."""

import math
import multiprocessing
import os
from collections import Counter

import numpy as np
import pytest

from alight_tools.sim.arena import furnish, random_arena
from alight_tools.sim.drift import Drift
from alight_tools.sim.solids import distance_to, solid
from basestation.messages import Phase
from basestation.supervisor.faults import Reaction
from basestation.supervisor.forced_landing import DEADLINES_S
from bench import Bench

pytestmark = pytest.mark.long
FLIGHTS, FIRST_SEED = int(os.environ.get("FLIGHTS", 200)), int(os.environ.get("SEED", 2000))
DRIFT_MPS2 = float(os.environ.get("DRIFT", 0.023))  # on each axis; this gives the median of SITL with noisy sensors
SEEDS = range(FIRST_SEED, FIRST_SEED + FLIGHTS)


def on_a_copy(bench, flight, seed):
    """Saves a take-off for each flight. Copies share the bench's sockets, so each drains them first."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def fly():
        bench.adapter.connection.read()
        bench.autopilot.step()
        try:
            results.put(flight(bench, np.random.default_rng(seed)))
        except Exception as error:
            results.put(f"seed {seed}: {error!r:.200}")

    (process := context.Process(target=fly)).start()
    result = results.get()
    process.join()
    print(seed, result, flush=True)
    return result


class Approach:
    """A pilot who flies to where they believe a platform is, pushes down, and resumes after a hold."""

    def __init__(self, bench, rng):
        self.bench, self.platform = bench, int(rng.choice([0, 1, 2, 3, 5, 6, 7, 8]))
        self._aim = bench.arena.platforms[self.platform, :2] + rng.normal(0, 0.25, 2).clip(-0.4, 0.4)
        self._down = False
        bench.vehicles.contacts[0] = None

    def fly(self, seconds):
        bench, until = self.bench, self.bench.controller.now + seconds
        while bench.controller.now < until and not bench.contact:
            if bench.output.phase is Phase.HOLD and not bench.lost:
                bench.run(0.5)
                bench.press("hold")
            offset = self._aim - bench.position[:2]
            self._down |= math.hypot(*offset) < 0.15
            x, y = np.clip(1.3 * offset - 0.3 * bench.vehicles.velocity[0, :2], -0.7, 0.7)
            bench.run(0.02, stick=(0, 0, -0.5) if self._down else (x, y, 0))

    def outcome(self):
        contact = self.bench.contact
        if self.bench.least_room < 0:
            return "outside the fence"
        if not contact or contact.feet < 4:
            return "edge" if contact else "no landing"
        return "hard" if contact.down_mps > 0.6 else "meant" if contact.surface == self.platform else "elsewhere"


def with_an_outage(longest_s):
    def flight(bench, rng):
        approach = Approach(bench, rng)
        bench.controller.drift_mps2 = np.append(rng.normal(0, DRIFT_MPS2, 2), 0)
        approach.fly(rng.uniform(0.3, 6.5))
        bench.lost = {str(rng.choice(["link", "pose"]))}
        approach.fly(rng.uniform(0.1, longest_s) if longest_s < 20 else 20)
        bench.lost = set()
        approach.fly(30)
        return approach.outcome()

    return flight


def test_outages_of_up_to_two_seconds(stack):
    bench = Bench(stack).take_off()
    print(outcomes := Counter(on_a_copy(bench, with_an_outage(2), seed) for seed in SEEDS))
    assert outcomes["meant"] >= 0.95 * FLIGHTS and set(outcomes) <= {"meant", "elsewhere"}


def test_outages_for_good(stack):
    bench = Bench(stack).take_off()
    print(outcomes := Counter(on_a_copy(bench, with_an_outage(math.inf), seed) for seed in SEEDS))
    assert outcomes["edge"] <= 0.02 * FLIGHTS and set(outcomes) <= {"meant", "elsewhere", "edge"}


@pytest.mark.parametrize("source", ["flow", "gps"])
def test_a_link_that_is_lost_for_good_without_motion_capture(stack, source):
    def flight(bench, rng):
        bench.controller.drift = Drift(bench.controller.model, rng)
        bench.controller.drift.yaw_error, bench.controller.drift.position_error = (
            before.yaw_error,
            before.position_error,
        )
        approach = Approach(bench, rng)
        approach.fly(rng.uniform(0.3, 6.5))
        bench.lost = {"link"}
        approach.fly(20)
        return approach.outcome()

    bench = Bench(stack, source=source).take_off()
    before = bench.controller.drift
    print(outcomes := Counter(on_a_copy(bench, flight, seed) for seed in SEEDS))
    assert outcomes["edge"] <= {"flow": 0.02, "gps": 0.15}[source] * FLIGHTS
    assert set(outcomes) <= {"meant", "elsewhere", "edge"}


def cluttered(rng):
    """A training arena with six or more things in it, and room to take off in its middle."""
    while True:
        arena = random_arena(rng)
        things = [row for n, row in enumerate(arena.solids[:-4]) if distance_to(arena.solids, n, 0.0, 0.0) > 0.7]
        if len(things) - arena.platform_count >= 6:
            return furnish(rng, [solid(0, 0, (0.5, 0.5, 0.12))], things), things


def with_an_empty_battery(things):
    def flight(bench, rng):
        near = [row[:2] for row in things if math.hypot(*row[:2]) < 2.5] or [np.array([1.0, 0.0])]
        goal = near[rng.integers(len(near))] + rng.normal(0, 0.1, 2)
        for _ in range(250):
            x, y = np.clip(1.3 * (goal - bench.position[:2]) - 0.3 * bench.vehicles.velocity[0, :2], -0.7, 0.7)
            bench.run(0.02, stick=(x, y, 0))
        mapped = bench.core.assistant.terrain.nearest_firm(bench.position, 1.0, 0.05) is not None
        bench.vehicles.contacts[0], bench.autopilot.battery = None, 0.12
        took_s = bench.until(lambda: bench.contact, limit_s=40)
        if took_s > DEADLINES_S[Reaction.LAND_NOW]:
            return "late"
        firm = bench.contact.feet == 4 and bench.contact.down_mps < 0.6
        return "firm" if firm else "missed firm ground" if mapped else "none was mapped"

    return flight


def test_empty_batteries_over_clutter(stack):
    outcomes = Counter()
    for first in SEEDS[::10]:
        arena, things = cluttered(np.random.default_rng(first))
        bench = Bench(stack, arena=arena).take_off()
        outcomes.update(on_a_copy(bench, with_an_empty_battery(things), seed) for seed in range(first, first + 10))
    print(outcomes)
    assert set(outcomes) <= {"firm", "none was mapped"}
