"""A UDP socket for what is sent, or broadcast, to one of this machine's addresses."""

import ipaddress
import socket
import struct
from collections.abc import Iterator

from alight.errors import AlightError
from alight.link.endpoint import is_own_address

_ANY = "0.0.0.0"
_IP_PKTINFO = 8  # Linux's; Python names it only from 3.12
_PKTINFO = struct.Struct("i4s4s")  # the interface, our address toward the sender, and the address that was sent to
_READS, _MAX_BYTES = 256, 2048


class Listener:
    """A socket that is bound to an address gets no broadcasts, and cannot be made before that address is up. So, except
    on loopback, this binds to all of them, and drops what came to another."""

    def __init__(self, host: str, port: int) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self.other_address = ""  # of this machine, at which the last datagram came if it was dropped
        try:
            self._address = socket.gethostbyname(host)
            if ipaddress.ip_address(self._address).is_loopback or self._address == _ANY:
                self.socket.bind((self._address, port))
            else:
                self.socket.setsockopt(socket.IPPROTO_IP, _IP_PKTINFO, 1)
                self.socket.bind((_ANY, port))
        except OSError as error:
            self.socket.close()
            raise AlightError(
                f"Cannot listen for Vicon on {host}:{port}: {error.strerror}. "
                "mocap.host must be an address of this machine, and the port must be free."
            ) from error

    def receive(self) -> Iterator[bytes]:
        """What has arrived, without waiting."""
        for _ in range(_READS):
            try:
                datagram, details, *_ = self.socket.recvmsg(_MAX_BYTES, socket.CMSG_SPACE(_PKTINFO.size))
            except BlockingIOError:
                return
            reached = [*map(socket.inet_ntoa, _PKTINFO.unpack(details[0][2])[1:])] if details else [self._address]
            self.other_address = "" if self._address in reached else reached[0]
            if not self.other_address:
                yield datagram

    def address_is_up(self) -> bool:
        return is_own_address(self._address)
