"""A simulated pilot at the controls of the real base station."""

import math

import numpy as np
from numpy.random import Generator

from alight.every import Every
from alight.geometry import Array, as_vector
from alight.link.messages import STILL
from alight_tools.live.world import World
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.sim.pilots.human import Habits, HumanPilot, misjudgement
from basestation.course.plan import Platform
from basestation.display import Seat
from basestation.messages import Pad, Phase

_MISJUDGEMENT_M = (0.35, 0.55)  # always enough to miss the platform unaided
_NOVICE = Habits(correction_mps=0.15, tremor_mps=0.01, anticipation_s=0.4)
_PRESS_S = 2.0


class DemoPilot:
    """Watches the true drone and the cockpit's messages, as a person would, and misjudges depth every time."""

    def __init__(self, seat: Seat, world: World, rng: Generator) -> None:
        self.flying: HumanPilot | None = None
        self.wants_another, self.connected = True, True
        self._seat, self._world, self._rng = seat, world, rng
        self._look, self.stick = Every(PERIOD_S), STILL
        self._pressed_at = -math.inf

    def step(self, now: float) -> None:
        if not (display := self._seat.display):
            return
        phase, target = display.output.phase, display.standing.briefing.target
        if self._world.aircraft.armed and target and not self.flying:
            self.flying = self._plan(self._world.vehicles.position[0], target)
        if self._look.due(now):
            truth = self._world.vehicles.position[0], self._world.vehicles.velocity[0], np.zeros(3)
            self.stick = as_vector(self.flying.stick(*truth)) if self.flying and phase is Phase.FLYING else STILL

        ready = bool(display.output.ready and target and self._seat.enrolled and self.wants_another)
        resuming = phase is Phase.HOLD
        if (ready or resuming) and now - self._pressed_at > _PRESS_S + 0.2:
            self._pressed_at = now
        since = now - self._pressed_at
        if self.connected:
            hold = resuming and 0.3 < since < 0.5
            self._seat.sticks.send(
                Pad(source="simulated pilot", stick=self.stick, take_off=ready and since < _PRESS_S, hold=hold)
            )

    def _plan(self, start: Array, target: Platform) -> HumanPilot:
        goal = np.array(target.top)
        error = misjudgement(self._rng, start, goal, _MISJUDGEMENT_M[1])
        error[0] = math.copysign(self._rng.uniform(*_MISJUDGEMENT_M), error[0])
        return HumanPilot(_NOVICE, goal, error, int(self._rng.integers(1 << 62)))
