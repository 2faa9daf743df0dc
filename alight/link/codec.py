"""Messages as bytes, on either transport: versioned, numbered, limited in size and validated."""

import time
from typing import Generic, TypeVar

import msgpack

from alight.link.messages import Message

VERSION = 2
MAX_MESSAGE_BYTES = 1 << 20

M = TypeVar("M", bound=Message)


class Encoder:
    """Numbers one sender's messages. Its session changes when the sender restarts."""

    def __init__(self) -> None:
        self.session, self._number = time.time_ns(), 0

    def encode(self, message: Message) -> bytes:
        self._number += 1
        return msgpack.packb((VERSION, self.session, self._number, message.model_dump()))


class Decoder(Generic[M]):
    """Lets through only valid messages, each once and in order."""

    def __init__(self, kind: type[M]) -> None:
        self.dropped = 0  # oversized, malformed, of another version, or out of order
        self.session, self._number = 0, 0
        self._kind = kind

    def decode(self, raw: bytes) -> M | None:
        try:
            return self._parse(raw)
        except (ValueError, TypeError):
            self.dropped += 1
            return None

    def _parse(self, raw: bytes) -> M:
        if len(raw) > MAX_MESSAGE_BYTES:
            raise ValueError("oversized")
        version, session, number, body = msgpack.unpackb(raw)
        if version != VERSION or not isinstance(number, int) or (session == self.session and number <= self._number):
            raise ValueError("another version, or out of order")
        message = self._kind.model_validate(body)
        self.session, self._number = session, number
        return message
