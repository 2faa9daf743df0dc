"""A user's own ArduCopter SITL in place of the simulated autopilot. docs/simulator.md says how to start one."""

import contextlib
import math
import re
import socket
import struct
from collections import deque
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.errors import AlightError
from alight.every import Every
from alight.rig import Rig
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND, LOITER, Radio
from alight_tools.sim.arena import Arena
from alight_tools.sim.solids import support
from alight_tools.sim.vehicle import STEP_S, Contact, Vehicles
from companion.autopilot.connection import Connection
from companion.config import AutopilotConfig

_RADIO_PORT = 5501  # where SITL takes a transmitter's pulses
_SWITCH_PULSES = {LOITER: 1100, ALT_HOLD: 1300, GUIDED: 1425, LAND: 1555}  # FLTMODE1 to 4
_METRES_PER_COUNT = 0.011131884  # of SIM_STATE's latitude
_COARSE_TRUST = 0.02
_ON_GROUND_M, _LIFTED_M = 0.002, 0.03
_ANSWER_S = 15.0


class Sitl:
    """Passes MAVLink between SITL and the companion, and moves vehicle 0 to SITL's true pose.

    SITL's ground is flat, so it stands for the height of the platform that the drone starts on.
    """

    def __init__(self, url: str, vehicles: Vehicles, arena: Arena, rig: Rig, port: int) -> None:
        if not re.fullmatch(r"tcp:[\w.-]+:\d{1,5}", url):
            raise AlightError(f"{url!r} is not a SITL's address. Give one like tcp:127.0.0.1:5760.")
        self.radio, self.now, self.armed, self.mode = Radio(), 0.0, False, LOITER
        self.heard: deque[tuple[float, Any]] = deque(maxlen=5000)
        self._vehicles, self._arena, self._rig, self._start = vehicles, arena, rig, vehicles.position[0].copy()
        self._line = Connection(AutopilotConfig(url=url, companion_id=254))
        self._radio_address = url.split(":")[1], _RADIO_PORT
        self._transmitter, self._socket = (socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2))
        self._socket.setblocking(False)
        self._socket.bind(("127.0.0.1", port))
        self._parser, self._companion, self._ask = mavlink.MAVLink(None), None, Every(1.0)
        self._first: Any = None
        self._truth: Any = None

    def close(self) -> None:
        for each in (self._line, self._transmitter, self._socket):
            each.close()

    def step(self) -> None:
        self.now += STEP_S
        if self._ask.due(self.now):
            interval = mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
            self._line.mav.command_long_send(0, 0, interval, 0, mavlink.MAVLINK_MSG_ID_SIM_STATE, 5000, *[0] * 5)
        for message in self._line.read():
            self._pass_down(message)
        # Only a simulator sends SIM_STATE. Until it has, nothing gets through, so a real aircraft is never flown.
        if self._truth:
            self._pass_up()
            self._move(self._truth)
        elif self.now > _ANSWER_S:
            raise AlightError("That autopilot sends no SIM_STATE, so it is not a SITL. Name a simulator.")

    def _pass_down(self, m: Any) -> None:
        if m.get_type() == "SIM_STATE":
            self._first, self._truth = self._first or m, m
        elif self._companion:
            self._socket.sendto(m.get_msgbuf(), self._companion)
        if m.get_type() == "HEARTBEAT" and m.autopilot == mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA:
            self.armed, self.mode = bool(m.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED), m.custom_mode

    def _pass_up(self) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionResetError):
            while True:
                data, self._companion = self._socket.recvfrom(4096)
                self._line.write(data)
                self.heard.extend((self.now, message) for message in self._parser.parse_buffer(data) or ())
        pulses = 1500, 1500, int(1000 + 1000 * self.radio.throttle), 1500, _SWITCH_PULSES[self.radio.switch]
        self._transmitter.sendto(struct.pack("<8H", *pulses, 1000, 1000, 1000), self._radio_address)

    def _move(self, m: Any) -> None:
        vehicles, first = self._vehicles, self._first
        before, velocity = vehicles.velocity[0].copy(), np.array([m.vn, -m.ve, -m.vd])
        east = (m.lon_int - first.lon_int) * math.cos(math.radians(first.lat_int / 1e7))
        coarse = self._start[:2] + np.array([m.lat_int - first.lat_int, -east]) * _METRES_PER_COUNT
        # Latitude and longitude come in centimetre steps, so the velocity fills in between them.
        flown = vehicles.position[0, :2] + (before + velocity)[:2] / 2 * STEP_S
        height = m.alt - first.alt
        vehicles.position[0] = *(flown + (coarse - flown) * _COARSE_TRUST), self._start[2] + height
        vehicles.velocity[0], vehicles.angles[0] = velocity, (m.roll, -m.pitch, -m.yaw)
        if height < _ON_GROUND_M and not vehicles.resting[0]:
            x, y, _ = position = vehicles.position[0].copy()
            _, surface, feet = support(self._arena.solids, x, y, -m.yaw, self._rig.foot_offset_m)
            vehicles.contacts[0], vehicles.resting[0] = Contact(position, before, surface, feet), True
        vehicles.resting[0] &= height < _LIFTED_M
