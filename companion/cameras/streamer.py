"""Keeps one camera running and sends its frames, apart from control and from the other camera."""

import threading
import time
from typing import Self

import numpy as np

from alight.link.frames import pack
from alight.link.sockets import Sender
from companion.cameras.camera import Camera, CameraError

_READ_S, _SILENT_S, _RETRY_S = 0.1, 3.0, 1.0


class Streamer:
    def __init__(self, camera: Camera, sender: Sender) -> None:
        self.problem = ""
        self._camera, self._sender = camera, sender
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
        self._thread.join(timeout=5)

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                try:
                    self._camera.start()
                    self._stream()
                finally:
                    self._camera.stop()
            except CameraError as error:
                self.problem = str(error)
                self._stop.wait(_RETRY_S)

    def _stream(self) -> None:
        last, seen_at = None, time.monotonic()
        while not self._stop.is_set():
            frame = self._camera.read(_READ_S)
            # Real depth always flickers, so an exact repeat is a frozen camera, unless nothing is in range at all.
            if frame and not (last and frame.depth.any() and np.array_equal(frame.depth, last.depth)):
                self._sender.send(pack(frame))
                last, seen_at = frame, time.monotonic()
                self.problem = self._camera.warning
            elif time.monotonic() - seen_at > _SILENT_S:
                raise CameraError(f"no new frame for {_SILENT_S:.0f} s; restarting it")
