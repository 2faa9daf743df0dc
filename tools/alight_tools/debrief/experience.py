"""The paper's regression of unassisted error on experience (table V), and each figure against it (figure 12)."""

from typing import Any

import numpy as np
from scipy import stats

from alight.geometry import Array
from alight_tools.debrief.grouping import UNASSISTED, Condition, Section
from alight_tools.debrief.questionnaires import ALPHA
from alight_tools.debrief.significance import varies
from alight_tools.debrief.study import of_each_pilot
from basestation.course.messages import Answers

EXPERIENCE = "experience"
INTERCEPT, ORDER = "intercept", "unassisted_second"
VARIABLES = {
    INTERCEPT: "Intercept",
    "drone_hours": "Hours of flying drones",
    "joystick_hours": "Hours with a gamepad",
    "game_frequency": "Frequency of video games",
    "drone_confidence": "Confidence with drones",
    "flying_game_hours": "Hours of flying games",
    "flown_before": "Flown before",
    ORDER: "Flew unassisted second",
}
AGAINST_PROFICIENCY = ("mean_error_m", "success_rate", "time_ratio_s_per_m", "path_ratio")
MIN_PILOTS = len(VARIABLES) + 2  # which leaves two degrees of freedom for the residuals


def regression(section: Section, answers: list[Answers]) -> dict[str, Any] | None:
    """None if nobody was asked. If it cannot be made, `problem` says why."""
    testable = [condition for condition in section.conditions if condition.testable and condition.landings]
    pilots = {landing.pilot for condition in testable for landing in condition.landings}
    told = {  # in any course, since it describes the person
        form.pilot: form.values
        for form in answers
        if form.questionnaire == EXPERIENCE
        and form.pilot in pilots
        and form.simulated_pilot == section.key.simulated_pilot
    }
    if not told or section.key.practice:
        return None
    unassisted = [condition for condition in testable if condition.mode == UNASSISTED]
    if len(unassisted) != 1:
        return {"problem": f"It needs exactly one unassisted condition, and there are {len(unassisted)}."}
    errors = of_each_pilot(unassisted[0], "mean_error_m")
    rows = {pilot: told.get(pilot, {}) | {INTERCEPT: 1, ORDER: _assisted_first(pilot, testable)} for pilot in errors}
    rows = {pilot: row for pilot, row in rows.items() if all(row.get(name) is not None for name in VARIABLES)}
    if len(rows) < MIN_PILOTS:
        return {
            "problem": f"It needs {MIN_PILOTS} pilots who landed unassisted and answered every question on their "
            f"experience, and there are {len(rows)}."
        }
    columns = {name: np.array([row[name] for row in rows.values()], float) for name in VARIABLES}
    result = backward_elimination(columns, np.array([errors[pilot] for pilot in rows]))
    predicted = np.sum([columns[name] * weight for name, weight in result["coefficients_m"].items()], axis=0)
    proficiency = {}
    if len(result["coefficients_m"]) > 1:
        proficiency = dict(zip(rows, ((predicted.max() - predicted) / np.ptp(predicted)).tolist(), strict=True))
    return result | {
        "pilots": len(rows),
        "left_out": sorted(pilots - rows.keys()),
        "proficiency": proficiency,
        "slopes": {each.title: _slopes(each, proficiency) for each in testable} if proficiency else {},
    }


def _assisted_first(pilot: str, conditions: list[Condition]) -> bool:
    theirs = [landing for condition in conditions for landing in condition.landings if landing.pilot == pilot]
    return min(theirs, key=lambda landing: landing.began_unix_s).score.mode != UNASSISTED


def backward_elimination(columns: dict[str, Array], values: Array) -> dict[str, Any]:
    """Drops the least significant variable until all that are left are significant. The intercept stays."""
    kept: dict[str, Array] = {}
    for name, column in columns.items():
        if np.linalg.matrix_rank(np.column_stack([*kept.values(), column])) > len(kept):
            kept[name] = column
    redundant = [name for name in columns if name not in kept]  # the same for all, or given by the others
    steps = []
    while True:
        coefficients, p_values = _least_squares(np.column_stack(list(kept.values())), values)
        steps.append(p := dict(zip(kept, p_values.tolist(), strict=True)))
        weakest = max((name for name in kept if name != INTERCEPT), key=p.__getitem__, default=None)
        if weakest is None or p[weakest] < ALPHA:
            break
        del kept[weakest]
    return {
        "steps": steps,
        "coefficients_m": dict(zip(kept, coefficients.tolist(), strict=True)),
        "redundant": redundant,
    }


def _least_squares(design: Array, values: Array) -> tuple[Array, Array]:
    """The coefficients, and the p-value of each by a two-tailed t-test."""
    coefficients = np.linalg.lstsq(design, values)[0]
    residuals = values - design @ coefficients
    freedom = len(values) - len(coefficients)
    variance = max(residuals @ residuals / freedom, 1e-18)  # an exact fit must not make rounding errors significant
    standard_errors = np.sqrt(variance * np.diag(np.linalg.inv(design.T @ design)))
    return coefficients, 2 * stats.t.sf(np.abs(coefficients) / standard_errors, freedom)


def _slopes(condition: Condition, proficiency: dict[str, float]) -> dict[str, dict[str, Any]]:
    slopes = {}
    for key in AGAINST_PROFICIENCY:
        values = of_each_pilot(condition, key)
        points = [(proficiency[pilot], value) for pilot, value in values.items() if pilot in proficiency]
        line: dict[str, Any] = {"points": points, "slope": None, "intercept": None, "p": None}
        if len(points) > 2 and varies([x for x, _ in points]):
            fit = stats.linregress(*zip(*points, strict=True))
            p = float(fit.pvalue) if varies([y for _, y in points]) else None
            line |= {"slope": float(fit.slope), "intercept": float(fit.intercept), "p": p}
        slopes[key] = line
    return slopes
