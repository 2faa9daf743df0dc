"""What the cockpit knows, gathered from the base station's displays."""

from collections import deque

import numpy as np

from alight.geometry import Array, Vector
from alight.link.frames import unpack
from basestation.assistant.decision import Mode
from basestation.assistant.observation import Observation
from basestation.assistant.parameters import DESCENDING_MPS
from basestation.assistant.perception import Perception
from basestation.assistant.terrain import Terrain
from basestation.config import CoreConfig
from basestation.display import Display
from basestation.messages import Phase
from basestation.stopping import Stopping

_LONGEST_GLIDE_S = 3.0


class Scene:
    """Keeps a world map of its own, so that drawing one costs the base station nothing."""

    def __init__(self, config: CoreConfig, display: Display) -> None:
        self.config, self.display = config, display
        self._forget()

    def _forget(self) -> None:
        self.perception = Perception(self.config.rig)
        self.trail: deque[Vector] = deque(maxlen=240)
        self.terrain: Terrain | None = None  # None without tracking

    def update(self, display: Display) -> None:
        output, tick = display.output, display.tick
        if output.time < self.display.output.time:  # the base station's machine restarted
            self._forget()
        if output.armed and not self.display.output.armed:
            self.trail.clear()
        self.display, self.terrain = display, None
        if pose := output.command.pose:
            self.trail.append(pose.position)
            front, back = (unpack(frame) if frame else None for frame in (tick.front, tick.back))
            self.terrain = self.perception.update(Observation.at_pose(output.time, pose, np.zeros(3), front, back))

    @property
    def ground_m(self) -> float:
        return self.terrain.ground_m if self.terrain else 0.0

    @property
    def chosen(self) -> Vector | None:
        """Where the assistant is landing or, in manual mode, would."""
        return self.display.output.assistance.target if self.display.output.assistance else None

    def touchdown(self) -> Array | None:
        """Where the feet will come down if the pilot goes on as they are, or descends now."""
        output = self.display.output
        if not ((pose := output.command.pose) and output.assistance):
            return None
        sinking = -output.command.velocity[2]
        steered = output.phase is Phase.FLYING and output.mode is not Mode.MANUAL and output.stick[2] < -DESCENDING_MPS
        if self.chosen and (steered or output.phase is Phase.LAND):
            return np.array(self.chosen)
        if sinking <= DESCENDING_MPS:
            return Stopping(self.config.fence.coasting_s).rest(np.array(pose.position), np.array(pose.velocity))
        ahead_s = min((pose.position[2] - output.assistance.ground_m) / sinking, _LONGEST_GLIDE_S)
        return np.add(pose.position, np.multiply(pose.velocity, max(ahead_s, 0.0)))
