"""A drone that is carried about, and only looks."""

from dataclasses import replace

import numpy as np

from alight.rig import DEFAULT_RIG
from alight_tools.sim.arena import furnish
from alight_tools.sim.cameras import Camera
from alight_tools.sim.solids import Finish
from basestation import Observation
from basestation.assistant.perception import Perception

LEVEL, STILL = np.array([0, 0, 0, 1.0]), np.zeros(3)


class Watcher:
    """A drone that is carried about."""

    def __init__(self, ground_m=0.0, rig=DEFAULT_RIG, **camera):
        self.perception, self.time, self.rng = Perception(rig), 0.0, np.random.default_rng(0)
        self.cameras, self.ground_m = [Camera(mount, **camera) for mount in rig.mounts], ground_m

    def look(self, solids, position, frames=6, floor=Finish.MATT):
        arena, position = replace(furnish(self.rng, list(solids), []), floor_finish=floor), np.array(position, float)
        for _ in range(frames):
            self.time += 0.1
            pair = [camera.capture(arena, self.time, position, LEVEL, self.rng) for camera in self.cameras]
            reported = np.add(position, (0, 0, self.ground_m))
            terrain = self.perception.update(Observation(self.time, reported, STILL, LEVEL, STILL, *pair))
        return terrain
