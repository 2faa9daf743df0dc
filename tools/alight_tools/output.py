"""Writes the settings, results and plots of a run."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alight.errors import AlightError
from alight.files import Purpose, check_output, replacing, write_file, writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLES_MARK = "<!-- Written by Alight, which replaces this file at its next run. -->"
_TABLES = Purpose("a table of results", b"^" + _TABLES_MARK.encode())
_FIGURES = Purpose("a file of results", rb'^\{\s*"written_by": "Alight"')
PLOT = Purpose("a plot", rb"^\x89PNG.*Software\x00Alight plot")


def claim(path: Path, settings: dict[str, Any]) -> None:
    """Record a run's settings, or refuse to go on from work that was done with others."""
    text = json.dumps(settings, indent=2)
    if path.is_file() and path.read_bytes() != text.encode():
        raise AlightError(
            f"{path.parent} holds a run with other settings (see {path}). Repeat them, or use a new folder."
        )
    write_file(path, Purpose("a run's settings"), text)


def check_results(folder: Path, *plots: str) -> None:
    """Refuses, before the work, a folder that `write_results` or `save_figure` would refuse after it."""
    for name in plots:
        check_output(folder / name, PLOT)
    check_output(folder / "results.json", _FIGURES)
    check_output(folder / "results.md", _TABLES)


def write_results(folder: Path, figures: dict[str, Any], markdown: str) -> None:
    with writing() as outputs:
        outputs.write(folder / "results.json", _FIGURES, json.dumps({"written_by": "Alight"} | figures, indent=2))
        outputs.write(folder / "results.md", _TABLES, f"{_TABLES_MARK}\n\n{markdown}")


def save_figure(figure: "Figure", path: Path, dpi: float = 100) -> None:
    """As a PNG file that says who made it."""
    with replacing(path, PLOT, "wb") as file:
        figure.savefig(file, format="png", dpi=dpi, metadata={"Software": "Alight plot"})


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))
