"""A MAVLink 2 connection that survives its device coming and going."""

import contextlib
import io
import logging
import time
from collections import deque
from typing import Any

from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.errors import AlightError
from alight.every import Every
from companion.autopilot.serial_line import SerialLine
from companion.config import AutopilotConfig

log = logging.getLogger(__name__)
_READS = 64  # at a time, so that a flood cannot starve the watchdog
_TRAFFIC_KEPT = 2000


class Connection:
    """Use it from one thread. The dialect is our own instance, so that
    neither the MAVLINK20 variable nor a stray version 1 packet can change it."""

    def __init__(self, config: AutopilotConfig) -> None:
        self.mav = mavlink.MAVLink(self, config.companion_id, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self.mav.robust_parsing = True
        self.traffic: deque[tuple[float, bytes]] = deque(maxlen=_TRAFFIC_KEPT)
        self._config, self._reopen = config, Every(1.0)
        try:
            self._transport: Any = self._open()
        except (OSError, OverflowError) as error:
            raise AlightError(
                f"Cannot open the autopilot at {config.url}: {error}. Check its cable, and autopilot.url."
            ) from error

    def _open(self) -> Any:
        url = self._config.url
        with contextlib.redirect_stdout(io.StringIO()):  # pymavlink prints its retries
            if url.startswith("tcp:"):
                transport = mavutil.mavtcp(url.removeprefix("tcp:"), retries=0)
                transport.handle_eof = transport.handle_disconnect = _hung_up
                return transport
            if url.startswith("udp"):
                return mavutil.mavlink_connection(url)
            return SerialLine(url, self._config.baud)

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None

    def write(self, packet: bytes) -> None:
        try:
            if self._transport:
                self._transport.write(packet)
                self.traffic.append((time.monotonic(), bytes(packet)))
        except OSError as error:
            self._lose(error)

    def _lose(self, error: OSError) -> None:
        if self._transport:
            log.warning("lost the autopilot's line (%s); reopening it", error)
        self.close()

    def read(self) -> list[Any]:
        """The messages that have arrived, from every system on the line."""
        now, messages = time.monotonic(), []
        try:
            if not self._transport and self._reopen.due(now):
                self._transport = self._open()
            for _ in range(_READS):
                if not (self._transport and (data := self._transport.recv(4096))):
                    break
                messages += [m for m in self.mav.parse_buffer(data) or () if m.get_msgId() >= 0]
        except OSError as error:
            self._lose(error)
        self.traffic.extend((now, bytes(message.get_msgbuf())) for message in messages)
        return messages


def _hung_up() -> None:
    raise ConnectionResetError("the other end closed it")
