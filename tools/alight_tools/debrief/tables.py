"""Flights as NumPy tables, for a user's own analysis. `alight export` writes the same tables as CSV."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alight_tools.debrief.columns import TICK, answers_table, landings_table, tick_row
from alight_tools.debrief.files import Places, find_recordings, spread
from alight_tools.debrief.flight import Flight, read_flight
from alight_tools.debrief.roster import take_roster
from basestation.messages import Output

_BLOCK_TICKS = 2000


@dataclass(frozen=True, eq=False)
class Tables:
    """Structured arrays with the columns of the CSV files. The column `flight` is an index of `flights`."""

    ticks: np.ndarray
    landings: np.ndarray
    answers: np.ndarray
    flights: list[Flight]  # oldest first; also those that were voided, or that held no landing
    notes: list[str]  # what was left out and why, and whatever else bears on the figures

    def ticks_of(self, flight: int) -> np.ndarray:
        first, end = np.searchsorted(self.ticks["flight"], (flight, flight + 1))
        return self.ticks[first:end]


def read_tables(places: Places) -> Tables:
    """Every flight in these files and folders. It raises AlightError only if none can be read."""
    found = find_recordings(places)
    read = spread(_read_whole, found, worth_bytes=np.inf)  # workers would run a user's script again as they start
    roster = take_roster([flight for flight, _ in read], found)
    ticks = np.empty(sum(len(block) for _, blocks in read for block in blocks), [("flight", int), *TICK.descr])
    row = 0
    for number, (_, blocks) in enumerate(read):
        for block in blocks:
            ticks["flight"][row : row + len(block)] = number
            ticks[list(TICK.names or ())][row : row + len(block)] = block
            row += len(block)
    return Tables(
        ticks=ticks,
        landings=landings_table(roster.flights),
        answers=answers_table(roster.answers),
        flights=roster.flights,
        notes=roster.notes + roster.refused,
    )


def vectors(table: np.ndarray, pattern: str) -> np.ndarray:
    """Three columns as one array of shape (rows, 3). For example, `vectors(ticks, "stick_{}_mps")`."""
    return np.column_stack([table[pattern.format(axis)] for axis in "xyz"])


def read_in_blocks(path: Path, on_block: Callable[[np.ndarray], None]) -> Flight:
    """Hands over the ticks a few at a time, as arrays of TICK."""
    rows: list[tuple[Any, ...]] = []

    def on_tick(time_s: float, output: Output) -> None:
        rows.append(tick_row(time_s, output))
        if len(rows) == _BLOCK_TICKS:
            on_block(np.array(rows, TICK))
            rows.clear()

    flight = read_flight(path, on_tick)
    on_block(np.array(rows, TICK))
    return flight


def _read_whole(path: Path) -> tuple[Flight, list[np.ndarray]]:
    blocks: list[np.ndarray] = []
    return read_in_blocks(path, blocks.append), blocks
