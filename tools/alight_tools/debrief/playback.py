"""Moves through a recording, in either direction, and keeps the cockpit's scene as it was at that moment."""

from bisect import bisect
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from alight.errors import AlightError
from alight.geometry import clamp
from basestation.cockpit.scene import Scene
from basestation.course import logbook
from basestation.course.instructor import HISTORY
from basestation.course.messages import CourseStatus, pilot_key
from basestation.display import Display, Latest
from basestation.messages import TICK_S, Output, Tick
from basestation.recording.reader import Recording

_MEMORY_S = 4.0  # of frames, from which the height map is built again after a jump
_SKIMMING_S = 0.15


class Event(NamedTuple):
    """A new phase, reason or alert."""

    time: float
    text: str
    alert: bool


class Playback:
    """A position in one recording. Times are the recording's own."""

    scene: Scene
    _latest: Latest
    _steps: Iterator[tuple[Tick, Output]]
    _next: tuple[Tick, Output] | None

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.events: list[Event] = []
        self._chunks: list[tuple[float, int]] = []  # when each begins, and where
        before: set[tuple[str, bool]] = set()
        for output in recording.messages(Output):
            if not self._chunks or self._chunks[-1][1] != recording.offset:
                self._chunks.append((output.time, recording.offset))
            texts = {(output.phase.value, False): output.phase.value} | {(a.name, True): a.text for a in output.alerts}
            if output.assistance and output.armed:
                texts[output.assistance.reason, False] = output.assistance.reason
            self.events += [Event(output.time, text, key[1]) for key, text in texts.items() if key not in before]
            before, self.end = set(texts), output.time
        if not self._chunks:
            raise AlightError(f"{recording.path} was cut off before its first tick, so there is nothing to show.")
        self.start = self.time = self._chunks[0][0]
        briefing = recording.header.briefing.unveiled()
        before_this = takewhile(lambda entry: entry.id != briefing.id, logbook.read(recording.path.parent).values())
        history = [entry for entry in before_this if pilot_key(entry.pilot) == pilot_key(briefing.pilot)][-HISTORY:]
        self._standing = CourseStatus(briefing=briefing, history=history)
        self._jump(self.start)

    def go_to(self, time: float) -> None:
        time = clamp(time, self.start, self.end)
        if not self.shown <= time < self.time + _MEMORY_S:
            self._jump(time)
        self.time, unseen = time, None
        while self._next and self._next[0].time <= time:
            (tick, output), self._next = self._next, next(self._steps, None)
            unseen = Display(tick=self._latest.fill(tick), output=output, standing=self._standing)
            if tick.time - self.shown > _SKIMMING_S:
                self.scene.update(unseen)
        if unseen and unseen is not self.scene.display:
            self.scene.update(unseen)

    @property
    def shown(self) -> float:
        """The time of the tick in the scene."""
        return self.scene.display.output.time

    def step(self, forward: bool) -> None:
        self.go_to((self._next[0].time if self._next else self.end) if forward else self.shown - TICK_S / 100)

    def to_event(self, forward: bool) -> None:
        earlier = [event.time for event in self.events if event.time < self.shown]
        later = [event.time for event in self.events if event.time > self.shown]
        self.go_to(min(later, default=self.end) if forward else max(earlier, default=self.start))

    def _jump(self, time: float) -> None:
        _, offset = self._chunks[max(0, bisect(self._chunks, (time - _MEMORY_S, 0)) - 1)]
        self._steps = self.recording.steps(offset)
        if not (step := next(self._steps, None)):
            raise AlightError(f"{self.recording.path} lacks the core's inputs. Use the original recording.")
        tick, output = step
        self._next = next(self._steps, None)
        self._latest = Latest()
        first = Display(tick=self._latest.fill(tick), output=output, standing=self._standing)
        self.scene = Scene(self.recording.config, first)
        self.scene.update(first)
