"""What the cockpit knows, gathered from the base station's messages."""

from collections import deque

import numpy as np

from alight.camera import CameraFrame
from alight.geometry import Vector
from alight.link.frames import unpack
from basestation.assistant.height_map import HeightMap
from basestation.assistant.observation import Observation
from basestation.assistant.senses import FRAME_LIFE_S, Senses
from basestation.config import CoreConfig
from basestation.messages import Display, Output


class Scene:
    """Keeps a height map of its own, so that drawing one costs the base station nothing."""

    def __init__(self, config: CoreConfig) -> None:
        self.config, self.height_map = config, HeightMap()
        self.output: Output | None = None
        self.frames: list[CameraFrame | None] = [None, None]
        self.trail: deque[Vector] = deque(maxlen=240)
        self._senses = Senses(config.rig)

    def update(self, display: Display) -> None:
        self.output = output = display.output
        fresh = [f if f and output.time - f.time < FRAME_LIFE_S else None for f in (display.front, display.back)]
        self.frames = front, back = [unpack(frame) if frame else None for frame in fresh]
        if pose := output.command.pose:
            self.trail.append(pose.position)
            for cloud in self._senses.update(Observation.at_pose(output.time, pose, np.zeros(3), front, back)):
                self.height_map.add(cloud)
