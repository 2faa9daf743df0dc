"""Walks an MCAP file and checks every checksum and count in it.

The mcap package's own reader skips a record whose type was damaged, and never checks the summary.
"""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC

MAX_CHUNK_BYTES = 64 << 20  # we write them at 1 MB
_PREFIX = struct.Struct("<BQ")  # a record's type and length
_INDEX_HEAD_BYTES, _INDEX_ENTRY_BYTES, _CRC_BYTES = 6, 16, 4
_DAMAGE = ValueError, struct.error, McapError, zstandard.ZstdError, OverflowError, MemoryError


class Damaged(Exception):
    """The file is not as it was written."""


class Oversized(Exception):
    """A chunk is not zstd, or would unpack to more than MAX_CHUNK_BYTES."""


class Container:
    """One pass over an open file: from its start, or from the chunk at `offset`."""

    def __init__(self, file: BinaryIO, offset: int = 0) -> None:
        self.offset = offset  # of the record being read
        self.truncated = False
        self._file = file
        self._from_start = offset == 0  # else the file's totals cannot be checked
        self._crc = zlib.crc32(MCAP0_MAGIC)  # of the data so far, and then of the summary
        self._messages = self._indexed = 0

    def read(self) -> Iterator[records.McapRecord]:
        """The metadata, and what the chunks hold. A file that is no MCAP gives nothing."""
        self._file.seek(self.offset)
        if self._from_start and self._file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            return
        try:
            opcode = None
            while opcode is not Opcode.FOOTER:
                opcode, prefix, body = self._next()
                yield from self._open(opcode, prefix, body)
            ending = self._file.read(len(MCAP0_MAGIC)).rstrip(b"\0")
        except _DAMAGE as error:
            if not self._ends_here():
                raise Damaged(f"at byte {self.offset}: {str(error) or 'a record is too short'}") from error
            ending = b""
        if not MCAP0_MAGIC.startswith(ending):
            raise Damaged("its closing mark is wrong")
        self.truncated = ending != MCAP0_MAGIC

    def _next(self) -> tuple[Opcode, bytes, bytes]:
        self.offset = self._file.tell()
        prefix = self._file.read(_PREFIX.size)
        opcode, length = _PREFIX.unpack(prefix)
        if length > MAX_CHUNK_BYTES or len(body := self._file.read(length)) < length:
            raise ValueError("a record's length is wrong")
        return Opcode(opcode), prefix, body

    def _open(self, opcode: Opcode, prefix: bytes, body: bytes) -> list[records.McapRecord]:
        if opcode in (Opcode.DATA_END, Opcode.FOOTER):  # each ends with the checksum of its section
            crc = self._crc if opcode is Opcode.DATA_END else zlib.crc32(prefix + body[:-_CRC_BYTES], self._crc)
            if self._from_start and int.from_bytes(body[-_CRC_BYTES:], "little") not in (0, crc):  # 0 is none
                raise ValueError("a checksum is wrong")
            self._crc = 0
            return []
        self._crc = zlib.crc32(body, zlib.crc32(prefix, self._crc))
        fields = ReadDataStream(BytesIO(body))
        if opcode is Opcode.METADATA:
            return [records.Metadata.read(fields)]
        if opcode is Opcode.CHUNK:
            return self._unpack(records.Chunk.read(fields))
        if opcode is Opcode.MESSAGE_INDEX:
            self._indexed += (len(body) - _INDEX_HEAD_BYTES) // _INDEX_ENTRY_BYTES
        elif opcode is Opcode.STATISTICS and self._from_start:
            self._indexed = records.Statistics.read(fields).message_count
        if self._indexed > self._messages:
            raise ValueError(f"{self._indexed - self._messages} messages are missing")
        return []

    def _unpack(self, chunk: records.Chunk) -> list[records.McapRecord]:
        if chunk.compression not in ("zstd", ""):
            raise Oversized
        claimed = zstandard.frame_content_size(chunk.data) if chunk.compression else 0
        if max(chunk.uncompressed_size, claimed) > MAX_CHUNK_BYTES:
            raise Oversized
        inside = breakup_chunk(chunk, validate_crc=True)
        self._messages += sum(type(record) is records.Message for record in inside)
        return inside

    def _ends_here(self) -> bool:
        """A power cut leaves a short last record, which some file systems pad with zeros, and no closing mark."""
        if any(block.strip(b"\0") for block in iter(lambda: self._file.read(1 << 20), b"")):
            return False
        self._file.seek(max(1, self._file.tell() - len(MCAP0_MAGIC)))
        return self._file.read() != MCAP0_MAGIC
