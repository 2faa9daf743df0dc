"""Measures the last few seconds of every input, for preflight, the cockpit, the doctor and reports."""

import statistics
from collections import defaultdict, deque

import numpy as np

from alight.every import Every
from alight.link.frames import unpack
from alight.link.messages import PackedFrame, Pose
from alight.rig import CameraMount, Rig
from basestation.assistant.cloud import place
from basestation.messages import TICK_S, CameraVitals, Tick, Vitals

WINDOW_S = 2.0
_PERIOD_S = 0.5
_MIN_POINTS = 500


class VitalsMeter:
    """Takes in each tick, and sums up the latest ones as Vitals."""

    def __init__(self, rig: Rig) -> None:
        self._mounts, self._refresh = rig.cameras, Every(_PERIOD_S)
        self._series: dict[str, deque[tuple[float, float]]] = defaultdict(deque)
        self._frames: dict[str, tuple[PackedFrame, Pose | None]] = {}

    def add(self, tick: Tick, pose: Pose | None, step_s: float, round_trips_s: list[float]) -> None:
        values = [("step", step_s), *(("link", each) for each in round_trips_s)]
        values += [("pose", sample.time) for sample in tick.samples]
        if tick.telemetry and (estimate := tick.telemetry.estimate):
            values.append(("pose", estimate.time))
        for camera, frame in tick.frames.items():
            self._frames[camera] = frame, pose
            values.append((f"{camera} camera", tick.time - frame.time))
        for name, value in values:
            self._series[name].append((tick.time, value))

    def due(self, now: float) -> bool:
        return self._refresh.due(now)

    def measure(
        self, now: float, clock_offset_s: float | None, objects: list[str], tracking_problem: str, free_mb: int | None
    ) -> Vitals:
        poses = sorted(self._recent("pose", now))
        return Vitals(
            round_trip_s=_median(self._recent("link", now)),
            clock_offset_s=clock_offset_s,
            pose_rate_hz=self._rate_hz("pose", now),
            pose_gap_s=float(np.diff(poses).max()) if len(poses) > 1 else None,
            objects=objects,
            tracking_problem=tracking_problem,
            cameras={name: camera for name in self._mounts if (camera := self._camera(name, now))},
            step_s=_median(self._recent("step", now)),
            free_mb=free_mb,
        )

    def _recent(self, name: str, now: float) -> list[float]:
        series = self._series[name]
        while series and series[0][0] < now - WINDOW_S:
            series.popleft()
        return [value for _, value in series]

    def _rate_hz(self, name: str, now: float) -> float:
        """Since the first in the window, so that a stream that has just begun does not seem slow."""
        series = self._series[name]
        return len(series) / (now - series[0][0] + TICK_S) if series else 0.0

    def _camera(self, name: str, now: float) -> CameraVitals | None:
        series = f"{name} camera"
        if not (ages := self._recent(series, now)):
            return None
        fill, ground_m = _look(*self._frames[name], self._mounts[name])
        return CameraVitals(
            rate_hz=self._rate_hz(series, now), age_s=statistics.median(ages), fill=fill, ground_m=ground_m
        )


def _median(values: list[float]) -> float | None:
    return statistics.median(values) if values else None


def _look(packed: PackedFrame, pose: Pose | None, mount: CameraMount) -> tuple[float, float | None]:
    """The share of pixels with a depth, and the height of the lowest ground that much of the picture shows."""
    if not (frame := unpack(packed)):
        return 0.0, None
    points = place(frame, mount, np.array(pose.position), np.array(pose.attitude)).points if pose else np.empty(0)
    ground_m = float(np.percentile(points[::8, 2], 25)) if len(points) > _MIN_POINTS else None
    return np.count_nonzero(frame.depth) / frame.depth.size, ground_m
