"""The order in which one pilot flies a course's landings."""

import hashlib
from collections.abc import Callable, Iterable
from itertools import chain, groupby
from typing import NamedTuple

from basestation.assistant.decision import Mode
from basestation.course.messages import pilot_key
from basestation.course.plan import Block, Course, Task


class Slot(NamedTuple):
    """A landing, and where it stands in the course's file."""

    number: int  # from 1
    block: Block | None
    task: Task


def pilot_seed(course: Course, pilot: str) -> int | None:
    """Each pilot has an order of their own, which is the same whenever they resume."""
    return _draw(course.seed, pilot_key(pilot)) if course.shuffle else None


def schedule(course: Course, seed: int | None, first: Mode | None = None) -> list[Slot]:
    """Blocks stay whole, and practice stays where the file has it. The landings locked to `first` come first."""
    slots = [Slot(number, block, task) for number, (block, task) in enumerate(course.tasks_with_blocks(), 1)]
    blocks = [list(group) for _, group in groupby(slots, lambda slot: slot.block.name if slot.block else "")]
    if course.shuffle in ("landings", "both"):
        blocks = [_sort_landings(block, lambda slot: _draw(seed, f"landing {slot.number}")) for block in blocks]
    if course.shuffle in ("blocks", "both"):
        blocks = _sort_blocks(blocks, lambda block: _draw(seed, f"block {min(slot.number for slot in block)}"))
    if first and first != first_mode(chain(*blocks)):
        blocks = [_sort_landings(block, lambda slot: slot.task.mode != first) for block in blocks]
        blocks = _sort_blocks(blocks, lambda block: first_mode(block) != first)
    return list(chain(*blocks))


def first_mode(slots: Iterable[Slot]) -> Mode | None:
    """Of the first landing that is not practice."""
    return next((slot.task.mode for slot in slots if not slot.task.practice), None)


def _sort_landings(block: list[Slot], key: Callable[[Slot], int]) -> list[Slot]:
    moved = iter(sorted((slot for slot in block if not slot.task.practice), key=key))
    return [slot if slot.task.practice else next(moved) for slot in block]


def _sort_blocks(blocks: list[list[Slot]], key: Callable[[list[Slot]], int]) -> list[list[Slot]]:
    def is_practice(block: list[Slot]) -> bool:
        return all(slot.task.practice for slot in block)

    moved = iter(sorted((block for block in blocks if not is_practice(block)), key=key))
    return [block if is_practice(block) else next(moved) for block in blocks]


def _draw(seed: int | None, name: str) -> int:
    """A hash, since a library's generator may give other numbers in its next version."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:4])
