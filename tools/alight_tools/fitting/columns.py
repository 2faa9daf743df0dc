"""Reads columns of numbers from a user's CSV file."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alight.errors import AlightError
from alight.geometry import Array

MAX_FILE_BYTES = 20_000_000


def read_columns(path: Path, names: Sequence[str]) -> Array:
    """(rows, len(names)). The first line that is not empty names the columns, and other columns are ignored."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise AlightError(f"{path} is over the limit of {MAX_FILE_BYTES} bytes. Name a shorter file.")
    text = path.read_text("utf-8-sig", errors="replace")
    rows = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.lstrip().partition("\n")[0].count))
    try:
        lines = [(number, row) for number, row in enumerate(rows, 1) if "".join(row).strip()]
    except csv.Error as error:
        raise AlightError(f"{path} is not a CSV file: {error}. Save it as CSV.") from error
    header = [name.strip().lower() for name in lines[0][1]] if lines else []
    if unclear := [name for name in names if header.count(name) != 1]:
        raise AlightError(
            f"{path} must have one column named {unclear[0]}. Save it as UTF-8, "
            f"and name these in its first line: {', '.join(names)}."
        )
    if len(lines) < 3:
        raise AlightError(f"{path} has fewer than two rows of numbers. Name a longer file.")
    places = [header.index(name) for name in names]
    table = np.empty((len(lines) - 1, len(names)))
    for values, (number, row) in zip(table, lines[1:], strict=True):
        cells = [row[place] if place < len(row) else "" for place in places]
        values[:] = list(map(_number, cells))
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            place = f"{path}, row {number}: {names[bad[0]]}"
            raise AlightError(f"{place} is {cells[bad[0]]!r:.40}. Give a number, such as -0.25.")
    return table


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
