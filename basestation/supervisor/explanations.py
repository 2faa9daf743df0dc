"""Says what is wrong now, and why the pilot last lost control."""

import math

from basestation.assistant.decision import Mode
from basestation.messages import LAUNCHING, Alert, Phase
from basestation.supervisor.authority import Authority
from basestation.supervisor.faults import Fault, Finding, Reaction
from basestation.supervisor.notices import Notice, Notices
from basestation.supervisor.phases import ARMING_LIMIT_S, Facts
from basestation.supervisor.situation import Situation

_ORDER = {fault: place for place, fault in enumerate(Fault)}
_OUTAGES = (Fault.LINK_LOST, Fault.POSE_LOST, Fault.AUTOPILOT_SILENT, Fault.NO_ESTIMATE, Fault.FLOW_LOST)
_AFTERMATH, _AFTERMATH_S = (Fault.WATCHDOG, Fault.BLIND, Fault.CAMERA), 0.6


class Explanations:
    """A cause stays until the pilot flies again or, on the ground, presses hold."""

    def __init__(self) -> None:
        self._notices = Notices()
        self._mode: Mode | None = None
        self._launched_at = self._outage_at = -math.inf
        self._outages: list[Finding] = []  # the latest
        self._taken_over = False  # in flight, and not armed by radio on the ground

    def update(self, situation: Situation, authority: Authority, before: Phase, findings: list[Finding]) -> None:
        now, phase, facts, notices = situation.now, authority.phase, authority.facts, self._notices
        changed, source = phase is not before, authority.buttons.source
        dismissed = before is Phase.GROUND and facts.hold_pressed
        if dismissed or (changed and phase in (Phase.FLYING, Phase.COUNTDOWN)):
            notices.answer()
        cancelled = changed and before in LAUNCHING and phase not in (Phase.TAKE_OFF, Phase.FLYING)
        for fault, values in self._worth_telling(situation, findings):
            takes_over = situation.armed and fault.reaction >= Reaction.HOLD and phase is not Phase.SETTLE
            cancels = cancelled and (fault.reaction >= Reaction.ALARM or fault.refuses_take_off)
            if (takes_over or cancels) and fault is not Fault.STICKS:
                notices.while_present(fault.alert(situation.armed, *values), now)
        self._taken_over = phase is Phase.RADIO and (before is not Phase.GROUND if changed else self._taken_over)
        if self._taken_over and situation.autopilot:
            notices.while_present(Notice.LEFT_GUIDED.alert(situation.autopilot.mode), now)
        if changed and phase is not Phase.RADIO and (notice := self._cause(now, before, phase, facts, cancelled)):
            notices.until_answered(notice.alert(source))
        if facts.handed_over and (situation.armed or cancelled):
            notices.until_read(Notice.HANDED_OVER.alert(source), now)
        if self._mode not in (None, situation.mode):
            notices.until_read(Notice.MODE.alert(situation.mode), now)
        self._mode = situation.mode
        if phase is Phase.TAKE_OFF:
            self._launched_at = now

    def alerts(self, situation: Situation, findings: list[Finding]) -> list[Alert]:
        ordered = sorted(self._worth_telling(situation, findings), key=lambda finding: _ORDER[finding[0]])
        current = [fault.alert(situation.armed, *values) for fault, values in ordered]
        return self._notices.beside(current, situation.now, situation.armed)

    def _worth_telling(self, situation: Situation, findings: list[Finding]) -> list[Finding]:
        """An outage explains why the watchdog has stopped the drone, and why frames are missing, for a moment after.

        It stays in view for as long as it stands for such a stop, so that the alarm has no gap.
        """
        if outages := [finding for finding in findings if finding[0] in _OUTAGES]:
            self._outage_at, self._outages = situation.now, outages
        if not situation.armed or situation.now - self._outage_at > _AFTERMATH_S:
            return findings
        stand_ins = self._outages if Fault.WATCHDOG in dict(findings) and not outages else []
        return stand_ins + [finding for finding in findings if finding[0] not in _AFTERMATH]

    def _cause(self, now: float, before: Phase, phase: Phase, facts: Facts, cancelled: bool) -> Notice | None:
        """Of a change of phase, if that was no fault."""
        if before is Phase.GROUND and facts.armed:
            return Notice.FOUND_ARMED if now - self._launched_at > ARMING_LIMIT_S else None
        if not (cancelled or phase in (Phase.HOLD, Phase.LAND)):
            return None
        if facts.hold_pressed or facts.land_pressed:
            return Notice.HELD if facts.hold_pressed else Notice.LANDING
        if not facts.centred and (cancelled or (before is Phase.LAND and facts.lifting)):
            return Notice.STICK_MOVED
        no_fault = facts.reaction < Reaction.ALARM and (facts.armed or facts.may_take_off)
        return (Notice.TOO_SLOW if no_fault else Notice.CANCELLED) if cancelled else None
