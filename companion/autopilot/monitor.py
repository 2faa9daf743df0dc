"""What the autopilot's messages say about it."""

import math
from typing import Any

from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.geometry import Vector, as_vector, quaternion_from_euler, rotation_matrix
from alight.link.messages import AutopilotState, Landed
from companion.autopilot.complaints import Complaints
from companion.autopilot.ned import flip
from companion.autopilot.own_estimate import OwnEstimate
from companion.autopilot.settings import Settings
from companion.autopilot.streams import POSITION, SILENT_S, STREAMS_FOR, Streams
from companion.config import AutopilotConfig

_POSITION_LIFE_S = 0.5
_BREAK_S, _STANDING_BREAK_S = 0.24, 0.5  # on the ground it may pause as it arms
_NO_VOLTAGE = 65535
_CHANNELS = [f"chan{channel}_raw" for channel in range(1, 17)]
_LANDED = dict(enumerate((Landed.UNKNOWN, Landed.ON_GROUND, Landed.IN_AIR, Landed.TAKING_OFF, Landed.LANDING)))
_NAVIGATING = mavlink.EKF_ATTITUDE | mavlink.EKF_VELOCITY_HORIZ | mavlink.EKF_POS_HORIZ_REL | mavlink.EKF_POS_VERT_ABS
_POSITION_SENSORS = {
    "mocap": mavlink.MAV_SYS_STATUS_SENSOR_VISION_POSITION,
    "flow": mavlink.MAV_SYS_STATUS_SENSOR_OPTICAL_FLOW,
}
_REFUSABLE = {
    mavlink.MAV_CMD_COMPONENT_ARM_DISARM: "arm or disarm",
    mavlink.MAV_CMD_NAV_TAKEOFF: "take off",
    mavlink.MAV_CMD_DO_SET_MODE: "change mode",
}


class Monitor:
    """Keeps the newest of what the autopilot has said, and forgets it all when the autopilot reboots."""

    def __init__(self, config: AutopilotConfig) -> None:
        self._config = config
        # It outlasts a silence, since the flight may. A reboot ends the flight, and so sets a new arena.
        self.own_estimate = None if config.position == "mocap" else OwnEstimate(config.height_m)
        self._forget()

    def _forget(self) -> None:
        self._fields: dict[str, Any] = {}
        self.settings, self._streams = (
            Settings(self._config.companion_id, self._config.position),
            Streams(STREAMS_FOR[self._config.position]),
        )
        self._heard_at, self._boot_ms, self._complaints = -math.inf, 0, Complaints()
        self.estimator_started = False

    def state(self, now: float) -> AutopilotState | None:
        """None while the autopilot is silent."""
        if self.gone(now) or self._broke_off(now):
            return None
        if now - self._streams.heard_at(POSITION) > _POSITION_LIFE_S:
            self._fields["position"] = self._fields["velocity"] = None
        if self.own_estimate:
            self._fields["estimate"] = estimate = self.own_estimate.estimate(now)
            self._fields["position"] = estimate.pose.position if estimate else None
            self._fields["velocity"] = estimate.pose.velocity if estimate else None
        return AutopilotState(
            **self._fields,
            system_id=self._config.companion_id,
            parameters=self.settings.shaper if self._fields["armed"] else self.settings.values,
            unsafe_settings=self.settings.unsafe,
            warning=self._complaints.words(now),
            silent_streams=self._streams.lacking(now),
        )

    def gone(self, now: float) -> bool:
        """It has been silent for longer than its slowest heartbeat can explain."""
        return now - self._streams.heard_at("HEARTBEAT") > SILENT_S

    def _broke_off(self, now: float) -> bool:
        """On a line whose streams flow, a much shorter silence is a fault."""
        limit_s = _STANDING_BREAK_S if self._fields.get("landed") is Landed.ON_GROUND else _BREAK_S
        return now - self._heard_at > limit_s and self._streams.usual_gap_s("ATTITUDE") < _BREAK_S / 2

    def take(self, m: Any, now: float) -> None:
        if (m.get_srcSystem(), m.get_srcComponent()) != (self._config.system_id, mavlink.MAV_COMP_ID_AUTOPILOT1):
            return
        boot_ms = m.time_boot_ms if m.get_type() == "ATTITUDE" else self._boot_ms
        if boot_ms < self._boot_ms - 2000 or now - self._heard_at > 2 * SILENT_S:
            self._forget()  # it has rebooted, or may have
        self._heard_at = now
        self._streams.hear(m.get_type(), now)
        self._boot_ms, fields = boot_ms, self._fields
        if self.own_estimate and "armed" in fields and "estimator_healthy" in fields:
            landed = fields.get("landed", Landed.UNKNOWN)
            self.own_estimate.take(m, now, fields["armed"], landed, trusted=fields["estimator_healthy"])
        match m.get_type():
            case "HEARTBEAT":
                fields["mode"] = mavutil.mode_mapping_acm.get(m.custom_mode, f"mode {m.custom_mode}")
                fields["armed"] = bool(m.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
            case "EXTENDED_SYS_STATE":
                fields["landed"] = _LANDED.get(m.landed_state, Landed.UNKNOWN)
            case "GPS_GLOBAL_ORIGIN":
                fields["origin_set"] = True
            case "LOCAL_POSITION_NED" if not self.own_estimate:
                fields["position"] = (
                    self._of_the_feet(flip((m.x, m.y, m.z))) if math.isfinite(m.x + m.y + m.z) else None
                )
                fields["velocity"] = flip((m.vx, m.vy, m.vz)) if math.isfinite(m.vx + m.vy + m.vz) else None
            case "ATTITUDE":
                angles = m.roll, m.pitch, m.yaw
                fields["attitude"] = flip(angles) if math.isfinite(sum(angles)) else None
            case "AUTOPILOT_VERSION":
                fields["firmware"] = ".".join(map(str, m.flight_sw_version.to_bytes(4)[:3]))
            case "EKF_STATUS_REPORT":
                self.estimator_started = not m.flags & mavlink.EKF_UNINITIALIZED
                fields["estimator_healthy"] = m.flags & (_NAVIGATING | mavlink.EKF_CONST_POS_MODE) == _NAVIGATING
            case "SYS_STATUS":
                healthy = m.onboard_control_sensors_health & m.onboard_control_sensors_present
                fields["radio_live"] = bool(healthy & mavlink.MAV_SYS_STATUS_SENSOR_RC_RECEIVER)
                if sensor := _POSITION_SENSORS.get(self._config.position):
                    fields["position_sensor_healthy"] = bool(healthy & sensor)
                fields["checks_pass"] = bool(healthy & mavlink.MAV_SYS_STATUS_PREARM_CHECK)
                if fields["checks_pass"]:
                    self._complaints.checks_passed()
                if m.voltage_battery != _NO_VOLTAGE and not fields.get("armed"):
                    self.settings.take_volts(m.voltage_battery / 1000)
                # The percentage trusts that the pack went in full. Under BATT_LOW_VOLT it is empty all the same.
                percent = m.battery_remaining if healthy & mavlink.MAV_SYS_STATUS_SENSOR_BATTERY else 0
                if fields.get("armed") and (before := fields.get("battery_percent")) is not None:
                    percent = min(percent, before)  # a voltage recovers as the drone descends, but the pack does not
                fields["battery_percent"] = percent if m.battery_remaining >= 0 else None
            case "GPS_RAW_INT" if self._config.position == "gps":  # SYS_STATUS calls a receiver with no fix healthy
                fields["position_sensor_healthy"] = m.fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX
            case "RC_CHANNELS":
                radio, pulses = self.settings.radio, [getattr(m, name) for name in _CHANNELS]
                fields["throttle"], fields["throttle_centred"] = radio.throttle(pulses)
                fields["motors_stopped"] = radio.motors_stopped(pulses, fields.get("motors_stopped", False))
            case "PARAM_VALUE" if math.isfinite(m.param_value):
                self.settings.take(m.param_id, m.param_value)
            case "STATUSTEXT":
                self._complaints.take(m, now)
            case "COMMAND_ACK" if m.command in _REFUSABLE and m.result != mavlink.MAV_RESULT_ACCEPTED:
                self._complaints.refused(_REFUSABLE[m.command], now)

    def _of_the_feet(self, position: Vector) -> Vector:
        """It takes poses of the feet, but reports where it is itself, VISO_POS_Z above them."""
        if not (height_m := self.settings.values.get("VISO_POS_Z")):
            return position
        up = rotation_matrix(quaternion_from_euler(*self._fields.get("attitude") or (0, 0, 0)))[:, 2]
        return as_vector(position - height_m * up)
