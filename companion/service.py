"""The companion's shell: opens the devices and runs the control loop."""

import logging
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from alight.every import Every
from alight.link.endpoint import TELEMETRY, UPLINK
from alight.link.messages import GUIDED, STILL, Telemetry, Uplink
from alight.link.sockets import Node, Receiver, Sender
from alight.service import log_to_stderr, notify_systemd, stop_on_signal
from companion.autopilot.ardupilot import ArduPilot
from companion.cameras.process import CameraProcess
from companion.config import CompanionConfig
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
        cameras = stack.enter_context(closing(CameraProcess(config)))
        uplink = Receiver(node, Uplink, config.link.address(UPLINK))
        telemetry = Sender(node, config.link.address(TELEMETRY), newest_only=False)
        log.info("listening on %s:%d", config.link.host, config.link.port)
        notify_systemd("READY=1")
        _control(autopilot, uplink, telemetry, cameras, stop)


def _control(
    autopilot: ArduPilot,
    uplink: Receiver[Uplink],
    telemetry: Sender,
    cameras: CameraProcess,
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
                telemetry.send(
                    Telemetry(
                        time=time.monotonic(),
                        echo=echo,
                        autopilot=state,
                        stopped=watchdog.stopped,
                        dropped=uplink.dropped + watchdog.stale,
                        camera_problems=cameras.problems(now),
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
