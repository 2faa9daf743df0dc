"""The controller that the policy imitates. It knows the pilot's goal, which the policy must infer."""

import math

import numpy as np

from alight.centring import centring
from alight.geometry import Array, planar_norm
from alight_tools.sim.flights import Episode
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.sim.solids import highest_near
from basestation.assistant import landing
from basestation.assistant.parameters import DESCENDING_MPS, LOOK_CLEARANCE_M, QUIET_MPS

_AT_AIM_M, _PLAIN_M = 0.1, 0.33
_TAP_GAP_S = 0.55


class Teacher:
    """Waits until the pilot has shown where they are going, so that its acts can be told from what the policy sees."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._goal, self._settled = episode.pilot.goal, False
        self._since_down_s = math.inf

    @property
    def wants_platform(self) -> bool:
        return bool((self._episode.arena.platforms == self._episode.pilot.goal).all(axis=1).any())

    @property
    def captured(self) -> bool:
        return self._settled and self.wants_platform

    def velocity(self, position: Array, velocity: Array, stick: Array) -> Array:
        pilot, solids = self._episode.pilot, self._episode.arena.solids
        descending = stick[2] < -DESCENDING_MPS
        self._since_down_s = 0.0 if descending else self._since_down_s + PERIOD_S
        offset, to_aim = pilot.goal - position, math.dist(pilot.aim, position[:2])
        shown = to_aim < _AT_AIM_M or planar_norm(stick) < QUIET_MPS or max(to_aim, planar_norm(offset)) < _PLAIN_M
        self._settled = pilot.landing and pilot.goal is self._goal and (self._settled or (descending and shown))
        self._goal = pilot.goal

        wanted = stick.copy()
        if self.captured:
            ground, keep_clear = pilot.goal[2], landing.funnel_clearance(offset, velocity)
            if self._since_down_s < _TAP_GAP_S:
                wanted[:2] = centring(offset, velocity)
        else:
            ground = highest_near(solids, position[0], position[1], 0.2 if self._settled else 0.7)[0]
            keep_clear = 0.0 if self._settled else LOOK_CLEARANCE_M + 0.1
        wanted[2] = np.maximum(stick[2], -landing.fastest_descent(position[2] - ground, velocity[2], keep_clear))
        return wanted
