"""The companion's shell: opens the devices and runs the control loop."""

import logging
import math
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from alight.every import Every
from alight.link.endpoint import is_own_address
from alight.link.sockets import Node
from alight.service import log_to_stderr, notify_systemd, stop_on_signal
from companion.autopilot.ardupilot import ArduPilot
from companion.cameras.process import CameraProcesses
from companion.config import CompanionConfig
from companion.ground_link import GroundLink
from companion.watchdog import Watchdog

log = logging.getLogger(__name__)
_POLL_S = 0.008
_TELEMETRY_PERIOD_S = 0.04
_CLOSING_S = 30


def serve(config_path: Path) -> None:
    """Run the drone's service."""
    config = CompanionConfig.load(config_path)
    log_to_stderr("companion")
    stop = stop_on_signal()
    with ExitStack() as stack:
        autopilot = ArduPilot(config.autopilot)
        stack.enter_context(closing(autopilot.connection))
        node = stack.enter_context(Node(config.keys, "companion", trusted=["basestation"]))
        cameras = stack.enter_context(closing(CameraProcesses(config)))
        if not _wait_for_address(config.link.host, stop):
            return
        ground = GroundLink(node, config.link)
        log.info("listening on %s:%d", config.link.host, config.link.port)
        notify_systemd("READY=1")
        _control(autopilot, ground, cameras, stop)


def _wait_for_address(host: str, stop: threading.Event) -> bool:
    """Wi-Fi may take a while to join. False if it is told to stop meanwhile."""
    if not is_own_address(host):
        log.warning("waiting for the address %s; if the network is up, correct link.host", host)
    while not (is_own_address(host) or stop.wait(0.2)):
        notify_systemd("READY=1\nWATCHDOG=1")
    return not stop.is_set()


def _control(autopilot: ArduPilot, ground: GroundLink, cameras: CameraProcesses, stop: threading.Event) -> None:
    watchdog, report, alive = Watchdog(autopilot, time.monotonic()), Every(_TELEMETRY_PERIOD_S), Every(0.2)
    echo, leave_by, estimated_at = None, math.inf, -math.inf
    while True:
        message = ground.receive(_POLL_S)
        now = time.monotonic()
        if message:
            echo = message.base_time, now
            if message.companion_time is not None:
                watchdog.accept(message.command, message.companion_time, now)
        state = autopilot.update(now)
        watchdog.step(state, now)
        if stop.is_set():
            if not (state and state.armed) or now > leave_by:
                return
            if leave_by == math.inf:  # poses and heartbeats would stop with it
                log.warning("told to stop in flight: going on for up to %d s, until the drone is down", _CLOSING_S)
                leave_by = now + _CLOSING_S
        if state and state.estimate and abs(state.estimate.time - estimated_at) > _POLL_S:  # a new one leaves at once
            estimated_at, report.next = state.estimate.time, now
        if report.due(now):
            traffic = autopilot.connection.traffic
            ground.send(
                watchdog.report(
                    state,
                    time.monotonic(),
                    echo=echo,
                    closing=stop.is_set(),
                    dropped=ground.dropped + watchdog.stale,
                    cameras=cameras.names,
                    camera_problems=cameras.problems(now),
                    mavlink=list(traffic),
                )
            )
            traffic.clear()
        if alive.due(now):
            notify_systemd("WATCHDOG=1")
