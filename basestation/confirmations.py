"""What a technician has vouched for. Each code sums up the settings that they saw, so any change to those voids it."""

import hashlib
import json

from alight.config import Settings
from basestation.messages import Confirmation
from basestation.mocap.config import MocapConfig
from basestation.supervisor.fence_config import FenceConfig


class Confirmed(Settings):
    """The [confirmed] table, which `alight calibrate axes` and `alight calibrate fence` write."""

    heading: str = ""
    fence: str = ""

    @staticmethod
    def of(mocap: MocapConfig, fence: FenceConfig) -> "Confirmed":
        """The codes that vouch for these settings. Stored files hold them, so this recipe must not change."""
        frame = mocap.system, mocap.axes, mocap.heading_deg, mocap.scale
        zones = [(zone.centre_m, zone.diameter_m, zone.polygon_m) for zone in fence.keep_out]
        return Confirmed(
            heading=_code(*frame, mocap.object, mocap.marker_heading_deg),
            fence=_code(*frame, mocap.origin_m, fence.diameter_m, fence.height_m, fence.polygon_m, zones),
        )

    def missing(self, mocap: MocapConfig, fence: FenceConfig) -> list[Confirmation]:
        wanted = self.of(mocap, fence)
        # Without motion capture the heading is the autopilot's own, so there is nothing to prove it against.
        needed: tuple[Confirmation, ...] = ("fence",) if mocap.system == "none" else ("heading", "fence")
        return [name for name in needed if getattr(self, name) != getattr(wanted, name)]


def _code(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:8]
