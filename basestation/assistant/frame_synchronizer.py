"""Places each frame where the drone was when it was captured."""

import math
from bisect import bisect
from collections import deque

from alight.geometry import Array
from alight.rig import Rig
from basestation.assistant.cloud import Cloud, place
from basestation.assistant.observation import Observation

FRAME_LIFE_S = 0.6  # a camera with nothing newer is silent
_CLOCK_SLACK_S = 0.05  # a frame may seem this far in the future, since its time is an estimate
_MIN_POINTS = 100  # a small platform from 2 m up, on a floor that gives no depth


class FrameSynchronizer:
    """Keeps the recent poses, and each camera's newest frame as a cloud."""

    def __init__(self, rig: Rig) -> None:
        self.clouds: list[Cloud | None] = [None] * len(rig.cameras)  # each camera's newest, while it is fresh
        self._mounts = rig.cameras
        self._poses: deque[tuple[float, Array, Array, Array]] = deque(maxlen=1024)
        self._newest = [-math.inf] * len(rig.cameras)

    @property
    def blind(self) -> bool:
        return not any(self.clouds)

    @property
    def position(self) -> Array:
        """The latest, in the frame of the clouds."""
        return self._poses[-1][1]

    def update(self, observation: Observation) -> dict[int, Cloud]:
        """Take in an observation, and return the clouds that are new, by camera."""
        now, frames, new = observation.time, observation.frames, {}
        if unknown := frames.keys() - self._mounts.keys():
            raise ValueError(f"the rig has no camera named {min(unknown)!r}: use {' or '.join(self._mounts)}")
        self._poses.append((now, observation.position, observation.velocity, observation.attitude))
        while len(self._poses) > 2 and self._poses[1][0] < now - FRAME_LIFE_S:
            self._poses.popleft()
        for camera, (name, mount) in enumerate(self._mounts.items()):
            frame = frames.get(name)
            if frame and max(self._newest[camera], now - FRAME_LIFE_S) < frame.time < now + _CLOCK_SLACK_S:
                self._newest[camera] = frame.time
                cloud = place(frame, mount, *self._pose_at(frame.time - mount.delay_s))
                if len(cloud.points) >= _MIN_POINTS:
                    self.clouds[camera] = new[camera] = cloud
            if (held := self.clouds[camera]) and held.frame.time < now - FRAME_LIFE_S:
                self.clouds[camera] = None
        return new

    def _pose_at(self, time: float) -> tuple[Array, Array]:
        after = bisect(self._poses, time, key=lambda pose: pose[0])
        then, position, velocity, attitude = self._poses[max(after - 1, 0)]
        if not 0 < after < len(self._poses):
            return position + velocity * (time - then), attitude
        next_time, next_position, _, next_attitude = self._poses[after]
        share = (time - then) / (next_time - then)
        nearer_twin = next_attitude if next_attitude @ attitude >= 0 else -next_attitude  # q and -q are one rotation
        return position + (next_position - position) * share, attitude + (nearer_twin - attitude) * share
