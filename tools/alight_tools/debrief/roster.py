"""Puts flights together with their logbooks: who flew each, which were voided, and what a reader must be told."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alight_tools.debrief.files import Found
from alight_tools.debrief.flight import Flight
from basestation.course.logbook import NAME, Logbook
from basestation.course.messages import Answers, Entry, pilot_key

_SAME_ERROR_M = 0.001
_MAX_NAMED = 5


@dataclass(frozen=True)
class Roster:
    """Flights, oldest first, and their pilots' answers. Each pilot's name has one spelling."""

    flights: list[Flight]
    answers: list[Answers]
    notes: list[str]  # a sentence for each thing that bears on their figures
    refused: list[str]


def folders_above(path: Path) -> Sequence[Path]:
    """Nearest first. A recording that was moved to a subfolder has left its logbook and its models in one of them."""
    return path.resolve().parents


def take_roster(flights: list[Flight], found: Found) -> Roster:
    """The flights keep their order."""
    ids = {flight.briefing.id for flight in flights}
    homes = {flight.path.resolve().parent for flight in flights}
    books = {folder: Logbook.open(folder) for folder in sorted(homes.union(*(home.parents for home in homes)))}
    books = {folder: book for folder, book in books.items() if folder in homes or ids & book.entries.keys()}
    entries = [entry for book in books.values() for entry in book.entries.values()]
    voided = {entry.id for entry in entries if entry.voided}.union(*(flight.briefing.replaces for flight in flights))
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(flight.briefing.pilot for flight in flights):
        spellings[pilot_key(name)].append(name)

    def settled(flight: Flight) -> Flight:
        briefing = flight.briefing.model_copy(update={"pilot": spellings[pilot_key(flight.briefing.pilot)][0]})
        return replace(flight, briefing=briefing, voided=briefing.id in voided)

    settled_flights = [settled(flight) for flight in flights]
    given = {answers.id: answers for book in books.values() for answers in book.answers}.values()
    answers = [
        each.model_copy(update={"pilot": spellings[pilot_key(each.pilot)][0]})
        for each in given
        if pilot_key(each.pilot) in spellings
    ]
    notes = [
        *found.left_out,
        *(problem for book in books.values() for problem in book.problems),
        *(f"{' and '.join(map(repr, names))} count as one pilot." for names in spellings.values() if len(names) > 1),
        *_about_flights(settled_flights),
        *_against_logbooks(settled_flights, books, voided),
    ]
    if strangers := len(given) - len(answers):
        notes.append(f"Left out, since their pilots have no flight here: {strangers} of {len(given)} questionnaires.")
    return Roster(settled_flights, answers, notes, found.refused)


def note_on(some: Sequence[Flight], among: Sequence[Flight], what: str) -> Iterator[str]:
    """A sentence that names these flights, if there are any."""
    if some:
        names = ", ".join(flight.path.name for flight in some[:_MAX_NAMED])
        more = f" and {len(some) - _MAX_NAMED} more" if len(some) > _MAX_NAMED else ""
        yield f"{len(some)} of {len(among)} flights {what} ({names}{more})"


def _about_flights(flights: list[Flight]) -> Iterator[str]:
    def task(flight: Flight) -> tuple[object, ...]:
        return flight.briefing.pilot, flight.briefing.course, flight.briefing.course_id, flight.briefing.number

    counted = [flight for flight in flights if flight.score and flight.briefing.number and not flight.voided]
    attempts = Counter(map(task, counted))
    repeated = [flight for flight in counted if attempts[task(flight)] > 1]
    cut = [flight for flight in flights if flight.truncated]
    yield from note_on(cut, flights, "ended in a cut, as by a power failure. Everything before the cut is here.")
    yield from note_on([f for f in flights if not f.score], flights, "held no tracked touchdown, and so no landing.")
    yield from note_on(repeated, flights, "share a pilot and a landing of a course with another. Each one counts.")


def _against_logbooks(flights: list[Flight], books: dict[Path, Logbook], voided: set[str]) -> Iterator[str]:
    moved, differing, unchecked = [], [], []
    for flight in flights:
        above = [folder for folder in folders_above(flight.path) if folder in books]
        home = next((folder for folder in above if flight.briefing.id in books[folder].entries), None)
        if home and home != above[0] and not flight.voided:
            moved.append(flight)
        if home and not _agrees(flight, books[home].entries[flight.briefing.id]):
            differing.append(flight)
        if not (home or flight.header_checked):
            unchecked.append(flight)
    yield from note_on(
        moved, flights, "were moved to a subfolder, and still count. To leave one out, put it in a folder named voided."
    )
    yield from note_on(
        differing, flights, "differ from their logbook in the pilot, the landing or the score. The recording is used."
    )
    yield from note_on(
        unchecked, flights, "have no checksum on their pilot, course and target, and no logbook to confirm them."
    )
    here = {flight.briefing.id for flight in flights} | voided
    courses = {(flight.briefing.course, flight.briefing.course_id) for flight in flights if flight.briefing.course}
    for folder, book in books.items():
        absent = [e for e in book.entries.values() if e.id not in here and (e.course, e.course_id) in courses]
        if absent:
            yield f"{folder / NAME} lists landings of the same course that are not among these flights: {len(absent)}."


def _agrees(flight: Flight, entry: Entry) -> bool:
    briefing, score = flight.briefing, flight.score
    if (pilot_key(briefing.pilot), briefing.course, briefing.number) != (
        pilot_key(entry.pilot),
        entry.course,
        entry.number,
    ):
        return False
    if not score:
        return False
    same_error = math.isclose(score.error_m or 0, entry.score.error_m or 0, abs_tol=_SAME_ERROR_M)
    return same_error and score.success == entry.score.success
