"""Keeps one camera running and sends its frames. It restarts a camera that fails, and resets one that fails again."""

import math
import threading
import time
from contextlib import suppress
from typing import Self

import numpy as np

from alight.link.frames import pack
from alight.link.sockets import Sender
from companion.cameras.camera import Camera, CameraAbsent, CameraError

STARTING = "it is starting"
_READ_S, _SILENT_S, _RETRY_S, _STOP_S = 0.1, 3.0, 1.0, 2.0
_AGAIN_S = 30.0  # a second failure this soon shows that a restart does not help
_REBOOT_S = 15.0  # a camera that was reset leaves USB for about 6 s


class Streamer:
    """The thread that reads one camera and sends its frames."""

    def __init__(self, name: str, camera: Camera, sender: Sender, reset_first: bool = False) -> None:
        self.problem = STARTING
        self.turns = 0  # stands still while the driver hangs
        self._name, self._camera, self._sender, self._reset_first = name, camera, sender, reset_first
        self._failed_at = self._reset_at = -math.inf
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(timeout=_STOP_S)

    def _run(self) -> None:
        reset = self._reset_first
        while not self._stop.is_set():
            if reset:
                self._reset()
            reset = self._try_to_stream()
            self.turns += 1
            self._stop.wait(_RETRY_S)

    def _try_to_stream(self) -> bool:
        """Returns whether the camera needs a reset."""
        try:
            self._camera.start()
            self._stream()
        except CameraAbsent as error:
            if not self._rebooting():
                self.problem = str(error)
        except CameraError as error:
            self.problem = str(error)  # before stopping it, which can hang
            before, self._failed_at = self._failed_at, time.monotonic()
            return self._failed_at - before < _AGAIN_S and not self._rebooting()
        finally:
            with suppress(CameraError):
                self._camera.stop()
        return False

    def _reset(self) -> None:
        with suppress(CameraError):  # starting it will say what is wrong
            if self._camera.reset():
                self.problem, self._reset_at = "it was reset, and is starting again", time.monotonic()
                self.turns += 1
                self._stop.wait(_RETRY_S)  # it stays listed for a moment

    def _rebooting(self) -> bool:
        return time.monotonic() - self._reset_at < _REBOOT_S

    def _stream(self) -> None:
        last, seen_at = None, time.monotonic()
        while not self._stop.is_set():
            frame = self._camera.read(_READ_S)
            self.turns += 1
            # Real depth always flickers, so an exact repeat is a frozen camera, unless nothing is in range at all.
            if frame and not (last and frame.depth.any() and np.array_equal(frame.depth, last.depth)):
                self.problem = self._camera.warning
                self._sender.send(pack(frame, self._name))
                last, seen_at = frame, time.monotonic()
            elif time.monotonic() - seen_at > _SILENT_S:
                raise CameraError(f"no new frame for {_SILENT_S:.0f} s; restarting it")
