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
from basestation.assistant.models import DECODERS, Models
from basestation.course import logbook
from basestation.course.messages import Briefing, Entry
from basestation.messages import Output, Tick
from basestation.recording.format import MODEL_ARCHIVE, Header, Traffic
from basestation.recording.writer import FlightWriter

log = logging.getLogger(__name__)
BEFORE_S, AFTER_S = 10.5, 1.0
_QUEUED_TICKS, _STALLED_TICKS = 1500, 100  # half a minute is kept for a stalled disk, and two seconds are reported


class Step(NamedTuple):
    tick: Tick
    output: Output
    traffic: Traffic
    briefing: Briefing


def _nearest(folder: Path) -> Path:
    """The folder or, until it is made, the one that it will be made in."""
    return next(path for path in (folder, *folder.absolute().parents) if os.access(path, os.F_OK))


def free_mb(folder: Path) -> int:
    return shutil.disk_usage(_nearest(folder)).free // 10**6


class Recorder:
    def __init__(self, folder: Path, header: Header, models: Models | None) -> None:
        self.free_mb: int | None = None
        self._folder, self._header, self._models = folder, header, models
        self._failure = ""  # it stays until the next flight
        self._forbidden, self._overflowed = "", False
        self._queue: queue.Queue[Step | Entry | None] = queue.Queue(_QUEUED_TICKS)
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._lead_in: deque[Step] = deque()
        self._writer: FlightWriter | None = None
        self._armed_at: float | None = None
        self._measure = Every(2.0)

    @property
    def problem(self) -> str:
        """For the pilot."""
        lost = "the disk stalled, and part of the flight is lost" * self._overflowed
        return self._failure or lost or self._forbidden or "the disk has stalled" * self._behind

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

    def add(self, item: Step | Entry) -> None:
        """Never blocks."""
        try:
            self._queue.put_nowait(item)
        except queue.Full:
            self._overflowed = True

    def _run(self) -> None:
        while item := self._queue.get():
            if isinstance(item, Entry):
                with self._reporting_failure():
                    logbook.append(self._folder, item)
                continue
            try:
                self._take(item)
            except Exception as error:  # whatever spoils this flight's file must not lose the next
                self._fail(error)
                self._close()
        self._close()

    @contextlib.contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        if self._failure != (failure := getattr(error, "strerror", None) or repr(error)):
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
            self._writer = FlightWriter(self._folder, self._header.model_copy(update={"briefing": step.briefing}))
            log.info("recording %s", self._writer.path)
            with self._reporting_failure():
                self._archive_models()
        for tick, output, traffic, _ in [*lead_in, step]:
            if self._writer:
                self._writer.write(tick, output, traffic)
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

    def _archive_models(self) -> None:
        if self._models and not (archive := self._folder / MODEL_ARCHIVE / self._models.version).exists():
            partial = archive.with_suffix(".partial")
            partial.mkdir(parents=True, exist_ok=True)
            for name, content in self._models.files.items():
                (partial / name).write_bytes(content)
            if (decoders := self._models.folder / DECODERS).exists():  # for replay's viewer
                shutil.copyfile(decoders, partial / DECODERS)
            partial.rename(archive)
