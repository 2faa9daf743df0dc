"""MAVLink between the real adapter and the simulated autopilot as message objects, which is quick and can be copied."""

from unittest.mock import patch

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight_tools.live.autopilot import Autopilot
from alight_tools.live.flight_controller import Radio
from alight_tools.live.own_estimate import PARAMETERS_FOR
from bench import autopilot_config
from companion.autopilot.ardupilot import ArduPilot


class End(mavlink.MAVLink):
    """What it sends waits in `sent` until the other end takes it."""

    def __init__(self, system, component):
        self.sent, self._ids = [], {"srcSystem": system, "srcComponent": component}

    def send(self, message, force_mavlink1=False):
        message._header = mavlink.MAVLink_header(message.id, **self._ids)
        self.sent.append(message)

    def take(self):
        sent, self.sent = self.sent, []
        return sent

    def parse_buffer(self, messages):
        return messages


class Inbox:
    """Stands for the autopilot's socket, and for the adapter's connection."""

    def __init__(self, mav=None):
        self.mav, self.messages = mav, []

    def read(self):
        messages, self.messages = self.messages, []
        return messages

    def recvfrom(self, size):
        if not self.messages:
            raise BlockingIOError
        return self.read(), None


class WiredAutopilot(Autopilot):
    def __init__(self, vehicles, radio, solids, source):
        super().__init__(vehicles, radio, dict(PARAMETERS_FOR[source]), 0, solids=solids, source=source)
        self.close()
        self._socket = self.inbox = Inbox()
        self._mav = self.outbox = End(1, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self._faults = self.faults = set()
        self._neighbours = []

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "_reports"}

    def __setstate__(self, state):
        # For its table of reports, which cannot be pickled.
        self.__init__(state["_vehicles"], Radio(), state["_solids"], "mocap")
        vars(self).update(state)


def wired_adapter(source):
    config = autopilot_config(source, 14550)  # never opened
    connection = Inbox(End(config.companion_id, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER))
    with patch("companion.autopilot.ardupilot.Connection", return_value=connection):
        return ArduPilot(config)
