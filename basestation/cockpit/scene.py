"""What the cockpit knows, gathered from the base station's displays."""

import math
from collections import deque

import numpy as np

from alight.geometry import Vector
from alight.link.frames import unpack_all
from basestation.assistant.decision import Mode
from basestation.assistant.observation import Observation
from basestation.assistant.perception import Perception
from basestation.assistant.terrain import Terrain
from basestation.cockpit.coach import Coach
from basestation.cockpit.spot import find_spot
from basestation.config import CoreConfig
from basestation.display import Display

_JUMP_M = 0.05
_MAP_PERIOD_S = 0.09  # the ground seldom changes, so only the drone and the markers move in every frame


class Scene:
    """Keeps a world map of its own, so that drawing one costs the base station nothing."""

    def __init__(self, config: CoreConfig, display: Display) -> None:
        self.config, self.display = config, display
        self.coach, self.spot = Coach(), find_spot(display)
        self._forget()

    def _forget(self) -> None:
        self.perception = Perception(self.config.rig)
        self.trail: deque[Vector] = deque(maxlen=240)
        self.terrain: Terrain | None = None  # None without a pose, or while no view shows it
        self._mapped_at = -math.inf

    def update(self, display: Display) -> None:
        output, tick = display.output, display.tick
        if output.time < self.display.output.time:  # the base station's machine restarted
            self._forget()
        if display.own_estimate and self._frame_moved(display):
            self._forget()
        if output.armed and not self.display.output.armed:
            self.trail.clear()
        self.display, self.spot = display, find_spot(display)
        self.coach.update(display)
        briefing = display.standing.briefing
        if not (output.pose and any(map(briefing.gives_aids, Mode))):
            self.terrain = None
            return
        self.trail.append(output.pose.position)
        if self.terrain and output.time - self._mapped_at < _MAP_PERIOD_S:
            # The pose is still needed, to place the next frames.
            self.perception.synchronizer.update(Observation.at_pose(output.time, output.pose, np.zeros(3), {}))
            return
        observation = Observation.at_pose(output.time, output.pose, np.zeros(3), unpack_all(tick.frames))
        self.terrain, self._mapped_at = self.perception.update(observation), output.time

    def _frame_moved(self, display: Display) -> bool:
        """Without motion capture, the arena is set on the drone whenever it stands disarmed."""
        before, now = self.display.output, display.output
        if before.armed:
            return False
        return now.armed or bool(
            before.pose and now.pose and math.dist(before.pose.position, now.pose.position) > _JUMP_M
        )

    @property
    def ground_m(self) -> float:
        return self.terrain.ground_m if self.terrain else 0.0

    @property
    def marked(self) -> Vector | None:
        """Where it would land or, in manual mode, the assistant's target."""
        output = self.display.output
        if output.choosing:
            return self.spot.point if self.spot else None
        return output.assisting.target if output.assisting and self.display.aids else None
