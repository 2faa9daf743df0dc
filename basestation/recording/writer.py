"""Writes one flight's MCAP file."""

import itertools
import json
import os
import time
import zlib
from pathlib import Path
from typing import BinaryIO

from mcap.writer import Writer

from basestation.config import CoreConfig
from basestation.messages import Output, Tick
from basestation.recording.format import METADATA, TOPICS, Header, Traffic
from basestation.recording.foxglove import Views, plain_schema

_FLUSH_S = 0.5
_BUFFER_BYTES = 1 << 20  # holds the header, so that a full disk first shows where the file can be closed


class FlightWriter:
    """Creates a recording, and flushes it often enough that a power cut loses under a second."""

    def __init__(self, folder: Path, header: Header) -> None:
        self.path, self._file = _create(folder)
        self._writer = Writer(self._file, enable_data_crcs=True)
        self._writer.start(library=f"alight {header.software}")
        text = header.model_dump_json()  # with a checksum of its own, since a file that is cut has none for it
        self._writer.add_metadata(METADATA, {"header": text, "crc32": str(zlib.crc32(text.encode()))})
        self._channels: dict[str, int] = {}
        for kind, topic in TOPICS.items():
            self._open(topic, "json", kind.__name__, "jsonschema", json.dumps(plain_schema(kind)).encode())
        self._views = Views(CoreConfig.recorded(header.config).rig)
        self._to_unix_s = time.time() - time.monotonic()  # once, so that a clock step cannot reorder the file
        self._flushed_at = time.monotonic()

    def write(self, tick: Tick, output: Output, traffic: Traffic) -> None:
        stamp = int((tick.time + self._to_unix_s) * 1e9)
        for message in (tick, output, traffic) if traffic.packets else (tick, output):
            channel = self._channels[TOPICS[type(message)]]
            self._writer.add_message(channel, stamp, message.model_dump_json().encode(), stamp)
        for topic, view in self._views.of(tick, output, stamp):
            if topic not in self._channels:
                schema = view.get_schema()
                self._open(topic, "protobuf", schema.name, schema.encoding, schema.data)
            self._writer.add_message(self._channels[topic], stamp, view.encode(), stamp)
        if time.monotonic() - self._flushed_at > _FLUSH_S:
            self._flushed_at = time.monotonic()
            self._writer.flush()
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """A file that the disk took nothing of is removed."""
        try:
            with self._file:
                self._writer.finish()
        except OSError:
            if not self.path.stat().st_size:
                self.path.unlink()
            raise

    def _open(self, topic: str, encoding: str, name: str, schema_encoding: str, schema: bytes) -> None:
        registered = self._writer.register_schema(name, schema_encoding, schema)
        self._channels[topic] = self._writer.register_channel(topic, encoding, registered)


def _create(folder: Path) -> tuple[Path, BinaryIO]:
    """Named by date and time, and never over another file."""
    folder.mkdir(parents=True, exist_ok=True)
    stem = time.strftime("%Y-%m-%d_%H-%M-%S")
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}.mcap" for n in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    return path, path.open("xb", buffering=_BUFFER_BYTES)
