"""Reads a flight's MCAP file, as far as it goes, in constant memory."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import zstandard
from mcap import records
from mcap.exceptions import InvalidMagic, McapError
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import MCAP0_MAGIC
from pydantic import ValidationError

from alight.config import describe
from alight.errors import AlightError
from alight.link.messages import Message
from basestation.config import CoreConfig
from basestation.messages import Output, Tick
from basestation.recording.format import METADATA, TOPICS, VERSION, Header
from basestation.recording.migration import from_format_1

MAX_CHUNK_BYTES = 64 << 20  # we write them at 1 MB
_SIZE_CLAIMS = OverflowError, MemoryError  # of a record whose fields are not as long as it says
M = TypeVar("M", bound=Message)


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.truncated = False  # known once it has been read to its end
        self.offset = 0  # of the chunk being read; a later read can start there
        self.stamp_s = 0.0  # the Unix time of the message being read
        self._topics: dict[int, str] = {}
        first = next((r for r in self._records(0) if isinstance(r, records.Metadata | records.Message)), None)
        if not (isinstance(first, records.Metadata) and first.name == METADATA):
            raise AlightError(f"{path} is empty, or is not an Alight recording. Name a flight's .mcap file.")
        self.header, self.config = self._open(first.metadata.get("header", ""))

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

    def _open(self, text: str) -> tuple[Header, CoreConfig]:
        class Versioned(Message):
            format: int

        try:
            if (version := Versioned.model_validate_json(text).format) > VERSION:
                raise AlightError(f"{self.path} has format {version}, newer than {VERSION}. Upgrade Alight.")
            header = Header.model_validate_json(text)
            return header, CoreConfig.recorded(header.config)
        except ValidationError as error:
            raise AlightError(f"{self.path} has a damaged header: {describe(error)}. Use another copy.") from error

    def _records(self, offset: int) -> Iterator[records.McapRecord]:
        try:
            with self.path.open("rb") as file:
                file.seek(offset)
                reader = StreamReader(file, skip_magic=offset > 0, emit_chunks=True, record_size_limit=MAX_CHUNK_BYTES)
                try:
                    for record in reader.records:
                        self.offset, offset = offset, file.tell()
                        yield from self._unpack(record) if isinstance(record, records.Chunk) else [record]
                except InvalidMagic:
                    return
                except (struct.error, McapError, ValueError, zstandard.ZstdError, *_SIZE_CLAIMS) as error:
                    if not _ends_here(file):
                        raise AlightError(f"{self.path} is damaged ({error}). Use another copy.") from error
                    self.truncated = True
        except OSError as error:
            raise AlightError(f"Cannot read {self.path}: {error.strerror}. Name a flight's .mcap file.") from error

    def _unpack(self, chunk: records.Chunk) -> list[records.McapRecord]:
        size = max(
            chunk.uncompressed_size, zstandard.frame_content_size(chunk.data) if chunk.compression == "zstd" else 0
        )
        if size > MAX_CHUNK_BYTES or chunk.compression not in ("zstd", ""):
            raise AlightError(
                f"{self.path} holds a chunk that Alight never writes (not zstd, or over {MAX_CHUNK_BYTES} bytes). "
                "Use the original recording."
            )
        return breakup_chunk(chunk, validate_crc=True)


def _ends_here(file: BinaryIO) -> bool:
    """A power cut leaves a short last record, which some file systems pad with zeros, and no closing mark."""
    if any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 20), b"")):
        return False
    file.seek(max(1, file.tell() - len(MCAP0_MAGIC)))
    return file.read() != MCAP0_MAGIC
