"""The base station's end of the link. Times leave it on the base station's clock."""

import time

from alight.link.clock import ClockOffset
from alight.link.endpoint import FRAMES, TELEMETRY, UPLINK, Endpoint
from alight.link.messages import Command, PackedFrame, Telemetry, Uplink
from alight.link.sockets import Node, Receiver, Sender
from basestation.supervisor.detectors import LINK_LIMIT_S


class DroneLink:
    def __init__(self, node: Node, drone: Endpoint) -> None:
        self.telemetry = Receiver(node, Telemetry, drone.address(TELEMETRY), "companion", newest_only=False)
        self._frames = {side: Receiver(node, PackedFrame, drone.address(n), "companion") for side, n in FRAMES.items()}
        self._uplink = Sender(node, drone.address(UPLINK), "companion")
        self._clock, self._session, self._began = ClockOffset(), 0, time.monotonic()
        self._newest: Telemetry | None = None
        self._mavlink: list[tuple[float, bytes]] = []
        self._round_trips_s: list[float] = []
        self._echoed, self._stale = 0.0, 0

    @property
    def clock_offset_s(self) -> float | None:
        return self._clock.seconds

    @property
    def dropped(self) -> int:
        return self._stale + self.telemetry.dropped + sum(frames.dropped for frames in self._frames.values())

    def listen(self) -> None:
        """Call as soon as telemetry arrives, since its arrival time sets the clock offset."""
        for message in self.telemetry.receive():
            now = time.monotonic()
            if self.telemetry.session != self._session:  # the companion restarted, perhaps with its clock
                self._clock, self._session = ClockOffset(), self.telemetry.session
            if message.echo and self._began < message.echo[0] < now:
                self._echoed = message.echo[0]
                self._round_trips_s.append(self._clock.add(*message.echo, message.time, now))
            if (offset := self._clock.seconds) is not None:
                self._mavlink += [(then - offset, packet) for then, packet in message.mavlink]
                if self._fresh(message.time - offset):
                    self._newest = message.model_copy(update={"time": message.time - offset, "mavlink": []})

    def take_telemetry(self) -> tuple[Telemetry | None, list[tuple[float, bytes]]]:
        """The newest telemetry that is not stale, and all the autopilot's traffic, since the last call."""
        self.listen()
        taken, self._newest, self._mavlink = (self._newest, self._mavlink), None, []
        return taken

    def take_round_trips(self) -> list[float]:
        taken, self._round_trips_s = self._round_trips_s, []
        return taken

    def take_frame(self, side: str) -> PackedFrame | None:
        frame, offset = self._frames[side].newest(), self._clock.seconds
        if frame is None or offset is None or not self._fresh(frame.time - offset):
            return None
        return frame.model_copy(update={"time": frame.time - offset})

    def _fresh(self, made_at: float) -> bool:
        fresh = time.monotonic() - made_at < LINK_LIMIT_S
        self._stale += not fresh
        return fresh

    def send(self, command: Command, made_at: float) -> None:
        now, offset = time.monotonic(), self._clock.seconds
        self._uplink.tend(alive=now - self._echoed < LINK_LIMIT_S)
        self._uplink.send(
            Uplink(command=command, base_time=now, companion_time=None if offset is None else made_at + offset)
        )
