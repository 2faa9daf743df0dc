"""Questionnaires: the two that the paper used, and the shape of a lab's own."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from alight.config import Settings, matching

MAX_STEPS = 21  # as many as the NASA TLX has
Code = Annotated[str, matching(r"[a-z][a-z0-9_]{0,39}", "a code of up to 40 small letters, digits and underscores")]
Label = Annotated[str, matching(r"[^\x00-\x1f\x7f]{1,40}", "a label of 1 to 40 characters on one line")]
Wording = Annotated[str, matching(r"[^\x00-\x1f\x7f]{1,200}", "a question of 1 to 200 characters on one line")]


class Question(Settings):
    """It is answered with one of its choices, which count from 1, or else with a number on its scale."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Code
    text: Wording
    choices: tuple[Label, ...] = Field((), max_length=7)
    scale: tuple[int, int] = (1, 5)  # the lowest and the highest answer
    step: int = Field(1, ge=1)
    ends: tuple[Label, Label] = ("Strongly disagree", "Strongly agree")

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        low, high = self.scale
        if self.choices and (self.scale, self.step) != ((1, 5), 1):
            raise ValueError("a question has both choices and a scale; give one of them")
        if len(self.choices) == 1:
            raise ValueError("a question has only one choice; give 2 to 7")
        if not 0 < high - low < MAX_STEPS * self.step or (high - low) % self.step or max(-low, high) > 1000:
            raise ValueError(
                f"the scale from {low} to {high} in steps of {self.step} cannot be shown; "
                f"give a rising scale within ±1000 that has 2 to {MAX_STEPS} whole steps"
            )
        return self

    @property
    def values(self) -> range:
        if self.choices:
            return range(1, len(self.choices) + 1)
        return range(self.scale[0], self.scale[1] + 1, self.step)


def _workload(code: str, text: str, ends: tuple[str, str] = ("Very low", "Very high")) -> Question:
    return Question(id=code, text=text, scale=(0, 100), step=5, ends=ends)


_DRONE_HOURS = ("0-5", "5-10", "10-20", "20-50", "Over 50")
_GAME_HOURS = ("0-10", "10-25", "25-100", "100-200", "Over 200")
BUILT_IN = {
    # The six scales of Hart and Staveland's Task Load Index, unweighted. A high answer is the worse one on each.
    "tlx": [
        _workload("mental", "Mental demand: how much thinking and attention did these landings take?"),
        _workload("physical", "Physical demand: how much bodily work did these landings take?"),
        _workload("temporal", "Temporal demand: how much time pressure did you feel?"),
        _workload("performance", "Performance: how well did you do what you were asked?", ("Perfect", "Failure")),
        _workload("effort", "Effort: how hard did you work to do as well as you did?"),
        _workload("frustration", "Frustration: how stressed, discouraged or annoyed did you feel?"),
    ],
    # The variables of the paper's regression (tables II and V).
    "experience": [
        Question(id="flown_before", text="Have you flown a real drone before?", choices=("No", "Yes")),
        Question(id="drone_hours", text="For how many hours have you flown real drones?", choices=_DRONE_HOURS),
        Question(
            id="drone_confidence", text="How confident are you at flying one?", ends=("Not confident", "Confident")
        ),
        Question(
            id="game_frequency",
            text="How often do you play video games?",
            choices=("Never", "Monthly", "Weekly", "Regularly", "Daily"),
        ),
        Question(id="flying_game_hours", text="For how many hours have you played flying games?", choices=_GAME_HOURS),
        Question(id="joystick_hours", text="For how many hours have you used a gamepad?", choices=_GAME_HOURS),
    ],
}
