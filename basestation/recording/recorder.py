"""Records each flight from before arming until after disarming, on a thread of its own."""

import contextlib
import logging
import queue
import shutil
import threading
from collections import deque
from pathlib import Path
from typing import Self

from alight.link.messages import Message
from basestation.assistant.models import Models
from basestation.messages import Output, Tick
from basestation.recording.format import MODEL_ARCHIVE, Header, Traffic
from basestation.recording.writer import FlightWriter

log = logging.getLogger(__name__)
BEFORE_S, AFTER_S = 10.5, 1.0
_LEAST_FREE_BYTES = 10**9
_QUEUED_TICKS = 1500  # half a minute of a stalled disk

Step = tuple[Tick, Output, Traffic]


class Recorder:
    def __init__(self, folder: Path, header: Header, models: Models | None) -> None:
        self.problem = ""  # for the pilot; it stays until the next flight
        self._folder, self._header, self._models = folder, header, models
        self._queue: queue.Queue[Step | None] = queue.Queue(_QUEUED_TICKS)
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._lead_in: deque[Step] = deque()
        self._writer: FlightWriter | None = None
        self._armed_at: float | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(queue.Full):
            self._queue.put(None, timeout=5)
        self._thread.join(timeout=10)

    def add(self, step: Step) -> None:
        """Never blocks."""
        try:
            self._queue.put_nowait(step)
        except queue.Full:
            self.problem = "the disk has stalled"

    def _run(self) -> None:
        while step := self._queue.get():
            try:
                self._take(step)
            except OSError as error:
                self.problem = error.strerror or str(error)
                log.error("cannot record in %s: %s", self._folder, self.problem)
                self._close()
        self._close()

    def _take(self, step: Step) -> None:
        now, armed = step[0].time, step[1].armed
        starting = armed and self._armed_at is None
        lead_in = list(self._lead_in) if starting else []
        if armed:
            self._armed_at = now
            self._lead_in.clear()  # a replay must not begin in the middle of an earlier flight
        else:
            self._lead_in.append(step)
            while now - self._lead_in[0][0].time > BEFORE_S:
                self._lead_in.popleft()
        if starting:
            self.problem, self._writer = "", FlightWriter(self._folder, self._header)
            log.info("recording %s", self._writer.path)
            self._archive_models()
            if (free := shutil.disk_usage(self._folder).free) < _LEAST_FREE_BYTES:
                self.problem = f"only {free // 10**6} MB is free (least {_LEAST_FREE_BYTES // 10**6} MB)"
        for tick, output, traffic in [*lead_in, step]:
            if self._writer:
                messages: list[Message] = [tick, output]
                self._writer.write(tick.time, messages + [traffic] * bool(traffic.packets))
        if self._armed_at is not None and now - self._armed_at > AFTER_S:
            self._armed_at = None
            self._close()

    def _close(self) -> None:
        writer, self._writer = self._writer, None
        try:
            if writer:
                writer.close()
        except OSError as error:
            self.problem = error.strerror or str(error)

    def _archive_models(self) -> None:
        if self._models and not (archive := self._folder / MODEL_ARCHIVE / self._models.version).exists():
            partial = archive.with_suffix(".partial")
            partial.mkdir(parents=True, exist_ok=True)
            for name, content in self._models.files.items():
                (partial / name).write_bytes(content)
            partial.rename(archive)
