"""A RealSense D435 or D455 through pyrealsense2. No other module imports that library."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from alight.camera import CameraFrame, Intrinsics, decimate
from alight.errors import AlightError
from companion.cameras.camera import CameraAbsent, CameraError
from companion.config import same_serial

try:
    import pyrealsense2 as rs
except ImportError as error:
    raise AlightError(
        f"Cannot load the RealSense library: {error}. Install the `companion` extra and libusb-1.0-0."
    ) from error

RATE_HZ = 30
_SIZES = (424, 240), (480, 270)  # both show the whole view; USB 2 has only the second for depth
_STREAMS = (rs.stream.depth, rs.format.z16), (rs.stream.color, rs.format.rgb8)
_USUAL_LATENCY_S, _MAX_LATENCY_S = 0.03, 0.2
_MAX_COLOR_REPEATS = 3  # a few dropped colour images do no harm


class RealSense:
    """The camera with this serial number in `devices` (by default those plugged in), or a recording, in a loop."""

    def __init__(
        self, serial: str | None = None, recording: Path | None = None, emitter: bool = True, devices: Any = None
    ) -> None:
        self.warning = ""
        self._serial, self._recording, self._emitter, self._devices = serial, recording, emitter, devices
        self._pipeline: Any = None
        self._numbers, self._color_repeats = (-1, -1), 0

    def start(self) -> None:
        try:
            pipeline, config = rs.pipeline(), rs.config()
            if self._recording:
                config.enable_device_from_file(str(self._recording))
            else:
                pipeline.set_device(device := self._find())
                for stream, pixel_format in _STREAMS:
                    config.enable_stream(stream, *_size(device, stream, pixel_format), pixel_format, RATE_HZ)
            device = pipeline.start(config).get_device()
            self._pipeline, self._numbers = pipeline, (-1, -1)
            if not self._recording:
                self._adjust(device)
        except RuntimeError as error:
            raise CameraError(
                f"{self._serial or self._recording} did not start ({error}); check it and its cable"
            ) from error

    def describe(self) -> str:
        """Without starting it, so that it may be streaming to another process."""
        try:
            device = self._find()
            if warning := _usb_warning(device):
                raise CameraError(warning)
            facts = rs.camera_info.name, rs.camera_info.serial_number, rs.camera_info.usb_type_descriptor
            return "{}, serial {}, USB {}".format(*(device.get_info(f) if device.supports(f) else "?" for f in facts))
        except RuntimeError as error:
            raise CameraError(f"the cameras cannot be listed ({error}); run the doctor with sudo") from error

    def _listed(self) -> Iterator[tuple[str, Any]]:
        devices = rs.context().query_devices() if self._devices is None else self._devices
        for index in range(len(devices)):
            # Indexing opens the device, which fails if it is leaving USB. One in recovery mode has no serial.
            with suppress(RuntimeError):
                yield (device := devices[index]).get_info(rs.camera_info.serial_number), device

    def _find(self) -> Any:
        """Starting a serial that is absent would block for 15 s."""
        others = []
        for serial, device in self._listed():
            if same_serial(serial, str(self._serial)):
                return device
            others.append(serial)
        raise CameraAbsent(str(self._serial), others)

    def _adjust(self, device: Any) -> None:
        for sensor in device.query_sensors():
            if sensor.supports(rs.option.emitter_enabled):
                sensor.set_option(rs.option.emitter_enabled, float(self._emitter))
            if sensor.supports(rs.option.auto_exposure_priority):  # or the frame rate drops in dim light
                sensor.set_option(rs.option.auto_exposure_priority, 0.0)
        self.warning = _usb_warning(device)

    def read(self, timeout_s: float) -> CameraFrame | None:
        try:
            arrived, frames = self._pipeline.try_wait_for_frames(int(timeout_s * 1000))
            if not (arrived and (depth := frames.get_depth_frame()) and (color := frames.get_color_frame())):
                return None
            if not (self._recording or self._are_new(depth.get_frame_number(), color.get_frame_number())):
                return None
            units, depth_lens = _decimated(depth)
            pixels, color_lens = _decimated(color)
            millimetres = np.clip(units * np.float32(depth.get_units() * 1000) + 0.5, 0, 65535).astype(np.uint16)
            rgb = pixels[..., ::-1] if color.profile.format() == rs.format.bgr8 else pixels
            return CameraFrame(_capture_time(depth), millimetres, rgb, depth_lens, color_lens)
        except (RuntimeError, ValueError) as error:
            raise CameraError(f"it failed ({error}); check its cable and power") from error

    def _are_new(self, depth_number: int, color_number: int) -> bool:
        """When one stream stops, the library pairs its last image with each new one of the other."""
        (last_depth, last_color), self._numbers = self._numbers, (depth_number, color_number)
        if color_number != last_color:
            self._color_repeats = 0
        elif depth_number != last_depth:
            self._color_repeats += 1
        if self._color_repeats > RATE_HZ:
            raise CameraError("its colour stopped while depth went on; restarting it")
        return depth_number != last_depth and self._color_repeats <= _MAX_COLOR_REPEATS

    def reset(self) -> bool:
        if self._recording:
            return False
        try:
            self._find().hardware_reset()
        except RuntimeError as error:
            raise CameraError(f"it could not be reset ({error}); replug it") from error
        return True

    def stop(self) -> None:
        pipeline, self._pipeline = self._pipeline, None
        try:
            if pipeline:
                pipeline.stop()
        except RuntimeError as error:
            raise CameraError(f"it did not stop ({error}); replug it") from error


def _size(device: Any, stream: Any, pixel_format: Any) -> tuple[int, int]:
    """The first of `_SIZES` that the camera offers."""
    offered = {
        (video.width(), video.height())
        for sensor in device.query_sensors()
        for profile in sensor.get_stream_profiles()
        if (profile.stream_type(), profile.format(), profile.fps()) == (stream, pixel_format, RATE_HZ)
        for video in [profile.as_video_stream_profile()]
    }
    if size := next((size for size in _SIZES if size in offered), None):
        return size
    remedy = _usb_warning(device) or "use a D435 or D455"
    raise CameraError(f"it offers no small {stream.name} image at {RATE_HZ} Hz; {remedy}")


def _usb_warning(device: Any) -> str:
    usb = rs.camera_info.usb_type_descriptor
    return (
        "it is on USB 2; use a USB 3 port and cable"
        if device.supports(usb) and device.get_info(usb).startswith("2")
        else ""
    )


def _decimated(frame: Any) -> tuple[np.ndarray, Intrinsics]:
    """A copy, since the library's own buffers come from a small pool."""
    image, lens = np.asanyarray(frame.get_data()), frame.profile.as_video_stream_profile().get_intrinsics()
    return decimate(image, Intrinsics(lens.fx, lens.fy, lens.ppx, lens.ppy))


def _capture_time(frame: Any) -> float:
    """The camera's stamp follows the wall clock and can step, so it is believed only when it is plausible."""
    age = time.time() - frame.get_timestamp() / 1000
    return time.monotonic() - (age if 0 <= age <= _MAX_LATENCY_S else _USUAL_LATENCY_S)
