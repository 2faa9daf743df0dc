"""The simulated autopilot's MAVLink, over UDP on loopback."""

import contextlib
import math
import socket
from collections import deque
from collections.abc import Callable, Set
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.every import Every
from alight.geometry import Array
from alight.link.messages import PositionSource
from alight_tools.live.flight_controller import FlightController, Radio
from alight_tools.live.own_estimate import ByFlow, ByGps, SelfNavigating
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import Vehicles

_NED = np.array([1.0, -1.0, -1.0])  # not the companion's conversion, so that a mistake there shows
_FORCE = 21196
_IGNORE_VELOCITY, _IGNORE_YAW_RATE = 0b111000, 1 << 11
_REQUESTS_KEPT, _REPLIES_AT_ONCE, _REPLY_PERIOD_S = 25, 5, 0.1
_FLIGHT_TIME_S = 1800.0  # of a full battery
_BARE_FLOOR = solid(0, 0, (1, 1, 0))[None]
_POSITION_SENSORS = {
    "mocap": mavlink.MAV_SYS_STATUS_SENSOR_VISION_POSITION,
    "flow": mavlink.MAV_SYS_STATUS_SENSOR_OPTICAL_FLOW,
    "gps": mavlink.MAV_SYS_STATUS_SENSOR_GPS,
}
_HEALTHY_FLAGS, _LOST_FLAGS = {"mocap": 831, "flow": 367, "gps": 831}, {"mocap": 37, "flow": 103, "gps": 37}  # SITL's
_GLITCH_FLAG = 32768


class Autopilot:
    """What the companion talks to in `alight sim`."""

    firmware = (4, 6, 2)

    def __init__(
        self,
        vehicles: Vehicles,
        radio: Radio,
        parameters: dict[str, float],
        port: int,
        faults: Set[str] = frozenset(),
        solids: Array = _BARE_FLOOR,
        rng: np.random.Generator | None = None,
        source: PositionSource = "mocap",
    ) -> None:
        """It navigates by `source`. A rangefinder sees `solids`, and `rng` draws the drift of flow or GPS."""
        self._vehicles, self._solids, self._rng = vehicles, solids, rng or np.random.default_rng(0)
        self.source = source
        self.controller = self._boot(radio, parameters, 0.0)
        self.heard: deque[tuple[float, Any]] = deque(maxlen=5000)  # what it was told, on its own clock
        self.battery, self._faults, self._powered = 1.0, faults, True
        self.volts: float | None = None  # of a pack that is emptier than its percentage says
        self._peers = set[Any]()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.bind(("127.0.0.1", port))
        self._mav = mavlink.MAVLink(self, 1, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self._mav.robust_parsing = True
        self._neighbours = [mavlink.MAVLink(self, *ids) for ids in ((2, 1), (1, 154), (255, 190))]
        self._streams = {mavlink.MAVLINK_MSG_ID_HEARTBEAT: Every(1.0)}  # all else must be asked for
        self._asked: list[str] = []  # parameters
        self._replies = Every(_REPLY_PERIOD_S)
        self._reports: dict[int, Callable[[], None]] = {
            mavlink.MAVLINK_MSG_ID_HEARTBEAT: self._send_heartbeat,
            mavlink.MAVLINK_MSG_ID_SYS_STATUS: self._send_status,
            mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED: self._send_position,
            mavlink.MAVLINK_MSG_ID_ATTITUDE: self._send_attitude,
            mavlink.MAVLINK_MSG_ID_DISTANCE_SENSOR: self._send_range,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: self._send_fix,
            mavlink.MAVLINK_MSG_ID_RC_CHANNELS: self._send_radio,
            mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT: self._send_estimator,
            mavlink.MAVLINK_MSG_ID_GPS_GLOBAL_ORIGIN: self._send_origin,
            mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION: lambda: self._mav.autopilot_version_send(
                0, int.from_bytes(bytes([*self.firmware, 255])), 0, 0, 0, *[bytes(8)] * 3, 0, 0, 0
            ),
            mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: lambda: self._mav.extended_sys_state_send(
                0, self.controller.landed_state
            ),
        }

    @property
    def port(self) -> int:
        return self._socket.getsockname()[1]

    def close(self) -> None:
        self._socket.close()

    def power(self, on: bool) -> None:
        """A full battery, and nothing remembered but the parameters."""
        before = self.controller
        self.controller = self._boot(before.radio, before.parameters, before.now)
        self.battery, self._powered = 1.0, on
        self._streams = {mavlink.MAVLINK_MSG_ID_HEARTBEAT: Every(1.0)}
        self._asked, self._replies = [], Every(_REPLY_PERIOD_S)
        self._peers.clear()

    def _boot(self, radio: Radio, parameters: dict[str, float], now: float) -> FlightController:
        if self.source == "mocap":
            return FlightController(self._vehicles, radio, parameters, self._say, now)
        kind = ByFlow if self.source == "flow" else ByGps
        return kind(self._vehicles, radio, parameters, self._say, now, self._rng)

    def write(self, packet: bytes) -> None:
        for peer in self._peers:
            with contextlib.suppress(OSError):
                self._socket.sendto(packet, peer)

    def step(self) -> None:
        controller = self.controller
        with contextlib.suppress(BlockingIOError, ConnectionResetError):
            while True:
                data, peer = self._socket.recvfrom(4096)
                if not self._powered:
                    continue
                self._peers.add(peer)
                for message in self._mav.parse_buffer(data) or ():
                    self.heard.append((controller.now, message))
                    self._take(message)
        self._suffer_faults()
        before = controller.now
        controller.volts = 14.0 + 2.8 * self.battery if self.volts is None else self.volts
        controller.step()
        self.battery = max(0.0, self.battery - controller.armed * (controller.now - before) / _FLIGHT_TIME_S)
        for message_id, stream in self._streams.items():
            if stream.due(controller.now):
                self._reports[message_id]()
        if self._asked and self._replies.due(controller.now):
            for name in self._asked[:_REPLIES_AT_ONCE]:
                self._send_parameter(name)
            del self._asked[:_REPLIES_AT_ONCE]

    def _suffer_faults(self) -> None:
        self.controller.estimator_failed = "ekf" in self._faults
        if isinstance(self.controller, SelfNavigating):
            self.controller.sense(self._faults, self._solids)
        if "battery" in self._faults:
            self.battery = min(self.battery, 0.1)
        for neighbour in self._neighbours if "chatter" in self._faults else ():  # disarmed, in STABILIZE, on the ground
            neighbour.heartbeat_send(mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, 1, 0, 3)
            neighbour.extended_sys_state_send(0, mavlink.MAV_LANDED_STATE_ON_GROUND)

    def _take(self, m: Any) -> None:
        controller = self.controller
        if getattr(m, "target_system", 0) not in (0, 1):
            return
        match m.get_type():
            case "HEARTBEAT" if m.get_srcSystem() == controller.parameters["SYSID_MYGCS"]:
                controller.gcs_heard_at = controller.now
            case "SET_GPS_GLOBAL_ORIGIN":
                controller.set_origin(m.altitude / 1000)
            case "VISION_POSITION_ESTIMATE":
                controller.take_pose(m.usec, np.array([m.x, m.y, m.z]) * _NED, -m.yaw)
            case "SET_POSITION_TARGET_LOCAL_NED":
                velocity = np.array([m.vx, m.vy, m.vz]) * _NED
                usable = (
                    m.coordinate_frame in (1, 7) and not m.type_mask & _IGNORE_VELOCITY and np.isfinite(velocity).all()
                )
                yaw_rate = None if m.type_mask & _IGNORE_YAW_RATE else -m.yaw_rate
                controller.take_setpoint(velocity if usable else None, yaw_rate)
            case "SET_ATTITUDE_TARGET":  # Alight only ever asks for level
                controller.take_level_attitude(m.thrust)
            case "PARAM_SET" if m.param_id in controller.parameters:
                controller.parameters[m.param_id] = m.param_value
                self._send_parameter(m.param_id)
            case "PARAM_REQUEST_READ" if m.param_id in controller.parameters and len(self._asked) < _REQUESTS_KEPT:
                self._asked.append(m.param_id)
            case "COMMAND_LONG":
                self._mav.command_ack_send(m.command, self._obey(m))

    def _obey(self, m: Any) -> int:
        controller = self.controller
        match m.command:
            case mavlink.MAV_CMD_COMPONENT_ARM_DISARM | mavlink.MAV_CMD_NAV_TAKEOFF if "refusal" in self._faults:
                done = False
            case mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
                done = controller.arm() if m.param1 else controller.disarm(forced=m.param2 == _FORCE)
            case mavlink.MAV_CMD_NAV_TAKEOFF:
                done = controller.take_off(m.param7)
            case mavlink.MAV_CMD_DO_SET_MODE:
                done = controller.set_mode(int(m.param2))
            case mavlink.MAV_CMD_RUN_PREARM_CHECKS if controller.armed:
                return mavlink.MAV_RESULT_TEMPORARILY_REJECTED
            case mavlink.MAV_CMD_RUN_PREARM_CHECKS:
                controller.tell_obstacles()
                done = True
            case mavlink.MAV_CMD_REQUEST_MESSAGE:
                if done := int(m.param1) in self._reports:
                    self._reports[int(m.param1)]()
            case mavlink.MAV_CMD_SET_MESSAGE_INTERVAL if m.param1 == mavlink.MAVLINK_MSG_ID_PARAM_VALUE:
                self._replies, done = Every(m.param2 / 1e6 if m.param2 > 0 else _REPLY_PERIOD_S), True
            case mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
                if int(m.param1) not in self._reports or 0 < m.param2 < 3000:
                    return mavlink.MAV_RESULT_DENIED
                self._streams[int(m.param1)], done = Every(m.param2 / 1e6 if m.param2 > 0 else math.inf), True
            case _:
                return mavlink.MAV_RESULT_UNSUPPORTED
        return mavlink.MAV_RESULT_ACCEPTED if done else mavlink.MAV_RESULT_FAILED

    @property
    def _boot_ms(self) -> int:
        return int((self.controller.now - self.controller.booted_at) * 1000)

    def _say(self, text: str) -> None:
        for piece, start in enumerate(range(0, len(text), 50)):
            self._mav.statustext_send(mavlink.MAV_SEVERITY_CRITICAL, text[start : start + 50].encode(), 1, piece)

    def _send_parameter(self, name: str) -> None:
        values = self.controller.parameters
        self._mav.param_value_send(name.encode(), values[name], mavlink.MAV_PARAM_TYPE_REAL32, len(values), 65535)

    def _send_heartbeat(self) -> None:
        c = self.controller
        flags = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mavlink.MAV_MODE_FLAG_SAFETY_ARMED * c.armed
        status = (
            mavlink.MAV_STATE_CRITICAL
            if c.failsafe
            else mavlink.MAV_STATE_STANDBY
            if c.landed
            else mavlink.MAV_STATE_ACTIVE
        )
        self._mav.heartbeat_send(mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, flags, c.mode, status)

    def _send_status(self) -> None:
        c = self.controller
        sensors = {
            mavlink.MAV_SYS_STATUS_SENSOR_RC_RECEIVER: c.radio.on,
            # A flow sensor that sees no texture, and a GPS with no fix, still count as healthy.
            _POSITION_SENSORS[self.source]: c.sensor_healthy or self.source != "mocap",
            mavlink.MAV_SYS_STATUS_SENSOR_BATTERY: not c.battery_failed,
            mavlink.MAV_SYS_STATUS_PREARM_CHECK: c.armed or not c.arming_obstacle(),
        }
        healthy = sum(bit for bit, well in sensors.items() if well)
        millivolts = int(1000 * c.volts)
        self._mav.sys_status_send(
            sum(sensors), sum(sensors), healthy, 0, millivolts, -1, int(100 * self.battery), *[0] * 6
        )

    def _send_position(self) -> None:
        if self.controller.has_position:
            self._mav.local_position_ned_send(
                self._boot_ms, *self.controller.reported_position * _NED, *self.controller.reported_velocity * _NED
            )

    def _send_attitude(self) -> None:
        self._mav.attitude_send(self._boot_ms, *self.controller.reported_angles * _NED, *self.controller.rates * _NED)

    def _send_range(self) -> None:
        if (range_m := self.controller.range_m) is not None:
            limits = (round(self.controller.parameters[f"RNGFND1_{end}_CM"]) for end in ("MIN", "MAX"))
            downward = mavlink.MAV_SENSOR_ROTATION_PITCH_270
            self._mav.distance_sensor_send(self._boot_ms, *limits, round(100 * range_m), 0, 0, downward, 0)

    def _send_fix(self) -> None:
        fixed = self.source == "gps" and self.controller.sensor_healthy
        fix = mavlink.GPS_FIX_TYPE_3D_FIX if fixed else mavlink.GPS_FIX_TYPE_NO_FIX
        self._mav.gps_raw_int_send(1000 * self._boot_ms, fix, *[0] * 8)

    def _send_radio(self) -> None:
        radio = self.controller.radio
        values = self.controller.parameters
        throttle = 1 - radio.throttle if values["RC3_REVERSED"] else radio.throttle
        stop = radio.motor_stop != (values["RC8_OPTION"] == 165)  # that option stops them at its low end
        pulses = [round(1500 - 500 * stick) for stick in (radio.roll, radio.pitch, radio.yaw)]
        pulses.insert(2, round(values["RC3_MIN"] + (values["RC3_MAX"] - values["RC3_MIN"]) * throttle))
        pulses = [*pulses, 1500, 1000, 1000, 2000 if stop else 1000] * radio.on
        self._mav.rc_channels_send(self._boot_ms, len(pulses), *pulses, *[0] * (18 - len(pulses)), 255)

    def _send_estimator(self) -> None:
        c = self.controller
        flags = (_HEALTHY_FLAGS if c.estimator_healthy else _LOST_FLAGS)[self.source] | _GLITCH_FLAG * c.gps_glitching
        flags = flags if c.estimator_started else mavlink.EKF_UNINITIALIZED
        self._mav.ekf_status_report_send(flags, 0, c.position_variance, 0, 0, 0)

    def _send_origin(self) -> None:
        if self.controller.origin_altitude is not None:
            self._mav.gps_global_origin_send(0, 0, int(self.controller.origin_altitude * 1000))
