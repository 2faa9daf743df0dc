"""Has a technician hold the fence against the real room."""

import sys
from pathlib import Path

from alight_tools.calibration.result import Calibration, prompt
from basestation.config import BaseStationConfig
from basestation.confirmations import Confirmed
from basestation.supervisor.fence import Fence
from basestation.supervisor.region import Point

_FROM_ORIGIN = "Places are in metres from mocap.origin_m: x away from the pilot, and y to their left."
_FROM_TAKE_OFF = (
    "Places are in metres from where the drone stands at each take-off: x along its nose, and y to its left. "
    "The fence drifts with the autopilot's estimate, so leave spare room outside it."
)


def confirm_fence(config_path: Path) -> Calibration:
    config = BaseStationConfig.load(config_path)
    Fence(config.fence, config.rig)  # refuses one that leaves no room to fly
    if "fence" not in config.unconfirmed:
        return Calibration([describe(config)])
    prompt(describe(config))
    prompt("Measure that out. Is all of it clear of walls, nets, pillars and whatever hangs down? Type yes or no.")
    if sys.stdin.readline().strip().lower() not in ("yes", "y"):
        return Calibration(problems=[f"The fence is not confirmed. Correct [fence] in {config_path}, and repeat."])
    return Calibration(settings={"confirmed": {"fence": Confirmed.of(config.mocap, config.fence).fence}})


def describe(config: BaseStationConfig) -> str:
    fence = config.fence
    (near, right), (far, left) = fence.corners.min(axis=0), fence.corners.max(axis=0)
    lines = [
        _FROM_TAKE_OFF if config.own_estimate else _FROM_ORIGIN,
        f"The fence is {_shape(fence.polygon_m, (0, 0), fence.diameter_m)}. It is {fence.height_m:g} m high.",
        f"The propellers may reach from x = {near:.1f} to {far:.1f}, and from y = {right:.1f} to {left:.1f}.",
        *(f"They keep out of {_shape(zone.polygon_m, zone.centre_m, zone.diameter_m)}." for zone in fence.keep_out),
    ]
    return "\n".join(lines)


def _shape(polygon: list[Point] | None, centre: Point | None, diameter_m: float | None) -> str:
    if polygon:
        return f"a polygon with corners at {', '.join(map(str, polygon))}"
    return f"a circle {diameter_m:g} m across, about {centre}"
