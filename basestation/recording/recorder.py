"""Records each flight from before arming until after disarming. All the service's writing is on this one thread."""

import contextlib
import logging
import os
import queue
import shutil
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from alight.every import Every
from alight.files import ANY_CONTENT, Purpose, writing
from basestation.assistant.models import DECODERS, Models
from basestation.course import logbook
from basestation.course.messages import Answers, Briefing, Entry
from basestation.messages import Output, Tick
from basestation.recording.format import MODEL_ARCHIVE, Header, Traffic
from basestation.recording.writer import FlightWriter

log = logging.getLogger(__name__)
BEFORE_S, AFTER_S = 10.5, 1.0
_QUEUED_TICKS, _STALLED_TICKS = 2400, 160  # about half a minute is kept for a stalled disk, and 2 s are reported
_ARCHIVED_MODEL = Purpose("a model that flew", ANY_CONTENT, suffixes=(".onnx",))


class Step(NamedTuple):
    """All that is recorded of one tick."""

    tick: Tick
    output: Output
    traffic: Traffic
    briefing: Briefing
    models: Models | None = None  # the assistant's; None for the classical policy


def _nearest(folder: Path) -> Path:
    """The folder or, until it is made, the one that it will be made in."""
    return next(path for path in (folder, *folder.absolute().parents) if os.access(path, os.F_OK))


def free_mb(folder: Path) -> int:
    return shutil.disk_usage(_nearest(folder)).free // 10**6


class Recorder:
    """Writes recordings, the logbook and the archive of models, without ever making its caller wait."""

    def __init__(self, folder: Path, header: Header) -> None:
        self.free_mb: int | None = None
        self._folder, self._header = folder, header
        self._failure = ""  # it stays until the next flight
        self._forbidden = self._logbook_problem = ""
        self._overflowed = False
        self._queue: queue.Queue[Step | None] = queue.Queue(_QUEUED_TICKS)
        self._unsaved: deque[Entry | Answers] = deque()  # apart from the ticks, so that a stall never drops one
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._lead_in: deque[Step] = deque()
        self._writer: FlightWriter | None = None
        self._armed_at: float | None = None
        self._measure = Every(2.0)

    @property
    def problem(self) -> str:
        """For the pilot."""
        lost = "the disk stalled, and part of the flight is lost" if self._overflowed else ""
        stalled = "the disk has stalled" if self._behind else ""
        return self._logbook_problem or self._failure or lost or self._forbidden or stalled

    @property
    def _behind(self) -> bool:
        return self._queue.qsize() > _STALLED_TICKS

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(queue.Full):
            self._queue.put(None, timeout=5)
        self._thread.join(timeout=10)
        for line in list(self._unsaved):
            log.error("add this line to %s by hand: %s", logbook.path_for(self._folder, line), line.model_dump_json())

    def add(self, item: Step | Entry | Answers) -> None:
        """Never blocks."""
        if not isinstance(item, Step):
            self._unsaved.append(item)
            return
        try:
            self._queue.put_nowait(item)
        except queue.Full:
            self._overflowed = True

    def _run(self) -> None:
        retry = Every(1.0)
        while step := self._queue.get():
            if not self._logbook_problem or retry.due(step.tick.time):
                self._write_logbook()
            try:
                self._take(step)
            except Exception as error:  # whatever spoils this flight's file must not lose the next
                self._fail(error)
                self._close()
        self._close()
        self._write_logbook()

    @contextlib.contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        if self._failure != (failure := getattr(error, "strerror", None) or str(error) or repr(error)):
            log.error("cannot record in %s: %s", self._folder, failure)
        self._failure = failure

    def _take(self, step: Step) -> None:
        now, armed = step.tick.time, step.output.armed
        starting = armed and self._armed_at is None
        lead_in = list(self._lead_in) if starting else []
        if armed:
            self._armed_at = now
            self._lead_in.clear()  # a replay must not begin in the middle of an earlier flight
        else:
            self._lead_in.append(step)
            while now - self._lead_in[0].tick.time > BEFORE_S:
                self._lead_in.popleft()
        if starting:
            self._failure = ""
            self._overflowed &= self._behind  # if so, what was lost came after this arming
            self._writer = FlightWriter(self._folder, self._header.of_flight(step.briefing, step.models))
            log.info("recording %s", self._writer.path)
            if step.models:
                with self._reporting_failure():
                    _archive(step.models, self._folder)
        if self._writer:
            for each in [*lead_in, step]:
                self._writer.write(each.tick, each.output, each.traffic)
        if self._armed_at is not None and now - self._armed_at > AFTER_S:
            self._armed_at = None
            self._close()
        if self._measure.due(now):
            self.free_mb = free_mb(self._folder)
            self._forbidden = "" if os.access(_nearest(self._folder), os.W_OK) else f"{self._folder} may not be written"

    def _close(self) -> None:
        writer, self._writer = self._writer, None
        with self._reporting_failure():
            if writer:
                writer.close()

    def _write_logbook(self) -> None:
        """A line that the disk does not take is kept, and tried again."""
        try:
            while self._unsaved:
                logbook.append(self._folder, self._unsaved[0])
                self._unsaved.popleft()
            self._logbook_problem = ""
        except OSError as error:
            if not self._logbook_problem:
                log.error("cannot write the logbook in %s: %s", self._folder, error.strerror)
            self._logbook_problem = f"the logbook is not saved ({error.strerror}); keep the base station running"


def _archive(models: Models, folder: Path) -> None:
    """Any file that the archive lacks, or holds damaged, is written again."""
    files = dict(models.files)
    if (decoders := models.folder / DECODERS).exists():  # for replay's viewer
        files[DECODERS] = decoders.read_bytes()
    with writing() as outputs:
        for name, content in files.items():
            path = folder / MODEL_ARCHIVE / models.version / name
            if not path.exists() or (name != DECODERS and path.read_bytes() != content):
                outputs.write(path, _ARCHIVED_MODEL, content)
