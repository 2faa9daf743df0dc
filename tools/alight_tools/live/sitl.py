"""A user's own ArduCopter SITL in place of the simulated autopilot. docs/simulator.md says how to start one."""

import contextlib
import math
import re
import socket
import struct
from collections import deque
from collections.abc import Set
from typing import Any

import numpy as np
from numpy.random import Generator
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.errors import AlightError, needs_extra
from alight.every import Every
from alight.geometry import Array
from alight.link.messages import PositionSource
from alight.rig import Rig
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND, Radio
from alight_tools.sim.solids import support
from alight_tools.sim.vehicle import STEP_S, Contact, Vehicles
from companion.autopilot.connection import Connection
from companion.config import AutopilotConfig

# Of SITL's instance 0. Each further instance adds 10.
_MAVLINK_PORT, _RADIO_PORT, _PHYSICS_PORT, _INSTANCES = 5760, 5501, 9002, 100
_SWITCH_PULSES = {ALT_HOLD: 1300, GUIDED: 1425, LAND: 1555}  # FLTMODE2 to 4
_POSES = mavlink.MAVLINK_MSG_ID_VISION_POSITION_ESTIMATE, mavlink.MAVLINK_MSG_ID_VISION_SPEED_ESTIMATE
_METRES_PER_COUNT = 0.011131884  # of SIM_STATE's latitude
_COARSE_TRUST = 0.02
_ON_GROUND_M, _LIFTED_M = 0.002, 0.03
_ANSWER_S, _STALL_S = 15.0, 10.0
_EVEN_IF_ARMED = 20190226
_STOPPED = "SITL has stopped answering. See what it printed, and start it again."
_RADIO_OFF, _GPS_OFF = "SIM_RC_FAIL", "SIM_GPS_DISABLE"
_GOOD_FLOW = 200  # of 255
_QUADROTOR = 1  # FRAME_CLASS


def _pulses(radio: Radio) -> list[int]:
    sticks = -radio.roll, -radio.pitch, 2 * radio.throttle - 1, -radio.yaw
    switches = _SWITCH_PULSES[radio.switch], 1000, 1000, 2000 if radio.motor_stop else 1000
    return [*(round(1500 + 500 * stick) for stick in sticks), *switches]


class Sitl:
    """Passes MAVLink between SITL and the companion, and works SITL's radio and its faults."""

    _STATE_PERIOD_S = 0.2

    def __init__(self, url: str, port: int, faults: Set[str]) -> None:
        if not (address := re.fullmatch(r"tcp:([\w.-]+):(\d{1,5})", url)):
            raise AlightError(f"{url!r} is not a SITL's address. Give one like tcp:127.0.0.1:5760.")
        self.radio, self.mode = Radio(switch=ALT_HOLD), ALT_HOLD
        self.now, self.armed, self.battery = 0.0, False, 1.0
        self.heard: deque[tuple[float, Any]] = deque(maxlen=5000)
        instance = (int(address[2]) - _MAVLINK_PORT) // 10
        self._port_offset = 10 * instance if 0 <= instance < _INSTANCES else 0
        self._line = Connection(AutopilotConfig(url=url, companion_id=254))
        self._radio_address = address[1], _RADIO_PORT + self._port_offset
        self._transmitter, self._socket = (socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2))
        self._socket.setblocking(False)
        self._socket.bind(("127.0.0.1", port))
        self._parser, self._companion = mavlink.MAVLink(None), None
        self._faults, self._powered, self._ask, self._hurt = faults, True, Every(1.0), Every(0.1)
        self._failed: dict[str, bool] = {}  # the parameters that switch its devices off, as SITL last confirmed them
        self._truth: Any = None
        self._truth_at = 0.0

    def close(self) -> None:
        self._mend()
        for each in (self._line, self._transmitter, self._socket):
            each.close()

    def step(self) -> None:
        self.now += STEP_S
        if self._ask.due(self.now):
            self._ask_for_state()
        for message in self._line.read():
            self._take(message)
        # Only a simulator sends SIM_STATE. Until it has, nothing gets through, so a real aircraft is never flown.
        self._pass_up(bool(self._truth) and self._powered)
        if self._truth:
            self._transmitter.sendto(struct.pack("<8H", *_pulses(self.radio)), self._radio_address)
            if self._hurt.due(self.now):
                self._suffer_faults()
        if self.now - self._truth_at > _ANSWER_S:
            raise AlightError(self._why_silent())

    def _why_silent(self) -> str:
        if self._truth:
            return _STOPPED
        return (
            "That autopilot sends no SIM_STATE, so it is not a running SITL. Name a simulator. "
            "One that was started with --model JSON also needs --physics mujoco."
        )

    def _ask_for_state(self) -> None:
        self._command(
            mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAVLINK_MSG_ID_SIM_STATE, 1e6 * self._STATE_PERIOD_S
        )

    def _take(self, m: Any) -> None:
        if m.get_type() == "SIM_STATE":
            self._truth, self._truth_at = m, self.now
            return
        if not self._powered:
            return
        if self._companion:
            self._socket.sendto(m.get_msgbuf(), self._companion)
        match m.get_type():
            case "HEARTBEAT" if m.autopilot == mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA:
                self.armed, self.mode = bool(m.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED), m.custom_mode
            case "SYS_STATUS" if m.battery_remaining >= 0:
                self.battery = m.battery_remaining / 100
            case "PARAM_VALUE" if m.param_id in (_RADIO_OFF, _GPS_OFF):
                self._failed[m.param_id] = bool(m.param_value)

    def _pass_up(self, connected: bool) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionResetError):
            while True:
                data, self._companion = self._socket.recvfrom(4096)
                for message in (connected and self._parser.parse_buffer(data)) or ():
                    self.heard.append((self.now, message))
                    if not ("ekf" in self._faults and message.get_msgId() in _POSES):
                        self._line.write(message.get_msgbuf())

    def _suffer_faults(self) -> None:
        # SITL holds the radio's last pulses, so silence would not do.
        for name, failed in {_RADIO_OFF: not self.radio.on, _GPS_OFF: "gps-lost" in self._faults}.items():
            if self._failed.get(name) is not failed:
                self._set(name, failed)
        if "battery" in self._faults and self.battery > 0.1:
            self._command(mavlink.MAV_CMD_BATTERY_RESET, 1, 10)

    def _mend(self) -> bool:
        """Switch on again whatever a fault has switched off. Returns whether there was any."""
        failed = [name for name, is_off in self._failed.items() if is_off]
        for name in failed:
            self._set(name, False)
        self._failed.clear()
        return bool(failed)

    def _set(self, name: str, value: bool) -> None:
        self._line.mav.param_set_send(0, 0, name.encode(), value, mavlink.MAV_PARAM_TYPE_INT8)

    def _command(self, command: int, *arguments: float) -> None:
        self._line.mav.command_long_send(0, 0, command, 0, *arguments, *[0] * (7 - len(arguments)))


class SitlOnOwnModel(Sitl):
    """Moves vehicle 0 to SITL's true pose. SITL's ground is flat, and stands for the platform that it starts on."""

    _STATE_PERIOD_S = 0.005

    def __init__(self, url: str, port: int, faults: Set[str], vehicles: Vehicles, solids: Array, rig: Rig) -> None:
        super().__init__(url, port, faults)
        self._vehicles, self._solids, self._rig, self._start = vehicles, solids, rig, vehicles.position[0].copy()
        self._first: Any = None

    def step(self) -> None:
        super().step()
        if self._truth and not self._first:
            self._first = self._truth
            self._command(mavlink.MAV_CMD_BATTERY_RESET, 1, 100)
        if self._truth:
            self._move(self._truth)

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
            _, surface, feet = support(self._solids, x, y, -m.yaw, self._rig.foot_offset_m)
            vehicles.contacts[0], vehicles.resting[0] = Contact(position, before, surface, feet), True
        vehicles.resting[0] &= height < _LIFTED_M


class SitlOnPhysics(Sitl):
    """Flies the MuJoCo quadrotor. SITL is rebooted first, since an earlier demo may have left it in any state."""

    def __init__(
        self,
        url: str,
        port: int,
        faults: Set[str],
        vehicles: Vehicles,
        solids: Array,
        rig: Rig,
        rng: Generator,
        position: PositionSource = "mocap",
    ) -> None:
        with needs_extra("physics"):
            from alight_tools.live.physics import Physics

        super().__init__(url, port, faults)
        try:
            self.physics = Physics(vehicles, solids, rig, rng, _PHYSICS_PORT + self._port_offset, position, faults)
        except AlightError:
            super().close()
            raise
        self._unread = {"FRAME_CLASS", "FRAME_TYPE"}
        self.power(on=True)

    def close(self) -> None:
        if self._mend():
            self.physics.step(_STALL_S / 10)  # or it would never read that
        super().close()
        self.physics.close()

    def power(self, on: bool) -> None:
        """Off stops the motors at once. On is a reboot, with a full battery."""
        self._powered = self.physics.powered = self.armed = False
        self.battery, self.mode = 1.0, ALT_HOLD
        self._reboots_before = self.physics.reboots if on else None

    def step(self) -> None:
        super().step()
        self._send_flow()
        # In flight the world waits for SITL. On the ground it goes on, since SITL may be starting.
        if not self.physics.step(_STALL_S if self.armed else STEP_S) and self.armed:
            raise AlightError(self._why_silent())
        if self._reboots_before is not None and self.physics.reboots > self._reboots_before:
            self._powered = self.physics.powered = True
            self._reboots_before = self._truth = None
            self._failed.clear()

    def _send_flow(self) -> None:
        counts = self.physics.flow.take_counts() if self.physics.flow else None
        if counts and self._truth:
            quality = 0 if "flow-lost" in self._faults else _GOOD_FLOW
            self._line.mav.optical_flow_send(round(1e6 * self.now), 0, *counts, 0, 0, quality, -1)

    def _why_silent(self) -> str:
        if self.physics.frames:
            return _STOPPED
        return f"SITL asks for no physics on UDP port {self.physics.port}. Start it with --model JSON:127.0.0.1."

    def _ask_for_state(self) -> None:
        super()._ask_for_state()
        for name in self._unread if self._truth else ():
            self._line.mav.param_request_read_send(0, 0, name.encode(), -1)

    def _take(self, m: Any) -> None:
        super()._take(m)
        match m.get_type():
            case "SIM_STATE" if not self.physics.frames:  # it runs without us, so it has a model of its own
                raise AlightError(self._why_silent())
            case "SIM_STATE" if self._reboots_before is not None:
                self._command(mavlink.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN, 1, 0, 0, 0, 0, _EVEN_IF_ARMED)
            case "PARAM_VALUE" if m.param_id in self._unread:
                self._unread.remove(m.param_id)
                if m.param_id == "FRAME_TYPE":
                    self.physics.build(round(m.param_value))
                elif m.param_value != _QUADROTOR:
                    raise AlightError(f"SITL's FRAME_CLASS is {m.param_value:g}. Set it to 1, for a quadrotor.")
