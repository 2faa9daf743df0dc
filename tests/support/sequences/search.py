"""Flies random sequences, and shrinks those that break a rule.

Each seed gives one whole sequence, which is flown until nothing more can happen. Branches leave it at random moments:
they share its events so far, add a few of their own in quick succession, and are flown for a moment longer.
"""

import logging
import math
import random
import time
import traceback
from collections import Counter
from typing import NamedTuple

from alight_tools.sim.vehicle import STEP_S
from basestation.messages import Phase
from sequences.events import FAULTS, SOURCES, Sequence, draw
from sequences.rules import Broken
from sequences.starts import GROUNDED, ROOMS, STARTS, prepared, starts_for

_LONGEST_S, _AFTER_S, _BRANCH_S = 50.0, 1.0, 0.4
_BUSY = Phase.COUNTDOWN, Phase.TAKE_OFF, Phase.ABORT, Phase.LAND, Phase.SETTLE

logging.getLogger("companion.watchdog").setLevel(logging.ERROR)


class Failure(NamedTuple):
    kind: str
    sequence: Sequence
    at_s: float

    def __str__(self):
        return f"{self.kind}, at {self.at_s:g} s\n    python -m sequences --replay '{self.sequence}'"


def launch(sequence):
    flight = prepared(sequence.room, sequence.start, sequence.source).copy()
    flight.begin(sequence.events)
    return flight


def fly(flight, sequence, until_s=None, each_step=None):
    """The first failure, if any. With no `until_s`, it goes on for as long as something may happen."""
    last_s = max((e.at_s + (e.for_s if e.for_s < math.inf else 2) for e in sequence.events), default=0)
    while flight.elapsed_s < (until_s or _LONGEST_S) and (until_s or not _over(flight, sequence, last_s)):
        try:
            flight.step()
        except Broken as broken:
            return Failure(": ".join(broken.args), sequence, flight.elapsed_s)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            return Failure(f"{type(error).__name__} in {place.name}", sequence, flight.elapsed_s)
        if each_step:
            each_step(flight)
        if flight.contact and flight.contact.struck:  # the simulator knows nothing of what follows a crash
            break
    return None


def _over(flight, sequence, last_s):
    controller, judge = flight.controller, flight.judge
    if not controller.armed and flight.output.phase not in _BUSY:
        presses = [event for event in sequence.events if event.name == "take_off"]
        return judge.ago("armed") > 0.3 and all(flight.elapsed_s > e.at_s + min(e.for_s, 1.2) for e in presses)
    if judge.lasted("standing") > 11 or judge.lasted("not guided") > 9:
        return True
    return flight.elapsed_s > last_s + _AFTER_S and not judge.deadlines and flight.output.phase not in _BUSY


def shrink(failure):
    """Drops events, and then shortens them and rounds their times, while the same failure remains."""

    def attempt(events):
        sequence = failure.sequence._replace(events=tuple(events))
        again = fly(launch(sequence), sequence, until_s=failure.at_s + 2)
        return again if again and again.kind == failure.kind else failure

    failure = attempt(event for event in failure.sequence.events if event.at_s <= failure.at_s)
    for event in reversed(failure.sequence.events):
        failure = attempt(other for other in failure.sequence.events if other is not event)
    if events := failure.sequence.events:
        first_s = min(event.at_s for event in events)
        failure = attempt(event._replace(at_s=round(event.at_s - first_s, 2)) for event in events)
    for event in failure.sequence.events:
        short = event._replace(for_s=min(event.for_s, 0.5))
        failure = failure if short == event else attempt(short if e is event else e for e in failure.sequence.events)
    return failure


class Search:
    """Keeps count of what has been flown, and the first failure of each kind."""

    def __init__(self, branches_per_s=0.0, rooms=tuple(ROOMS), starts=tuple(STARTS), sources=SOURCES):
        self.failures, self.failed = {}, Counter()
        self.counts, self.met = Counter(), Counter()  # the latter by event, and the phase in which it came
        self._branches_per_s, self._rooms, self._starts = branches_per_s, rooms, starts
        self._sources = sources
        self._began = time.process_time()

    def run(self, seed):
        """Returns the failures of new kinds."""
        rng, known = random.Random(seed), len(self.failures)
        source = self._sources[seed % len(self._sources)]
        room, start = rng.choice(self._rooms), rng.choice(starts_for(source, self._starts))
        events = draw(rng, (), rng.randint(3, 9), rng.uniform(0, 1.5), 0.7, start in GROUNDED, source)
        sequence = Sequence(room, start, events, source)

        def each_step(flight):
            self._count_step(flight)
            if rng.random() < self._branches_per_s * STEP_S:
                self._branch(flight.copy(), sequence, rng)

        self._note("whole", fly(launch(sequence), sequence, each_step=each_step))
        return list(self.failures.values())[known:]

    def _branch(self, flight, trunk, rng):
        now_s = flight.elapsed_s
        earlier = tuple(event for event in trunk.events if event.at_s <= now_s - STEP_S + 1e-6)
        events = draw(rng, earlier, rng.randint(2, 3), now_s, 0.05, "airborne" not in flight.judge.facts, trunk.source)
        flight.events = (*(e for e in flight.events if e in earlier or e not in trunk.events), *events[len(earlier) :])
        branch = trunk._replace(events=events)
        self._note("branches", fly(flight, branch, events[-1].at_s + _BRANCH_S, self._count_step))

    def _count_step(self, flight):
        self.counts["steps"] += 1
        for event in flight.events[1:]:
            if 0 <= round(flight.elapsed_s - STEP_S, 2) - event.at_s < STEP_S - 1e-6:
                self.met[event.name, flight.output.phase.name] += 1

    def _note(self, kind, failure):
        self.counts[kind] += 1
        if failure:
            kind = f"{failure.kind} ({failure.sequence.source})"
            self.failed[kind] += 1
            self.failures.setdefault(kind, failure)

    def progress(self):
        whole, branches = self.counts["whole"], self.counts["branches"]
        return (
            f"{whole + branches} sequences ({whole} whole, {branches} branches), {self.met.total()} events, "
            f"{self.counts['steps'] * STEP_S / 3600:.2f} h flown in {time.process_time() - self._began:.0f} s; "
            f"{self.failed.total()} failed, of {len(self.failed)} kinds"
        )

    def coverage(self):
        """A table of how often each event came in each phase."""
        names = sorted({name for name, _ in self.met}, key=lambda name: (name in FAULTS, name))
        rows = [["", *(phase.name for phase in Phase)]]
        rows += [[name, *(self.met[name, phase.name] for phase in Phase)] for name in names]
        return "\n".join(f"{name:14}" + "".join(f"{cell:>10}" for cell in cells) for name, *cells in rows)
