"""What the companion needs of a camera."""

from typing import Protocol

from alight.camera import CameraFrame


class CameraError(Exception):
    """The camera is absent or has failed. The message says what to do."""


class Camera(Protocol):
    """A source that can be started again after it fails. One thread uses it."""

    warning: str  # what is wrong although frames come

    def start(self) -> None: ...

    def read(self, timeout_s: float) -> CameraFrame | None:
        """The next new frame, stamped on `time.monotonic`, or None if none came in time."""
        ...

    def stop(self) -> None: ...
