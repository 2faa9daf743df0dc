"""The companion's shell: opens the devices and runs the control loop."""

import logging
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from alight.every import Every
from alight.link.messages import GUIDED, STILL, Telemetry
from alight.link.sockets import Node
from alight.service import log_to_stderr, notify_systemd, stop_on_signal
from companion.autopilot.ardupilot import ArduPilot
from companion.cameras.process import CameraProcess
from companion.config import CompanionConfig
from companion.ground_link import GroundLink
from companion.watchdog import Watchdog

log = logging.getLogger(__name__)
_POLL_S = 0.008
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
        ground = GroundLink(node, config.link)
        log.info("listening on %s:%d", config.link.host, config.link.port)
        notify_systemd("READY=1")
        _control(autopilot, ground, cameras, stop)


def _control(autopilot: ArduPilot, ground: GroundLink, cameras: CameraProcess, stop: threading.Event) -> None:
    watchdog, report, alive = Watchdog(autopilot, time.monotonic()), Every(_TELEMETRY_PERIOD_S), Every(0.2)
    echo = state = None
    try:
        while not stop.is_set():
            message = ground.receive(_POLL_S)
            now = time.monotonic()
            if message:
                echo = message.base_time, now
                if message.companion_time is not None:
                    watchdog.accept(message.command, message.companion_time, now)
            state = autopilot.update(now)
            watchdog.step(state, now)
            if report.due(now):
                traffic = autopilot.connection.traffic
                ground.send(
                    Telemetry(
                        time=time.monotonic(),
                        echo=echo,
                        autopilot=state,
                        stopped=watchdog.stopped,
                        dropped=ground.dropped + watchdog.stale,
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
