"""Reads a flight's MCAP file, as far as it goes, in constant memory."""

import struct
from collections.abc import Iterator
from pathlib import Path

import zstandard
from mcap import records
from mcap.exceptions import EndOfFile, InvalidMagic, McapError
from mcap.stream_reader import StreamReader, breakup_chunk

from alight.errors import AlightError
from basestation.messages import Output, Tick
from basestation.recording.format import METADATA, TOPICS, VERSION, Header

MAX_CHUNK_BYTES = 64 << 20  # we write them at 1 MB


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.truncated = False  # known once the steps have been read
        first = next((r for r in self._records() if isinstance(r, records.Metadata | records.Message)), None)
        if not (isinstance(first, records.Metadata) and first.name == METADATA):
            raise AlightError(f"{path} is empty, or is not an Alight recording. Name a flight's .mcap file.")
        try:
            self.header = Header.model_validate_json(first.metadata.get("header", ""))
        except ValueError as error:
            raise AlightError(f"{path} has a damaged header. Use another copy.") from error
        if self.header.format > VERSION:
            raise AlightError(f"{path} has format {self.header.format}, newer than {VERSION}. Upgrade Alight.")

    def steps(self) -> Iterator[tuple[Tick, Output]]:
        """Each input of the core, with what the core made of it in flight."""
        topics, tick = {}, None
        try:
            for record in self._records():
                if isinstance(record, records.Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, records.Message) and topics.get(record.channel_id) == TOPICS[Tick]:
                    tick = Tick.model_validate_json(record.data)
                elif isinstance(record, records.Message) and topics.get(record.channel_id) == TOPICS[Output] and tick:
                    yield tick, Output.model_validate_json(record.data)
        except ValueError as error:
            raise AlightError(f"{self.path} holds a damaged message. Use another copy.") from error

    def _records(self) -> Iterator[records.McapRecord]:
        try:
            with self.path.open("rb") as file:
                try:
                    for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_CHUNK_BYTES).records:
                        yield from self._unpack(record) if isinstance(record, records.Chunk) else [record]
                except InvalidMagic:
                    return
                except (EndOfFile, struct.error, McapError, ValueError, zstandard.ZstdError) as error:
                    # A power cut leaves a short last record, and some file systems pad it with zeros.
                    if any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 20), b"")):
                        raise AlightError(f"{self.path} is damaged ({error}). Use another copy.") from error
                    self.truncated = True
        except OSError as error:
            raise AlightError(f"Cannot read {self.path}: {error.strerror}. Name a flight's .mcap file.") from error

    def _unpack(self, chunk: records.Chunk) -> list[records.McapRecord]:
        if (
            chunk.compression != "zstd"
            or max(chunk.uncompressed_size, zstandard.frame_content_size(chunk.data)) > MAX_CHUNK_BYTES
        ):
            raise AlightError(
                f"{self.path} holds a chunk that Alight never writes (not zstd, or over {MAX_CHUNK_BYTES} bytes)."
            )
        return breakup_chunk(chunk, validate_crc=True)
