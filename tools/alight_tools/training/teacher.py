"""What the policy imitates: the landing controller, told the pilot's goal, which the policy must infer."""

import math

import numpy as np

from alight.geometry import Array, planar_norm
from alight_tools.sim.flights import Episode
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.sim.solids import highest_near
from basestation.assistant import landing
from basestation.assistant import parameters as p

_AT_AIM_M, _NEAR_AIM_M, _PLAIN_M = 0.1, 0.22, 0.33
_DONE_S = 1.3  # of pushing down and no more than correcting, after which any pilot has shown all that they will
_DECIDING_S = 0.5


class Teacher:
    """Waits until the pilot has shown where they are going, so that its acts can be told from what the policy sees."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._goal, self._settled, self._near_aim = episode.pilot.goal, False, False
        self._gentle_s = self._settled_s = 0.0

    @property
    def flags(self) -> Array:
        """Whether the pilot wants a platform, whether it is captured, and whether the choice is being made now."""
        wanted = self._wants_platform
        deciding = self._settled_s < _DECIDING_S if self._settled else self._near_aim
        return np.array([wanted, wanted and self._settled, wanted and deciding])

    @property
    def _wants_platform(self) -> bool:
        return bool((self._episode.arena.platforms == self._episode.pilot.goal).all(axis=1).any())

    def velocity(self, position: Array, velocity: Array, stick: Array) -> Array:
        self._follow_pilot(position, velocity, stick)
        if stick[2] >= -p.DESCENDING_MPS:
            return stick
        offset = self._goal - position
        if not self._settled:
            below = highest_near(self._episode.arena.solids, position[0], position[1], p.LOOK_ROUND_M)[0]
            return landing.wait(position[2] - below, velocity, stick)
        if self._wants_platform:
            return landing.approach(offset, velocity, stick)
        softly = min(landing.fastest_descent(-offset[2], velocity[2], 0.0), p.FLOOR_DESCENT_MPS)
        return np.append(stick[:2], max(stick[2], -softly))

    def _follow_pilot(self, position: Array, velocity: Array, stick: Array) -> None:
        pilot, push = self._episode.pilot, planar_norm(stick)
        to_aim, to_goal = math.dist(pilot.aim, position[:2]), math.dist(pilot.goal[:2], position[:2])
        self._gentle_s = self._gentle_s + PERIOD_S if pilot.landing and push < p.INSISTING_MPS else 0.0
        self._near_aim = to_aim < _NEAR_AIM_M and max(push, planar_norm(velocity) / 2) < p.QUIET_MPS
        plain = push < p.GENTLE_MPS and (to_aim < _AT_AIM_M or max(to_aim, to_goal) < _PLAIN_M)
        shown = stick[2] < -p.DESCENDING_MPS and (self._near_aim or plain or self._gentle_s > _DONE_S)
        self._settled = pilot.landing and pilot.goal is self._goal and (self._settled or shown)
        self._settled_s = self._settled_s + PERIOD_S if self._settled else 0.0
        self._goal = pilot.goal
