"""Decides who flies, and has the last word on the velocity."""

import math

import numpy as np

from alight.geometry import Array, as_vector, clamp
from alight.link.messages import GUIDED, Command, Landed, Pose, Request
from alight.rig import MAX_SPEED_MPS
from basestation.assistant.decision import Decision, Health
from basestation.assistant.terrain import Terrain
from basestation.config import CoreConfig
from basestation.messages import Alert, Pad, Phase
from basestation.supervisor import phases
from basestation.supervisor.detectors import detect
from basestation.supervisor.faults import Fault, Finding, Reaction
from basestation.supervisor.fence import Fence, PendingCommands
from basestation.supervisor.preflight import LEAST_CLIMB_M
from basestation.supervisor.situation import Situation
from basestation.supervisor.touchdown import Touchdown
from basestation.supervisor.way_back import WayBack

LANDING_STICK = np.array([0.0, 0.0, -0.4])
_SETTLING = np.array([0.0, 0.0, -0.3])  # the autopilot says "landed" only while it is asked to descend
_LAST_RESORT = np.array([0.0, 0.0, -0.25])
_LOOK_FOR_GROUND_S = 10.0
_LIFT_MPS = 0.3  # a stick this far up leaves the ground again
_RESTED_S = 1.0
_BRAKING_MPS = 0.25
_RANGING_M = 0.6  # over the ground; lower, a platform may be too near for the cameras
_NO_PAD = Pad(source="none")


class Supervisor:
    """Each tick, `assess` finds the faults and the phase, and then `command` says what the drone is to do."""

    def __init__(self, config: CoreConfig) -> None:
        self.phase, self.ready = Phase.GROUND, False
        self.insists = False  # on this landing, even over ground that the assistant cannot measure
        self._fence, self._take_off_height = Fence(config.fence, config.rig), config.take_off_height_m
        self._way_back, self._pending = WayBack(self._fence), PendingCommands(self._fence.stopping)
        self._findings: list[Finding] = []
        self._reaction, self._command = Reaction.NONE, Command()
        self._touchdown = Touchdown()
        self._ground_m: float | None = None
        self._entered: float | None = None
        self._pad = _NO_PAD
        self._held_since, self._climb_m = math.inf, 0.0

    def assess(self, situation: Situation) -> None:
        """Find the faults and move to the next phase."""
        now, state, pose = situation.now, situation.autopilot, situation.pose
        self._findings = list(detect(situation, self._fence))
        self._reaction = max((fault.reaction for fault, _ in self._findings), default=Reaction.NONE)
        self._entered = now if self._entered is None else self._entered
        launching = self.phase in (Phase.COUNTDOWN, Phase.TAKE_OFF)
        rested = launching or (self.phase is Phase.GROUND and now - self._entered >= _RESTED_S)
        self.ready = rested and not situation.armed and not any(fault.refuses_take_off for fault, _ in self._findings)

        pad, before = situation.pad or _NO_PAD, self._pad
        self._pad = situation.pad or before  # a button that stays down through a gap is not pressed anew
        if not (pad.take_off and self.ready and self.phase is Phase.GROUND):
            self._held_since = math.inf
        elif not before.take_off:
            self._held_since = now
        facts = phases.Facts(
            reaction=self._reaction,
            may_take_off=self.ready,
            armed=situation.armed,
            guided=bool(state and state.mode == GUIDED),
            airborne=bool(state and state.landed is Landed.IN_AIR),
            touching=self._touching(situation),
            inside=not pose or self._fence.well_inside(np.array(pose.position)),
            centred=situation.centred,
            lifting=situation.stick[2] > _LIFT_MPS,
            take_off_held_s=now - self._held_since,
            hold_pressed=pad.hold and not before.hold,
            land_pressed=pad.land and not before.land,
        )
        asked_again = self.phase is Phase.LAND and facts.land_pressed
        if (phase := phases.next_phase(self.phase, now - self._entered, facts)) is not self.phase:
            self.phase, self._entered = phase, now
            if phase is Phase.RETURN:
                self._way_back = WayBack(self._fence)
            if phase is Phase.TAKE_OFF and pose:
                headroom = self._fence.highest_m - pose.position[2]
                self._climb_m = clamp(self._take_off_height - pose.position[2], LEAST_CLIMB_M, headroom)
        forced = self._reaction in (Reaction.LAND, Reaction.LAND_NOW)
        self.insists = self.phase is Phase.LAND and (forced or asked_again)

    def command(self, situation: Situation, decision: Decision | None, terrain: Terrain | None) -> Command:
        """`decision` is the assistant's, whenever the drone is armed and tracked."""
        request, velocity = Request.IDLE, np.zeros(3)
        self._ground_m = decision.ground_m if decision else None
        if self.phase is Phase.TAKE_OFF:
            request = Request.TAKE_OFF
        elif situation.pose and decision and self.phase is not Phase.RADIO:
            request = Request.SETTLE if self.phase is Phase.SETTLE else Request.FLY
            velocity = self._velocity(situation, situation.pose, decision, terrain)
        self._command = Command(
            request=request,
            velocity=as_vector(np.clip(velocity, -MAX_SPEED_MPS, MAX_SPEED_MPS)),
            climb_m=self._climb_m if request is Request.TAKE_OFF else 0.0,
            may_turn=self.phase is Phase.FLYING and bool(situation.stick[2] >= 0),
            pose=situation.pose,
        )
        self._pending.add(situation.now, self._command.velocity)
        return self._command

    def alerts(self, armed: bool) -> list[Alert]:
        order = list(Fault)
        return [
            fault.alert(armed, *values) for fault, values in sorted(self._findings, key=lambda f: order.index(f[0]))
        ]

    def prompt(self, now: float) -> str:
        if self.phase is Phase.COUNTDOWN:
            return (
                f"Take-off in {math.ceil(phases.COUNTDOWN_S - (now - (self._entered or now)))}. Move a stick to cancel."
            )
        return {
            Phase.GROUND: "Ready. Hold the take-off button." if self.ready else "Not ready to take off.",
            Phase.HOLD: "Centre the sticks and press hold to fly again."
            if self._reaction < Reaction.HOLD
            else "See the alert.",
            Phase.RADIO: "Your sticks do nothing until the safety pilot selects GUIDED.",
            Phase.LAND: "Press hold to stop." if self._reaction < Reaction.LAND else "",
            Phase.RETURN: "See the alert." if self._way_back.blocked else "Keep hold pressed to pause.",
            Phase.SETTLE: "Wait for the motors to stop.",
        }.get(self.phase, "")

    def _warn(self, fault: Fault, *values: object) -> None:
        """For what shows only as the command is made. This tick's reaction is settled by then."""
        self._findings.append((fault, values))

    def _touching(self, situation: Situation) -> bool:
        state, pose = situation.autopilot, situation.pose
        if state and state.armed and state.landed is Landed.ON_GROUND:
            return True
        lifting = situation.stick[2] > _LIFT_MPS and self._reaction < Reaction.LAND
        if lifting or not pose or self.phase not in (Phase.FLYING, Phase.LAND, Phase.SETTLE):
            self._touchdown = Touchdown()
            return False
        return self._touchdown.update(situation.now, pose, self._command.velocity[2], self._ground_m)

    def _return(self, situation: Situation, position: Array, velocity: Array, terrain: Terrain | None) -> Array:
        paused = situation.pad and situation.pad.hold
        wanted = np.zeros(3) if paused else self._way_back.fly(position, velocity, terrain, situation.stick[2])
        if self._way_back.blocked:
            self._warn(Fault.NO_WAY_BACK)
        return wanted

    def _velocity(self, situation: Situation, pose: Pose, decision: Decision, terrain: Terrain | None) -> Array:
        position, velocity = np.array(pose.position), np.array(pose.velocity)
        if decision.health is Health.MODEL_FAULT:
            self._warn(Fault.MODEL)
        in_range = position[2] - (decision.ground_m or 0.0) > _RANGING_M
        if decision.health is Health.BLIND and in_range and Fault.BLIND not in dict(self._findings):
            self._warn(Fault.BLIND, "their frames hold no usable depth")
        if self.phase is Phase.SETTLE:
            return _SETTLING
        if self.phase is Phase.RETURN:
            return self._return(situation, position, velocity, terrain)
        if self._reaction is Reaction.STOP:
            return np.zeros(3)
        wanted = np.zeros(3) if self.phase is Phase.HOLD else decision.velocity
        overdue = self.phase is Phase.LAND and situation.now - (self._entered or 0) > _LOOK_FOR_GROUND_S
        if overdue and self._reaction is Reaction.LAND_NOW:
            wanted = _LAST_RESORT
        limited = self._fence.limit(wanted, position, velocity, self._pending.velocities)
        if math.dist(limited, wanted) > _BRAKING_MPS:
            self._warn(Fault.AT_FENCE, self._fence.room(position))
        return limited
