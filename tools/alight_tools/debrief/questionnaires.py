"""Sums up a section's answers: the NASA TLX, the pilots' experience, and a lab's own questions."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from alight_tools.debrief.grouping import Section, SectionKey
from alight_tools.debrief.significance import across_pilots, defined, pairs_to_compare, welch
from basestation.course.messages import Answers
from basestation.course.questions import Question

ALPHA = 0.05  # the paper's, for its questionnaires
TLX = "tlx"
_OVERALL = Question(id="overall", text="Overall: the mean of the six, or raw TLX", scale=(0, 100), step=5)


def summaries(section: Section, answers: list[Answers]) -> dict[str, list[dict[str, Any]]]:
    """By questionnaire, a summary of each question."""
    pilots = {flight.briefing.pilot for condition in section.conditions for flight in condition.flights}
    forms: dict[str, dict[str, list[Answers]]] = defaultdict(lambda: defaultdict(list))
    for form in answers:
        if SectionKey.of(form) == section.key and form.pilot in pilots:
            forms[form.questionnaire][_occasion(section, form)].append(form)
    titles = [condition.title for condition in section.conditions]
    result = {}
    for name, occasions in forms.items():
        conditions = [title for title in titles if title in occasions]
        ordered = {title: occasions[title] for title in (*conditions, *occasions)}
        questions = next(iter(occasions.values()))[0].questions + ([_OVERALL] if name == TLX else [])
        compared = [] if section.key.practice else pairs_to_compare(conditions)
        result[name] = [_summary(question, ordered, compared) for question in questions]
    return result


def _occasion(section: Section, form: Answers) -> str:
    """The title of the condition that a form is about or, failing that, when it was filled in."""
    titles = [
        condition.title
        for condition in section.conditions
        if condition.testable
        and condition.label == form.condition
        and any((f.briefing.pilot, f.briefing.block) == (form.pilot, form.block) for f in condition.flights)
    ]
    if len(titles) == 1:
        return titles[0]
    return f"After the block {form.block}" if form.block else "At the start"


def _value(form: Answers, question: Question) -> float | None:
    if question is not _OVERALL:
        return form.values.get(question.id)
    given = [value for value in form.values.values() if value is not None]
    return float(np.mean(given)) if len(given) == len(form.questions) else None


def _summary(
    question: Question, occasions: dict[str, list[Answers]], compared: list[tuple[str, str]]
) -> dict[str, Any]:
    groups = {title: _group(question, forms) for title, forms in occasions.items()}
    comparisons = []
    for first, second in () if question.choices else compared:  # choices need not lie on a scale
        before, after = groups[first]["pilots"], groups[second]["pilots"]
        comparisons.append(
            {
                "first": first,
                "second": second,
                "by_pilot": across_pilots(before, after),
                "welch_p": defined(welch, list(before.values()), list(after.values())),
            }
        )
    return {"question": question.model_dump(mode="json"), "groups": groups, "comparisons": comparisons}


def _group(question: Question, forms: list[Answers]) -> dict[str, Any]:
    """A pilot who answered after several blocks of one condition counts once, with their mean."""
    given = [(form.pilot, value) for form in forms if (value := _value(form, question)) is not None]
    by_pilot = defaultdict(list)
    for pilot, value in given:
        by_pilot[pilot].append(value)
    means = {pilot: float(np.mean(values)) for pilot, values in sorted(by_pilot.items())}
    counts = Counter(value for _, value in given)
    return {
        "pilots": means,
        "skipped": len(forms) - len(given),
        "mean": defined(np.mean, list(means.values())),
        "sd": defined(lambda values: np.std(values, ddof=1), list(means.values())),
        "choices": [counts[number] for number in range(1, len(question.choices) + 1)],
    }
