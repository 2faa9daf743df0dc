"""Where a program listens."""

import socket

from pydantic import Field

from alight.config import Host, Settings

# Each stream has a port of its own, counted from the endpoint's, so that frames never delay control.
BULK, FRAMES = 1, 2  # at the companion, whose datagrams use the endpoint's own port; each camera has one from FRAMES on
STICKS, DISPLAY, ORDERS = 0, 1, 2  # at the base station


def is_own_address(host: str) -> bool:
    """Whether this machine has that address now. It has not while its network is still coming up."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind((host, 0))
        except OSError:
            return False
    return True


class Endpoint(Settings):
    """A host, and the first of the ports that a program listens on."""

    host: Host = "127.0.0.1"
    port: int = Field(ge=1024, le=65532)

    def address(self, stream: int) -> str:
        return f"tcp://{self.host}:{self.port + stream}"


class CompanionEndpoint(Endpoint):
    """Where the companion listens."""

    port: int = Field(5710, ge=1024, le=65532)
