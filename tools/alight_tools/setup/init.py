"""Writes a first configuration and keys for both machines."""

from pathlib import Path

from alight.errors import AlightError
from alight.link.keys import write_key_pair

_FILES = {
    "companion.toml": """\
# The drone's service. It needs keys/companion.secret and keys/basestation.public beside this file.

[link]
host = "127.0.0.1"  # this machine's address on the drone's network
port = 5710  # and the next three

[autopilot]
url = "/dev/ttyACM0"  # a serial device, or udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT
baud = 921600
companion_id = 200  # set the autopilot's SYSID_MYGCS to this

# The log lists the serial numbers that are plugged in.
[front]
serial = "000000000001"

[back]
serial = "000000000002"
""",
    "basestation.toml": """\
# The ground service and its cockpit. They need everything in keys/ beside this file, except companion.secret.

mode = "assist"  # or "horizontal" or "manual"
recordings = "recordings"

[link]
host = "127.0.0.1"  # the drone's address
port = 5710

[mocap]
host = "127.0.0.1"  # this machine's address on the Vicon network
port = 51001
object = "drone"  # its name in Tracker, with its origin midway between the feet

[fence]  # about the arena's origin, for the propeller tips
diameter_m = 6.8
height_m = 2.5
""",
}


def init(folder: Path) -> None:
    for name in (*_FILES, "keys"):
        if (folder / name).exists():
            raise AlightError(f"{folder / name} exists, and is never overwritten. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("companion", "basestation", "cockpit"):
        write_key_pair(folder / "keys", name)
    for name, text in _FILES.items():
        (folder / name).write_text(text, "utf-8")
