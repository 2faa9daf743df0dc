"""A simulated pilot at the controls of the real base station."""

import logging
import math

import numpy as np
from numpy.random import Generator

from alight.every import Every
from alight.geometry import Array, Vector, as_vector
from alight.link.messages import STILL
from alight.rig import MAX_SPEED_MPS
from alight_tools.live.diversion import somewhere_else
from alight_tools.live.world import World
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.sim.pilots.careful import KEEP_OFF_M, keep_off
from alight_tools.sim.pilots.human import Habits, HumanPilot
from alight_tools.sim.pilots.misjudgement import misjudgement
from alight_tools.sim.solids import X, Y
from basestation.course.plan import Platform
from basestation.display import CockpitClient
from basestation.messages import Pad, Phase

log = logging.getLogger(__name__)
_MISJUDGEMENT_M = (0.35, 0.55)  # always enough to miss the platform unaided
_NOVICE = Habits(correction_mps=0.15, tremor_mps=0.01, anticipation_s=0.4)
_PRESS_S = 2.0
_HELD_WITHIN_M = 0.12
_ANSWER_AFTER_S, _LET_GO_S = 4.0, 1.5
_DIVERT_AFTER_S = 6.0
_PERSON_NEAR_M = 1.5


class DemoPilot:
    """Watches the true drone and the cockpit's messages, as a person would, and misjudges depth every time."""

    def __init__(self, seat: CockpitClient, world: World, rng: Generator) -> None:
        self.flying: HumanPilot | None = None
        self.wants_another, self.connected = True, True
        self._seat, self._world, self._rng = seat, world, rng
        self._look, self.stick = Every(PERIOD_S), STILL
        self._pressed_at = self._let_go_at = -math.inf
        self._held_at, self._held_since, self._person_near = np.zeros(3), 0.0, False

    def step(self, now: float) -> None:
        if not (display := self._seat.display):
            return
        if form := display.standing.form:
            self._seat.answer({question.id: int(self._rng.choice(question.values)) for question in form.questions})
        phase, target = display.output.phase, display.standing.briefing.target
        if self._world.aircraft.armed and target and not self.flying:
            self.flying = self._plan(self._world.vehicles.position[0], target)
        if self._look.due(now):
            if self.flying and phase is Phase.FLYING:
                self._mind_holds(self.flying, now)
                self.stick = STILL if now - self._let_go_at < _LET_GO_S else self._fly(self.flying)
            else:
                self.stick, self._held_since = STILL, now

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

    def _fly(self, flying: HumanPilot) -> Vector:
        position, velocity = self._world.vehicles.position[0], self._world.vehicles.velocity[0]
        stick, person = flying.stick(position, velocity, np.zeros(3)), self._world.bystander.solids
        if not flying.landing:  # on the way down they trust the assistant
            for index in range(len(person)):
                stick = keep_off(stick, person, index, KEEP_OFF_M, position, velocity)
        return as_vector(np.clip(self._world.arena_frame.direction(stick), -MAX_SPEED_MPS, MAX_SPEED_MPS))

    def _mind_holds(self, flying: HumanPilot, now: float) -> None:
        """When the drone goes nowhere, they land away from the person, or else let go and push down again."""
        position, person = self._world.vehicles.position[0], self._world.bystander.solids[:, [X, Y]]
        person_near = any(math.dist(part, position[:2]) < _PERSON_NEAR_M for part in person)
        if math.dist(position, self._held_at) > _HELD_WITHIN_M or person_near != self._person_near:
            self._held_at, self._held_since, self._person_near = position.copy(), now, person_near
        held_s = now - self._held_since
        if person_near and held_s > _DIVERT_AFTER_S:
            log.info("the pilot gives up this platform, and lands away from the person")
            goal = somewhere_else(self._world.arena, position, person.mean(axis=0))
            self.flying = HumanPilot(_NOVICE, goal, np.zeros(2), int(self._rng.integers(1 << 62)))
            self._held_since = now
        elif flying.landing and not person_near and held_s > _ANSWER_AFTER_S:
            log.info("the pilot lets go, and pushes down again")
            self._let_go_at, self._held_since = now, now + _LET_GO_S

    def _plan(self, start: Array, target: Platform) -> HumanPilot:
        goal = np.array(target.top)
        error = misjudgement(self._rng, start, goal, _MISJUDGEMENT_M[1])
        error[0] = math.copysign(self._rng.uniform(*_MISJUDGEMENT_M), error[0])
        return HumanPilot(_NOVICE, goal, error, int(self._rng.integers(1 << 62)))
