"""The base station's shell: it owns the devices, the clock and the disk, and calls the core."""

import gc
import logging
import math
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import zmq

from alight import __version__
from alight.every import Every
from alight.link.endpoint import DISPLAY, ORDERS, STICKS
from alight.link.sockets import Node, Receiver, Sender
from alight.service import log_to_stderr, notify_systemd, stop_on_signal
from basestation.assistant.models import Models
from basestation.config import BaseStationConfig
from basestation.core import Core
from basestation.course.assistants import Assistants
from basestation.course.blinding import veil_output
from basestation.course.instructor import Instructor
from basestation.course.logbook import Logbook
from basestation.course.messages import Order
from basestation.cues import Cues
from basestation.display import Display, Latest
from basestation.drone_link import DroneLink
from basestation.messages import Output, Pad, Phase, Sample, Tick, Vitals
from basestation.mocap.receiver import open_receiver
from basestation.pacing import Pacer
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.recorder import Recorder, Step
from basestation.sticks.gamepad import Gamepads
from basestation.sticks.selector import Selector
from basestation.vitals import VitalsMeter

log = logging.getLogger(__name__)
_DISPLAY_PERIOD_S = 1 / 30
_GAMEPAD_PERIOD_S = 0.004  # SDL offers nothing to wait on
_LATE_S = 0.15  # a step this slow leaves the policy's output too old to steer by


def serve(config_path: Path, models_folder: Path | None = None) -> None:
    """Run the ground service."""
    config = BaseStationConfig.load(config_path)
    log_to_stderr("basestation")
    stop = stop_on_signal()
    with ExitStack() as stack:
        station = Station(config, models_folder or config.models, stack)
        gc.freeze()  # a full collection over everything imported would stall a tick
        log.info("running; dialling the drone at %s:%d", config.link.host, config.link.port)
        notify_systemd("READY=1")
        station.run(stop)


class Station:
    """Gathers each tick's inputs, and hands the core's output to the drone, the recorder and the cockpit."""

    def __init__(self, config: BaseStationConfig, models_folder: Path | None, stack: ExitStack) -> None:
        models = Models(models_folder) if config.policy == "learned" else None
        self._core, self._digest = Core(config.core, models), config.digest
        self._unconfirmed = config.unconfirmed
        node = stack.enter_context(Node(config.keys, "basestation", trusted=["companion", "cockpit"]))
        self._drone = DroneLink(node, config.link, config.rig.cameras)
        self._remote_pads = Receiver(node, Pad, config.cockpit.address(STICKS), newest_only=False)
        self._display = Sender(node, config.cockpit.address(DISPLAY))
        self._gamepads = stack.enter_context(closing(Gamepads(config.sticks))) if config.gamepad else None
        self._orders = Receiver(node, Order, config.cockpit.address(ORDERS), newest_only=False)
        self._selector, self._cues, self._meter = Selector(config.mode), Cues(), VitalsMeter(config.rig)
        assistants = Assistants(config.core, self._core.assistant, models_folder)
        stack.callback(assistants.close)
        book = Logbook.open(config.recordings)
        for problem in book.problems:
            log.warning("%s", problem)
        self._instructor = Instructor(config.core, book, assistants)
        header = Header(format=VERSION, software=__version__, models=None, config=config.model_dump(mode="json"))
        self._recorder = stack.enter_context(Recorder(config.recordings, header))
        # Last, since poses that queued meanwhile would all seem to come at once, as if the drone had leapt.
        self._mocap = stack.enter_context(closing(open_receiver(config.mocap)))
        self._samples: list[Sample] = []
        self._socket_pads: list[Pad] = []  # since the last tick
        self._gamepad_pads: list[Pad] = []  # the latest
        self._pacer, self._gamepad_poll = Pacer(), Every(_GAMEPAD_PERIOD_S)
        self._latest = Latest()
        self._vitals: Vitals | None = None
        self._output: Output | None = None
        self._late = False

    def run(self, stop: threading.Event) -> None:
        poller, frame_sockets = zmq.Poller(), self._drone.frame_sockets
        for socket in (*self._mocap.sockets, self._drone.telemetry.socket, self._remote_pads.socket, *frame_sockets):
            poller.register(socket, zmq.POLLIN)
        show, alive = Every(_DISPLAY_PERIOD_S), Every(0.2)
        while not stop.is_set():
            wake_at = min(self._pacer.next, self._gamepad_poll.next if self._gamepad_pads else math.inf)
            ready = dict(poller.poll(math.ceil(max(0.0, wake_at - time.monotonic()) * 1000)))
            if ready.keys() & frame_sockets:
                self._pacer.note_frame()
            self._gather()
            if self._pacer.due(now := time.monotonic()):
                tick, output = self._step(now)
                if show.due(now):
                    self._display.send(Display.for_pilot(tick, output, self._instructor.standing, self._digest))
                if alive.due(now):
                    notify_systemd("WATCHDOG=1")

    def _gather(self) -> None:
        """Between ticks, poses and telemetry are taken as they come, because their arrival times matter."""
        self._samples += self._mocap.receive()
        self._drone.listen()
        pads = self._remote_pads.receive()
        self._socket_pads += pads
        self._pacer.note_controls(pads)
        if self._gamepads and self._gamepad_pads and self._gamepad_poll.due(time.monotonic()):
            self._gamepad_pads = self._gamepads.read()
            self._pacer.note_controls(self._gamepad_pads)

    def _step(self, now: float) -> tuple[Tick, Output]:
        telemetry, packets = self._drone.take_telemetry()
        briefing = self._instructor.standing.briefing
        pad = self._read_pad(now, mode_locked=bool(briefing.mode))
        tick = Tick(
            time=now,
            mode=briefing.mode or self._selector.mode,
            pad=pad,
            samples=self._samples,
            telemetry=telemetry,
            frames=self._drone.take_frames(),
            vitals=self._vitals,
            unmapped_device=self._gamepads.unmapped if self._gamepads else "",
            unconfirmed=self._unconfirmed,
            model_late=self._late,
            cockpit_stalled=self._selector.fell_silent("keyboard", now),
            dropped=self._drone.dropped,
            recording_problem=self._recorder.problem,
            course_wait=self._instructor.wait,
        )
        output = self._core.step(tick)
        self._drone.send(output.command, now)
        step_s = time.monotonic() - now
        self._late = step_s > _LATE_S

        # The command has left, so nothing below delays it.
        self._recorder.add(Step(tick, output, Traffic(packets=packets), briefing, self._core.assistant.models))
        for line in self._instructor.step(output, self._orders.receive()):
            self._recorder.add(line)
        if self._instructor.assistant is not self._core.assistant:  # only ever while disarmed
            self._core.use(self._instructor.assistant)
        if self._gamepads:
            felt = veil_output(output) if briefing.blind else output
            self._gamepads.rumble(self._cues.update(felt, briefing.gives_aids(output.mode)), now)
        self._measure(tick, output, step_s)
        self._log_changes(output)
        self._samples, self._output = [], output
        return self._latest.fill(tick), output

    def _measure(self, tick: Tick, output: Output, step_s: float) -> None:
        self._meter.add(tick, output.pose, step_s, self._drone.take_round_trips())
        self._vitals = None
        if self._meter.due(tick.time):
            problem = self._mocap.problem()
            facts = self._drone.clock_offset_s, self._mocap.take_names(), problem, self._recorder.free_mb
            self._vitals = self._meter.measure(tick.time, *facts)

    def _read_pad(self, now: float, mode_locked: bool) -> Pad | None:
        self._gamepad_pads = self._gamepads.read() if self._gamepads else []
        self._selector.offer_gamepads(self._gamepad_pads, now)
        self._selector.offer(self._socket_pads, now)
        self._socket_pads = []
        return self._selector.select(now, self._output.phase if self._output else Phase.GROUND, mode_locked)

    def _log_changes(self, output: Output) -> None:
        before = self._output
        if not before or before.phase is not output.phase:
            log.info("%s", output.phase)
        known = {alert.name for alert in before.alerts if not alert.past} if before else set()
        fresh = [alert for alert in reversed(output.alerts) if not (alert.past or alert.name in known)]
        for alert in {alert.name: alert for alert in fresh}.values():
            log.warning("%s", alert.text)
