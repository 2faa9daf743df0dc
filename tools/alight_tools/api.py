"""Evaluates a pilot or a policy that is written in Python. docs/environment.md describes it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from alight_tools.evaluation.courses import DEFAULT_LANDINGS
from alight_tools.evaluation.families import PilotChoice, families_of
from alight_tools.evaluation.landings import MAX_LANDINGS, Trial
from alight_tools.evaluation.own_policy import Proposer
from alight_tools.evaluation.summary import compare
from alight_tools.workers import worker_pool
from basestation.course.plan import Course

__all__ = ["evaluate"]


def evaluate(
    *,
    pilot: PilotChoice = "novices",
    policy: Callable[[], Proposer] | None = None,
    course: str | Path = "paper",
    models: str | Path | None = None,
    guard: bool = True,
    landings: int = DEFAULT_LANDINGS,
    seed: int = 0,
    workers: int = 0,
) -> dict[str, Any]:
    """Flies a course with the assistant and without. Returns `landings`, `assisted`, `unassisted` and `targets`.

    With `workers`, that many processes fly. They import the caller's file, which then needs a `__main__` guard.
    """
    if not 1 <= landings <= MAX_LANDINGS:
        raise ValueError(f"landings is {landings}: give 1 to {MAX_LANDINGS}")
    trial = Trial(
        system="shipped" if guard else "policy",
        condition="course",
        seed=seed,
        models=None if models is None else Path(models),
        course=Course.named(course),
        families=families_of(pilot),
        policy=policy,
    )
    result, _ = compare(trial, landings, None, worker_pool(workers))
    result["assisted"] = result.pop(trial.system)
    return result
