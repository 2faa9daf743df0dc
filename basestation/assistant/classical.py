"""A policy with no networks: a belief over the platforms on the height map. A baseline that suits any rig."""

import numpy as np

from alight.geometry import Array, planar_norm
from basestation.assistant import approach
from basestation.assistant.decision import Proposal
from basestation.assistant.observation import Observation
from basestation.assistant.policy_inputs import action_for
from basestation.assistant.senses import Senses
from basestation.assistant.terrain import Terrain

_STICK_LEAD_S, _COASTING_S = 0.8, 0.2  # how far ahead of the drone the stick and the velocity put the pilot's aim
_SMOOTHING = 0.5
_AIM_SIGMA_M = np.array([0.26, 0.24])  # along and across the pilot's line of sight
_FLOOR_SIGMAS = 3.1  # the floor is as likely as a platform this far off
_SETTLED_MPS = 0.15
_SURE = 0.6
_MOST_BELIEF = 0.99
_MOVED_ON_TICKS = 6


class ClassicalPolicy:
    period_s = 0.1

    def __init__(self) -> None:
        self._aim: Array | None = None
        self._chosen = False
        self._elsewhere = 0

    def tick(self, now: Observation, flown: Array, senses: Senses, terrain: Terrain) -> Proposal:
        stick, push = now.stick, planar_norm(now.stick)
        descending = stick[2] < -approach.DESCENDING_MPS
        self._elsewhere = 0 if descending else self._elsewhere + (max(push, stick[2]) > _SETTLED_MPS)
        self._chosen &= push < approach.FIRM_MPS and self._elsewhere < _MOVED_ON_TICKS
        if self._aim is None or not self._chosen:
            # A product of Gaussian likelihoods that forgets is one Gaussian about this running mean.
            aim = now.position[:2] + stick[:2] * _STICK_LEAD_S + now.velocity[:2] * _COASTING_S
            self._aim = aim if self._aim is None else self._aim + (aim - self._aim) * _SMOOTHING

        goal, belief = self._likeliest(self._aim, now, terrain)
        self._chosen |= descending and push < _SETTLED_MPS and belief > _SURE
        velocity = stick.copy()
        if descending:
            offset = goal - now.position
            keep_clear = 0.0 if push < _SETTLED_MPS else approach.LOOK_CLEARANCE_M
            if self._chosen:
                velocity[:2] = approach.centring(offset, now.velocity)
                keep_clear = approach.funnel_clearance(offset, now.velocity)
            velocity[2] = max(stick[2], -approach.fastest_descent(-offset[2], now.velocity[2], keep_clear))
        return Proposal(action_for(stick, velocity), goal, belief * self._chosen)

    @staticmethod
    def _likeliest(aim: Array, now: Observation, terrain: Terrain) -> tuple[Array, float]:
        goals = [platform.landing_point(now.position) for platform in terrain.platforms()]
        if not goals:
            return np.append(aim, 0.0), 0.0
        likelihood = np.exp(-0.5 * np.square((np.array(goals)[:, :2] - aim) / _AIM_SIGMA_M).sum(axis=1))
        belief = likelihood / (likelihood.sum() + np.exp(-0.5 * _FLOOR_SIGMAS**2))
        return goals[belief.argmax()], min(float(belief.max()), _MOST_BELIEF)
