"""A policy with no networks: a belief over the platforms on the world map. A baseline that suits any rig."""

import numpy as np

from alight.centring import centring
from alight.geometry import Array, planar_norm
from basestation.assistant import landing
from basestation.assistant.decision import Proposal
from basestation.assistant.descent import Descent
from basestation.assistant.observation import Observation
from basestation.assistant.parameters import LOOK_CLEARANCE_M
from basestation.assistant.policy_inputs import action_for
from basestation.assistant.senses import Senses
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping

_SMOOTHING = 0.5
_AIM_SIGMA_M = np.array([0.26, 0.24])  # along and across the pilot's line of sight
_FLOOR_SIGMAS = 3.1  # the floor is as likely as a platform this far off
_SETTLED_MPS = 0.15
_SURE, _LOST = 0.6, 0.2
_MOST_BELIEF = 0.99


class ClassicalPolicy:
    """Chooses the platform nearest to where the pilot has been heading, and lands on it."""

    period_s = 0.1

    def __init__(self, stopping: Stopping, descent: Descent) -> None:
        self._stopping, self._descent = stopping, descent
        self.forget()

    def forget(self) -> None:
        self._aim: Array | None = None
        self._chosen = False

    def tick(self, now: Observation, flown: Array, senses: Senses, terrain: Terrain) -> Proposal:
        stick, push = now.stick, planar_norm(now.stick)
        descending, began_at = self._descent.descending, self._descent.began_at
        self._chosen &= not self._descent.given_up
        if self._aim is None or not self._chosen:
            # A product of Gaussian likelihoods that forgets is one Gaussian about this running mean.
            aim = self._stopping.aim(now.position, now.velocity, stick)
            self._aim = aim if self._aim is None else self._aim + (aim - self._aim) * _SMOOTHING

        goal, belief = self._likeliest(self._aim, now, terrain)
        if belief < _LOST and began_at is not None:  # they may have coasted past it
            goal, belief = self._likeliest(began_at[:2], now, terrain)
        self._chosen &= belief >= _LOST
        self._chosen |= descending and push < _SETTLED_MPS and belief > _SURE
        velocity = stick.copy()
        if descending:
            offset = goal - now.position
            keep_clear = 0.0 if push < _SETTLED_MPS else LOOK_CLEARANCE_M
            if self._chosen:
                velocity[:2] = centring(offset, now.velocity)
                keep_clear = landing.funnel_clearance(offset, now.velocity)
            velocity[2] = max(stick[2], -landing.fastest_descent(-offset[2], now.velocity[2], keep_clear))
        return Proposal(action_for(stick, velocity), goal, belief * self._chosen)

    @staticmethod
    def _likeliest(aim: Array, now: Observation, terrain: Terrain) -> tuple[Array, float]:
        goals = [platform.top.landing_point(now.position) for platform in terrain.platforms]
        if not goals:
            return np.append(aim, terrain.ground_m), 0.0
        likelihood = np.exp(-0.5 * np.square((np.array(goals)[:, :2] - aim) / _AIM_SIGMA_M).sum(axis=1))
        belief = likelihood / (likelihood.sum() + np.exp(-0.5 * _FLOOR_SIGMAS**2))
        return goals[belief.argmax()], min(float(belief.max()), _MOST_BELIEF)
