"""One-way, encrypted streams of validated messages over ZeroMQ."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, Self, TypeVar

import msgpack
import zmq
from zmq.auth.thread import ThreadAuthenticator

from alight.errors import AlightError
from alight.link.keys import read_key
from alight.link.messages import Message

VERSION = 1
MAX_MESSAGE_BYTES = 1 << 20
_DISCONNECT_BYTES = 4 << 20  # ZeroMQ hangs up on a peer that announces more, without reading it
_REDIAL_S = 2.0
_QUEUED = 100
_KERNEL_BUFFER_BYTES = 1 << 16  # a larger one would hold seconds of stale frames through a stall

M = TypeVar("M", bound=Message)


class Node:
    """A program's identity on the link. It admits only the `trusted` names, and closes the streams that it opened."""

    def __init__(self, keys: Path, name: str, trusted: Sequence[str]) -> None:
        self._secret = read_key(keys / f"{name}.secret")
        self._peers = {peer: read_key(keys / f"{peer}.public") for peer in trusted}
        self._context = zmq.Context()
        self._authenticator = ThreadAuthenticator(self._context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback("*", self)
        self._sockets: list[zmq.Socket] = []

    def callback(self, domain: str, key: bytes) -> bool:
        """The authenticator's question: may this key connect?"""
        return key in self._peers.values()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for socket in self._sockets:
            socket.close()
        self._authenticator.stop()
        self._context.term()

    def open(self, kind: int, address: str, server: str | None, newest_only: bool) -> zmq.Socket:
        """Dial the peer named `server` or, with None, listen."""
        socket = self._context.socket(kind)
        self._sockets.append(socket)
        socket.linger, socket.conflate, socket.hwm = 0, newest_only, _QUEUED
        socket.maxmsgsize, socket.sndbuf = _DISCONNECT_BYTES, _KERNEL_BUFFER_BYTES
        socket.tcp_keepalive, socket.tcp_keepalive_idle = 1, 10
        socket.curve_secretkey, socket.curve_publickey = self._secret, zmq.curve_public(self._secret)
        if kind == zmq.SUB:
            socket.subscribe(b"")
        try:
            if server:
                socket.curve_serverkey = self._peers[server]
                socket.connect(address)
            else:
                socket.curve_server = True
                socket.bind(address)
        except zmq.ZMQError as error:
            remedy = "Check the host and port, and that no other copy runs."
            raise AlightError(f"Cannot open {address}: {error}. {remedy}") from error
        return socket


class _Stream:
    def __init__(self, node: Node, kind: int, address: str, server: str | None, newest_only: bool) -> None:
        self.socket, self._address = node.open(kind, address, server, newest_only), address
        self._dials, self._alive_at = server is not None, time.monotonic()

    def tend(self, alive: bool) -> None:
        """Redial after a silence. TCP takes minutes to notice a peer that lost power, and ZeroMQ's own heartbeats can
        abort a process whose reader has paused."""
        now = time.monotonic()
        if self._dials and not alive and now - self._alive_at > _REDIAL_S:
            self.socket.disconnect(self._address)
            self.socket.connect(self._address)
            alive = True
        if alive:
            self._alive_at = now


class Sender(_Stream):
    """Never blocks. With `newest_only`, a message that has not left yet is replaced by the next."""

    def __init__(self, node: Node, address: str, server: str | None = None, newest_only: bool = True) -> None:
        super().__init__(node, zmq.PUB, address, server, newest_only)
        self._session, self._number = time.time_ns(), 0

    def send(self, message: Message) -> None:
        self._number += 1
        self.socket.send(msgpack.packb((VERSION, self._session, self._number, message.model_dump())))


class Receiver(_Stream, Generic[M]):
    def __init__(
        self, node: Node, kind: type[M], address: str, server: str | None = None, newest_only: bool = True
    ) -> None:
        super().__init__(node, zmq.SUB, address, server, newest_only)
        self.dropped = 0  # oversized, malformed, of another version, or out of order
        self.session, self._number = 0, 0  # the session changes when the sender restarts
        self._kind = kind

    def receive(self) -> list[M]:
        """Whatever has arrived, oldest first, without waiting."""
        messages = []
        for _ in range(_QUEUED):
            if not self.socket.get(zmq.EVENTS):
                break
            try:
                messages.append(self._parse(self.socket.recv()))
            except (ValueError, TypeError):
                self.dropped += 1
        self.tend(alive=bool(messages))
        return messages

    def newest(self) -> M | None:
        return next(reversed(self.receive()), None)

    def _parse(self, raw: bytes) -> M:
        if len(raw) > MAX_MESSAGE_BYTES:
            raise ValueError("oversized")
        version, session, number, body = msgpack.unpackb(raw)
        if version != VERSION or not isinstance(number, int) or (session == self.session and number <= self._number):
            raise ValueError("another version, or out of order")
        message = self._kind.model_validate(body)
        self.session, self._number = session, number
        return message
