"""All that a report needs of one recording."""

import math
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alight.errors import AlightError
from alight.geometry import Array
from basestation.course.messages import Briefing, Score
from basestation.course.scoring import TIME, Track
from basestation.messages import Output, Vitals
from basestation.recording.reader import Recording

HEALTH = {  # the columns of Flight.health, after time
    "frame_age_ms": "Frame's age",
    "step_ms": "Base station's tick",
    "round_trip_ms": "Link's round trip",
    "pose_gap_ms": "Longest pose gap",
    "pose_rate_hz": "Poses",
    "frame_rate_hz": "Frames, slowest camera",
}
_ROWS_KEPT, _MIN_STRIDE = 3000, 5
_HEALTH_PERIOD_S = 0.5


@dataclass
class Alarm:
    """One kind of alert in one flight."""

    name: str
    text: str
    urgent: bool
    first_s: float
    times: int = 0


@dataclass(frozen=True, eq=False)
class Flight:
    """One recording in brief. Times run from the recording's start, as in `alight replay`."""

    path: Path
    briefing: Briefing
    began_unix_s: float
    truncated: bool
    score: Score | None
    rows: Array  # a Track's, thinned
    health: Array  # NaN where nothing came
    alerts: list[Alarm]  # while armed
    untracked_s: float
    flown_by: str  # "classical", or the models' version
    header_checked: bool  # format 1 had no checksum on its header
    voided: bool = False


def read_flight(path: Path, on_tick: Callable[[float, Output], None] | None = None) -> Flight:
    """`on_tick` is given each tick's time and output, so that the file need be read only once."""
    recording = Recording(path)
    briefing = recording.header.briefing
    stray = briefing.platforms and briefing.target and briefing.target not in briefing.platforms
    if stray and not recording.header_checked:
        raise AlightError(f"{path} has a damaged header: its target is none of its platforms. Use another copy.")
    track = Track()
    began, began_unix_s = math.inf, 0.0
    alerts: dict[str, Alarm] = {}
    health = array("f")
    before: set[str] = set()
    untracked_s = previous = 0.0
    sampled_at = -math.inf
    for output in recording.messages(Output):
        if output.time < began:
            began, began_unix_s = output.time, recording.stamp_s
        now = output.time - began
        track.add(output)
        if on_tick:
            on_tick(now, output)
        if output.armed:
            untracked_s += (now - previous) * (output.pose is None)
            present = [alert for alert in output.alerts if not alert.past]
            for alert in present:
                alarm = alerts.setdefault(alert.name, Alarm(alert.name, alert.text, alert.urgent, now))
                alarm.times += alert.name not in before
            before = {alert.name for alert in present}
            if output.vitals and now - sampled_at >= _HEALTH_PERIOD_S:
                sampled_at = now
                health.extend([now, *_health(output.vitals, len(recording.config.rig.cameras))])
        previous = now
    return Flight(
        path=path,
        briefing=briefing,
        began_unix_s=began_unix_s,
        truncated=recording.truncated,
        score=track.judge(briefing, recording.config.rig),
        rows=_thinned(track.rows, began),
        health=np.array(health, np.float32).reshape(-1, 1 + len(HEALTH)),
        alerts=list(alerts.values()),
        untracked_s=untracked_s,
        flown_by=recording.header.models or "classical",
        header_checked=recording.header_checked,
    )


def _thinned(rows: Array, began: float) -> Array:
    """Counted back from the last row, so that the touchdown is kept."""
    rows[:, TIME] -= began
    stride = max(_MIN_STRIDE, len(rows) // _ROWS_KEPT)
    return rows[::-stride][::-1].astype(np.float32)


def _health(vitals: Vitals, fitted: int) -> list[float]:
    cameras = vitals.cameras.values()
    age_s = max((camera.age_s for camera in cameras), default=None)
    delays = [
        math.nan if s is None else 1000 * s for s in (age_s, vitals.step_s, vitals.round_trip_s, vitals.pose_gap_s)
    ]
    slowest_hz = min(camera.rate_hz for camera in cameras) if len(cameras) == fitted else 0.0
    return [*delays, vitals.pose_rate_hz, slowest_hz]
