"""The base station's line to a cockpit, or to anything else that watches or sits in for one."""

import time
from pathlib import Path
from typing import Self

from alight.every import Every
from alight.link.endpoint import DISPLAY, ORDERS, STICKS, Endpoint
from alight.link.messages import Message, PackedFrame
from alight.link.sockets import Node, Receiver, Sender
from basestation.course.blinding import veil_output, veil_standing
from basestation.course.messages import CourseStatus, Enrolment, Order, Reply
from basestation.messages import Output, Tick

SILENT_S = 0.7


class Display(Message):
    """All that a cockpit is told."""

    tick: Tick  # as Latest fills it
    output: Output
    standing: CourseStatus
    config_digest: str = ""

    @classmethod
    def for_pilot(cls, tick: Tick, output: Output, standing: CourseStatus, config_digest: str = "") -> Self:
        """What a blind pilot may not know is taken out here, so that no view or sound can give it away."""
        if standing.briefing.blind:
            output, standing = veil_output(output), veil_standing(standing)
            tick = tick.model_copy(update={"mode": output.mode})
        return cls(tick=tick, output=output, standing=standing, config_digest=config_digest)

    @property
    def aids(self) -> bool:
        """False while the landing is meant to be by eye, so that nothing may help the pilot to judge depth."""
        return self.standing.briefing.gives_aids(self.output.mode)

    @property
    def own_estimate(self) -> bool:
        """Whether the pose is the autopilot's own, in a frame that begins again at each take-off."""
        return not self.standing.briefing.scored


class Latest:
    """Fills a tick with the latest of each input that does not come in every one."""

    def __init__(self) -> None:
        self._inputs: dict[str, object] = {}
        self._frames: dict[str, PackedFrame] = {}

    def fill(self, tick: Tick) -> Tick:
        self._inputs |= {name: value for name in ("telemetry", "samples") if (value := getattr(tick, name))}
        self._frames = self._frames | tick.frames
        return tick.model_copy(update=self._inputs | {"frames": self._frames})


class CockpitClient(Node):
    """The cockpit's end. Its orders are repeated until the base station shows that it has taken them."""

    def __init__(self, keys: Path, station: Endpoint, enrolment: Enrolment | None = None) -> None:
        super().__init__(keys, "cockpit", trusted=["basestation"])
        self.display: Display | None = None  # the latest, however old
        self.sticks = Sender(self, station.address(STICKS), "basestation")
        self._displays = Receiver(self, Display, station.address(DISPLAY), "basestation")
        self._orders = Sender(self, station.address(ORDERS), "basestation")
        self._enrolment, self._taken = enrolment, False
        self._void: str | None = None
        self._reply: Reply | None = None
        self._repeat, self._heard_at = Every(0.2), float("-inf")

    @property
    def connected(self) -> bool:
        return time.monotonic() - self._heard_at < SILENT_S

    @property
    def enrolled(self) -> bool:
        return self._taken or not self._enrolment

    def receive(self, wait_s: float = 0.0) -> Display | None:
        """The newest display, if one has come. Call it often."""
        for sender in (self.sticks, self._orders):
            sender.tend(self.connected)
        self._displays.socket.poll(int(wait_s * 1000))
        if display := self._displays.newest():
            self.display, self._heard_at, standing = display, time.monotonic(), display.standing
            # A base station that has restarted is told again; one that another cockpit has told since is not.
            ours = bool(self._enrolment and standing.enrolment == self._enrolment.id)
            self._taken = ours or (self._taken and standing.enrolment is not None)
            voiding = any(entry.id == self._void and not entry.voided for entry in standing.history)
            if self._reply and not (standing.form and standing.form.id == self._reply.form):
                self._reply = None
            pending = voiding or self._reply or not self.enrolled
            # A long course takes time to read, which the base station cannot spare in flight.
            if pending and not display.output.armed and self._repeat.due(self._heard_at):
                enrolment = None if self.enrolled else self._enrolment
                self._orders.send(Order(enrolment=enrolment, void=self._void, reply=self._reply))
        return display

    def answer(self, values: dict[str, int | None]) -> None:
        """Fills in the form that is due, with a value or None for each of its questions."""
        if self.display and (form := self.display.standing.form):
            self._reply = Reply(form=form.id, values=values)

    def void_last_landing(self) -> None:
        if self.display and not self.display.output.armed and (history := self.display.standing.history):
            self._void = history[-1].id
