"""The logbook: a line of JSON for each landing, beside the recordings. It is only ever appended to."""

import contextlib
import os
from pathlib import Path

from pydantic import ValidationError

from basestation.course.messages import Entry

NAME = "logbook.jsonl"


def read(folder: Path) -> dict[str, Entry]:
    """By id, oldest first."""
    entries: dict[str, Entry] = {}
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), (folder / NAME).open(encoding="utf-8-sig") as file:
        for line in file:
            with contextlib.suppress(ValidationError):  # a blank line, or one that a power cut left short
                entry = Entry.model_validate_json(line)
                entries[entry.id] = entry
    return entries


def append(folder: Path, entry: Entry) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / NAME).open("a", encoding="ascii") as file:
        file.write("\n" + entry.model_dump_json(ensure_ascii=True))  # begins a line, so a cut one spoils no other
        file.flush()
        os.fsync(file.fileno())
