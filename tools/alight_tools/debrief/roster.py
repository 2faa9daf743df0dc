"""Puts flights together with their logbooks: who flew each, which were voided, and what a reader must be told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alight_tools.debrief.files import Found
from alight_tools.debrief.flight import Flight
from basestation.course import logbook


@dataclass(frozen=True)
class Roster:
    """Flights, oldest first, with a sentence for each thing that bears on their figures."""

    flights: list[Flight]
    notes: list[str]
    refused: list[str]


def folders_above(path: Path) -> Sequence[Path]:
    """Nearest first. A recording that was moved to a subfolder has left its logbook and its models in one of them."""
    return path.resolve().parents


def enrol(flights: list[Flight], found: Found) -> Roster:
    voided = {each for flight in flights for each in flight.briefing.replaces}
    for folder in {folder for flight in flights for folder in folders_above(flight.path)}:
        voided |= {entry.id for entry in logbook.read(folder).values() if entry.voided}
    flights = [replace(flight, voided=flight.briefing.id in voided) for flight in flights]
    return Roster(flights, found.left_out, found.refused)
