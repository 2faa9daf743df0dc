"""Decides which flights may be counted together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from alight_tools.debrief.flight import Flight
from basestation.course.messages import Score, StudyRecord
from basestation.course.plan import Platform
from basestation.course.scoring import TAKEOVER

UNASSISTED = "manual"
_TITLES = {UNASSISTED: "Unassisted", "assist": "Assisted", "horizontal": "Horizontal"}
_IRREGULAR = {"mixed": "Mode changed", TAKEOVER: "Landed by a takeover"}  # these are in no test
_MODES = [*_TITLES, *_IRREGULAR]
_Layout = tuple[Platform, ...]


class Landing(NamedTuple):
    """A flight that was judged against a target."""

    pilot: str
    target: str
    score: Score
    began_unix_s: float


@dataclass
class Condition:
    """A course's landings that had the same label, mode and models."""

    name: str  # unique in its section
    title: str
    label: str  # the course's own
    mode: str
    flown_by: str  # empty when unassisted, since no models steered
    flights: list[Flight]

    @property
    def testable(self) -> bool:
        return self.mode not in _IRREGULAR

    @property
    def landings(self) -> list[Landing]:
        return [
            Landing(flight.briefing.pilot, flight.briefing.target.name, flight.score, flight.began_unix_s)
            for flight in self.flights
            if flight.score and flight.score.result and flight.briefing.target
        ]

    def by_pilot(self) -> dict[str, list[Landing]]:
        pilots = defaultdict(list)
        for landing in self.landings:
            pilots[landing.pilot].append(landing)
        return dict(sorted(pilots.items()))


class SectionKey(NamedTuple):
    """What a section's flights and answers have in common."""

    practice: bool
    simulated_pilot: bool
    course: str
    course_id: str

    @classmethod
    def of(cls, record: StudyRecord) -> "SectionKey":
        return cls(record.practice, record.simulated_pilot, record.course, record.course_id)


@dataclass
class Section:
    """One version of one course, as practice or in earnest, flown by people or by simulated pilots."""

    key: SectionKey
    title: str
    conditions: list[Condition] = field(default_factory=list)
    unfinished: list[Flight] = field(default_factory=list)  # with no landing


def sections(flights: Iterable[Flight]) -> list[Section]:
    """Practice comes last. Voided flights are in none."""
    groups: dict[tuple[SectionKey, _Layout], list[Flight]] = defaultdict(list)
    for flight in flights:
        if not flight.voided:
            # Before courses had an id, only their platforms told two of the same name apart.
            layout = () if flight.briefing.course_id else tuple(flight.briefing.platforms)
            groups[SectionKey.of(flight.briefing), layout].append(flight)
    versions: dict[str, list[tuple[str, _Layout]]] = defaultdict(list)
    for key, layout in groups:
        if (key.course_id, layout) not in versions[key.course]:
            versions[key.course].append((key.course_id, layout))
    found = []
    for (key, layout), group in groups.items():
        marks = {
            f"version {versions[key.course].index((key.course_id, layout)) + 1}": len(versions[key.course]) > 1,
            "practice": key.practice,
            "simulated pilots": key.simulated_pilot,
        }
        remarks = ", ".join(mark for mark, applies in marks.items() if applies)
        title = (key.course or "No course") + (f" ({remarks})" if remarks else "")
        found.append(Section(key, title, _conditions(group), [flight for flight in group if not flight.score]))
    return sorted(found, key=lambda section: section.key)


def _conditions(flights: list[Flight]) -> list[Condition]:
    groups: dict[tuple[str, str, str], list[Flight]] = defaultdict(list)
    for flight in flights:
        if score := flight.score:
            flown_by = "" if score.mode == UNASSISTED else flight.flown_by
            groups[score.mode, flight.briefing.condition or score.mode, flown_by].append(flight)
    conditions = []
    for mode, label, flown_by in sorted(groups, key=lambda key: (_MODES.index(key[0]), key)):
        name, title = label, (_TITLES | _IRREGULAR).get(label, label)
        if mode in _IRREGULAR and label != mode:
            name, title = f"{name}, {mode}", f"{title}, {_IRREGULAR[mode].lower()}"
        conditions.append(Condition(name, title, label, mode, flown_by, groups[mode, label, flown_by]))
    # A label may cover several modes, if the pilot chose, and several models, if they were changed during the study.
    for detail in ("flown_by", "mode"):
        uses = Counter(condition.name for condition in conditions)
        for condition in conditions:
            if uses[condition.name] > 1 and (text := getattr(condition, detail)):
                condition.name += f" ({text})"
                condition.title += f" ({text})"
    return conditions
