"""Compiles the assistant's kernels before a flight needs them."""

from functools import cache

import numpy as np

from alight.camera import MIN_HEIGHT, MIN_WIDTH, CameraFrame, Intrinsics
from alight.rig import DEFAULT_RIG
from basestation.assistant.cloud import place
from basestation.assistant.height_map import HeightMap
from basestation.assistant.terrain import Terrain
from basestation.assistant.views import ground_views


@cache
def warm_up() -> None:
    """Takes seconds once after installing, and a fraction of one from then on. Otherwise the first descent would."""
    position, attitude = np.array([0.0, 0.0, 1.0]), np.array([0.0, 0.0, 0.0, 1.0])
    lens = Intrinsics.from_field_of_view(MIN_WIDTH, MIN_HEIGHT, 87, 58)
    depth, color = np.full((MIN_HEIGHT, MIN_WIDTH), 1000, np.uint16), np.zeros((MIN_HEIGHT, MIN_WIDTH, 3), np.uint8)
    cloud, height_map = (
        place(CameraFrame(0.0, depth, color, lens, lens), DEFAULT_RIG.front, position, attitude),
        HeightMap(),
    )
    ground_views([[cloud, None]], position[None])
    height_map.add(cloud)
    terrain = Terrain(height_map, DEFAULT_RIG, position, attitude)
    terrain.platforms()
    terrain.footing(position)
    terrain.safe_cells()
