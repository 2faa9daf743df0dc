"""What a pilot who keeps their eyes on the drone is told, by sound in the cockpit and by rumble in the gamepad."""

import math
from enum import Enum

from basestation.assistant.decision import HOLDING, STEERING, Mode, Reason
from basestation.messages import Output, Phase
from basestation.supervisor.faults import Fault, faults_in
from basestation.supervisor.notices import Notice

_REPEAT_S = 1.5  # the least time between two of the same cue, so that hovering over an edge does not chatter


class Cue(Enum):
    """Gravest first: pitches in Hz, rumble pulses (heavy motor, light motor, seconds), and whether it aids depth."""

    ALARM = (988, 622, 988, 622), ((1, 1, 0.25), (0, 0, 0.1)) * 3, False
    CONTROL = (784, 0, 523, 784), ((0, 1, 0.12), (0, 0, 0.08), (1, 0, 0.25)), False  # who flies, or the mode, changed
    FENCE = (196, 196, 196), ((1, 0, 0.1), (0, 0, 0.1)) * 3, False
    FLOOR = (523, 415, 330, 262), ((0.8, 0, 0.7),), True
    HOLDING = (440, 0, 440), ((0.6, 0.6, 0.15), (0, 0, 0.15)) * 2, True
    TOUCHDOWN = (392, 784), ((1, 1, 0.2),), False
    NO_PLATFORM = (330, 0, 247), ((0.7, 0, 0.08), (0, 0, 0.08)) * 2, True
    CHOSEN = (880, 1175), ((0, 0.7, 0.06), (0, 0, 0.06)) * 2, True
    STEERING = (587, 740), ((0, 0.4, 0.5),), True
    OVER_PLATFORM = (1319,), ((0, 0.9, 0.08),), True
    READY = (523, 659, 784), ((0.4, 0.4, 0.12), (0, 0, 0.1), (0, 0.7, 0.12)), False  # preflight's test of both

    def __init__(self, pitches_hz: tuple[int, ...], pulses: tuple[tuple[float, float, float], ...], aid: bool) -> None:
        self.pitches_hz, self.pulses, self.aid = pitches_hz, pulses, aid


_NEVER_LEFT_OUT = (Cue.CONTROL, Cue.NO_PLATFORM, Cue.CHOSEN)


def _present(output: Output) -> set[tuple[Cue, str]]:
    """Each cue whose cause is present, with what tells one cause from the next."""
    assisting, reason = output.assisting, output.reason
    causes = {
        Cue.FENCE: Fault.AT_FENCE in faults_in(output) or reason == Reason.BRAKING,
        Cue.FLOOR: output.toward_floor,
        Cue.HOLDING: reason in HOLDING,
        Cue.TOUCHDOWN: output.phase is Phase.SETTLE,
        Cue.STEERING: reason in STEERING and output.mode is not Mode.MANUAL,
        Cue.OVER_PLATFORM: bool(assisting and assisting.below == "platform"),
        Cue.READY: output.ready,
    }
    alarms = {(Cue.ALARM, alert.name) for alert in output.alerts if alert.urgent}
    return alarms | _control(output) | _answer(output) | {(cue, "") for cue, present in causes.items() if present}


def _control(output: Output) -> set[tuple[Cue, str]]:
    notices = {
        (Cue.CONTROL, alert.text) for alert in output.alerts if alert.name in Notice.__members__ and not alert.past
    }
    if output.phase in (Phase.GROUND, Phase.SETTLE):
        return notices
    return notices | {(Cue.CONTROL, f"{output.phase} {output.mode} {output.controls}")}


def _answer(output: Output) -> set[tuple[Cue, str]]:
    """To each press of the direction pad or the refuse button."""
    if not (press := output.press):
        return set()
    return {(Cue.NO_PLATFORM if press.result == "no_platform" else Cue.CHOSEN, str(press.time))}


class Cues:
    """Gives each cue once, as its cause begins."""

    def __init__(self) -> None:
        self._present: set[tuple[Cue, str]] = set()
        self._given_at: dict[tuple[Cue, str], float] = {}

    def update(self, output: Output, aids: bool) -> list[Cue]:
        """Those that have just begun, gravest first."""
        before, self._present = self._present, _present(output)
        begun = [
            each for each in self._present - before if abs(output.time - self._given_at.get(each, math.inf)) > _REPEAT_S
        ]
        self._given_at |= {each: output.time for each in begun if each[0] not in _NEVER_LEFT_OUT}
        return [cue for cue in Cue if cue in dict(begun) and (aids or not cue.aid)]
