"""Finds the recordings in files and folders, each flight once, and works through many."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from alight.errors import AlightError
from alight_tools.workers import worker_pool
from basestation.messages import Output
from basestation.recording.reader import Recording

MAX_RECORDINGS = 20_000
# Where operating systems, file servers and people put what is no longer wanted. Hidden folders count too.
SET_ASIDE = {"trash", "$recycle.bin", "recycler", "#recycle", "@recycle", "deleted", "void", "voided", "excluded"}
T = TypeVar("T")
Places = str | Path | Iterable[str | Path]


@dataclass
class Found:
    """The recordings to read, oldest first, and a sentence for each one that was passed over."""

    paths: list[Path] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # copies, and folders that are set aside
    refused: list[str] = field(default_factory=list)  # files and folders that cannot be read


def find_recordings(places: Places) -> Found:
    """A folder stands for all the recordings in it and under it. It fails only if none can be read."""
    found = Found()
    files: dict[str, Path] = {}
    named = [Path(place).expanduser() for place in ([places] if isinstance(places, str | Path) else places)]
    for place in named:
        inside = list(_walk(place, found)) if place.is_dir() else [place]
        if not inside:
            found.refused.append(f"{place} holds no .mcap file to read. Name a recording, or a folder of them.")
        for path in inside:
            files.setdefault(os.path.realpath(path), path)
    if len(files) > MAX_RECORDINGS:
        raise AlightError(f"That is {len(files)} recordings, and the limit is {MAX_RECORDINGS}. Name fewer.")

    copies: dict[tuple[float, str], list[Path]] = defaultdict(list)
    for path in files.values():
        try:
            copies[_identity(path)].append(path)
        except AlightError as error:
            found.refused.append(str(error))
    for _, same in sorted(copies.items()):
        same.sort(key=lambda path: (len(path.parts), len(path.name)))  # a copy's name is longer than the original's
        kept = max(same, key=_intact_ticks) if len(same) > 1 else same[0]
        found.paths.append(kept)
        found.left_out += [f"{path} is a copy of {kept}, which is counted once." for path in same if path != kept]
    if not found.paths:
        raise AlightError(" ".join(found.refused[:1] + found.left_out[:1]) or "Name a recording, or a folder of them.")
    return found


def _walk(top: Path, found: Found, setting_aside: bool = True) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        found.refused.append(f"Cannot read {error.filename}: {error.strerror}. Any recordings in it are left out.")

    for parent, folders, names in os.walk(top, onerror=unreadable):
        # macOS leaves a ._ file beside each one that it copies to a memory stick.
        recordings = [name for name in names if name.lower().endswith(".mcap") and not name.startswith("._")]
        yield from (Path(parent, name) for name in sorted(recordings))
        folders.sort()
        for folder in [Path(parent, name) for name in folders] if setting_aside else ():
            if why := _set_aside(folder):
                folders.remove(folder.name)
                if count := sum(1 for _ in _walk(folder, Found(), setting_aside=False)):
                    found.left_out.append(
                        f"{folder} {why}, so its recordings are left out ({count}). Name it to include them."
                    )


def _set_aside(folder: Path) -> str:
    if folder.name.startswith(".") or folder.name.lower() in SET_ASIDE:
        return "is hidden, or is named as a folder of unwanted files"
    return "is a link to another folder" if folder.is_symlink() else ""


def _identity(path: Path) -> tuple[float, str]:
    """When it began, and its id. A copy has the same, even if it is renamed or cut short."""
    recording = Recording(path)
    next(recording.messages(Output), None)
    return recording.stamp_s, recording.header.briefing.id or str(path.stat().st_size)


def _intact_ticks(path: Path) -> int:
    with contextlib.suppress(AlightError):
        return sum(1 for _ in Recording(path).messages(Output))
    return -1


def spread(work: Callable[[Path], T], found: Found, worth_bytes: float) -> list[T]:
    """The result for each file. One that cannot be read joins `found.refused`, and it fails only if none can.

    The work goes over every core if the files are large enough to repay starting workers.
    """
    paths = found.paths
    if len(paths) < 2 or sum(path.stat().st_size for path in paths) < worth_bytes:
        outcomes = [_attempt(work, path) for path in paths]
    else:
        with worker_pool() as executor:
            outcomes = list(executor.map(partial(_attempt, work), paths))
    refusals = [str(outcome) for outcome in outcomes if isinstance(outcome, AlightError)]
    if len(refusals) == len(paths):
        raise AlightError(refusals[0])
    found.refused += refusals
    return [outcome for outcome in outcomes if not isinstance(outcome, AlightError)]


def _attempt(work: Callable[[Path], T], path: Path) -> T | AlightError:
    try:
        return work(path)
    except AlightError as error:
        return error
