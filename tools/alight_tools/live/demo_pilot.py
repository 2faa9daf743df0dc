"""A simulated pilot at the controls of the real base station."""

import math

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, as_vector
from alight.link.endpoint import DISPLAY, STICKS, Endpoint
from alight.link.messages import STILL
from alight.link.sockets import Node, Receiver, Sender
from alight.service import Every
from alight_tools.live.world import World
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.sim.pilots.human import Habits, HumanPilot, misjudgement
from basestation.messages import Display, Output, Pad, Phase

_MISJUDGEMENT_M = (0.35, 0.55)  # always enough to miss the platform unaided
_NOVICE = Habits(correction_mps=0.15, tremor_mps=0.01, anticipation_s=0.4)
_PRESS_S = 2.0


class DemoPilot:
    """Watches the true drone and the cockpit's messages, as a person would, and misjudges depth every time."""

    def __init__(self, node: Node, station: Endpoint, world: World, rng: Generator) -> None:
        self.flying: HumanPilot | None = None
        self.output: Output | None = None
        self.wants_another, self.connected = True, True
        self._displays = Receiver(node, Display, station.address(DISPLAY), "basestation")
        self._sticks = Sender(node, station.address(STICKS), "basestation")
        self._world, self._rng = world, rng
        self._look, self._stick = Every(PERIOD_S), STILL
        self._pressed_at = -math.inf

    def step(self, now: float) -> None:
        if display := self._displays.newest():
            self.output = display.output
        phase = self.output.phase if self.output else Phase.GROUND
        if self._world.aircraft.armed and not self.flying:
            self.flying = self._plan(self._world.vehicles.position[0])
        if self._look.due(now):
            truth = self._world.vehicles.position[0], self._world.vehicles.velocity[0], np.zeros(3)
            self._stick = as_vector(self.flying.stick(*truth)) if self.flying and phase is Phase.FLYING else STILL

        ready = bool(self.output and self.output.ready and self.wants_another)
        resuming = phase is Phase.HOLD
        if (ready or resuming) and now - self._pressed_at > _PRESS_S + 0.2:
            self._pressed_at = now
        since = now - self._pressed_at
        if self.connected:
            hold = resuming and 0.3 < since < 0.5
            self._sticks.send(
                Pad(source="simulated pilot", stick=self._stick, take_off=ready and since < _PRESS_S, hold=hold)
            )

    def _plan(self, start: Array) -> HumanPilot:
        others = [p for p in self._world.arena.platforms if math.dist(p[:2], start[:2]) > 0.8]
        goal = others[self._rng.integers(len(others))]
        error = misjudgement(self._rng, start, goal, _MISJUDGEMENT_M[1])
        error[0] = math.copysign(self._rng.uniform(*_MISJUDGEMENT_M), error[0])
        return HumanPilot(_NOVICE, goal, error, int(self._rng.integers(1 << 62)))
