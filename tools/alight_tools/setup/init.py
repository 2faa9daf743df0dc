"""Writes a first configuration and keys for both machines."""

import math
from collections.abc import Sequence
from pathlib import Path
from string import Template

from pydantic import TypeAdapter, ValidationError

from alight.config import Host, describe
from alight.errors import AlightError
from alight.link.messages import PositionSource
from alight.rig import DEFAULT_RIG, MAX_CAMERAS, CameraName
from alight_tools.setup.site_folder import write_site
from companion.config import Origin

_RING_M, _, _HEIGHT_M = DEFAULT_RIG.mounts[0].position_m  # where cameras are first taken to be
_BEARINGS_DEG = {"front": 0, "left": 90, "back": 180, "right": 270}

_MOTION_CAPTURE = """\
# `alight calibrate axes` adds the axes, the heading and the markers' offset.
[mocap]
system = "udp"  # Tracker's UDP object stream; or "vicon" (DataStream), "optitrack", "qualisys", "vrpn"
host = "{vicon}"  # with "udp", this machine's address on the Vicon network; otherwise the server's
object = "drone"  # its name in Tracker
origin_m = [0.0, 0.0, 0.0]  # the middle of the floor, in the tracking system's frame

# About that origin, for the propeller tips. Keep it inside the nets and the truss."""
_OWN_ESTIMATE = """\
[mocap]
system = "none"  # the pose is the autopilot's own estimate; companion.toml says what that comes from

# About the spot where the drone takes off, with x along its nose, for the propeller tips.
# The fence drifts with the estimate, so leave clear space beyond it."""
_AUTOPILOT_HEIGHT = "height_m = 0.15  # of the autopilot over the feet; measure it\n"
_CAMERA = """\
[cameras.{name}]
serial = "{number:012}"
emitter = true  # the infrared projector
"""
_MOUNT = """
[rig.cameras.{name}]
position_m = [{x}, {y}, {z}]  # a guess; measure it forward, left and up from midway between the feet
rotation_deg = [0.0, 0.0, 0.0]  # roll, pitch and yaw from looking straight down with image right forward
"""


def init(
    folder: Path,
    drone: str = "127.0.0.1",
    vicon: str = "127.0.0.1",
    position: PositionSource = "mocap",
    origin: str | None = None,
    cameras: Sequence[str] = (),
) -> None:
    """Without `cameras`, the drone has the default rig's."""
    if len(cameras) > MAX_CAMERAS or len(set(cameras)) < len(cameras):
        raise AlightError(f"Give --camera up to {MAX_CAMERAS} times, each time with another name.")
    try:
        TypeAdapter(dict[str, Host]).validate_python({"--drone": drone, "--vicon": vicon})
        TypeAdapter(dict[str, Sequence[CameraName]]).validate_python({"--camera": cameras})
        origin_line = _origin_line(position, origin)
    except ValidationError as error:
        raise AlightError(f"{describe(error)}. Correct it and try again.") from error
    names = cameras or DEFAULT_RIG.cameras
    parts = {
        "drone": drone,
        "position": position,
        "own_estimate": "" if position == "mocap" else _AUTOPILOT_HEIGHT + origin_line,
        "tracking": _MOTION_CAPTURE.format(vicon=vicon) if position == "mocap" else _OWN_ESTIMATE,
        "cameras": "\n".join(_CAMERA.format(name=name, number=number) for number, name in enumerate(names, 1)),
        "mounts": _mounts(cameras),
    }
    companion, basestation = (
        Template(Path(__file__).with_name(name).read_text("utf-8")).substitute(parts)
        for name in ("companion.toml", "basestation.toml")
    )
    write_site(folder, companion, basestation)


def _origin_line(position: PositionSource, origin: str | None) -> str:
    if position != "flow":
        if origin:
            raise AlightError("--origin is used only with --position flow. Leave it out.")
        return ""
    degrees = (origin or "").split(",")
    if len(degrees) != 2:
        raise AlightError(
            "With flow, the autopilot checks its compass against the place where you fly. Give that place in degrees "
            "north and east, with decimal points, such as --origin=-37.91,145.13. The nearest town is close enough."
        )
    place = Origin.model_validate({"latitude_deg": degrees[0], "longitude_deg": degrees[1]})
    return (
        f"origin = {{ latitude_deg = {place.latitude_deg}, longitude_deg = {place.longitude_deg} }}"
        "  # where you fly, for the compass\n"
    )


def _mounts(names: Sequence[str]) -> str:
    """One camera is in the middle. Several stand in a ring: where their names say, or else evenly from the nose."""
    radius_m = _RING_M if len(names) > 1 else 0.0
    by_name = set(names) <= set(_BEARINGS_DEG)
    tables = []
    for index, name in enumerate(names):
        bearing = math.radians(_BEARINGS_DEG[name] if by_name else 360 * index / len(names))
        x, y = (round(radius_m * share, 3) + 0.0 for share in (math.cos(bearing), math.sin(bearing)))  # never -0.0
        tables.append(_MOUNT.format(name=name, x=x, y=y, z=_HEIGHT_M))
    return "".join(tables)
