"""The autopilot's traffic as a telemetry log, which Mission Planner, MAVExplorer and pymavlink open."""

import math
from functools import partial
from pathlib import Path
from typing import IO, Any

from alight_tools.debrief.files import spread
from alight_tools.output import replacing
from basestation.messages import Output
from basestation.recording.format import Traffic
from basestation.recording.reader import Recording


def export_tlog(paths: list[Path], out: Path) -> dict[str, Any]:
    with replacing(out, "wb") as file:
        counts, refused = spread(partial(_append, file), paths, worth_bytes=math.inf)
    return {"tlog": str(out), "packets": sum(counts), "refused": refused}


def _append(file: IO[bytes], path: Path) -> int:
    """Returns the number of packets. Each follows its Unix time, in microseconds."""
    recording, to_unix_s, latest, count = Recording(path), 0.0, 0, 0
    for message in recording.messages(Output, Traffic):
        if isinstance(message, Output):
            to_unix_s = recording.stamp_s - message.time
        for when, packet in message.packets if isinstance(message, Traffic) else ():
            latest = max(latest, round((when + to_unix_s) * 1e6))  # the clock offset's estimate wavers
            count += bool(file.write(latest.to_bytes(8) + packet))
    return count
