"""Says what is wrong now, and why the pilot last lost control."""

import math

from basestation.assistant.decision import Mode
from basestation.messages import Alert, Phase
from basestation.supervisor.authority import Authority
from basestation.supervisor.faults import Fault, Finding, Reaction
from basestation.supervisor.notices import Notice, Notices
from basestation.supervisor.phases import ARMING_LIMIT_S, Facts
from basestation.supervisor.situation import Situation

_ORDER = {fault: place for place, fault in enumerate(Fault)}
_LAUNCHING = (Phase.COUNTDOWN, Phase.TAKE_OFF)


class Explanations:
    """A cause stays until the pilot flies again or, on the ground, presses hold."""

    def __init__(self) -> None:
        self._notices = Notices()
        self._mode: Mode | None = None
        self._launched_at = -math.inf

    def update(self, situation: Situation, authority: Authority, before: Phase, findings: list[Finding]) -> None:
        now, phase, facts, notices = situation.now, authority.phase, authority.facts, self._notices
        changed, source = phase is not before, authority.buttons.source
        dismissed = before is Phase.GROUND and facts.hold_pressed
        if dismissed or (changed and phase in (Phase.FLYING, Phase.COUNTDOWN)):
            notices.answer()
        cancelled = changed and before in _LAUNCHING and phase not in (Phase.TAKE_OFF, Phase.FLYING)
        for fault, values in findings:
            takes_over = situation.armed and fault.reaction >= Reaction.HOLD and phase is not Phase.SETTLE
            cancels = cancelled and (fault.reaction >= Reaction.ALARM or fault.refuses_take_off)
            if (takes_over or cancels) and fault is not Fault.STICKS:
                notices.keep(fault.alert(situation.armed, *values))
        if changed and (notice := self._cause(situation, before, phase, facts)):
            mode = situation.autopilot.mode if situation.autopilot else ""
            notices.add(notice, mode if notice is Notice.LEFT_GUIDED else source)
        if facts.handed_over and (situation.armed or cancelled):
            notices.add(Notice.HANDED_OVER, source, news_from=now)
        if self._mode not in (None, situation.mode):
            notices.add(Notice.MODE, situation.mode, news_from=now)
        self._mode = situation.mode
        if phase is Phase.TAKE_OFF:
            self._launched_at = now

    def alerts(self, situation: Situation, findings: list[Finding]) -> list[Alert]:
        ordered = sorted(findings, key=lambda finding: _ORDER[finding[0]])
        current = [fault.alert(situation.armed, *values) for fault, values in ordered]
        return self._notices.beside(current, situation.now, situation.armed)

    def _cause(self, situation: Situation, before: Phase, phase: Phase, facts: Facts) -> Notice | None:
        """Of a change of phase, if that was no fault."""
        if phase is Phase.RADIO:
            return Notice.LEFT_GUIDED
        if before is Phase.GROUND and facts.armed:
            return Notice.FOUND_ARMED if situation.now - self._launched_at > ARMING_LIMIT_S else None
        cancelled = before in _LAUNCHING and phase not in (Phase.TAKE_OFF, Phase.FLYING)
        if not (cancelled or phase in (Phase.HOLD, Phase.LAND)):
            return None
        if facts.hold_pressed or facts.land_pressed:
            return Notice.HELD if facts.hold_pressed else Notice.LANDING
        if not facts.centred and (cancelled or before is Phase.LAND):
            return Notice.STICK_MOVED
        no_fault = facts.reaction < Reaction.ALARM and (facts.armed or facts.may_take_off)
        return (Notice.TOO_SLOW if no_fault else Notice.CANCELLED) if cancelled else None
