"""What the kernel sees of RealSense cameras, to explain one that their library does not list."""

from pathlib import Path
from typing import NamedTuple

DEVICES = Path("/sys/bus/usb/devices")
_INTEL = "8086"
_CAMERAS = "0b07", "0b3a", "0b5c"  # D435, D435i and D455
_RECOVERY = "0adb", "0adc"  # any D400
_DRIVER = "uvcvideo"


class _Camera(NamedTuple):
    port: str
    in_recovery: bool
    has_driver: bool


def why_unlisted(listed: int) -> str:
    """The finding and its remedy, when the library lists this many cameras and a configured one is not among them."""
    cameras = _cameras()
    if port := next((camera.port for camera in cameras if camera.in_recovery), None):
        return f"The camera on USB port {port} is in recovery mode. Load its firmware with `rs-fw-update -r -f FILE`."
    if port := next((camera.port for camera in cameras if not camera.has_driver), None):
        return (
            f"The camera on USB port {port} lacks the kernel's {_DRIVER} driver, which pyrealsense2's V4L2 backend "
            f"needs. Run `sudo modprobe {_DRIVER}`, or install a kernel that has it."
        )
    if len(cameras) > listed:
        return (
            f"USB shows {len(cameras)}, but pyrealsense2's V4L2 backend opens only {listed}. It needs /dev/video*: "
            "run the doctor with sudo. If that does not help, replug the camera."
        )
    if cameras:
        return "USB shows no other. Correct the serial, or check the missing camera's cable and power."
    return "USB shows no D435, D435i or D455. Check the cable, the port and the power."


def _cameras() -> list[_Camera]:
    return [
        _Camera(device.name, product in _RECOVERY, _DRIVER in {d.resolve().name for d in device.glob("*/driver")})
        for device in sorted(DEVICES.glob("*"))
        if _read(device / "idVendor") == _INTEL and (product := _read(device / "idProduct")) in _CAMERAS + _RECOVERY
    ]


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:  # an interface, or a device that has just left
        return ""
