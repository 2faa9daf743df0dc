"""Finds the faults that show only over time, and remembers those that do not pass."""

import math

from alight.link.messages import Command, Emergency, Request
from basestation.messages import Phase
from basestation.mocap.filter import LONGEST_GAP_S
from basestation.supervisor.authority import Authority
from basestation.supervisor.detectors import detect
from basestation.supervisor.faults import Fault, Finding, Reaction
from basestation.supervisor.fence import Fence
from basestation.supervisor.obedience import Obedience
from basestation.supervisor.situation import LINK_LIMIT_S, Situation

_DISARM_LIMIT_S = 6.0
_IGNORED_LIMIT_S = 0.6  # longer than its report takes to recover after an outage
# An outage hides these, and a motor-stop switch may be released by mistake.
_UNTIL_DISARMED = (Fault.BATTERY_EMPTY, Fault.MOTORS_STOPPED, Fault.COMPANION_CLOSING)
_ADRIFT = (Fault.MOTORS_STOPPED, Fault.GPS_JUMP)  # like an outage, these move the drone against its commands
_SENSOR_LOST = {"mocap": Fault.POSES_IGNORED, "flow": Fault.FLOW_LOST, "gps": Fault.GPS_LOST}
_REMEMBERED = (*_UNTIL_DISARMED, Fault.CONTROLS_GONE)  # the last, until controls are back


class FaultFinder:
    """Adds to the detectors what needs the phase, or a memory."""

    def __init__(self, fence: Fence, own_estimate: bool) -> None:
        self._fence, self.obedience = fence, Obedience(fence.stopping, own_estimate)
        self._lasting: dict[Fault, tuple[object, ...]] = {}
        self.sensor_lost = False  # the autopilot has no poses, flow or GPS, so the companion must land it
        self._ignored_since = math.inf

    def find(self, situation: Situation, authority: Authority, command: Command) -> list[Finding]:
        """`authority` and `command` are the last tick's."""
        findings = list(detect(situation, self._fence))
        present = dict(findings)
        if situation.inherited:
            self._inherit(situation.inherited)
        self._lasting |= {fault: present[fault] for fault in _REMEMBERED if fault in present}
        if situation.pad:
            self._lasting.pop(Fault.CONTROLS_GONE, None)
        if not situation.armed:
            self._lasting.clear()
        findings += [(fault, values) for fault, values in self._lasting.items() if fault not in present]

        self.sensor_lost = self._lacks_its_sensor(situation, findings)
        if self.sensor_lost and situation.telemetry:
            findings.append((_SENSOR_LOST[situation.telemetry.position_source], ()))
        self._mind_motion(situation, authority.phase, command, findings)
        if self.obedience.disobeyed:
            findings.append((Fault.AGAINST_COMMAND, ()))
        if authority.launch and authority.launch.handled:
            findings.append((Fault.HANDLED, ()))
        settling_s = authority.in_phase_s(situation.now) * (authority.phase in (Phase.SETTLE, Phase.ABORT))
        if situation.armed and settling_s > _DISARM_LIMIT_S and not situation.silent("autopilot", LINK_LIMIT_S):
            findings.append((Fault.STILL_ARMED, (settling_s, _DISARM_LIMIT_S)))
        return findings

    def emergency(self, left_s: float) -> Emergency:
        """What a base station that restarts could not find out for itself."""
        faults = self._lasting | ({Fault.AGAINST_COMMAND: ()} if self.obedience.disobeyed else {})
        return Emergency(left_s=left_s, faults={fault.name: values for fault, values in faults.items()})

    def _inherit(self, emergency: Emergency) -> None:
        self._lasting |= {
            fault: emergency.faults[fault.name] for fault in _REMEMBERED if fault.name in emergency.faults
        }
        self.obedience.disobeyed |= Fault.AGAINST_COMMAND.name in emergency.faults

    def _lacks_its_sensor(self, situation: Situation, findings: list[Finding]) -> bool:
        """The estimator's own verdict would come 7 s later, when the drone has drifted a metre."""
        state, telemetry = situation.autopilot, situation.telemetry
        fed = situation.own_estimate or (telemetry and telemetry.unposed_s < LONGEST_GAP_S)
        outage = any(fault.reaction is Reaction.STOP for fault, _ in findings)
        lacking = state and state.armed and state.origin_set and state.position_sensor_healthy is False
        ignored = lacking and situation.guided and fed and not outage
        self._ignored_since = min(self._ignored_since, situation.now) if ignored else math.inf
        return situation.now - self._ignored_since > _IGNORED_LIMIT_S

    def _mind_motion(self, situation: Situation, phase: Phase, command: Command, findings: list[Finding]) -> None:
        if not (situation.armed and (pose := situation.pose)):
            return
        adrift = any(fault.reaction is Reaction.STOP or fault in _ADRIFT for fault, _ in findings)
        if command.request is Request.FLY and not adrift:
            self.obedience.judge(situation.now, command.velocity, pose)
        elif phase is Phase.TAKE_OFF:  # the autopilot lifts it straight up
            self.obedience.excuse(situation.now, (0.0, 0.0, pose.velocity[2]), recovering=False)
        else:
            self.obedience.excuse(situation.now, pose.velocity, recovering=True)
