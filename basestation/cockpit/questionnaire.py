"""Asks a course's questions, one at a time, and takes the answers from a gamepad or the keyboard."""

import math
from enum import Enum, auto

import pygame

from basestation.cockpit import canvas as c
from basestation.cockpit.canvas import Canvas
from basestation.cockpit.controls import GAMEPAD, MAPPED
from basestation.course.messages import Form
from basestation.course.questions import Question
from basestation.display import Display
from basestation.messages import Pad

_PUSHED_MPS = 0.4  # a radio transmitter has no direction pad, so the stick moves the answer too
_REPEAT_AFTER_S, _REPEAT_S = 0.5, 0.12
_MAX_LABELLED = 11  # on a finer scale, only the chosen value is written
_MARGIN = 60


class Action(Enum):
    """What a key or a button does to a question."""

    LEFT = auto()
    RIGHT = auto()
    CONFIRM = auto()
    BACK = auto()
    SKIP = auto()


KEYS = {
    pygame.K_LEFT: Action.LEFT,
    pygame.K_RIGHT: Action.RIGHT,
    pygame.K_RETURN: Action.CONFIRM,
    pygame.K_KP_ENTER: Action.CONFIRM,
    pygame.K_BACKSPACE: Action.BACK,
    pygame.K_DELETE: Action.SKIP,
}


def _actions_on(pad: Pad | None) -> set[Action]:
    if not pad or pad.source.startswith("keyboard"):  # a window reads its own keys
        return set()
    down = {
        Action.LEFT: pad.choose_left or pad.stick[1] > _PUSHED_MPS,
        Action.RIGHT: pad.choose_right or pad.stick[1] < -_PUSHED_MPS,
        Action.CONFIRM: pad.take_off,
        Action.BACK: pad.hold,
        Action.SKIP: pad.land,
    }
    return {action for action, is_down in down.items() if is_down}


class Questionnaire:
    """The form that is due, as far as the pilot has filled it in. No answer is chosen for them."""

    def __init__(self) -> None:
        self.form: Form | None = None  # None while there is nothing to ask, and always while the drone is armed
        self.place = 0
        self._values: dict[str, int | None] = {}
        self._form_id = ""
        self._held: set[Action] = set()
        self._repeat_at = math.inf

    @property
    def question(self) -> Question | None:
        return self.form.questions[self.place] if self.form and self.place < len(self.form.questions) else None

    @property
    def value(self) -> int | None:
        return self._values.get(self.question.id) if self.question else None

    @property
    def answers(self) -> dict[str, int | None] | None:
        """None until the last question has been confirmed or skipped."""
        return self._values if self.form and not self.question else None

    def update(self, display: Display, held_keys: set[int], tapped_keys: set[int]) -> None:
        """A button that is down as a form appears, such as land after a landing, counts only once pressed again."""
        now, self.form = display.output.time, None if display.output.armed else display.standing.form
        if self.form and self.form.id != self._form_id:
            self._form_id, self.place, self._values = self.form.id, 0, {}
        held = _actions_on(display.tick.pad) | {KEYS[key] for key in held_keys & KEYS.keys()}
        pressed = (held - self._held) | {KEYS[key] for key in tapped_keys & KEYS.keys()}
        self._held = held
        if not self.question:
            self._repeat_at = math.inf
        elif pressed:
            self._repeat_at = now + _REPEAT_AFTER_S
        elif now > self._repeat_at:
            pressed, self._repeat_at = held & {Action.LEFT, Action.RIGHT}, now + _REPEAT_S
        for action in Action:
            if action in pressed and (question := self.question):
                self._do(action, question)

    def _do(self, action: Action, question: Question) -> None:
        values, value = question.values, self.value
        if action in (Action.LEFT, Action.RIGHT):
            # The first press only shows the marker, in the middle or just to that side of it.
            right = action is Action.RIGHT
            index = (len(values) - (not right)) // 2 if value is None else values.index(value) + (1 if right else -1)
            self._values[question.id] = values[min(max(index, 0), len(values) - 1)]
        elif action is Action.BACK:
            self.place = max(self.place - 1, 0)
        elif action is Action.SKIP:
            self._values[question.id] = None
            self.place += 1
        elif value is not None:
            self.place += 1

    def spoken(self) -> list[str]:
        """The question, until an answer is marked; then that answer."""
        if not (question := self.question):
            return []
        if self.value is not None:
            return [_label(question, self.value)]
        low, high = question.ends
        scale = f"From {question.scale[0]}, {low}, to {question.scale[1]}, {high}"
        return [f"{question.text} {', '.join(question.choices) or scale}"]


def _label(question: Question, value: int) -> str:
    return question.choices[value - 1] if question.choices else str(value)


def draw_question(canvas: Canvas, questionnaire: Questionnaire, pad: Pad | None) -> None:
    if not (questionnaire.form and (question := questionnaire.question)):
        canvas.text("Saving your answers", 34, c.QUIET, center=canvas.centre)
        return
    middle, width = canvas.centre[0], canvas.width - 2 * _MARGIN
    count = f"{questionnaire.place + 1} of {len(questionnaire.form.questions)}"
    canvas.text(count, 22, c.QUIET, midtop=(middle, 0))
    canvas.text(question.text, 32, bold=True, wrap=width, center=(middle, 110))
    step = width / len(question.values)
    for n, value in enumerate(question.values):
        left, chosen = _MARGIN + n * step, value == questionnaire.value
        canvas.box((left + 3, 210, step - 6, 70), c.PILOT if chosen else c.LINE, 0 if chosen else 2, radius=8)
        if chosen or len(question.values) <= _MAX_LABELLED:
            ink = c.BACKGROUND if chosen else c.TEXT
            canvas.text(_label(question, value), 26, ink, bold=chosen, fit=step - 14, center=(left + step / 2, 245))
    if not question.choices:
        canvas.text(question.ends[0], 24, c.QUIET, fit=width / 2 - 10, topleft=(_MARGIN + 3, 290))
        canvas.text(question.ends[1], 24, c.QUIET, fit=width / 2 - 10, topright=(_MARGIN + width - 3, 290))
    names = MAPPED if pad and pad.mapped else GAMEPAD
    controls = (
        ("Keyboard", "[←] [→]", "[Enter]", "[Backspace]", "[Delete]"),
        ("Gamepad", "[d-pad] or [right stick]", names.take_off, names.hold, names.land),
    )
    for row, (device, *keys) in enumerate(controls):
        y = 365 + 40 * row
        canvas.text(device, 19, c.QUIET, bold=True, midleft=(_MARGIN + 3, y))
        for left, key, verb in zip((200, 580, 790, 1020), keys, ("choose", "confirm", "go back", "skip"), strict=True):
            canvas.keyed_text(f"{key} {verb}", 19, c.QUIET, (left, y))
