"""What the companion needs of a camera."""

from typing import Protocol

from alight.camera import CameraFrame


class CameraError(Exception):
    """The camera has failed. The message says what to do."""


class CameraAbsent(CameraError):
    """It is not there, so no reset can reach it."""

    def __init__(self, serial: str, others: list[str]) -> None:
        self.others, self.finding = others, f"no RealSense has serial {serial} (found: {', '.join(others) or 'none'})"
        super().__init__(f"{self.finding}; check its cable, or run `alight doctor` on the drone")


class Camera(Protocol):
    """A source that can be started again after it fails. One thread uses it."""

    warning: str  # what is wrong although frames come

    def start(self) -> None: ...

    def read(self, timeout_s: float) -> CameraFrame | None:
        """The next new frame, stamped on `time.monotonic`, or None if none came in time."""
        ...

    def stop(self) -> None: ...

    def reset(self) -> bool:
        """Reboot the stopped camera. Returns whether it is of a kind that can be."""
        ...
