"""One simulated flight through the public API, with the stick in the test's hands."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from alight.geometry import limit_norm
from alight.rig import DEFAULT_RIG
from alight_tools.sim.arena import furnish
from alight_tools.sim.cameras import Camera
from alight_tools.sim.episode import Episode
from alight_tools.sim.flights import Flights
from alight_tools.sim.room_judge import propeller_clearance
from alight_tools.sim.solids import Finish, solid
from basestation import Assistant, Observation

PLATFORM, NEIGHBOUR = solid(0, 0, (0.5, 0.5, 0.12)), solid(1.4, 0, (0.5, 0.5, 0.12))
DOWN = (0, 0, -0.6)


@dataclass
class Thumbs:
    held: tuple = (0, 0, 0)
    goal = np.zeros(3)
    landing = False

    def stick(self, position, velocity, flown):
        return np.array(self.held(position) if callable(self.held) else self.held, float)


class Flight:
    def __init__(
        self, policy, start, solids=(PLATFORM, NEIGHBOUR), rate_hz=10, floor=Finish.MATT, episode=None, **options
    ):
        """`episode` holds any other fields of the Episode."""
        self.thumbs, self.assistant, self.blind = Thumbs(), Assistant(policy=policy, **options), set()
        cameras = Camera(DEFAULT_RIG.cameras["front"]), Camera(DEFAULT_RIG.cameras["back"])
        arena = replace(furnish(np.random.default_rng(0), list(solids), []), floor_finish=floor)
        plain = Episode(arena, np.array(start, float), self.thumbs, cameras, 0, time_limit_s=99)
        self.world, self.least_clearance = Flights([replace(plain, **episode or {})], 1 / rate_hz), math.inf

    @property
    def position(self):
        return self.world.vehicles.position[0]

    @property
    def contact(self):
        return self.world.vehicles.contacts[0]

    def fly(self, stick, seconds=20, until=lambda: False):
        """Each step's stick and decision, until the time is up or the drone is down."""
        self.thumbs.held, end, steps = stick, self.world.time + seconds, []
        self.world.sticks[0] = self.thumbs.stick(self.position, None, None)
        while self.world.time < end and not until() and (observed := self.world.observe()):
            now = Observation(**(vars(observed[0]) | dict.fromkeys(self.blind)))
            steps.append((now.stick.copy(), self.assistant.step(now)))
            self.world.advance({0: steps[-1][1].velocity})
            clearance = propeller_clearance(self.world.arena(0).solids, self.position, DEFAULT_RIG)
            self.least_clearance = min(self.least_clearance, clearance)
        return steps

    def landed_on(self, surface, at, within=0.06):
        contact = self.contact
        assert contact and (contact.surface, contact.feet) == (surface, 4), self.position
        assert contact.sideways_mps < 0.2 and contact.down_mps < 0.33
        return math.dist(contact.position[:2], at) < within


def toward(x, y, most=0.6, down=0.0):
    return lambda position: (*limit_norm(np.array([x, y]) - position[:2], most), -down)


def flies_the_stick(steps):
    return all(np.array_equal(decision.velocity, stick) for stick, decision in steps)


def told(steps):
    """The reasons in turn, without repeats."""
    return [reason for reason, _ in itertools.groupby(decision.reason for _, decision in steps)]
