"""The companion's end of the link, but for the frames."""

import select

from alight.every import Every
from alight.link.datagrams import Listener
from alight.link.endpoint import BULK, Endpoint
from alight.link.messages import Telemetry, Uplink
from alight.link.sockets import Node, Sender
from alight.link.telemetry import Bulk, brief

_BULK_PERIOD_S = 0.1  # so that the stream's queue holds ten seconds


class GroundLink:
    """Takes commands from the base station, and reports to it."""

    def __init__(self, node: Node, endpoint: Endpoint) -> None:
        self._control = Listener(node, "basestation", Uplink, endpoint)
        self._bulk, self._bulk_due = Sender(node, endpoint.address(BULK), newest_only=False), Every(_BULK_PERIOD_S)
        self._mavlink: list[tuple[float, bytes]] = []

    @property
    def dropped(self) -> int:
        return self._control.dropped

    def receive(self, wait_s: float) -> Uplink | None:
        """The newest command. It returns as soon as a datagram comes."""
        select.select([self._control.socket], [], [], wait_s)
        return next(reversed(self._control.receive()), None)

    def send(self, telemetry: Telemetry) -> None:
        self._control.send(brief(telemetry))
        self._mavlink += telemetry.mavlink
        if self._bulk_due.due(telemetry.time):
            state = telemetry.autopilot
            settings = state.model_dump(include={"parameters", "unsafe_settings"}) if state else {}
            self._bulk.send(Bulk(session=self._control.encoder.session, mavlink=self._mavlink, **settings))
            self._mavlink = []
