"""The base station's end of the link. Times leave it on the base station's clock."""

import math
import time
from collections.abc import Collection

import zmq

from alight.link.clock import ClockOffset
from alight.link.datagrams import Dialler
from alight.link.endpoint import BULK, FRAMES, Endpoint
from alight.link.messages import Command, PackedFrame, Telemetry, Uplink
from alight.link.sockets import Node, Receiver
from alight.link.telemetry import Bulk, completed
from basestation.supervisor.situation import LINK_LIMIT_S

_OUTAGE_S = 0.2  # after a longer silence TCP has begun to back off, and a new connection is quicker
_FRAME_WAIT_S = 0.05  # for frames to return by themselves
_BULK_PATIENCE_S = 10.0  # TCP makes good an outage of 6 s within this, and a redial would lose the traffic


class DroneLink:
    """Sends commands, and takes telemetry and frames."""

    def __init__(self, node: Node, drone: Endpoint, cameras: Collection[str]) -> None:
        self.telemetry = Dialler(node, "companion", Telemetry, drone)  # commands leave by it too
        self._bulk = Receiver(node, Bulk, drone.address(BULK), "companion", newest_only=False)
        self._bulk.patience_s = _BULK_PATIENCE_S
        streams = range(FRAMES, FRAMES + len(cameras))
        self._frames = {stream: Receiver(node, PackedFrame, drone.address(stream), "companion") for stream in streams}
        self._drone, self._cameras, self._redial_at = drone, cameras, dict.fromkeys(streams, math.inf)
        self._clock, self._session, self._began = ClockOffset(), 0, time.monotonic()
        self._newest: Telemetry | None = None
        self._newest_bulk: Bulk | None = None
        self._round_trips_s: list[float] = []
        self._heard_at, self._stale = self._began, 0

    @property
    def clock_offset_s(self) -> float | None:
        return self._clock.seconds

    @property
    def frame_sockets(self) -> list[zmq.Socket[bytes]]:
        """For the service to wait on."""
        return [receiver.socket for receiver in self._frames.values()]

    @property
    def dropped(self) -> int:
        frames = sum(each.dropped for each in self._frames.values())
        return self._stale + self.telemetry.dropped + self._bulk.dropped + frames

    def listen(self) -> None:
        """Call as soon as telemetry arrives, since its arrival time sets the clock offset."""
        for message in self.telemetry.receive():
            now = time.monotonic()
            self._follow(now)
            if message.echo and self._began < message.echo[0] < now:
                self._round_trips_s.append(self._clock.add(*message.echo, message.time, now))
            if (offset := self._clock.seconds) is not None and self._fresh(message.time - offset):
                self._newest = _on_our_clock(message, offset)

    def _follow(self, now: float) -> None:
        """The datagrams show when the drone is back, and where, long before TCP finds out."""
        host = self.telemetry.peer_address[0] if self.telemetry.peer_address else self._drone.host
        restarted, moved = self.telemetry.decoder.session != self._session, host != self._drone.host
        silence_s, self._heard_at = now - self._heard_at, now
        if restarted:  # perhaps with its clock
            self._clock, self._session, self._newest_bulk = ClockOffset(), self.telemetry.decoder.session, None
        if moved:
            self._drone = self._drone.model_copy(update={"host": host})
        if restarted or moved or silence_s > _OUTAGE_S:
            self._redial_at = dict.fromkeys(self._frames, now + _FRAME_WAIT_S)
        if restarted or moved or silence_s > _BULK_PATIENCE_S:
            self._bulk.redial(self._drone.address(BULK))

    def take_telemetry(self) -> tuple[Telemetry | None, list[tuple[float, bytes]]]:
        """The newest telemetry that is not stale, and all the autopilot's traffic, since the last call."""
        self.listen()
        packets = []
        for bulk in self._bulk.receive():
            if bulk.session == self._session and (offset := self._clock.seconds) is not None:
                self._newest_bulk = bulk
                packets += [(then - offset, packet) for then, packet in bulk.mavlink]
        newest, self._newest = self._newest, None
        return completed(newest, self._newest_bulk) if newest else None, packets

    def take_round_trips(self) -> list[float]:
        taken, self._round_trips_s = self._round_trips_s, []
        return taken

    def take_frames(self) -> dict[str, PackedFrame]:
        """The newest of each camera. Frames carry their names, so the two machines may list them in any order."""
        frames = map(self._take_frame, self._frames)
        return {frame.camera: frame for frame in frames if frame and frame.camera in self._cameras}

    def _take_frame(self, stream: int) -> PackedFrame | None:
        frame, offset = self._frames[stream].newest(), self._clock.seconds
        if frame is None or offset is None or not self._fresh(frame.time - offset):
            if time.monotonic() > self._redial_at[stream]:
                self._redial_at[stream] = math.inf
                self._frames[stream].redial(self._drone.address(stream))
            return None
        self._redial_at[stream] = math.inf
        return frame.model_copy(update={"time": frame.time - offset})

    def _fresh(self, made_at: float) -> bool:
        fresh = time.monotonic() - made_at < LINK_LIMIT_S
        self._stale += not fresh
        return fresh

    def send(self, command: Command, made_at: float) -> None:
        now, offset = time.monotonic(), self._clock.seconds
        self.telemetry.send(
            Uplink(command=command, base_time=now, companion_time=None if offset is None else made_at + offset)
        )


def _on_our_clock(telemetry: Telemetry, offset_s: float) -> Telemetry:
    state = telemetry.autopilot
    if state and (estimate := state.estimate):
        state = state.model_copy(update={"estimate": estimate.model_copy(update={"time": estimate.time - offset_s})})
    return telemetry.model_copy(update={"time": telemetry.time - offset_s, "autopilot": state})
