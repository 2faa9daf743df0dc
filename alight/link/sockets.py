"""One-way, encrypted streams of validated messages over ZeroMQ."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Generic, Self, TypeVar

import zmq
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils import z85

from alight.errors import AlightError
from alight.link.codec import Decoder, Encoder, M
from alight.link.keys import read_key
from alight.link.messages import Message

_DISCONNECT_BYTES = 4 << 20  # ZeroMQ hangs up on a peer that announces more, without reading it
_REDIAL_S = 2.0
_QUEUED = 100
_KERNEL_BUFFER_BYTES = 1 << 16  # a larger one would hold seconds of stale frames through a stall

T = TypeVar("T")


class Node:
    """A program's identity on the link. It admits only the `trusted` names, and closes its sockets at the end."""

    def __init__(self, keys: Path, name: str, trusted: Sequence[str]) -> None:
        self._secret = read_key(keys / f"{name}.secret")
        self._peers = {peer: read_key(keys / f"{peer}.public") for peer in trusted}
        self._context = zmq.Context()
        self._authenticator = ThreadAuthenticator(self._context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback("*", self)
        self._opened = ExitStack()

    def callback(self, domain: str, key: bytes) -> bool:
        """The authenticator's question: may this key connect?"""
        return key in self._peers.values()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()
        self._authenticator.stop()
        self._context.term()

    def closes(self, resource: AbstractContextManager[T]) -> T:
        return self._opened.enter_context(resource)

    def raw_keys(self, peer: str) -> tuple[bytes, bytes]:
        """Our secret key and the peer's public one."""
        return z85.decode(self._secret), z85.decode(self._peers[peer])

    def open(self, kind: int, address: str, server: str | None, newest_only: bool) -> zmq.Socket:
        """Dial the peer named `server` or, with None, listen."""
        socket = self.closes(self._context.socket(kind))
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
        self.socket, self.address = node.open(kind, address, server, newest_only), address
        self.patience_s = _REDIAL_S
        self._dials, self._alive_at = server is not None, time.monotonic()

    def tend(self, alive: bool) -> None:
        """Redial after a silence. TCP takes minutes to notice a peer that lost power, and ZeroMQ's own heartbeats can
        abort a process whose reader has paused."""
        if alive:
            self._alive_at = time.monotonic()
        elif self._dials and time.monotonic() - self._alive_at > self.patience_s:
            self.redial(self.address)

    def redial(self, address: str) -> None:
        """What was on its way is lost."""
        self.socket.disconnect(self.address)
        self.socket.connect(address)
        self.address, self._alive_at = address, time.monotonic()


class Sender(_Stream):
    """Never blocks. With `newest_only`, a message that has not left yet is replaced by the next."""

    def __init__(self, node: Node, address: str, server: str | None = None, newest_only: bool = True) -> None:
        super().__init__(node, zmq.PUB, address, server, newest_only)
        self._encoder = Encoder()

    def send(self, message: Message) -> None:
        self.socket.send(self._encoder.encode(message))


class Receiver(_Stream, Generic[M]):
    """Never blocks. With `newest_only`, a message that has not been taken yet is replaced by the next."""

    def __init__(
        self, node: Node, kind: type[M], address: str, server: str | None = None, newest_only: bool = True
    ) -> None:
        super().__init__(node, zmq.SUB, address, server, newest_only)
        self._decoder = Decoder(kind)

    @property
    def dropped(self) -> int:
        return self._decoder.dropped

    def receive(self) -> list[M]:
        """Whatever has arrived, oldest first, without waiting."""
        messages = []
        for _ in range(_QUEUED):
            if not self.socket.get(zmq.EVENTS):
                break
            if message := self._decoder.decode(self.socket.recv()):
                messages.append(message)
        self.tend(alive=bool(messages))
        return messages

    def newest(self) -> M | None:
        return next(reversed(self.receive()), None)
