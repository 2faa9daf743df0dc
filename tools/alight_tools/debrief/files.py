"""Finds recordings, works through many, and writes what is made of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from alight.errors import AlightError
from alight_tools.workers import worker_pool
from basestation.course import logbook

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


def spread(work: Callable[[Path], T], paths: list[Path], worth_bytes: int) -> list[T]:
    """Over every core, if the files are large enough to repay starting workers."""
    if len(paths) < 2 or sum(path.stat().st_size for path in paths if path.exists()) < worth_bytes:
        return list(map(work, paths))
    with worker_pool() as executor:
        return list(executor.map(work, paths))


@contextmanager
def replacing(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """A file that takes `path`'s place once it is whole, unless a recording or a logbook is there."""
    if path.resolve().suffix.lower() == ".mcap" or path.name == logbook.NAME or path.is_dir():
        raise AlightError(f"{path} is a folder, or is named as recordings are, and is never written. Name a new file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open(mode, **options) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
