"""The paper's simulated pilot (section III-A-1).

The paper omits the constants. Two were fitted to its unassisted validation sweep, and the rest were chosen.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alight.geometry import Array, limit_norm, planar_norm
from alight.rig import MAX_SPEED_MPS

_CONFORMANCE_SCALE = 25.0  # K-alpha
_LATERAL_ERROR_M = 0.06
_WAYPOINT_GAIN = 1.0  # per second
_ARRIVED_M = 0.15
_THUMB_GAIN = (0.15, 0.6)  # P-gain at aggressiveness 0 and 1
_SPEED_MPS = (0.35, MAX_SPEED_MPS)  # at daring 0 and 1
_DESCENT_MPS = (0.25, 0.9)
_INTEGRAL_GAIN, _INTEGRAL_DECAY = 0.03, 0.85
_WHIM_CHANCE = 0.008  # of a pause, and of an altitude change, in each period of the approach


class Fitted(NamedTuple):
    """The constants that `alight fit paper-pilot` fits."""

    depth_error_m: float  # at most; four fifths of it on average
    proficiency_scale: float  # K-beta


FITTED = Fitted(depth_error_m=0.645, proficiency_scale=88.0)


@dataclass(frozen=True)
class Character:
    """The four parameters, each from 0 to 1."""

    conformance: float = 0.5  # alpha
    proficiency: float = 0.5  # beta
    aggressiveness: float = 0.5  # psi
    daring: float = 0.5  # phi


def _between(limits: tuple[float, float], share: float) -> float:
    return limits[0] + (limits[1] - limits[0]) * share


class PaperPilot:
    """Approaches and then descends, while its aim moves toward the goal and toward what the assistant does."""

    def __init__(self, character: Character, goal: Array, seed: int, constants: Fitted = FITTED) -> None:
        # What is decided up front has its own stream, so that nothing the assistant does can change it.
        plans, self._whims = np.random.default_rng(seed).spawn(2)
        error = (plans.choice([-1, 1]) * plans.beta(4, 1) * constants.depth_error_m, plans.normal(0, _LATERAL_ERROR_M))
        self._altitude = goal[2] + plans.uniform(0.7, 1.5)
        self._first_axis = int(plans.integers(2)) if plans.random() < 0.5 else None
        self.goal, self.aim, self.landing = goal, goal[:2] + error, False
        self._character = character
        self._proficiency_scale = constants.proficiency_scale
        self._thumbs, self._integral, self._stick = np.zeros(3), np.zeros(3), np.zeros(3)
        self._pause = 0

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        character = self._character
        disagreement = 2 * (flown - self._stick)  # the assistant's action less the pilot's, since the two are averaged
        self.aim = (  # equation 2
            self.aim
            + character.conformance * disagreement[:2] / _CONFORMANCE_SCALE
            + character.proficiency * (self.goal[:2] - self.aim) / self._proficiency_scale
        )
        self.landing |= planar_norm(self.aim - position[:2]) < _ARRIVED_M
        wanted = self._descend(position) if self.landing else self._approach(position)
        self._thumbs += (wanted - self._thumbs) * _between(_THUMB_GAIN, character.aggressiveness)
        self._integral = (self._integral - disagreement * (1 - character.conformance)) * _INTEGRAL_DECAY
        self._stick = np.clip(self._thumbs + self._integral * _INTEGRAL_GAIN, -MAX_SPEED_MPS, MAX_SPEED_MPS)
        return self._stick

    def _toward(self, offset: Array) -> Array:
        return limit_norm(offset * _WAYPOINT_GAIN, _between(_SPEED_MPS, self._character.daring))

    def _approach(self, position: Array) -> Array:
        whim = self._whims.random()
        if self._pause:
            self._pause -= 1
            return np.zeros(3)
        if whim < _WHIM_CHANCE:
            self._pause = int(self._whims.integers(4, 15))
        elif whim < 2 * _WHIM_CHANCE:
            self._altitude = self.goal[2] + self._whims.uniform(0.7, 1.5)
        offset = np.append(self.aim, self._altitude) - position
        if self._first_axis is not None and abs(offset[self._first_axis]) > 2 * _ARRIVED_M:
            offset[1 - self._first_axis] = 0
        else:
            self._first_axis = None
        return self._toward(offset)

    def _descend(self, position: Array) -> Array:
        return np.append(self._toward(self.aim - position[:2]), -_between(_DESCENT_MPS, self._character.daring))
