"""Reads a flight's MCAP file, as far as it goes, in constant memory."""

import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from mcap import records
from pydantic import Field, ValidationError

from alight.config import describe
from alight.errors import AlightError
from alight.link.messages import Message
from basestation.config import CoreConfig
from basestation.messages import Output, Tick
from basestation.recording.container import MAX_CHUNK_BYTES, Container, Damaged, Oversized
from basestation.recording.format import METADATA, TOPICS, VERSION, Header
from basestation.recording.migration import from_format_1

M = TypeVar("M", bound=Message)


class Recording:
    """One flight's header and messages. Damage raises AlightError when the reading reaches it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.truncated = False  # known once it has been read to its end
        self.offset = 0  # of the chunk being read; a later read can start there
        self.stamp_s = 0.0  # the Unix time of the message being read
        self._topics: dict[int, str] = {}
        first = next((r for r in self._records(0) if isinstance(r, records.Metadata | records.Message)), None)
        if not (isinstance(first, records.Metadata) and first.name == METADATA):
            raise AlightError(
                f"{path} is empty, is damaged at its start, or is not an Alight recording. Name a flight's .mcap file."
            )
        self.header, self.config = self._open(first.metadata)
        self.header_checked = "crc32" in first.metadata

    def steps(self, offset: int = 0) -> Iterator[tuple[Tick, Output]]:
        """Each input of the core, with what the core made of it in flight."""
        tick = None
        for message in self.messages(Tick, Output, offset=offset):
            if isinstance(message, Tick):
                tick = message
            elif tick and isinstance(message, Output):
                yield tick, message

    def messages(self, *kinds: type[M], offset: int = 0) -> Iterator[M]:
        wanted = {TOPICS[kind]: kind for kind in kinds}
        for record in self._records(offset):
            if isinstance(record, records.Channel):
                self._topics[record.id] = record.topic
            elif isinstance(record, records.Message) and (kind := wanted.get(self._topics.get(record.channel_id, ""))):
                self.stamp_s = record.log_time / 1e9
                try:
                    text = from_format_1(kind, record.data) if self.header.format == 1 else record.data
                    yield kind.model_validate_json(text)
                except (ValueError, KeyError, AttributeError) as error:
                    raise AlightError(f"{self.path} holds a damaged message. Use another copy.") from error

    def _open(self, metadata: dict[str, str]) -> tuple[Header, CoreConfig]:
        class Versioned(Message):
            format: int = Field(ge=1)

        text = metadata.get("header", "")
        if metadata.keys() != {"header"} and metadata.get("crc32") != str(zlib.crc32(text.encode())):
            raise AlightError(f"{self.path} has a damaged header: its checksum is wrong. Use another copy.")
        try:
            if (version := Versioned.model_validate_json(text).format) > VERSION:
                raise AlightError(f"{self.path} has format {version}, newer than {VERSION}. Upgrade Alight.")
            header = Header.model_validate_json(text)
            return header, CoreConfig.recorded(header.config)
        except ValidationError as error:
            raise AlightError(f"{self.path} has a damaged header: {describe(error)}. Use another copy.") from error

    def _records(self, offset: int) -> Iterator[records.McapRecord]:
        try:
            if not stat.S_ISREG(self.path.stat().st_mode):  # opening a pipe would wait for ever
                raise AlightError(f"{self.path} is not a plain file. Name a flight's .mcap file.")
            with self.path.open("rb") as file:
                container = Container(file, offset)
                for record in container.read():
                    self.offset = container.offset
                    yield record
                self.truncated = container.truncated
        except Damaged as error:
            raise AlightError(f"{self.path} is damaged ({error}). Use another copy.") from error
        except Oversized as error:
            raise AlightError(
                f"{self.path} is damaged: it holds a chunk that Alight never writes (not zstd, or over "
                f"{MAX_CHUNK_BYTES} bytes). Use the original recording."
            ) from error
        except OSError as error:
            raise AlightError(f"Cannot read {self.path}: {error.strerror}. Name a flight's .mcap file.") from error
