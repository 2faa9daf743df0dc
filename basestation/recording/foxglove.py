"""What lets Foxglove show a recording without plug-ins. Alight itself never reads any of it back."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from foxglove import messages as fox

from alight.every import Every
from alight.geometry import Array, Vector, quaternion_from_euler
from alight.link.frames import unpack
from alight.link.messages import Message, PackedFrame
from alight.rig import Rig
from basestation.messages import Output, Tick

# These are second copies, so they are thinned to keep the file small.
_POSE_PERIOD_S, _COLOR_PERIOD_S, _DEPTH_PERIOD_S = 0.04, 0.1, 0.25


def plain_schema(kind: type[Message]) -> dict[str, Any]:
    """Its JSON schema within what Foxglove parses: no references, unions, tuples or lists of lists."""
    whole = kind.model_json_schema(mode="serialization")

    def plain(schema: dict[str, Any]) -> dict[str, Any] | None:
        if "$ref" in schema:
            return plain(whole["$defs"][schema["$ref"].rpartition("/")[2]])
        if "anyOf" in schema:  # always a type, or null
            return plain(schema["anyOf"][0])
        if schema["type"] == "array":
            items = plain(schema.get("items") or schema["prefixItems"][0])
            return {"type": "array", "items": items} if items and items["type"] != "array" else None
        if schema["type"] == "object":
            fields = {name: plain(field) for name, field in schema.get("properties", {}).items()}
            return {"type": "object", "properties": {name: field for name, field in fields.items() if field}}
        return {"type": schema["type"]}

    return plain(whole) or {}


class Views:
    """Poses and pictures in Foxglove's own schemas."""

    def __init__(self, rig: Rig) -> None:
        self._poses = Every(_POSE_PERIOD_S)
        self._cameras = {camera: (Every(_COLOR_PERIOD_S), Every(_DEPTH_PERIOD_S)) for camera in rig.cameras}
        self._mounts = rig.cameras

    def of(self, tick: Tick, output: Output, stamp_ns: int) -> Iterator[tuple[str, Any]]:
        """Each message, with its topic."""
        stamp = fox.Timestamp(*divmod(stamp_ns, 10**9))
        if (pose := output.pose) and self._poses.due(tick.time):
            yield "/tf", _transform(stamp, "arena", "drone", pose.position, pose.attitude)
            yield "/pose", _pose(stamp, pose.position, pose.attitude)
            if output.assistance and output.assistance.target:
                yield "/target", _pose(stamp, output.assistance.target, (0, 0, 0, 1))
        for camera, frame in tick.frames.items():
            color, depth = self._cameras[camera]
            if color.due(tick.time):
                image = fox.CompressedImage(timestamp=stamp, frame_id=camera, data=frame.color, format="jpeg")
                yield f"/{camera}/color", image
            if depth.due(tick.time):
                yield from self._depth(camera, frame, stamp)

    def _depth(self, camera: str, packed: PackedFrame, stamp: Any) -> Iterator[tuple[str, Any]]:
        if not (frame := unpack(packed)):
            return
        roll, pitch, yaw = np.radians(self._mounts[camera].rotation_deg)
        looking_down = quaternion_from_euler(roll + np.pi, pitch, yaw)
        yield "/tf", _transform(stamp, "drone", camera, self._mounts[camera].position_m, looking_down)
        shared: dict[str, Any] = {
            "timestamp": stamp,
            "frame_id": camera,
            "width": packed.width,
            "height": packed.height,
        }
        data = frame.depth.astype("<u2").tobytes()
        yield f"/{camera}/depth", fox.RawImage(**shared, encoding="16UC1", step=2 * packed.width, data=data)
        fx, fy, cx, cy = packed.depth_lens
        matrices: dict[str, Any] = {
            "K": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
            "R": [1, 0, 0, 0, 1, 0, 0, 0, 1],
            "P": [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0],
        }
        yield f"/{camera}/depth_lens", fox.CameraCalibration(**shared, **matrices)


def _parts(position: Vector, attitude: Array | tuple[float, ...]) -> tuple[Any, Any]:
    return fox.Vector3(**dict(zip("xyz", position, strict=True))), fox.Quaternion(
        **dict(zip("xyzw", attitude, strict=True))
    )


def _transform(stamp: Any, parent: str, child: str, position: Vector, attitude: Array | tuple[float, ...]) -> Any:
    translation, rotation = _parts(position, attitude)
    return fox.FrameTransform(
        timestamp=stamp, parent_frame_id=parent, child_frame_id=child, translation=translation, rotation=rotation
    )


def _pose(stamp: Any, position: Vector, attitude: tuple[float, ...]) -> Any:
    point, turn = _parts(position, attitude)
    return fox.PoseInFrame(timestamp=stamp, frame_id="arena", pose=fox.Pose(position=point, orientation=turn))
