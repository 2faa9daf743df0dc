"""What can be checked only on the drone. The base station's doctor sees the streams themselves."""

import grp
import os
import pwd
import stat
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from alight.camera import MIN_HEIGHT, MIN_WIDTH, CameraFrame, Intrinsics
from alight.errors import AlightError
from alight.link.frames import pack
from alight_tools.setup.checks import Check, attempt, key_files, running
from alight_tools.setup.service_config import groups_of
from alight_tools.setup.usb import why_unlisted
from alight_tools.setup.wifi import check_wifi
from companion.cameras.camera import CameraAbsent, CameraError
from companion.config import CameraConfig, CompanionConfig

_SERVICE_USER, _SERVICE_GROUPS = "alight-companion", groups_of("companion")
_FRAMES_PER_S = 30  # from each camera
_MAX_LOAD = 0.25  # of a core, for each camera
_LINE, _USB_LINES, _UARTS = "autopilot's line", ("ttyACM*", "ttyUSB*"), ("ttyAML*", "ttyAMA*", "ttyS[0-3]")


def check(path: Path) -> Iterator[Check]:
    config = CompanionConfig.load(path)
    yield attempt("keys", partial(key_files, config.keys, "companion"))
    yield attempt(_LINE, partial(_line, config.autopilot.url))
    for name, camera in config.cameras.items():
        yield attempt(f"{name} camera", partial(_camera, camera))
    if not config.link.host.startswith(("127.", "localhost")):
        yield check_wifi()
    yield attempt("speed", partial(_speed, len(config.cameras)))
    yield attempt("service", partial(running, "companion", config.link))


def _line(url: str) -> str | Check:
    if not url.startswith("/"):
        return f"{url}, a network address"
    if not Path(url).exists():
        present = ", ".join(str(path) for pattern in _USB_LINES + _UARTS for path in sorted(Path("/dev").glob(pattern)))
        raise AlightError(f"There is no {url} (found: {present or 'no line'}). Plug it in, or correct autopilot.url.")
    _check_access(Path(url))
    if any(map(Path(url).resolve().match, _USB_LINES)):
        return Check(_LINE, "note", f"{url} is on USB, where a camera's trouble can cut it. Prefer the header's UART.")
    return f"{url} may be opened"


def _check_access(device: Path) -> None:
    """For the installed service or, without one, for whoever asks."""
    status = device.stat()
    group = next((each.gr_name for each in grp.getgrall() if each.gr_gid == status.st_gid), str(status.st_gid))
    if not any(user.pw_name == _SERVICE_USER for user in pwd.getpwall()):
        if not os.access(device, os.R_OK | os.W_OK):
            raise AlightError(f"You may not open {device}. Run `alight install companion`, or join the group {group}.")
    elif not (status.st_mode & stat.S_IWOTH or (group in _SERVICE_GROUPS and status.st_mode & stat.S_IWGRP)):
        raise AlightError(
            f"The service may not open {device}, of the group {group}. Give it to dialout by a udev rule."
        )


def _camera(settings: CameraConfig) -> str:
    if settings.simulator:
        return "simulated"
    from companion.cameras.realsense import RealSense

    if settings.recording:
        return f"plays {settings.recording}, of {settings.recording.stat().st_size // 10**6} MB"
    try:
        return RealSense(settings.serial).describe()
    except CameraAbsent as error:
        raise AlightError(f"{error.finding}. {why_unlisted(len(error.others))}") from error
    except CameraError as error:
        raise AlightError(f"{error}.") from error


def _speed(cameras: int) -> str:
    rng, lens = np.random.default_rng(0), Intrinsics(70, 70, 70, 40)
    depth, color = (
        rng.integers(1400, 1440, (MIN_HEIGHT, MIN_WIDTH), "uint16"),
        rng.integers(0, 99, (MIN_HEIGHT, MIN_WIDTH, 3), "uint8"),
    )
    began = time.process_time()
    for _ in range(_FRAMES_PER_S):
        pack(CameraFrame(0.0, depth, color, lens, lens))
    if (load := time.process_time() - began) > _MAX_LOAD:
        raise AlightError(
            f"Compressing one camera's frames takes {load:.0%} of a core (limit {_MAX_LOAD:.0%}). "
            "Use a faster computer."
        )
    return f"compressing the frames takes {cameras * load:.0%} of a core"
