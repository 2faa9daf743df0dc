"""The rigs that the networks were measured to suit. docs/models.md has the landings behind these limits.

Frames are redrawn from above before the networks see them. So it matters what ground the cameras see together, and
not how many they are or where they sit.
"""

import numpy as np

from alight.camera import DEPTH_FIELD_DEG
from alight.rig import CameraMount, Rig

MAX_FOOT_OFFSET_M = 0.2
MAX_CAMERA_HEIGHT_M = 0.5
_LEVEL = np.array([0.0, 0.0, 0.0, 1.0])
# Ground that some camera must see, in the body frame. Pilots misjudge most along the line of sight.
_MUST_SEE = {
    (0.8, 0.0, -1.4): "0.8 m ahead",
    (-0.8, 0.0, -1.4): "0.8 m behind",
    (0.0, 0.5, -1.4): "0.5 m to the left",
    (0.0, -0.5, -1.4): "0.5 m to the right",
    (0.0, 0.0, -1.4): "under the drone",
    (0.0, 0.0, -0.5): "under the drone",
}


def outside_measured_range(rig: Rig) -> str:
    """How a rig falls outside that range, if it does."""
    if (offset_m := max(rig.foot_offset_m)) > MAX_FOOT_OFFSET_M:
        return f"foot_offset_m is {offset_m:g} (limit {MAX_FOOT_OFFSET_M})"
    for name, mount in rig.cameras.items():
        if (height_m := mount.position_m[2]) > MAX_CAMERA_HEIGHT_M:
            return f"the {name} camera is {height_m:g} m above the feet (limit {MAX_CAMERA_HEIGHT_M})"
    for point, where in _MUST_SEE.items():
        if not any(_sees(mount, point) for mount in rig.mounts):
            return f"from {-point[2]:g} m up, no camera sees the ground {where}; turn one that way if you can"
    return ""


def _sees(mount: CameraMount, point: tuple[float, float, float]) -> bool:
    origin, rotation = mount.in_arena(np.zeros(3), _LEVEL)
    right, down, ahead = (point - origin) @ rotation
    return bool((np.abs([right, down]) <= ahead * np.tan(np.radians(DEPTH_FIELD_DEG) / 2)).all())
