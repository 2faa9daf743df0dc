"""The shipped system with one part taken out, to show what that part adds."""

import numpy as np

from alight.geometry import Array
from basestation.assistant.classical import ClassicalPolicy, stray_likelihood
from basestation.assistant.models import Models
from basestation.assistant.policy_inputs import STICK


class WithoutMemory(Models):
    """The LSTM's state is cleared at every tick."""

    def act(self, state: Array, previous: Array, memory: Array) -> list[Array]:
        return super().act(state, previous, np.zeros_like(memory))


class WithoutAction(Models):
    """The policy still chooses, but its action is the stick."""

    def act(self, state: Array, previous: Array, memory: Array) -> list[Array]:
        return [state[:, STICK], *super().act(state, previous, memory)[1:]]


class NearestPlatform(ClassicalPolicy):
    """No networks, and no knowledge of pilots."""

    def likelihoods(self, goals: Array, aim: Array) -> Array:
        return stray_likelihood(np.hypot(*(goals[:, :2] - aim).T))
