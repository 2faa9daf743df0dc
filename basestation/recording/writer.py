"""Writes one flight's MCAP file."""

import itertools
import json
import os
import time
from pathlib import Path
from typing import BinaryIO

from mcap.writer import Writer

from alight.link.messages import Message
from basestation.recording.format import METADATA, TOPICS, Header

_FLUSH_S = 0.5


class FlightWriter:
    def __init__(self, folder: Path, header: Header) -> None:
        self.path, self._file = _create(folder)
        self._writer = Writer(self._file)
        self._writer.start(library=f"alight {header.software}")
        self._writer.add_metadata(METADATA, {"header": header.model_dump_json()})
        self._channels = {}
        for kind, topic in TOPICS.items():
            schema = self._writer.register_schema(
                kind.__name__, "jsonschema", json.dumps(kind.model_json_schema()).encode()
            )
            self._channels[kind] = self._writer.register_channel(topic, "json", schema)
        self._to_unix_s = time.time() - time.monotonic()  # once, so that a clock step cannot reorder the file
        self._flushed_at = time.monotonic()

    def write(self, when: float, messages: list[Message]) -> None:
        stamp = int((when + self._to_unix_s) * 1e9)
        for message in messages:
            self._writer.add_message(self._channels[type(message)], stamp, message.model_dump_json().encode(), stamp)
        if time.monotonic() - self._flushed_at > _FLUSH_S:
            self._flushed_at = time.monotonic()
            self._writer.flush()
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._writer.finish()


def _create(folder: Path) -> tuple[Path, BinaryIO]:
    """Named by date and time, and never over another file."""
    folder.mkdir(parents=True, exist_ok=True)
    stem = time.strftime("%Y-%m-%d_%H-%M-%S")
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}.mcap" for n in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    return path, path.open("xb")
