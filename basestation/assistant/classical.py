"""A policy with no networks: a belief over the platforms on the world map. A baseline that suits any rig."""

import numpy as np
from scipy.special import expit

from alight.geometry import Array, planar_norm
from basestation.assistant import landing
from basestation.assistant.decision import Proposal
from basestation.assistant.descent import Descent
from basestation.assistant.frame_synchronizer import FrameSynchronizer
from basestation.assistant.observation import Observation
from basestation.assistant.policy_inputs import action_for
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping

# How people misjudge, as the learned policy's training pilots do: they are right, or out along the line of sight.
_RIGHT_SHARE, _RIGHT_SIGMA_M, _SIDEWAYS_SIGMA_M = 0.47, 0.07, 0.06
_MAX_ERROR_M, _ERROR_FADE_M, _FALLS_SHORT = 0.64, 0.025, 2 / 3
_STRAY_SHARE, _STRAY_SIGMA_M = 0.03, 0.25  # some are out in any direction
_FLOOR_SIGMAS = 3.1  # the floor is as likely as a platform that a stray pilot misses by so many

_SMOOTHING = 0.5
_COASTING_SHARE = 0.3  # of the velocity's coasting, beyond what the pilot's aim allows for
_SETTLED_MPS = 0.15
_SURE, _LOST = 0.6, 0.2
_MAX_BELIEF = 0.99


class ClassicalPolicy:
    """Chooses the likeliest platform, given where the pilot comes to rest and from which side, and lands on it."""

    period_s = 0.1

    def __init__(self, stopping: Stopping, descent: Descent) -> None:
        self._stopping, self._descent = stopping, descent
        self.forget()

    def forget(self) -> None:
        self._aim: Array | None = None
        self._came_from_x = 0.0
        self._chosen = False

    def tick(self, now: Observation, flown: Array, synchronizer: FrameSynchronizer, terrain: Terrain) -> Proposal:
        stick, push = now.stick, planar_norm(now.stick)
        descending, began_at = self._descent.descending, self._descent.began_at
        self._chosen &= not self._descent.given_up
        if self._aim is None:
            self._aim, self._came_from_x = now.position[:2], now.position[0]
        if not self._chosen:
            aim = self._stopping.aim(now.position, now.velocity, stick)
            aim = aim + _COASTING_SHARE * self._stopping.coasting_s * now.velocity[:2]
            self._aim = self._aim + (aim - self._aim) * _SMOOTHING

        goal, belief = self._likeliest(self._aim, now, terrain)
        if belief < _LOST and began_at is not None:  # they may have coasted past it
            goal, belief = self._likeliest(began_at[:2], now, terrain)
        settled = push < _SETTLED_MPS and not self._descent.between_pulses
        self._chosen &= belief >= _LOST
        self._chosen |= descending and settled and belief > _SURE
        offset, velocity = goal - now.position, stick
        if descending and self._chosen:
            velocity = landing.approach(offset, now.velocity, stick)
        elif descending:
            velocity = landing.wait(-offset[2], now.velocity, stick)
        return Proposal(action_for(stick, velocity), goal, belief * self._chosen)

    def likelihoods(self, goals: Array, aim: Array) -> Array:
        """The density of this aim, for a pilot who wants each of these goals."""
        along, across = (aim - goals[:, :2]).T
        short = along * (goals[:, 0] - self._came_from_x) < 0
        wrong = expit((_MAX_ERROR_M - np.abs(along)) / _ERROR_FADE_M) / _MAX_ERROR_M
        wrong *= np.where(short, _FALLS_SHORT, 1 - _FALLS_SHORT)
        in_depth = _RIGHT_SHARE * _normal(along, _RIGHT_SIGMA_M) + (1 - _RIGHT_SHARE) * wrong
        return in_depth * _normal(across, _SIDEWAYS_SIGMA_M) + stray_likelihood(np.hypot(along, across))

    def _likeliest(self, aim: Array, now: Observation, terrain: Terrain) -> tuple[Array, float]:
        """The goal, and the belief that the pilot wants a platform at all."""
        goals = np.array([platform.top.landing_point(now.position) for platform in terrain.platforms])
        if not len(goals):
            return np.append(aim, terrain.ground_m), 0.0
        likelihoods, floor = self.likelihoods(goals, aim), stray_likelihood(np.array(_FLOOR_SIGMAS * _STRAY_SIGMA_M))
        return goals[likelihoods.argmax()], min(float(likelihoods.sum() / (likelihoods.sum() + floor)), _MAX_BELIEF)


def stray_likelihood(distances: Array) -> Array:
    return _STRAY_SHARE * _normal(distances, _STRAY_SIGMA_M) * _normal(np.zeros(()), _STRAY_SIGMA_M)


def _normal(values: Array, sigma: float) -> Array:
    return np.exp(-0.5 * np.square(values / sigma)) / (sigma * np.sqrt(2 * np.pi))
