"""Finds recordings, and works through many."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from alight.errors import AlightError
from alight_tools.workers import worker_pool

MOST_RECORDINGS = 20_000
T = TypeVar("T")


def find(paths: list[Path]) -> list[Path]:
    """Each once. A folder stands for all the recordings in it and under it."""
    found: dict[Path, Path] = {}
    for path in paths:
        inside = sorted(path.rglob("*.mcap")) if path.is_dir() else [path]
        if not inside:
            raise AlightError(f"{path} holds no .mcap file. Name a recording, or a folder of them.")
        # macOS leaves a ._ file beside each one that it copies to a memory stick.
        found |= {each.resolve(): each for each in inside if each == path or not each.name.startswith("._")}
    if len(found) > MOST_RECORDINGS:
        raise AlightError(f"That is {len(found)} recordings, and the limit is {MOST_RECORDINGS}. Name fewer.")
    return list(found.values())


def spread(work: Callable[[Path], T], paths: list[Path], worth_bytes: float) -> tuple[list[T], list[str]]:
    """The results, and a line for each file that cannot be read. It fails only if none can.

    The work goes over every core if the files are large enough to repay starting workers.
    """
    if len(paths) < 2 or sum(path.stat().st_size for path in paths if path.exists()) < worth_bytes:
        outcomes = [_attempt(work, path) for path in paths]
    else:
        with worker_pool() as executor:
            outcomes = list(executor.map(partial(_attempt, work), paths))
    refusals = [str(outcome) for outcome in outcomes if isinstance(outcome, AlightError)]
    if len(refusals) == len(paths):
        raise AlightError(refusals[0])
    return [outcome for outcome in outcomes if not isinstance(outcome, AlightError)], refusals


def _attempt(work: Callable[[Path], T], path: Path) -> T | AlightError:
    try:
        return work(path)
    except AlightError as error:
        return error
