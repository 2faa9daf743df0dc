"""Writes files for users."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from alight.errors import AlightError

_STORED = (".mcap", ".jsonl", ".toml", ".secret", ".public", ".onnx")  # recordings, logbooks, configuration, models


@contextmanager
def replacing(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """A file that takes `path`'s place once it is whole, but never the place of what Alight stores."""
    if path.resolve().suffix.lower() in _STORED or path.is_dir():
        raise AlightError(f"{path} is a folder, or is named as what Alight stores, and is never written. Name another.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open(mode, **options) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def claim(path: Path, settings: dict[str, Any]) -> None:
    """Record a run's settings, or refuse to go on from work that was done with others."""
    text = json.dumps(settings, indent=2)
    if path.exists() and path.read_text() != text:
        raise AlightError(
            f"{path.parent} holds a run with other settings (see {path}). Repeat them, or use a new folder."
        )
    with replacing(path, "w") as file:
        file.write(text)


def write_results(folder: Path, figures: dict[str, Any], markdown: str) -> None:
    for name, text in (("results.json", json.dumps(figures, indent=2)), ("results.md", markdown)):
        with replacing(folder / name, "w", encoding="utf-8") as file:
            file.write(text)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))
