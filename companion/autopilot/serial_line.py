"""A serial port whose writes never wait."""

import contextlib
import os
import termios
import time

import serial

_STALE_S = 0.2
_PADDING = bytes(280)  # the longest MAVLink packet


class SerialLine:
    """What has not left within a moment is thrown away, since a late setpoint is worse than none.

    That may cut a packet short, so padding follows, for the far end to finish it with and reject it.
    """

    def __init__(self, device: str, baud: int) -> None:
        self._port = serial.Serial(device, baud, timeout=0)
        self._unsent, self._clear_at = bytearray(), time.monotonic()

    def recv(self, size: int) -> bytes:
        self.write(b"")
        return self._port.read(size)

    def write(self, packet: bytes) -> None:
        now = time.monotonic()
        if not (self._unsent or self._port.out_waiting):
            self._clear_at = now
        elif now - self._clear_at > _STALE_S:
            self._discard()
            self._unsent, self._clear_at = bytearray(_PADDING), now
        self._unsent += packet
        if self._unsent:
            with contextlib.suppress(BlockingIOError):  # pyserial's own write spins until there is room
                del self._unsent[: os.write(self._port.fileno(), self._unsent)]

    def close(self) -> None:
        with contextlib.suppress(OSError):
            deadline = time.monotonic() + _STALE_S / 4
            while self._port.out_waiting and time.monotonic() < deadline:
                time.sleep(0.005)
            if self._port.out_waiting:
                self._discard()  # or closing would wait half a minute for it
        self._port.close()

    def _discard(self) -> None:
        with contextlib.suppress(termios.error):  # unplugged, which the next read reports
            self._port.reset_output_buffer()
