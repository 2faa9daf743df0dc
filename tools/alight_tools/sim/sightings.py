"""What the cameras had in view, and whether that was early enough to stop. All of it is the simulator's truth."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alight.geometry import Array, planar_norm
from alight.rig import Rig
from alight_tools.sim import solids as s
from alight_tools.sim.cameras import Camera
from alight_tools.sim.vehicle import AxisResponse, Response

_MIN_PIXELS = 4
_BERTH_M = 0.15
_TELLING_HEIGHT_M = 0.15  # lower down, a tall thing could be taken for something to fly over
_TOP_TOLERANCE_M = 0.005


class Exposure(NamedTuple):
    """The moment at which a pair of frames was captured, and the one at which it was delivered."""

    captured_at: float
    solids: Array
    pose: tuple[Array, Array]  # position and attitude, at capture
    cameras: Sequence[Camera]  # those whose frames arrived
    position: Array  # at delivery
    velocity: Array  # at delivery

    def shows(self, parts: Array) -> bool:
        """Whether a few depth pixels fall on these solids' top, or well above their base. Holes count too."""
        base, top = self.solids[parts, s.BASE].min(), self.solids[parts, s.HEIGHT].max()
        telling = min(base + _TELLING_HEIGHT_M, top - _TOP_TOLERANCE_M)
        views = (camera.true_view(self.solids, *self.pose) for camera in self.cameras)
        return any(np.count_nonzero(np.isin(hit, parts) & (height >= telling)) >= _MIN_PIXELS for hit, height in views)


def seen_in_time(exposures: Sequence[Exposure], parts: Array, struck_at: Array, response: Response, rig: Rig) -> bool:
    """Whether any frame showed these solids in the way while the drone could still stop short of where it struck."""
    x, y, z = struck_at
    for exposure in reversed(exposures):
        if s.clearance(exposure.solids[parts], x, y, rig.propeller_reach_m, z, z + rig.propeller_height_m) > _BERTH_M:
            continue  # they had not come near that place yet
        sideways = stopping_distance(planar_norm(exposure.velocity), response.horizontal)
        vertical = stopping_distance(abs(exposure.velocity[2]), response.vertical)
        if math.hypot(sideways, vertical) < math.dist(exposure.position, struck_at) and exposure.shows(parts):
            return True
    return False


def stopping_distance(speed: float, axis: AxisResponse) -> float:
    """How far the true vehicle coasts once told to stop. The assistant's more cautious model is not used."""
    shaping_s = max(axis.acceleration / axis.jerk, speed / (2 * axis.acceleration))
    return speed * (axis.delay_s + axis.lag_s + shaping_s)
