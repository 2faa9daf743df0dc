"""Encrypted UDP between two programs, on which a lost message never delays the next. docs/link.md has the protocol."""

import contextlib
import math
import socket
import struct
import threading
import time
from abc import ABC, abstractmethod
from typing import Generic, NamedTuple

from nacl.exceptions import CryptoError
from nacl.public import PrivateKey

from alight.errors import AlightError
from alight.link.cipher import Identity, Session
from alight.link.codec import Decoder, Encoder, M
from alight.link.endpoint import Endpoint
from alight.link.messages import Message
from alight.link.sockets import Node

MAX_DATAGRAM_BYTES = 8192
READS = 64  # at a time, so that a flood cannot starve the caller
LIVE_S = 0.1  # a peer that was heard within this time is still there
_RESOLVE_S = 0.5
_KEYS = struct.Struct("32s32s32s")
_NO_KEY = bytes(32)
# Tells Linux that the peer answers. Otherwise its ARP entry can lapse in an outage, and take a second to return.
_CONFIRM = getattr(socket, "MSG_CONFIRM", 0)

Address = tuple[str, int]


class _Envelope(NamedTuple):
    """What the listed keys seal."""

    sender: bytes  # the session's two keys
    receiver: bytes
    offer: bytes  # the sender's key for the next session
    sealed: bytes  # a message, under the session's cipher


class _End(ABC, Generic[M]):
    """Sending and receiving never block. `socket` turns readable when there is something to receive."""

    def __init__(self, node: Node, peer: str, kind: type[M], dials: bool) -> None:
        self.socket = node.closes(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self.socket.setblocking(False)
        self.encoder, self.decoder = Encoder(), Decoder(kind)
        self.peer_address: Address | None = None  # where the newest valid message came from
        self._identity = Identity(*node.raw_keys(peer), dials)
        self._offer = PrivateKey.generate()  # serves one session, so no recorded datagram can start another
        self._session: Session | None = None
        self._heard_at, self._refused = -math.inf, 0

    @property
    def dropped(self) -> int:
        return self._refused + self.decoder.dropped

    @property
    def live(self) -> bool:
        return time.monotonic() - self._heard_at < LIVE_S

    def receive(self) -> list[M]:
        """Whatever has arrived, oldest first."""
        messages = []
        for _ in range(READS):
            try:
                datagram, source = self.socket.recvfrom(MAX_DATAGRAM_BYTES)
                opened = self._identity.cipher.inward.decrypt(datagram)
                raw = self._take(_Envelope._make((*_KEYS.unpack_from(opened), opened[_KEYS.size :])), source)
            except BlockingIOError:
                break
            except OSError:  # some systems report here that an earlier datagram found nobody
                continue
            except (CryptoError, struct.error):
                self._refused += 1
                continue
            if raw and (message := self.decoder.decode(raw)):
                self.peer_address, self._heard_at = source, time.monotonic()
                messages.append(message)
        return messages

    def _take(self, envelope: _Envelope, source: Address) -> bytes | None:
        session = self._session
        if session and (envelope.receiver, envelope.sender) == (session.ours, session.theirs):
            return session.cipher.inward.decrypt(envelope.sealed)
        return self._negotiate(envelope, source)

    @abstractmethod
    def _negotiate(self, envelope: _Envelope, source: Address) -> bytes | None:
        """Deal with an envelope from outside the session, and return its message if it began a new one."""

    def _spend_offer(self, theirs: bytes) -> Session:
        offer, self._offer = self._offer, PrivateKey.generate()
        return self._identity.session(offer, theirs)

    def _send_message(self, message: Message, session: Session, to: Address | None) -> None:
        self._send(session.ours, session.theirs, session.cipher.outward.encrypt(self.encoder.encode(message)), to)

    def _send(self, sender: bytes, receiver: bytes, sealed: bytes, to: Address | None) -> None:
        if to:
            envelope = _KEYS.pack(sender, receiver, bytes(self._offer.public_key)) + sealed
            with contextlib.suppress(OSError):  # no route or no room, while Wi-Fi is down: one more lost datagram
                self.socket.sendto(self._identity.cipher.outward.encrypt(envelope), _CONFIRM if self.live else 0, to)


class Listener(_End[M]):
    """The end with a known address. It receives messages of `kind` from the program named `peer`."""

    def __init__(self, node: Node, peer: str, kind: type[M], endpoint: Endpoint) -> None:
        super().__init__(node, peer, kind, dials=False)
        try:
            self.socket.bind((endpoint.host, endpoint.port))
        except OSError as error:
            remedy = "Check the host and port, and that no other copy runs."
            raise AlightError(f"Cannot open UDP {endpoint.host}:{endpoint.port}: {error.strerror}. {remedy}") from error

    def send(self, message: Message) -> None:
        if self._session:
            self._send_message(message, self._session, self.peer_address)

    def _negotiate(self, envelope: _Envelope, source: Address) -> bytes | None:
        if envelope.receiver != bytes(self._offer.public_key):
            self._send(_NO_KEY, envelope.offer, b"", source)  # this changes nothing here, so a replay gains nothing
            return None
        session = self._spend_offer(envelope.sender)
        if self.live:  # a second copy of the peer cannot take over from one that still speaks
            self._refused += 1
            return None
        raw = session.cipher.inward.decrypt(envelope.sealed)
        self._session = session
        return raw


class Dialler(_End[M]):
    """The end that finds the other. It receives messages of `kind` from the program named `peer`."""

    def __init__(self, node: Node, peer: str, kind: type[M], endpoint: Endpoint) -> None:
        super().__init__(node, peer, kind, dials=True)
        self.socket.bind(("", 0))
        self._resolved: Address | None = None
        self._closed = threading.Event()
        node.closes(contextlib.closing(self))
        threading.Thread(target=self._resolve, args=(endpoint,), name="resolver", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def send(self, message: Message) -> None:
        """Until the listener has answered, a greeting goes instead."""
        if self._session:
            self._send_message(message, self._session, self.peer_address if self.live else self._resolved)
        else:
            self._greet()

    def probe(self, timeout_s: float) -> bool:
        """Wait to see whether the listener answers our key. That disturbs no session that it has."""
        deadline = time.monotonic() + timeout_s
        while not self._session and time.monotonic() < deadline:
            self._greet()
            time.sleep(LIVE_S)
            self.receive()
        return self._session is not None

    def _greet(self) -> None:
        self._send(_NO_KEY, _NO_KEY, b"", self._resolved)

    def _negotiate(self, envelope: _Envelope, source: Address) -> None:
        if envelope.receiver == bytes(self._offer.public_key):
            self._session = self._spend_offer(envelope.offer)

    def _resolve(self, endpoint: Endpoint) -> None:
        """A name can take seconds to look up, and may point elsewhere after a silence."""
        while not self._closed.is_set():
            if not self.live:
                with contextlib.suppress(OSError, UnicodeError):
                    self._resolved = socket.gethostbyname(endpoint.host), endpoint.port
            self._closed.wait(_RESOLVE_S)
