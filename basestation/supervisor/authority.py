"""Who has the drone: the phase, and the little that must be remembered to choose the next one."""

import math

import numpy as np

from alight.link.messages import Landed
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.terrain import Terrain
from basestation.messages import LAUNCHING, Output, Phase
from basestation.supervisor import phases
from basestation.supervisor.buttons import Buttons
from basestation.supervisor.faults import Reaction
from basestation.supervisor.fence import Fence
from basestation.supervisor.forced_landing import DEADLINES_S, Deadline
from basestation.supervisor.launch import Launch
from basestation.supervisor.situation import Situation
from basestation.supervisor.touchdown import Touchdown

_LIFT_MPS = 0.2  # a stick this far up leaves the ground again
_RESTED_S = 1.0


class Authority:
    """Gathers the facts for the state machine in phases.py, and steps it."""

    def __init__(self, fence: Fence, take_off_height_m: float, own_estimate: bool) -> None:
        self.phase, self.facts = Phase.GROUND, phases.Facts()
        self.buttons, self.deadline = Buttons(), Deadline()
        self.launch: Launch | None = None
        self.stick_counts = False  # in a landing by itself; it may have frozen while nobody was flying by it
        self._fence, self._take_off_height_m = fence, take_off_height_m
        self._entered = math.inf
        self._touchdown = Touchdown(own_estimate)
        self._may_return = self._may_go_round = self._paused = False

    def in_phase_s(self, now: float) -> float:
        return max(0.0, now - self._entered)

    def step(
        self,
        situation: Situation,
        reactions: set[Reaction],
        may_fly: bool,
        terrain: Terrain | None,
        climb_mps: float,
        flown: Output | None,
    ) -> None:
        """`may_fly` is preflight's verdict, and `climb_mps` the last command's."""
        now, state, pose = situation.now, situation.autopilot, situation.pose
        self._entered = min(self._entered, now)
        rested = self.phase in LAUNCHING or (self.phase is Phase.GROUND and self.in_phase_s(now) >= _RESTED_S)
        ready = rested and may_fly and not situation.armed
        if flown:  # a replay takes off as the flight did, or the rest of it would show nothing
            ready = (flown.ready or flown.phase in LAUNCHING) and not situation.armed
        buttons = self.buttons
        buttons.update(now, situation.pad, ready and self.phase is Phase.GROUND)
        if self.launch and pose and state:
            self.launch.update(pose, state.landed, situation.own_estimate)
        self._mind_deadline(situation, reactions, terrain)
        forced = bool(reactions & DEADLINES_S.keys())
        self.facts = phases.Facts(
            reaction=max(reactions, default=Reaction.NONE),
            may_take_off=ready,
            armed=situation.armed,
            guided=situation.guided,
            clear=bool(self.launch and self.launch.clear),
            at_height=flown.phase is Phase.FLYING if flown else bool(self.launch and self.launch.arrived),
            touching=self._touching(situation, terrain, climb_mps, forced),
            inside=not pose or self._fence.well_inside(np.array(pose.position)),
            may_return=self._may_return,
            forced=forced and not self._paused,
            unstoppable=Reaction.DOWN in reactions or (forced and self.deadline.near),
            centred=situation.centred,
            lifting=bool(situation.stick[2] > _LIFT_MPS),
            take_off_held_s=buttons.take_off_held_s,
            hold_pressed="hold" in buttons.pressed,
            land_pressed="land" in buttons.pressed,
            handed_over=buttons.handed_over,
        )
        if (phase := phases.next_phase(self.phase, self.in_phase_s(now), self.facts)) is not self.phase:
            self._enter(phase, situation, forced)
        interrupted = self.phase is not Phase.LAND or Reaction.STOP in reactions
        self.stick_counts = self.phase is Phase.FLYING or situation.centred or (self.stick_counts and not interrupted)
        if pose and Reaction.RETURN not in reactions and self.phase not in (Phase.GROUND, Phase.RADIO):
            self._may_return = True

    def _enter(self, phase: Phase, situation: Situation, forced: bool) -> None:
        before, self.phase, self._entered = self.phase, phase, situation.now
        held = phase is Phase.HOLD and self.facts.hold_pressed
        self._paused = held and forced
        self._may_go_round = Phase.FLYING in (before, phase)
        self._may_return = phase is Phase.RETURN or (self._may_return and not held)
        if phase in (Phase.GROUND, Phase.RADIO, Phase.SETTLE):
            self._may_return = False
        start = situation.pose if phase is Phase.TAKE_OFF else None
        self.launch = Launch(start, self._take_off_height_m, self._fence.highest_m) if start else None

    def _mind_deadline(self, situation: Situation, reactions: set[Reaction], terrain: Terrain | None) -> None:
        """It is lifted only when a person has the drone again, and no emergency remains."""
        emergency = any(reaction >= Reaction.LAND_NOW for reaction in reactions)  # an outage may hide one
        if situation.inherited:
            self.deadline = Deadline(situation.now + situation.inherited.left_s)
        elif not situation.armed or (self.phase is not Phase.LAND and not emergency):
            self.deadline = Deadline()
        pose = situation.pose
        clearance_m = (
            pose.position[2] - terrain.ground_below_m if pose and terrain and reactions & DEADLINES_S.keys() else 0.0
        )
        self.deadline.update(situation.now, reactions if situation.armed else set(), clearance_m)

    def _touching(self, situation: Situation, terrain: Terrain | None, climb_mps: float, forced: bool) -> bool:
        state, pose = situation.autopilot, situation.pose
        if state and state.armed and state.landed is Landed.ON_GROUND:
            return True
        going_round = situation.stick[2] > _LIFT_MPS and self._may_go_round and not forced
        if going_round or not situation.armed or self.phase is Phase.TAKE_OFF:
            self._touchdown = Touchdown(situation.own_estimate)
            return False
        if not pose:
            return self.phase is Phase.SETTLE
        footing, ground_m = terrain.underfoot if terrain else (Footing.UNMEASURED, math.nan)
        return self._touchdown.update(situation.now, pose, climb_mps, ground_m, firm=footing is Footing.FIRM)
