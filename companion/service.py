"""The companion's shell: opens the devices and runs the control loop."""

import logging
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from alight.link.endpoint import FRAMES, TELEMETRY, UPLINK
from alight.link.messages import GUIDED, STILL, Telemetry, Uplink
from alight.link.sockets import Node, Receiver, Sender
from alight.service import Every, log_to_stderr, notify_systemd, stop_on_signal
from companion.autopilot.ardupilot import ArduPilot
from companion.cameras.camera import Camera
from companion.cameras.remote import RemoteCamera
from companion.cameras.streamer import Streamer
from companion.config import CameraConfig, CompanionConfig
from companion.watchdog import Watchdog

log = logging.getLogger(__name__)
_POLL_MS = 8
_TELEMETRY_PERIOD_S = 0.04


def serve(config_path: Path) -> None:
    """Run the drone's service."""
    config = CompanionConfig.load(config_path)
    log_to_stderr("companion")
    stop = stop_on_signal()
    with ExitStack() as stack:
        autopilot = ArduPilot(config.autopilot)
        stack.enter_context(closing(autopilot.connection))
        node = stack.enter_context(Node(config.keys, "companion", trusted=["basestation"]))
        streamers = {}
        for side, settings in (("front", config.front), ("back", config.back)):
            camera, sender = _open_camera(settings, config.keys, stack), Sender(node, config.link.address(FRAMES[side]))
            streamers[side] = stack.enter_context(Streamer(side, camera, sender))
        uplink = Receiver(node, Uplink, config.link.address(UPLINK))
        telemetry = Sender(node, config.link.address(TELEMETRY), newest_only=False)
        log.info("listening on %s:%d", config.link.host, config.link.port)
        notify_systemd("READY=1")
        _control(autopilot, uplink, telemetry, streamers, stop)


def _open_camera(settings: CameraConfig, keys: Path, stack: ExitStack) -> Camera:
    if settings.simulator:
        # A node of its own, so that the simulator's key is never one that may command the drone.
        node = stack.enter_context(Node(keys, "companion", trusted=["simulator"]))
        return RemoteCamera(node, settings.simulator.address(0), "simulator")
    from companion.cameras.realsense import RealSense

    return RealSense(settings.serial, settings.recording, settings.emitter)


def _control(
    autopilot: ArduPilot,
    uplink: Receiver[Uplink],
    telemetry: Sender,
    streamers: dict[str, Streamer],
    stop: threading.Event,
) -> None:
    watchdog, report, alive = Watchdog(autopilot, time.monotonic()), Every(_TELEMETRY_PERIOD_S), Every(0.2)
    echo = state = None
    try:
        while not stop.is_set():
            uplink.socket.poll(_POLL_MS)
            now = time.monotonic()
            if message := uplink.newest():
                echo = message.base_time, now
                if message.companion_time is not None:
                    watchdog.accept(message.command, message.companion_time, now)
            state = autopilot.update(now)
            watchdog.step(state, now)
            if report.due(now):
                traffic = autopilot.connection.traffic
                problems = {side: streamer.problem for side, streamer in streamers.items() if streamer.problem}
                telemetry.send(
                    Telemetry(
                        time=time.monotonic(),
                        echo=echo,
                        autopilot=state,
                        stopped=watchdog.stopped,
                        dropped=uplink.dropped + watchdog.stale,
                        camera_problems=problems,
                        mavlink=list(traffic),
                    )
                )
                traffic.clear()
            if alive.due(now):
                notify_systemd("WATCHDOG=1")
    finally:
        if state and state.armed and state.mode == GUIDED:
            log.warning("stopping in flight, and poses stop too: commanding LAND")
            autopilot.fly(STILL)
            autopilot.land()
