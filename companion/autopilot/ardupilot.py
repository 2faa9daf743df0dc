"""Commands ArduPilot Copter. It has no way to ask for GUIDED: only the safety pilot's radio selects that."""

import math

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight import flow
from alight.every import Every
from alight.geometry import Array, Vector, as_vector, clamp, euler_from_quaternion, quaternion_from_euler, wrap_angle
from alight.link.messages import AutopilotState, Estimate, Pose
from alight.parameter_rules import FULL_DESCENT_MPS
from alight.rig import MAX_SPEED_MPS
from companion.autopilot.complaints import ASK_WHY_PERIOD_S
from companion.autopilot.connection import Connection
from companion.autopilot.monitor import Monitor
from companion.autopilot.ned import flip
from companion.autopilot.settings import ASK_PERIOD_S
from companion.autopilot.streams import STREAMS_FOR
from companion.config import AutopilotConfig, Origin

_VELOCITY_AND_YAW_RATE = 1479  # without the yaw rate, the nose turns along the direction of travel
_ATTITUDE_AND_THRUST = 7
_YAW_GAIN, _YAW_RATE_LIMIT, _YAW_TOLERANCE = 1.0, 0.5, math.radians(3)
_FAST_BAUD, _SLOW_LINE_GAP_S = 460_800, 0.018  # more setpoints would crowd the poses off a slower line
_DEAF_S = 30.0
# With motion capture anywhere will do, but at altitude 0 the height estimate creeps.
_ANYWHERE = Origin(latitude_deg=1, longitude_deg=1, altitude_m=100)
_POSE_PERIOD_S, _MIN_POSE_GAP_S = 0.03, 0.022  # EKF3 drops a pose stamped within 20 ms of the last


class ArduPilot:
    """The watchdog's autopilot. Call `update` often."""

    def __init__(self, config: AutopilotConfig) -> None:
        self.connection, self._monitor = Connection(config), Monitor(config)
        self._mav, self._target = self.connection.mav, (config.system_id, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self.position_source, self._own_estimate = config.position, self._monitor.own_estimate
        self._origin = _ANYWHERE if config.position == "mocap" else config.origin  # GPS finds its own
        slow_line = config.url.startswith("/") and config.baud < _FAST_BAUD
        self.min_setpoint_gap_s = _SLOW_LINE_GAP_S if slow_line else 0.0
        self._state: AutopilotState | None = None
        self._heartbeat, self._set_up, self._ask, self._poses = (
            Every(0.25),
            Every(0.5),
            Every(ASK_PERIOD_S),
            Every(_POSE_PERIOD_S),
        )
        self._state_at = self._streams_at = self._pose_at = self._explained_at = -math.inf

    def update(self, now: float) -> AutopilotState | None:
        """Read what has come, and keep the autopilot set up, through its reboots too."""
        for message in self.connection.read():
            self._monitor.take(message, now)
        if state := self._monitor.state(now):
            self._state, self._state_at = state, now
        elif not (self._state and self._state.armed) or now - self._state_at > _DEAF_S:
            self._state = None
        # If it stays silent in flight it may still hear us. Then poses go on but heartbeats stop, so that its own
        # failsafe lands it: LAND sent blind might overrule the safety pilot.
        if not (self._state and self._monitor.gone(now)) and self._heartbeat.due(now):
            kind = mavlink.MAV_TYPE_ONBOARD_CONTROLLER
            self._mav.heartbeat_send(kind, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE)
            if not state:  # its own comes only once a second
                self._command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_HEARTBEAT)
        if state and self._set_up.due(now):
            self._restore(state, now)
        if state and self._ask.due(now):
            for name in self._monitor.settings.next_to_ask(state.armed, now):
                self._mav.param_request_read_send(*self._target, name.encode(), -1)
        if not state or state.armed or state.checks_pass:
            self._explained_at = now
        elif now - self._explained_at > ASK_WHY_PERIOD_S:  # by itself it tells why it will not arm only every 30 s
            self._explained_at = now
            self._command(mavlink.MAV_CMD_RUN_PREARM_CHECKS)
        return state

    def _restore(self, state: AutopilotState, now: float) -> None:
        # A ground station on the same line resets the rates, so they are also renewed now and then.
        if state.silent_streams or now - self._streams_at > 5:
            self._streams_at = now
            replies = {"PARAM_VALUE": 1 / ASK_PERIOD_S}  # they wait for their turn
            for name, rate in (STREAMS_FOR[self.position_source] | replies).items():
                self._command(
                    mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, getattr(mavlink, f"MAVLINK_MSG_ID_{name}"), 1e6 / rate
                )
            if not state.firmware:
                self._command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION)
        # An origin set while EKF3 is starting is wiped, yet counts as set: it then never arms until it is rebooted.
        if not state.origin_set and self._monitor.estimator_started:
            if origin := self._origin:
                place = origin.latitude_deg * 1e7, origin.longitude_deg * 1e7, origin.altitude_m * 1e3
                self._mav.set_gps_global_origin_send(self._target[0], *map(round, place))
            self._command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_GPS_GLOBAL_ORIGIN)

    def offer_arena(self, last: Estimate | None) -> None:
        if self._own_estimate:
            self._own_estimate.offer(last)

    def offer_pose(self, pose: Pose, pose_time: float, now: float) -> None:
        """Call often. Poses go out at an even rate, and never before the origin, which would count height twice."""
        if self._own_estimate:
            return
        if self._state and self._state.origin_set and now - self._pose_at > _MIN_POSE_GAP_S and self._poses.due(now):
            self._pose_at, stamp = now, int(now * 1e6)
            position = as_vector(np.add(pose.position, np.multiply(pose.velocity, now - pose_time)))
            angles = flip(euler_from_quaternion(pose.attitude))
            self._mav.vision_position_estimate_send(stamp, *flip(position), *angles, [math.nan] + [0] * 20)
            self._mav.vision_speed_estimate_send(stamp, *flip(pose.velocity), [math.nan] + [0] * 8)

    def fly(self, velocity: Vector, face_forward: bool = False) -> None:
        """ArduPilot does not cap velocity setpoints, and oscillates on invalid ones, so both are seen to here."""
        safe = np.clip(velocity, -MAX_SPEED_MPS, MAX_SPEED_MPS) if math.isfinite(sum(velocity)) else np.zeros(3)
        yaw = self._state.attitude[2] if face_forward and self._state and self._state.attitude else None
        if self._own_estimate:
            safe, yaw = self._by_own_estimate(safe, yaw)
        turn = clamp(-_YAW_GAIN * yaw, -_YAW_RATE_LIMIT, _YAW_RATE_LIMIT) if yaw and abs(yaw) > _YAW_TOLERANCE else 0.0
        self._mav.set_position_target_local_ned_send(
            *(0, *self._target, mavlink.MAV_FRAME_LOCAL_NED, _VELOCITY_AND_YAW_RATE),
            *(0, 0, 0, *flip(as_vector(safe)), 0, 0, 0, 0, flip((0.0, 0.0, turn))[2]),
        )

    def _by_own_estimate(self, velocity: Array, yaw: float | None) -> tuple[Array, float | None]:
        """The velocity in the autopilot's frame, and the heading in the arena's."""
        frame = self._own_estimate.frame if self._own_estimate else None
        if not (frame and self._state and (estimate := self._state.estimate)):
            return velocity * (0, 0, 1), None
        if self.position_source == "flow" and estimate.clearance_m is not None:
            velocity = flow.limit_speed(velocity, np.array(estimate.pose.velocity), estimate.clearance_m)
        return frame.to_local(velocity), None if yaw is None else wrap_angle(yaw - frame.heading)

    def descend_level(self, speed_mps: float) -> None:
        """The thrust field is a climb rate: 0.5 holds the height, and 0 descends at WPNAV_SPEED_DN."""
        if not (self._state and self._state.attitude):
            self.fly((0.0, 0.0, -speed_mps))  # it would turn to whatever heading was named
            return
        x, y, z, w = quaternion_from_euler(*flip((0.0, 0.0, self._state.attitude[2])))
        thrust = 0.5 - 0.5 * clamp(speed_mps, 0.0, MAX_SPEED_MPS) / FULL_DESCENT_MPS
        self._mav.set_attitude_target_send(0, *self._target, _ATTITUDE_AND_THRUST, (w, x, y, z), 0, 0, 0, thrust)

    def arm(self) -> None:
        self._command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1)

    def disarm(self) -> None:
        """Never forced, so the autopilot refuses it in the air."""
        self._command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0)

    def take_off(self, climb_m: float) -> None:
        self._command(mavlink.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, climb_m)

    def _command(self, command: int, *arguments: float) -> None:
        self._mav.command_long_send(*self._target, command, 0, *arguments, *[0] * (7 - len(arguments)))
