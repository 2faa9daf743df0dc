"""Has the last word on the velocity, and says why."""

import math
from dataclasses import replace

import numpy as np

from alight import flow
from alight.every import Every
from alight.geometry import Array, as_vector, planar_norm
from alight.link.messages import Command, Pose, Refuge, Request
from alight.refuge import SOFT_MPS
from alight.rig import MAX_SPEED_MPS
from basestation.assistant.decision import Decision, Health, Reason
from basestation.assistant.terrain import Terrain
from basestation.config import CoreConfig
from basestation.messages import Alert, Output, Phase
from basestation.pose_source import PoseSource
from basestation.supervisor.authority import Authority
from basestation.supervisor.drift_margin import drift_margin_m
from basestation.supervisor.explanations import Explanations
from basestation.supervisor.fault_finder import FaultFinder
from basestation.supervisor.faults import Fault, Finding, Reaction
from basestation.supervisor.fence import Fence, PendingCommands
from basestation.supervisor.forced_landing import ForcedLanding, straight_down
from basestation.supervisor.launch import MIN_CLIMB_M, back_to_the_start
from basestation.supervisor.prompts import prompt
from basestation.supervisor.refuges import Refuges, all_but_down
from basestation.supervisor.situation import Situation
from basestation.supervisor.way_back import WayBack

_LANDING_STICK_MPS = -0.4
_SETTLING = np.array([0.0, 0.0, -SOFT_MPS])  # the autopilot says "landed" only while it is asked to descend
_BRAKING_MPS = 0.25
_RANGING_M = 0.6  # over the ground; lower, a platform may be too near for the cameras
_REFUGE_PERIOD_S = 0.25


class Supervisor:
    """Each tick, `assess` finds the faults and the phase, and then `command` says what the drone is to do."""

    def __init__(self, config: CoreConfig, source: PoseSource) -> None:
        self._fence = fence = Fence(config.fence, config.rig, about_take_off=config.own_estimate)
        self.authority = Authority(fence, config.take_off_height_m, config.own_estimate)
        self._finder, self._explanations = FaultFinder(fence, config.own_estimate), Explanations()
        self._refuges, self._refuge_timer = Refuges(fence, config.rig, source), Every(_REFUGE_PERIOD_S)
        self._way_back, self._landing = WayBack(fence), ForcedLanding(self._refuges)
        self._pending = PendingCommands(fence.stopping)
        self._findings: list[Finding] = []
        self._obeyed = Command()  # the last command that the drone got
        self._flown: Command | None = None  # in a replay, the one that it gets in this tick
        self._asked_again = self._unsteerable = False
        self._refuge: Refuge | None = None
        self._has_steered = False  # or named a refuge; until then, the one from before a restart holds

    @property
    def phase(self) -> Phase:
        return self.authority.phase

    @property
    def ready(self) -> bool:
        return self.authority.facts.may_take_off and self.phase is Phase.GROUND

    @property
    def insists(self) -> bool:
        """On this landing, even over ground that the assistant cannot measure."""
        forced = self.authority.facts.forced and self._landing.stranded
        return self.phase is Phase.LAND and (forced or self._asked_again)

    def assess(self, situation: Situation, terrain: Terrain | None, flown: Output | None) -> None:
        """Find the faults and move to the next phase. The terrain is the last tick's, and `flown` is as for Core."""
        authority, before = self.authority, self.phase
        if (pose := situation.pose) and situation.telemetry and (estimate := situation.telemetry.estimate):
            drift_m = drift_margin_m(situation.telemetry.position_source, estimate.arena)
            self._fence.widen(drift_m, np.array(pose.position), np.array(pose.velocity))
        self._findings = self._finder.find(situation, authority, self._obeyed)
        faults = [fault for fault, _ in self._findings]
        self._unsteerable = any(fault.reaction is Reaction.DOWN for fault in faults)
        may_fly = not any(fault.refuses_take_off for fault in faults)
        authority.step(
            situation, {fault.reaction for fault in faults}, may_fly, terrain, self._obeyed.velocity[2], flown
        )
        self._flown = flown.command if flown else None
        self._asked_again = before is Phase.LAND and authority.facts.land_pressed
        if self.phase is not before:
            self._way_back, self._landing = WayBack(self._fence), ForcedLanding(self._refuges)
        self._explanations.update(situation, authority, before, self._findings)

    def stick(self, situation: Situation) -> Array:
        """What the assistant is to take for the pilot's stick."""
        if self.phase is Phase.LAND:
            return np.append(situation.stick[:2] * self.authority.stick_counts, _LANDING_STICK_MPS)
        return situation.stick if self.phase is Phase.FLYING else np.zeros(3)

    def overrule(self, situation: Situation, pose: Pose, decision: Decision, terrain: Terrain) -> Decision | None:
        """A forced landing's decision, or None while the assistant's stands."""
        if self.phase is not Phase.LAND:
            return None
        if self.authority.facts.reaction >= Reaction.DOWN:
            return replace(decision, reason=Reason.IN_PLACE, target=None)
        stick = self.stick(situation)
        return self._landing.steer(situation.now, pose, stick, decision, terrain, self.authority.deadline)

    def command(self, situation: Situation, decision: Decision | None, terrain: Terrain | None) -> Command:
        """`decision` and `terrain` are the assistant's, whenever the drone is armed and tracked."""
        request, velocity, launch = Request.IDLE, np.zeros(3), self.authority.launch
        if launch and not launch.lifted:
            request = Request.TAKE_OFF
        elif situation.pose and decision and self.phase is not Phase.RADIO:
            request = Request.SETTLE if self.phase in (Phase.SETTLE, Phase.ABORT) else Request.FLY
            self._mind_assistant(situation.pose, decision)
            velocity = self._velocity(situation, situation.pose, decision, terrain)
            if situation.by_flow and terrain:
                velocity = self._within_flow(situation, situation.pose, velocity, terrain)
            if self._finder.obedience.runs_away:
                request = Request.LEVEL
        refuge = self._name_refuge(situation, request, velocity, decision, terrain)
        unheard = situation.silence_s("telemetry") > situation.source.alone_s  # its commands may still get through
        if not situation.knows_drone or situation.sources_differ:
            request = Request.LISTEN
        elif unheard or self._finder.sensor_lost:
            request = Request.LAND_ALONE
        left_s = self.authority.deadline.at - situation.now
        command = Command(
            request=request,
            velocity=as_vector(np.clip(velocity, -MAX_SPEED_MPS, MAX_SPEED_MPS)),
            climb_m=MIN_CLIMB_M if request is Request.TAKE_OFF else 0.0,
            may_turn=self.phase is Phase.FLYING and bool(situation.stick[2] >= 0),
            located=situation.pose is not None,
            pose=None if situation.own_estimate else situation.pose,
            pose_age_s=situation.silence_s("pose") if situation.pose else 0.0,
            estimate=situation.estimate,
            refuge=refuge,
            emergency=self._finder.emergency(left_s) if left_s < math.inf else None,
        )
        self._pending.add(situation.now, command.velocity)
        self._obeyed = self._flown or command
        return command

    def alerts(self, situation: Situation) -> list[Alert]:
        return self._explanations.alerts(situation, self._findings)

    def prompt(self, now: float) -> str:
        authority = self.authority
        if self.phase is Phase.RETURN and self._way_back.blocked:
            return "See the alert."
        return prompt(self.phase, authority.in_phase_s(now), authority.facts, authority.deadline.left_s)

    def _warn(self, fault: Fault, *values: object) -> None:
        """For what shows only as the command is made. This tick's reaction is settled by then."""
        self._findings.append((fault, values))

    def _mind_assistant(self, pose: Pose, decision: Decision) -> None:
        if decision.health is Health.MODEL_FAULT:
            self._warn(Fault.MODEL)
        in_range = pose.position[2] - (decision.ground_m or 0.0) > _RANGING_M
        if decision.health is Health.BLIND and in_range and Fault.BLIND not in dict(self._findings):
            self._warn(Fault.BLIND, "their frames hold no usable depth")

    def _velocity(self, situation: Situation, pose: Pose, decision: Decision, terrain: Terrain | None) -> Array:
        position, velocity, authority = np.array(pose.position), np.array(pose.velocity), self.authority
        if authority.facts.reaction is Reaction.STOP:
            return np.zeros(3)
        if self.phase is Phase.ABORT and situation.own_estimate and not (authority.facts.touching or self._unsteerable):
            back = back_to_the_start(pose, authority.in_phase_s(situation.now))
            return _SETTLING if back is None else back
        if self.phase in (Phase.SETTLE, Phase.ABORT):
            return _SETTLING
        if authority.facts.reaction is Reaction.DOWN:
            may_wait = not (authority.deadline.overdue or self._finder.obedience.runs_away)
            return straight_down(pose, terrain, may_wait) if terrain else _SETTLING
        if self.phase is Phase.RETURN:
            wanted = self._way_back.fly(position, velocity, terrain, situation.stick[2])
            if self._way_back.blocked:
                self._warn(Fault.NO_WAY_BACK)
            return wanted
        wanted = np.zeros(3) if self.phase is Phase.HOLD else decision.velocity
        dragged = self.phase is Phase.LAND and Fault.GPS_JUMP in dict(self._findings)
        if dragged and self._landing.may_pause(situation.now, authority.deadline):
            wanted = np.zeros(3)
        if authority.launch:
            wanted = authority.launch.velocity(pose)
        if self.phase is Phase.LAND and self._landing.stranded and authority.facts.forced:
            self._warn(Fault.NO_REFUGE)
        limited = self._fence.limit(wanted, position, velocity, self._pending.velocities)
        if math.dist(limited, wanted) > _BRAKING_MPS and not authority.launch:
            self._warn(Fault.AT_FENCE, self._fence.room(position))
        return limited

    def _within_flow(self, situation: Situation, pose: Pose, wanted: Array, terrain: Terrain) -> Array:
        """The map shows what the drone is about to fly over, and the rangefinder what the cameras may have missed."""
        position, velocity = np.array(pose.position), np.array(pose.velocity)
        ahead_m = terrain.highest(self._fence.stopping.rest(position, velocity), terrain.foot_reach_m)
        clearance_m = position[2] - ahead_m
        if situation.estimate and situation.estimate.clearance_m is not None:
            clearance_m = min(clearance_m, situation.estimate.clearance_m)
        limited = flow.limit_speed(wanted, velocity, clearance_m)
        if math.dist(limited, wanted) > _BRAKING_MPS and planar_norm(situation.stick) > planar_norm(limited):
            self._warn(Fault.TOO_FAST_FOR_FLOW, planar_norm(limited))
        return limited

    def _name_refuge(
        self,
        situation: Situation,
        request: Request,
        velocity: Array,
        decision: Decision | None,
        terrain: Terrain | None,
    ) -> Refuge | None:
        """None sends the companion straight down: where it stands, or when it cannot be steered."""
        pose = situation.pose
        if not (pose and terrain and request is Request.FLY) or self._unsteerable:
            self._refuge, self._refuge_timer = None, Every(_REFUGE_PERIOD_S)
        elif decision and (below := all_but_down(pose, velocity[2], decision, terrain)):
            self._refuge, self._refuge_timer = below, Every(_REFUGE_PERIOD_S)
        elif self._refuge_timer.due(situation.now):
            rest = self._fence.stopping.rest(np.array(pose.position), (velocity + pose.velocity) / 2)
            rest[2] = min(pose.position[2], max(rest[2], terrain.ground_below_m))
            # It may coast beyond what the cameras have seen. Then it must come back the way that it went.
            starts = rest, (rest + pose.position) / 2, np.array(pose.position)
            self._refuge = next(filter(None, (self._refuges.find(terrain, each, blind=True) for each in starts)), None)
        self._has_steered |= bool(self._refuge or velocity.any())
        if situation.memory and not (self._has_steered or self._unsteerable):
            return situation.memory.refuge  # after a restart its own map is empty at first
        return self._refuge
