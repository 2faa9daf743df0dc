"""Writes tables as CSV that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np

from alight.files import Outputs, Purpose

DECIMALS = 6
# Matching the first and the last columns admits an earlier release's table, but not one that a user has added to.
LANDINGS = Purpose("a table of landings", rb"^\xef\xbb\xbfrecording,began,pilot,course,[a-z_,]*,truncated\r\n")
# These columns hold floats only so that they can hold NaN.
_WRITTEN_AS = {"safe": bool, "number": int, "place": int, "seed": np.int64, "answer": int}
_FORMULA = re.compile(r"\s*[=+\-@]")


def open_table(outputs: Outputs, path: Path, purpose: Purpose, columns: Iterable[str]) -> IO[str]:
    """The byte order mark tells Excel that the text is UTF-8."""
    file = outputs.open(path, purpose, encoding="utf-8-sig", errors="replace", newline="")
    csv.writer(file).writerow(columns)
    return file


def write_table(outputs: Outputs, path: Path, purpose: Purpose, table: np.ndarray) -> None:
    write_rows(open_table(outputs, path, purpose, table.dtype.names or ()), table)


def write_rows(file: IO[str], table: np.ndarray) -> None:
    csv.writer(file).writerows(zip(*(_cells(name, table[name]) for name in table.dtype.names or ()), strict=True))


def _cells(name: str, column: np.ndarray) -> list[Any]:
    if column.dtype.hasobject:
        # A spreadsheet would run a name that begins as a formula does.
        formulas = {text for text in set(column) if _FORMULA.match(text)}
        return ["'" + text if text in formulas else text for text in column]
    if column.dtype.kind != "f":
        return column.tolist()
    exact = _WRITTEN_AS.get(name)
    cells = (np.nan_to_num(column).astype(exact) if exact else column.round(DECIMALS)).astype(object)
    cells[np.isnan(column)] = ""
    return cells.tolist()
