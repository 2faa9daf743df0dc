"""RealSense software devices, which the real driver cannot tell from cameras, with the ways in which a D435 fails."""

import ctypes
import itertools
import threading
import time
from collections import deque

import numpy as np
import pyrealsense2 as rs

from companion.cameras.realsense import RealSense
from companion.cameras.remote import RemoteCamera

# A D435's smaller modes at 30 Hz, as rs-enumerate-devices lists them: depth, and then colour.
MODES = {
    "3.2": ([(848, 480), (640, 480), (640, 360), (480, 270), (424, 240)], [(640, 480), (640, 360), (424, 240)]),
    "2.1": ([(640, 480), (480, 270)], [(640, 480), (424, 240)]),
}
_LENS = (210, 210, 213, 120)  # at 424x240
_UNITS_M = 0.0005


class SoftwareCamera:
    """`stuck` is how a power cut can leave one: it is listed and starts, but sends nothing until it is reset."""

    def __init__(self, serial, range_units=2000, usb="3.2", lenses=(_LENS, _LENS), stuck=False, reboot_s=0.0):
        self._range, self._numbers, self._kept = range_units, itertools.count(1), deque(maxlen=100)
        self.stuck, self.color_stopped, self.resets = stuck, False, 0
        self._reboot_s, self._back_at = reboot_s, 0.0
        self.device = _Resettable(self._reset)
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.device.register_info(rs.camera_info.usb_type_descriptor, usb)
        self._sensors = [
            self._add(rs.stream.depth, rs.format.z16, 2, MODES[usb][0], lenses[0]),
            self._add(rs.stream.color, rs.format.rgb8, 3, MODES[usb][1], lenses[1]),
        ]
        self._sensors[0].add_read_only_option(rs.option.depth_units, _UNITS_M)
        self.device.create_matcher(rs.matchers.default)

    def _add(self, kind, pixel_format, pixel_bytes, sizes, intrinsics):
        sensor = self.device.add_sensor(str(kind))
        for width, height in sizes:
            lens, stream = rs.intrinsics(), rs.video_stream()
            lens.fx, lens.fy, lens.ppx, lens.ppy = np.multiply(intrinsics, height / 240)
            lens.width, lens.height = stream.width, stream.height = width, height
            stream.type, stream.fmt, stream.bpp, stream.uid = kind, pixel_format, pixel_bytes, pixel_bytes
            stream.fps, stream.intrinsics = 30, lens
            sensor.add_video_stream(stream)
        return sensor

    def _reset(self):
        self.resets, self._back_at = self.resets + 1, time.monotonic() + self._reboot_s
        self.stuck = self.color_stopped = False

    @property
    def listed(self):
        return time.monotonic() >= self._back_at

    def push(self, frozen=False):
        """A flat floor. Its first pixel flickers, unless it is frozen."""
        number = next(self._numbers)

        def depth(width, height):
            image = np.full((height, width), self._range, np.uint16)
            image[0, 0] += 0 if frozen else 2 + 2 * (number % 100)
            return image

        self.show(depth, lambda width, height: np.full((height, width, 3), number % 256, np.uint8))

    def show(self, *painters):
        """Each painter makes its stream's image, at the size that the driver has opened."""
        number = next(self._numbers)
        for sensor, paint in zip(self._sensors[: 0 if self.stuck else 2 - self.color_stopped], painters, strict=False):
            for profile in (each.as_video_stream_profile() for each in sensor.get_active_streams()):
                frame, pixels = rs.software_video_frame(), paint(profile.width(), profile.height())
                frame.bpp, frame.stride, frame.profile = pixels.strides[1], pixels.strides[0], profile
                frame.pixels, frame.frame_number, frame.timestamp = pixels, number, time.time() * 1000
                frame.depth_units, frame.domain = _UNITS_M, rs.timestamp_domain.hardware_clock
                self._kept.append(pixels)
                sensor.on_video_frame(frame)

    def stream(self, stop):
        """At 30 Hz, until the event is set."""
        while not stop.wait(1 / 30):
            self.push()


class _Resettable(rs.software_device):
    """The library's own software device refuses a reset."""

    def __init__(self, reset):
        super().__init__()
        self.hardware_reset = reset


class Usb:
    """Like the library's device list, which opens a device when it is indexed. Takes cameras and the two below."""

    def __init__(self, *plugged_in):
        self._plugged_in = plugged_in

    def __len__(self):
        return sum(each.listed for each in self._plugged_in)

    def __getitem__(self, index):
        return [each for each in self._plugged_in if each.listed][index].device


class InRecoveryMode:
    """It has a name, and no serial."""

    listed = True

    def __init__(self):
        self.device = rs.software_device()
        self.device.register_info(rs.camera_info.name, "Intel RealSense D4XX Recovery")


class Unopenable:
    listed = True

    @property
    def device(self):
        raise RuntimeError("failed to set power state")


def hang(*_):
    """As `pipeline.stop` can, which releases the GIL."""
    threading.Event().wait()


def hang_with_the_gil(*_):
    """As `pipeline.start` and discovery can."""
    ctypes.PyDLL(None).sleep(600)


def plug_into_this_process(camera):
    """The library lists no software devices, so its context is made to."""
    rs.context.query_devices = lambda _: Usb(InRecoveryMode(), camera)
    threading.Thread(target=camera.stream, args=[threading.Event()], daemon=True).start()


class SimulatedOnUsb2(RemoteCamera):
    """Stands in for RemoteCamera: the simulator's frames go through pyrealsense2, from a device on USB 2."""

    _driver = None

    def read(self, timeout_s):
        if not (frame := super().read(timeout_s)):
            return None
        if not self._driver:
            lenses = [np.multiply(lens.as_tuple(), 3) for lens in (frame.depth_intrinsics, frame.color_intrinsics)]
            self._camera = SoftwareCamera("1", usb="2.1", lenses=lenses)
            self._driver = RealSense("1", devices=Usb(self._camera))
            self._driver.start()
            self.warning = self._driver.warning
        self._camera.show(_enlarged(frame.depth * 2), _enlarged(frame.color))
        return self._driver.read(timeout_s)


def _enlarged(image):
    def paint(width, height):
        rows, columns = (np.rint(np.arange(count) * 80 / height).astype(int) for count in (height, width))
        return np.ascontiguousarray(image[np.minimum(rows, 79)[:, None], np.minimum(columns, 140)])

    return paint
