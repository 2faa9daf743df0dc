"""A line of JSON for each landing and each questionnaire, beside the recordings. Lines are only ever added."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

from basestation.course.messages import Answers, Entry

log = logging.getLogger(__name__)
NAME, ANSWERS = "logbook.jsonl", "answers.jsonl"
_MAX_LINES_NAMED = 5
Line = TypeVar("Line", Entry, Answers)


@dataclass
class Logbook:
    """What a folder of recordings knows of its pilots."""

    entries: dict[str, Entry] = field(default_factory=dict)  # by id, oldest first
    answers: list[Answers] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # what could not be read

    @classmethod
    def open(cls, folder: Path) -> Self:
        book = cls()
        book.entries = {entry.id: entry for entry in book._read(folder / NAME, Entry)}
        book.answers = list({each.id: each for each in book._read(folder / ANSWERS, Answers)}.values())
        return book

    def _read(self, path: Path, kind: type[Line]) -> Iterator[Line]:
        spoiled = []
        try:
            with path.open("rb") as file:
                for number, line in enumerate(file, 1):
                    try:
                        if text := line.decode("utf-8-sig").strip():
                            yield kind.model_validate_json(text)
                    except ValueError:
                        spoiled.append(str(number))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self.problems.append(f"Cannot read {path} ({error.strerror}), so nothing in it is known.")
        if spoiled:
            lines = ", ".join(spoiled[:_MAX_LINES_NAMED])
            if len(spoiled) > _MAX_LINES_NAMED:
                lines += f" and {len(spoiled) - _MAX_LINES_NAMED} more"
            self.problems.append(f"{path} is spoiled at line {lines}, as by a power cut. What stood there is left out.")


def read(folder: Path) -> dict[str, Entry]:
    """The landings alone. Problems go to the log."""
    book = Logbook.open(folder)
    for problem in book.problems:
        log.warning("%s", problem)
    return book.entries


def path_for(folder: Path, line: Entry | Answers) -> Path:
    return folder / (NAME if isinstance(line, Entry) else ANSWERS)


def append(folder: Path, line: Entry | Answers) -> None:
    """Adds the whole line or, on a full disk, none of it."""
    folder.mkdir(parents=True, exist_ok=True)
    content = b"\n" + line.model_dump_json(ensure_ascii=True).encode()  # begins a line, so a cut one spoils no other
    with path_for(folder, line).open("ab", buffering=0) as file:
        size = file.tell()
        try:
            while content:
                content = content[file.write(content) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
