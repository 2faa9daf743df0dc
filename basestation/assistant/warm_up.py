"""Compiles the assistant's kernels before a flight needs them."""

from functools import cache

import numpy as np

from alight.camera import MIN_HEIGHT, MIN_WIDTH, CameraFrame, Intrinsics
from alight.rig import DEFAULT_RIG
from basestation.assistant.observation import Observation
from basestation.assistant.perception import Perception
from basestation.assistant.terrain import Caution
from basestation.assistant.views import ground_views


@cache
def warm_up() -> None:
    """Takes seconds once after installing, and a fraction of one from then on. Otherwise the first descent would."""
    position, still, attitude = np.array([0.0, 0.0, 1.0]), np.zeros(3), np.array([0.0, 0.0, 0.0, 1.0])
    lens = Intrinsics.from_field_of_view(MIN_WIDTH, MIN_HEIGHT, 87, 58)
    depth, color = np.full((MIN_HEIGHT, MIN_WIDTH), 1000, np.uint16), np.zeros((MIN_HEIGHT, MIN_WIDTH, 3), np.uint8)
    depth[:20] = 0  # a dark patch has kernels of its own
    frame, perception = CameraFrame(0.0, depth, color, lens, lens), Perception(DEFAULT_RIG)
    terrain = perception.update(Observation(0.0, position, still, attitude, still, frame, frame))
    ground_views([perception.synchronizer.clouds], position[None])
    perception.world_map.rehearse()
    terrain.below()
    terrain.safe_cells()
    terrain.disturbed(position)
    terrain.nearest_firm(position, 0.1, 0.1)
    terrain.lowest_flight(position, position)
    terrain.shortfall(np.ones((2, 2)), 1.0, Caution.FEARED)
