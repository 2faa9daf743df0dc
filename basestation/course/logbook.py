"""The logbook: a line of JSON for each landing, beside the recordings. It is only ever appended to."""

import contextlib
import logging
import os
from pathlib import Path

from pydantic import ValidationError

from basestation.course.messages import Entry

log = logging.getLogger(__name__)
NAME = "logbook.jsonl"


def read(folder: Path) -> dict[str, Entry]:
    """By id, oldest first."""
    entries: dict[str, Entry] = {}
    try:
        with (folder / NAME).open("rb") as file:
            for line in file:
                with contextlib.suppress(ValidationError):  # a blank line, or one that a power cut spoiled
                    entry = Entry.model_validate_json(line)
                    entries[entry.id] = entry
    except OSError as error:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            log.warning("cannot read %s (%s), so no progress or voided landing is known", folder / NAME, error.strerror)
    return entries


def append(folder: Path, entry: Entry) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / NAME).open("a", encoding="ascii") as file:
        file.write("\n" + entry.model_dump_json(ensure_ascii=True))  # begins a line, so a cut one spoils no other
        file.flush()
        os.fsync(file.fileno())
