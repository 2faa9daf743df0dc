"""RealSense software devices, which the real driver cannot tell from cameras."""

import itertools
import time
from collections import deque

import numpy as np
import pyrealsense2 as rs

from companion.cameras.realsense import SIZE, RealSense
from companion.cameras.remote import RemoteCamera

_LENS = (210, 210, 213, 120)


class SoftwareCamera:
    def __init__(self, serial, range_units, usb="3.2", lenses=(_LENS, _LENS)):
        self.device, self._range, self._numbers = rs.software_device(), range_units, itertools.count(1)
        self._kept = deque(maxlen=100)
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.device.register_info(rs.camera_info.usb_type_descriptor, usb)
        self._streams = [
            self._add(rs.stream.depth, rs.format.z16, 2, 0, lenses[0]),
            self._add(rs.stream.color, rs.format.rgb8, 3, 1, lenses[1]),
        ]
        self._streams[0][0].add_read_only_option(rs.option.depth_units, 0.0005)
        self.device.create_matcher(rs.matchers.default)

    def _add(self, kind, pixel_format, size, uid, intrinsics):
        lens, stream, sensor = rs.intrinsics(), rs.video_stream(), self.device.add_sensor(str(kind))
        (lens.width, lens.height), lens.fx, lens.fy, lens.ppx, lens.ppy = SIZE, *intrinsics
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.fps, stream.intrinsics = (
            kind,
            pixel_format,
            size,
            uid,
            30,
            lens,
        )
        stream.width, stream.height = SIZE
        return sensor, sensor.add_video_stream(stream).as_video_stream_profile(), size

    def push(self, frozen=False):
        depth = np.full(SIZE[::-1], self._range, np.uint16)
        depth[0, 0] += 0 if frozen else 2 * len(self._kept) + 2
        self.show(depth, np.full((*SIZE[::-1], 3), 99, np.uint8))

    def show(self, *images):
        number = next(self._numbers)
        for (sensor, profile, size), pixels in zip(self._streams, images, strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride, frame.profile = pixels, size, size * SIZE[0], profile
            frame.frame_number, frame.timestamp, frame.depth_units = number, time.time() * 1000, 0.0005
            frame.domain = rs.timestamp_domain.hardware_clock
            self._kept.append(pixels)
            sensor.on_video_frame(frame)


class SimulatedOnUsb2:
    """Stands in for RemoteCamera: the simulator's frames go through pyrealsense2, from a device on USB 2."""

    def __init__(self, *address):
        self._simulator, self._driver, self.warning = RemoteCamera(*address), None, ""

    def start(self):
        pass

    def read(self, timeout_s):
        if not (frame := self._simulator.read(timeout_s)):
            return None
        if not self._driver:
            lenses = [np.multiply(lens.as_tuple(), 3) for lens in (frame.depth_intrinsics, frame.color_intrinsics)]
            self._camera = SoftwareCamera("1", 0, "2.1", lenses)
            self._driver = RealSense("1", devices=[self._camera.device])
            self._driver.start()
            self.warning = self._driver.warning
        rows, columns = np.arange(SIZE[1])[:, None] // 3, np.minimum(np.arange(SIZE[0]) // 3, 140)
        self._camera.show(frame.depth[rows, columns] * 2, frame.color[rows, columns])
        return self._driver.read(timeout_s)

    def stop(self):
        pass
