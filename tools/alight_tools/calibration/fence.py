"""Has a technician hold the fence against the real room."""

import sys
from pathlib import Path

from alight_tools.calibration.result import Calibration, prompt
from basestation.config import BaseStationConfig
from basestation.confirmations import Confirmed
from basestation.supervisor.fence_config import FenceConfig


def confirm_fence(config_path: Path) -> Calibration:
    config = BaseStationConfig.load(config_path)
    if "fence" not in config.unconfirmed:
        return Calibration([describe(config.fence)])
    prompt(describe(config.fence))
    prompt("Measure that out. Is all of it clear of walls, nets, pillars and whatever hangs down? Type yes or no.")
    if sys.stdin.readline().strip().lower() not in ("yes", "y"):
        return Calibration(problems=[f"The fence is not confirmed. Correct [fence] in {config_path}, and repeat."])
    return Calibration(settings={"confirmed": {"fence": Confirmed.of(config.mocap, config.fence).fence}})


def describe(fence: FenceConfig) -> str:
    (near, right), (far, left) = fence.corners.min(axis=0), fence.corners.max(axis=0)
    shape = f"a circle {fence.diameter_m:g} m across"
    if fence.polygon_m:
        shape = "a polygon with corners at " + ", ".join(f"({x:g}, {y:g})" for x, y in fence.polygon_m)
    return (
        f"The fence is {shape}, {fence.height_m:g} m high. Keep-out zones: {len(fence.keep_out) or 'none'}.\n"
        f"From mocap.origin_m, the propellers may reach {far:.1f} m away from the pilot, {-near:.1f} m toward them, "
        f"{left:.1f} m to their left and {-right:.1f} m to their right."
    )
