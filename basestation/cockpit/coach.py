"""The lesson's steps: what to do next, and whether the pilot has done it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alight.geometry import planar_norm
from basestation.assistant.decision import HOLDING
from basestation.assistant.parameters import FIRM_MPS
from basestation.cockpit import controls
from basestation.cockpit.spot import find_spot
from basestation.course.plan import Topic
from basestation.display import Display
from basestation.messages import DIRECTIONS, LAUNCHING, Phase

_PATIENCE_S = 25.0  # of flying, after which a step is passed over


class Prompt(NamedTuple):
    """What the lesson shows now."""

    title: str
    action: str  # keys are in square brackets
    detail: str


class _Step(NamedTuple):
    """Its words may name any of the Controls, the `target`, and the `step` of the direction pad toward that."""

    action: str
    detail: str
    done: Callable[[Display], bool] = lambda display: False


def _on_target(display: Display) -> bool:
    spot = find_spot(display)
    return bool(spot and spot.on_platform and spot.platform == display.standing.briefing.target)


def _on_another_platform(display: Display) -> bool:
    spot = find_spot(display)
    return bool(spot and spot.on_platform and not _on_target(display))


def _pressed(display: Display, result: str) -> bool:
    return bool(display.output.press and display.output.press.result == result)


_BY_EYE = _Step(
    "Fly over platform {target} with {move}. {descend} to land",
    "Up is away from you. Nothing helps you yet: judge the distance from this picture alone.",
)
_AIM = _Step(
    "Fly with {move} until the green marker is on platform {target}",
    "The marker is where it will land. Near is good enough.",
)
_LAND = _Step("{descend} until it has landed", "The assistant takes you to the marker. Let go, and it stops.")
_ALLOW = _Step("Press {refuse} to allow platforms again", "While they are refused, it lands where it is.")
_HELD = _Step("It will not land here. Let go, and fly on with {move}", "The line at the top says why.")
_CHOOSING = (
    _Step(
        "Fly with {move} until the marker is on any platform but {target}",
        "This gives the assistant the wrong idea, so that you can correct it.",
        _on_another_platform,
    ),
    _Step(
        "Let go, and press {step} to move the marker to platform {target}",
        "Each press steps the marker to the next platform. This also works on the way down.",
        lambda display: _pressed(display, "stepped"),
    ),
    _Step(
        "Press {refuse} to refuse platforms",
        "Use this to land right where you are.",
        lambda display: display.output.refused,
    ),
    _Step(
        "Press {step} to choose platform {target} again",
        "The marker is back under the drone. Choosing a platform ends the refusal.",
        lambda display: not display.output.refused,
    ),
    _Step(
        "{descend}, and then overrule it with {overrule}",
        "A firm push always wins. A short one is enough.",
        lambda display: planar_norm(display.output.stick) >= FIRM_MPS,
    ),
)
_NOT_SEEN = "It has seen no platform that way. Fly a little nearer with {move}, and press again."
_TITLES = {Topic.BY_EYE: "LAND BY EYE", Topic.ASSISTED: "LAND WITH THE ASSISTANT", Topic.CHOOSING: "CHANGE ITS CHOICE"}
_OPENINGS = {
    Topic.BY_EYE: "Three short flights, two minutes. Take off with [T] to fly by keyboard, or with [A] by gamepad.",
    Topic.ASSISTED: "From here, distance is hard to judge. This time the assistant shows where it will land.",
    Topic.CHOOSING: "The assistant can guess wrong, so you have the last word.",
}
_TAKE_OFF = "Keep {take_off} pressed for a second to take off"
_FINISHED = "Practise for as long as you like. For a landing by eye, press {mode} until the mode is MANUAL."
_WAITS = {
    Phase.GROUND: _Step(
        "Wait until the drone is ready", "That takes a few seconds. The messages say what it is waiting for."
    ),
    Phase.HOLD: _Step("Let go of everything, and press {hold} to fly again", "The messages say why it is holding."),
    Phase.LAND: _Step("Wait, or press {hold} to stop it", "It is landing by itself."),
    Phase.SETTLE: _Step("Let go. The motors will stop", "Then you will see how close that was."),
    **dict.fromkeys(LAUNCHING, _Step("Let go, and wait while it climbs", "Moving now would cancel the take-off.")),
}
_TAKEN_OVER = _Step("Wait until you have control again", "The line at the top says who is flying.")


class Coach:
    """Follows the pilot through the lesson. Any landing ends a flight's steps, so there is no dead end."""

    def __init__(self) -> None:
        self._flight = ""
        self._step, self._flown_s, self._time = 0, 0.0, 0.0
        self._taught = False  # until the first take-off after the lesson
        self._none_that_way = False

    def update(self, display: Display) -> None:
        output, briefing = display.output, display.standing.briefing
        if briefing.id != self._flight:
            self._flight, self._step, self._flown_s = briefing.id, 0, 0.0
        self._taught = bool(briefing.lesson) or (self._taught and not output.armed)
        self._none_that_way = output.armed and (
            _pressed(display, "no_platform") if output.press else self._none_that_way
        )
        if output.phase is Phase.FLYING and (step := self._exercise(display)):
            self._flown_s += output.time - self._time
            if step.done(display) or self._flown_s > _PATIENCE_S:
                self.skip(display)
        self._time = output.time

    def skip(self, display: Display) -> None:
        if display.output.phase is Phase.FLYING:
            self._step, self._flown_s, self._none_that_way = self._step + 1, 0.0, False

    def prompt(self, display: Display) -> Prompt | None:
        if topic := display.standing.briefing.lesson:
            title = f"LESSON {list(Topic).index(topic) + 1} OF {len(Topic)}: {_TITLES[topic]}"
            return _worded(title, self._next(topic, display), display)
        if not self._taught:
            return None
        step = _Step(_TAKE_OFF, "") if display.output.ready else _WAITS.get(display.output.phase, _TAKEN_OVER)
        return _worded("LESSON COMPLETE", step._replace(detail=_FINISHED), display)

    def _exercise(self, display: Display) -> _Step | None:
        """The step that comes before the landing, while any is left."""
        choosing = display.standing.briefing.lesson is Topic.CHOOSING
        return _CHOOSING[self._step] if choosing and self._step < len(_CHOOSING) else None

    def _next(self, topic: Topic, display: Display) -> _Step:
        output = display.output
        if output.ready:
            return _Step(_TAKE_OFF, _OPENINGS[topic])
        if output.phase is not Phase.FLYING:
            return _WAITS.get(output.phase, _TAKEN_OVER)
        if topic is Topic.BY_EYE:
            return _BY_EYE
        if step := self._exercise(display):
            return step._replace(detail=_NOT_SEEN) if self._none_that_way else step
        if output.refused:
            return _ALLOW
        if output.reason in HOLDING:
            return _HELD
        return _LAND if _on_target(display) else _AIM


def _worded(title: str, step: _Step, display: Display) -> Prompt:
    device, target = controls.in_use(display), display.standing.briefing.target
    spot, pose = find_spot(display), display.output.pose
    way = np.zeros(2)
    if target and pose:
        start = spot.point if spot and spot.platform != target else pose.position
        way = np.subtract(target.position_m, start[:2])
    toward_target = device.steps[int(np.argmax(np.array(list(DIRECTIONS.values())) @ way))]
    names = device._asdict() | {"target": target.name if target else "", "step": toward_target}
    return Prompt(title, step.action.format(**names), step.detail.format(**names))
