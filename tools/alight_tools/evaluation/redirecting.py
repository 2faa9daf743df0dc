"""A simulated pilot's thumb on the direction pad."""

import math

import numpy as np

from alight.geometry import planar_norm
from alight_tools.sim.pilots.base import Pilot
from basestation import Assistant, Decision

_WRONG_M = 0.35


class Redirector:
    """Once the pilot has started down and has seen a wrong choice for `reaction_s`, presses toward the right one."""

    def __init__(self, pilot: Pilot, reaction_s: float) -> None:
        self._pilot, self._reaction_s = pilot, reaction_s
        self._wrong_since = math.inf

    def watch(self, time: float, decision: Decision, assistant: Assistant) -> None:
        shown = decision.candidate
        if not self._pilot.landing or shown is None or planar_norm(miss := self._pilot.goal - shown) < _WRONG_M:
            self._wrong_since = math.inf
            return
        self._wrong_since = min(self._wrong_since, time)
        if time - self._wrong_since >= self._reaction_s:
            assistant.redirect(miss[:2] * (np.abs(miss[:2]) == np.abs(miss[:2]).max()))  # a pad has four directions
            self._wrong_since = math.inf
