"""Compresses camera frames: depth without loss, colour as JPEG."""

import numpy as np
import simplejpeg
import zstandard

from alight.camera import CameraFrame, Intrinsics
from alight.link.messages import PackedFrame

_JPEG_QUALITY = 75
_MAX_COLOR_PIXELS = 1280 * 720


def pack(frame: CameraFrame, camera: str = "") -> PackedFrame:
    # Differences along rows are small, and their high and low bytes compress best apart.
    steps = frame.depth.astype("<u2")
    steps[:, 1:] -= frame.depth[:, :-1]
    return PackedFrame(
        time=frame.time,
        camera=camera,
        width=frame.depth.shape[1],
        height=frame.depth.shape[0],
        depth=zstandard.compress(steps.view(np.uint8).reshape(-1, 2).T.tobytes(), level=1),
        color=simplejpeg.encode_jpeg(np.ascontiguousarray(frame.color), _JPEG_QUALITY, colorsubsampling="420"),
        depth_lens=frame.depth_intrinsics.as_tuple(),
        color_lens=frame.color_intrinsics.as_tuple(),
    )


def unpack_all(frames: dict[str, PackedFrame]) -> dict[str, CameraFrame | None]:
    return {camera: unpack(packed) for camera, packed in frames.items()}


def unpack(packed: PackedFrame) -> CameraFrame | None:
    """None if the images are damaged, or claim a size that they must not have."""
    try:
        rows, columns, *_ = simplejpeg.decode_jpeg_header(packed.color)
        size = 2 * packed.width * packed.height
        if zstandard.frame_content_size(packed.depth) != size or rows * columns > _MAX_COLOR_PIXELS:
            return None
        low, high = np.frombuffer(zstandard.decompress(packed.depth), np.uint8).reshape(2, packed.height, packed.width)
        depth = np.cumsum(high.astype(np.uint16) << 8 | low, axis=1, dtype=np.uint16)
        color = simplejpeg.decode_jpeg(packed.color)
        return CameraFrame(packed.time, depth, color, Intrinsics(*packed.depth_lens), Intrinsics(*packed.color_lens))
    except (ValueError, KeyError, zstandard.ZstdError):
        return None
