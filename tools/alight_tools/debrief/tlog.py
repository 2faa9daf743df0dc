"""The autopilot's traffic as a telemetry log, which Mission Planner, MAVExplorer and pymavlink open."""

import math
from functools import partial
from pathlib import Path
from typing import IO, Any

from alight.files import Purpose, replacing
from alight_tools.debrief.files import Found, spread
from basestation.messages import Output
from basestation.recording.format import Traffic
from basestation.recording.reader import Recording

_TLOG = Purpose("a telemetry log")  # nothing in one tells ours from a ground station's


def export_tlog(found: Found, out: Path) -> dict[str, Any]:
    with replacing(out, _TLOG, "wb") as file:
        counts = spread(partial(_append, file), found, worth_bytes=math.inf)
    return {"tlog": str(out), "packets": sum(counts), "notes": found.left_out, "refused": found.refused}


def _append(file: IO[bytes], path: Path) -> int:
    """Returns the number of packets. Each follows its Unix time, in microseconds."""
    recording = Recording(path)
    packets = bytearray()  # held back until the whole file has proved sound
    to_unix_s = 0.0
    latest = count = 0
    for message in recording.messages(Output, Traffic):
        if isinstance(message, Output):
            to_unix_s = recording.stamp_s - message.time
        for when, packet in message.packets if isinstance(message, Traffic) else ():
            latest = max(latest, round((when + to_unix_s) * 1e6))  # the clock offset's estimate wavers
            packets += latest.to_bytes(8) + packet
            count += 1
    file.write(packets)
    return count
