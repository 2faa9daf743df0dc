"""The logbook: a line of JSON for each landing, beside the recordings. It is only ever appended to."""

import logging
import os
from pathlib import Path

from basestation.course.messages import Entry

log = logging.getLogger(__name__)
NAME = "logbook.jsonl"


def read(folder: Path) -> dict[str, Entry]:
    """By id, oldest first."""
    entries: dict[str, Entry] = {}
    try:
        with (folder / NAME).open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    if text := line.decode("utf-8-sig").strip():
                        entry = Entry.model_validate_json(text)
                        entries[entry.id] = entry
                except ValueError:
                    log.warning("%s, line %d, is spoiled, as by a power cut, and is left out", folder / NAME, number)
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
