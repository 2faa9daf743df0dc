"""ArduPilot Copter's behaviour as far as Alight can meet it, traps included. autopilot.py gives it MAVLink."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alight.geometry import Array, clamp, wrap_angle
from alight_tools.sim.vehicle import STEP_S, Vehicles

ALT_HOLD, GUIDED, LOITER, RTL, LAND = 2, 4, 5, 6, 9
_PILOTED = ALT_HOLD, LOITER
ON_GROUND, IN_AIR, TAKING_OFF, LANDING = 1, 2, 3, 4

# As a technician would set them up for Alight.
PARAMETERS: dict[str, float] = {
    **{"GUID_TIMEOUT": 0.3, "GUID_OPTIONS": 0, "SYSID_MYGCS": 200, "ARMING_CHECK": 1, "DISARM_DELAY": 10},
    **{"FS_GCS_ENABLE": 5, "FS_GCS_TIMEOUT": 2, "FS_THR_ENABLE": 3, "FS_EKF_ACTION": 1, "FS_OPTIONS": 16},
    **{"FS_DR_ENABLE": 0, "BATT_FS_LOW_ACT": 0, "BATT_FS_CRT_ACT": 0, "FENCE_ENABLE": 0, "LAND_SPEED": 35},
    **{"WPNAV_ACCEL": 250, "WPNAV_ACCEL_Z": 250, "PSC_JERK_XY": 20, "PSC_JERK_Z": 20, "VISO_TYPE": 1},
    **{f"EK3_SRC1_{axis}": 6 for axis in ("POSXY", "POSZ", "VELXY", "VELZ", "YAW")},
    **{"BATT_LOW_VOLT": 14, "RCMAP_THROTTLE": 3, "RC7_OPTION": 0, "RC8_OPTION": 31},
    **{"RC_OPTIONS": 0, "THR_DZ": 100, "RC3_MIN": 1000, "RC3_MAX": 2000, "RC3_DZ": 30, "RC3_REVERSED": 0},
    **{"PILOT_SPEED_UP": 100, "PILOT_SPEED_DN": 50, "WPNAV_SPEED_UP": 50, "WPNAV_SPEED_DN": 150},
    "BATT_CRT_VOLT": 0,
    **{"AHRS_EKF_TYPE": 3, "EK3_ENABLE": 1, "EK3_OGN_HGT_MASK": 4, "VISO_SCALE": 1, "VISO_POS_Z": 0.15},
    **{"GPS1_TYPE": 0, "COMPASS_USE": 0, "BRD_SAFETY_DEFLT": 0, "WPNAV_RFND_USE": 0, "BATT_MONITOR": 4},
    **{"FS_EKF_THRESH": 0.8, "FS_CRASH_CHECK": 1, "FS_VIBE_ENABLE": 1, "LAND_ALT_LOW": 1000, "FRAME_CLASS": 1},
    **{"ANGLE_MAX": 3000, "PSC_ANGLE_MAX": 0, "FLTMODE_CH": 5},
    **{f"FLTMODE{n}": mode for n, mode in enumerate((ALT_HOLD, ALT_HOLD, GUIDED, LAND, ALT_HOLD, ALT_HOLD), 1)},
}

# Measured on Copter 4.6.2 SITL.
_ESTIMATOR_START_S = 1.5
_ARMING_DELAY_S, _HALF_HOVER_S, _LIFT_S = 2.0, 0.9, 1.4  # the last two count from when the motors may turn
_OVERSHOOT = (50, 250), (0.07, 0.15)  # WPNAV_SPEED_UP, and metres past the height asked for
_LAND_PAUSE_S, _LOW_VOLTAGE_S, _OUT_OF_RANGE_S = 4.0, 10.0, 1.0
_REMINDER_S, _TAKE_OFF_MPS2 = 30.0, 1.3
_LAND_DETECTION = (
    (0.0, 0.15, 0.3, 0.6, 1.2),
    (4.0, 2.9, 2.1, 1.5, 1.4),
)  # descent asked for, and seconds until "landed"
_VISION_SILENT_S, _VISION_MIN_GAP_US, _ALIGNMENT_S = 0.3, 20_000, 1.0
_EKF_DOUBTS_S, _EKF_FAILSAFE_S, _RADIO_FAILSAFE_S = 7.1, 7.9, 1.0
_DRIFT_MPS2 = np.array([0.015, -0.012, 0.0])  # 0.6 m by the time of the failsafe
_SWING_MPS, _SWING_RAD_PER_S = 0.4, 1.5  # the size is measured; the rate is a guess
_HARMLESS_RAD, _CORRECTION, _DISTURBANCE_MPS = 0.3, 0.4, 0.006  # it runs away about a second sooner than SITL
_PILOT_YAW_RAD_PER_S = 3.5
_PILOT_MPS, _RTL_MPS, _GRAVITY = 2.0, 2.5, 9.81  # the first is a stand-in: the real sticks set a lean
_FIXED_ORIGIN_HEIGHT = 4  # in EK3_OGN_HGT_MASK
_THROTTLE_CHECK = 32  # in RC_OPTIONS
_GUIDED_WITHOUT_RADIO, _GO_ON_LANDING, _PILOT_WITHOUT_GCS = 4, 8, 16  # in FS_OPTIONS


@dataclass
class Radio:
    """The safety pilot's transmitter."""

    on: bool = True
    switch: int = LOITER
    throttle: float = 0.5
    yaw: float = 0.0  # -1 to 1, leftward; it stays live in GUIDED
    pitch: float = 0.0  # -1 to 1, forward
    roll: float = 0.0  # -1 to 1, leftward
    motor_stop: bool = False


class FlightController:
    """Flies vehicle 0 of `vehicles`. Everything here is in the arena frame, as far as the poses that it gets are.

    It navigates by motion capture. own_estimate.py has those that navigate by flow and by GPS.
    """

    doubts_s, failsafe_s, drift_mps2 = _EKF_DOUBTS_S, _EKF_FAILSAFE_S, _DRIFT_MPS2  # without its position sensor

    def __init__(
        self,
        vehicles: Vehicles,
        radio: Radio,
        parameters: dict[str, float],
        say: Callable[[str], None],
        now: float = 0.0,
    ) -> None:
        self.parameters, self.radio = parameters, radio
        self.mode, self.armed, self.landed, self.failsafe = radio.switch, False, True, False
        self.origin_altitude: float | None = None
        self.estimator_failed, self.booted_at, self._origin_wiped = False, now, False
        self.now, self.gcs_heard_at = now, math.inf  # the failsafe watches only after first contact
        self._vehicles, self._say, self._switch = vehicles, say, radio.switch
        self._position_error, self._yaw_error, self._datum_error = -vehicles.position[0].copy(), 0.0, 0.0
        self._first_aided_at, self._aided_at, self._pose_stamp = math.inf, -math.inf, -math.inf
        self._target, self._target_at = np.zeros(3), -math.inf
        self._yaw_rate: float | None = 0.0
        self._lag = np.zeros(2)  # behind its position target, while its heading is wrong
        self._coasting: tuple[float, float] | None = None  # while its attitude is held level
        self._take_off: float | None = None  # metres still to climb
        self._planned_mps = self._wound_down = self._idle_s = self._radio_at = 0.0
        self._failsafes: set[str] = set()
        self.internal_error = self.motors_stopped = self.battery_failed = False
        self.volts, self.barometer_drift_mps = 16.8, 0.01
        self.rates, self.position_variance, self.gps_glitching = np.zeros(3), 0.0, False
        self.range_m: float | None = None  # only flow's rangefinder reports one
        self.rangefinder_in_range = self._by_rangefinder = False  # as when there is none
        self._ranged_at = self._reminded_at = now
        self._armed_at = self._pause_until = -math.inf
        self._spooled_s = self._fall_mps = self._low_s = self._critical_s = 0.0

    @property
    def position(self) -> Array:
        """Its own estimate, which the drift escapes."""
        return self._vehicles.position[0] + self._position_error + (0, 0, self._datum_error)

    @property
    def reported_position(self) -> Array:
        """Not the feet's, but its own."""
        roll, pitch, yaw = self.angles
        cos, sin = math.cos(yaw), math.sin(yaw)
        up = np.array([cos * pitch + sin * roll, sin * pitch - cos * roll, math.cos(roll) * math.cos(pitch)])
        return self.position + self.parameters["VISO_POS_Z"] * up

    @property
    def velocity(self) -> Array:
        return self._vehicles.velocity[0] - self._vehicles.drift[0] * (1, 1, 0)

    @property
    def angles(self) -> Array:
        roll, pitch, yaw = self._vehicles.angles[0]
        return np.array([roll, pitch, wrap_angle(yaw + self._yaw_error)])

    @property
    def reported_velocity(self) -> Array:
        return self.velocity

    @property
    def reported_angles(self) -> Array:
        return self.angles

    @property
    def sensor_healthy(self) -> bool:
        """Whether it has lately had a pose, flow or a fix."""
        return self.now - self._aided_at < _VISION_SILENT_S

    @property
    def estimator_started(self) -> bool:
        return self.now - self.booted_at > _ESTIMATOR_START_S

    @property
    def has_position(self) -> bool:
        """It goes on reporting one after it has ceased to trust it."""
        return not self.estimator_failed and self.now - self._first_aided_at > _ALIGNMENT_S

    @property
    def estimator_healthy(self) -> bool:
        return self.has_position and self.now - self._aided_at < self.doubts_s

    @property
    def landed_state(self) -> int:
        return ON_GROUND if self.landed else TAKING_OFF if self._take_off else LANDING if self.mode == LAND else IN_AIR

    def arming_obstacles(self) -> list[str]:
        """Those of its checks before arming that fail, in a building."""
        values = self.parameters
        obstacles = {
            "Internal errors 0x100000 l:65 flow_of_ctrl": self.internal_error,
            "RC not found": not self.radio.on,
            "Motors Emergency Stopped": self.motors_stopped and values["RC8_OPTION"] == 31,
            "Battery 1 low voltage failsafe": self.battery_failed or self.volts < values["BATT_LOW_VOLT"],
            "Hardware safety switch": values["BRD_SAFETY_DEFLT"],
            **self._sensor_obstacles(),
            "AHRS: waiting for home": self.origin_altitude is None or self._origin_wiped,
            "Need Position Estimate": not self.estimator_healthy,
        }
        return [text for text, present in obstacles.items() if present]

    def _sensor_obstacles(self) -> dict[str, bool]:
        return {
            "GPS 1: Bad fix": bool(self.parameters["GPS1_TYPE"]) and self.mode in (GUIDED, LOITER, RTL),
            "Check mag field:  950, max 875, min 185": bool(self.parameters["COMPASS_USE"]),
            "VisOdom: not healthy": not self.sensor_healthy,
        }

    def arming_obstacle(self) -> str | None:
        return next(iter(self.arming_obstacles()), None)

    def tell_obstacles(self) -> None:
        for obstacle in self.arming_obstacles():
            self._say(f"PreArm: {obstacle}")

    def set_origin(self, altitude_m: float) -> None:
        if self.origin_altitude is None:
            self.origin_altitude, self._origin_wiped = altitude_m, not self.estimator_started
            if not int(self.parameters["EK3_OGN_HGT_MASK"]) & _FIXED_ORIGIN_HEIGHT:
                # Whatever height it believes now is added to every later one.
                drifted_m = self.barometer_drift_mps * (self.now - self.booted_at)
                self._datum_error = float(self.position[2]) if self._aided_at > -math.inf else drifted_m

    def take_pose(self, stamp_us: int, position: Array, yaw: float) -> None:
        if 0 <= stamp_us - self._pose_stamp < _VISION_MIN_GAP_US:
            return
        self._pose_stamp, self._aided_at, self._first_aided_at = stamp_us, self.now, min(self._first_aided_at, self.now)
        self._position_error = position * self.parameters["VISO_SCALE"] - self._vehicles.position[0]
        self._yaw_error = wrap_angle(yaw - self._vehicles.angles[0, 2])

    def take_setpoint(self, velocity: Array | None, yaw_rate: float | None) -> None:
        """With no yaw rate, the nose follows the direction of travel. Any setpoint ends a take-off.

        An invalid one, None, restarts the controller, so that a stream of them leaves the drone swinging.
        """
        self._aim(velocity, yaw_rate)

    def _aim(self, velocity: Array | None, yaw_rate: float | None) -> None:
        self._coasting = None
        if velocity is None:
            velocity = np.array([_SWING_MPS * math.sin(_SWING_RAD_PER_S * self.now), 0.0, 0.0])
        if self.mode == GUIDED:
            if self.landed and self._spooled_s > _HALF_HOVER_S:  # high throttle with no take-off to explain it
                self.internal_error, self.landed = True, False
            self._spooled_s = 0.0
            self._target, self._yaw_rate, self._target_at, self._take_off = velocity, yaw_rate, self.now, None

    def take_level_attitude(self, thrust: float) -> None:
        """It keeps the speed that it has, and `thrust` asks for a climb rate."""
        limit = self.parameters["WPNAV_SPEED_UP" if thrust > 0.5 else "WPNAV_SPEED_DN"] / 100
        x, y = self._coasting if self._coasting is not None else self.velocity[:2]
        self._aim(np.array([x, y, (2 * thrust - 1) * limit]), 0.0)
        self._coasting = x, y

    def set_mode(self, mode: int) -> bool:
        if mode not in (ALT_HOLD, GUIDED, LOITER, RTL, LAND) or (
            self.armed and mode in (GUIDED, LOITER, RTL) and not self.estimator_healthy
        ):
            return False
        if mode != self.mode:
            self.mode, self._take_off = mode, None
            self._target_at = self._pause_until = -math.inf
        return True

    def arm(self) -> bool:
        obstacle = self.arming_obstacle()
        raised = int(self.parameters["RC_OPTIONS"]) & _THROTTLE_CHECK and self.radio.throttle > 0.03
        obstacle = obstacle or ("Throttle (RC3) is not neutral" if raised else None)
        leaning = self.radio.roll or self.radio.pitch or self.radio.yaw
        obstacle = obstacle or ("Roll, pitch or yaw is not neutral" if leaning else None)
        obstacle = obstacle or ("Mode not armable" if self.mode in (LAND, RTL) else None)
        if obstacle and not self.armed:
            self._say(f"Arm: {obstacle}")
        elif not self.armed:
            self.armed, self._armed_at, self._idle_s = True, self.now, 0.0
        return self.armed

    def disarm(self, forced: bool = False) -> bool:
        if self.landed or forced:
            self.armed, self._take_off = False, None
        return not self.armed

    def take_off(self, height_m: float) -> bool:
        accepted = self.armed and self.landed and self.mode == GUIDED and height_m > 0
        if accepted:
            overshoot_m = float(np.interp(self.parameters["WPNAV_SPEED_UP"], *_OVERSHOOT))
            self._take_off = height_m + overshoot_m
            self._by_rangefinder = self.rangefinder_in_range and bool(self.parameters["WPNAV_RFND_USE"])
        return accepted

    def step(self) -> None:
        self.now += STEP_S
        vehicles = self._vehicles
        self._watch_radio()
        self._watch_failsafes()
        if self.now - self._reminded_at > _REMINDER_S and not self.armed:
            self._reminded_at = self.now
            self.tell_obstacles()
        powered = self.armed and not self.motors_stopped and self.now - self._armed_at > _ARMING_DELAY_S
        command = self._command()
        # A take-off outlives the motor stop: on release it spools up again, and lifts.
        lifting = powered and self.landed and (self._take_off or (self.mode in _PILOTED and command[2] > 0))
        self._spooled_s = self._spooled_s + STEP_S if lifting else 0.0
        self.landed &= self._spooled_s < _LIFT_S
        if not (powered or self.landed):
            command = np.array([*vehicles.velocity[0, :2], -_RTL_MPS])
        if not self.landed and command[2] > 0:
            vehicles.resting[0] = False

        self._fall_mps = max(0.0, self._fall_mps + _GRAVITY * STEP_S * (-1 if powered else 0.75))  # and the command
        if vehicles.resting[0]:
            self._fall_mps = 0.0
        vehicles.drift[0] = self._unasked_velocity() - (0, 0, self._fall_mps)
        if self.origin_altitude == 0 and not self.armed:
            self._datum_error += self.position[2] * 0.1 * STEP_S
        vehicles.step(np.array([[*self._misdirected(command[:2]), command[2]]]))
        self._detect_landing(command[2])

    def _unasked_velocity(self) -> Array:
        """What the drone does beyond its command, because its estimate drifts."""
        if self.sensor_healthy or self._vehicles.resting[0]:
            return np.zeros(3)
        unasked = (self._vehicles.drift[0] + self.drift_mps2 * STEP_S) * (1, 1, 0)
        self._position_error = self._position_error - unasked * STEP_S
        return unasked

    def _misdirected(self, wanted: Array) -> Array:
        """A wrong heading turns every correction, so that the drone circles outward or runs away."""
        cos, sin = math.cos(self._yaw_error), math.sin(self._yaw_error)
        turn, velocity = np.array([[cos, sin], [-sin, cos]]), self.velocity[:2]
        if self.mode in _PILOTED:
            return turn @ wanted
        if abs(self._yaw_error) < _HARMLESS_RAD or self._vehicles.resting[0] or self._coasting is not None:
            self._lag = np.zeros(2)
            return wanted
        self._lag = self._lag + (wanted - velocity) * STEP_S
        return velocity + turn @ (_CORRECTION * (wanted + self._lag - velocity) + _DISTURBANCE_MPS)

    def _command(self) -> Array:
        if not self.armed:
            return np.zeros(3)
        if self.mode == LAND:
            return self._by_radio(-self.parameters["LAND_SPEED"] / 100 * (self.now > self._pause_until))
        if self.mode == RTL:
            return np.array([0.0, 0.0, min(15 - self.position[2], _RTL_MPS)])
        if self.mode != GUIDED:
            return self._by_radio(self._pilot_climb())
        if self._take_off:
            return np.array([0.0, 0.0, self._climb_off(self._take_off)])
        if self.now - self._target_at > max(self.parameters["GUID_TIMEOUT"], 0.1):
            return np.zeros(3)
        self._turn()
        return self._target

    def _climb_off(self, to_go: float) -> float:
        """Like the real one it follows a plan, and ends when the plan does, wherever the drone then is."""
        if self.landed or self.motors_stopped:
            self._planned_mps = 0.0
            return 0.0
        fastest = min(self.parameters["WPNAV_SPEED_UP"] / 100, math.sqrt(2 * _TAKE_OFF_MPS2 * to_go))
        self._planned_mps = min(self._planned_mps + _TAKE_OFF_MPS2 * STEP_S, fastest)
        to_go -= self._planned_mps * STEP_S
        self._take_off = to_go if to_go > 0 else None
        return self._planned_mps

    def _pilot_climb(self) -> float:
        values, stick = self.parameters, self.radio.throttle - 0.5 if self.radio.on else 0.0
        dead_zone = min(values["THR_DZ"], 400) / 1000
        fastest = values["PILOT_SPEED_UP"] if stick > 0 else -(values["PILOT_SPEED_DN"] or values["PILOT_SPEED_UP"])
        return fastest / 100 * max(abs(stick) - dead_zone, 0.0) / (0.5 - dead_zone)

    def _by_radio(self, climb: float) -> Array:
        self._yaw_rate = 0.0
        self._turn()
        cos, sin, radio = math.cos(self.angles[2]), math.sin(self.angles[2]), self.radio
        forward, left = (_PILOT_MPS * stick * radio.on for stick in (radio.pitch, radio.roll))
        return np.array([cos * forward - sin * left, sin * forward + cos * left, climb])

    def _turn(self) -> None:
        rate, (x, y, _) = self._yaw_rate, self._target
        if self.radio.yaw and self.radio.on:
            rate = self.radio.yaw * _PILOT_YAW_RAD_PER_S
        elif rate is None:
            rate = clamp(2 * wrap_angle(math.atan2(y, x) - self.angles[2]), -1.0, 1.0) * (math.hypot(x, y) > 0.2)
        if not self._vehicles.resting[0]:
            self._vehicles.angles[0, 2] += rate * STEP_S

    def _watch_radio(self) -> None:
        if self.radio.on:
            self._radio_at = self.now
            self.motors_stopped = self.radio.motor_stop and self.parameters["RC8_OPTION"] in (31, 165)
            if self.radio.switch != self._switch:  # the switch acts only when moved
                self._switch = self.radio.switch
                self.set_mode(self._switch)

    def _watch_failsafes(self) -> None:
        values = self.parameters
        self._low_s = self._low_s + STEP_S if self.volts < values["BATT_LOW_VOLT"] else 0.0
        self._critical_s = self._critical_s + STEP_S if self.volts < values["BATT_CRT_VOLT"] else 0.0
        self._ranged_at = self.now if self.rangefinder_in_range else self._ranged_at
        tripped = {
            "Terrain": self._take_off and self._by_rangefinder and self.now - self._ranged_at > _OUT_OF_RANGE_S,
            "Radio": values["FS_THR_ENABLE"] and self.now - self._radio_at > _RADIO_FAILSAFE_S,
            "GCS": values["FS_GCS_ENABLE"] and self.now - self.gcs_heard_at > values["FS_GCS_TIMEOUT"],
            "EKF": values["FS_EKF_THRESH"] and self.now - self._aided_at > self.failsafe_s,
            "Battery": self._low_s > _LOW_VOLTAGE_S,
            "Critical Battery": self._critical_s > _LOW_VOLTAGE_S,
        }
        active = [name for name, present in tripped.items() if present and self.armed]
        for name in active:
            if name not in self._failsafes:
                self._fail_safe(name)
        self._failsafes, self.failsafe = set(active), bool(active)

    def _fail_safe(self, name: str) -> None:
        self._say(f"{name} Failsafe")
        self.battery_failed |= "Battery" in name
        if self.landed and name != "EKF":
            self.disarm()
        elif (mode := self._failsafe_mode(name)) and mode != self.mode:
            if not self.set_mode(mode):
                self.set_mode(LAND)
            self._pause_until = self.now + _LAND_PAUSE_S

    def _failsafe_mode(self, name: str) -> int | None:
        values, options = self.parameters, int(self.parameters["FS_OPTIONS"])
        if name == "Terrain":
            return RTL
        if name == "EKF":
            action = values["FS_EKF_ACTION"]
            if self.mode == LAND or (self.mode == ALT_HOLD and action != 3):
                return None
            return ALT_HOLD if action == 2 and self.radio.on else LAND
        if self.mode == LAND and options & _GO_ON_LANDING:
            return None
        if name == "Radio":
            carry_on = self.mode == GUIDED and options & _GUIDED_WITHOUT_RADIO
            return None if carry_on else LAND if values["FS_THR_ENABLE"] == 3 else RTL
        if name == "GCS":
            carry_on = self.mode in _PILOTED and options & _PILOT_WITHOUT_GCS
            return None if carry_on else LAND if values["FS_GCS_ENABLE"] == 5 else RTL
        return {0: None, 1: LAND}.get(int(values["BATT_FS_LOW_ACT" if name == "Battery" else "BATT_FS_CRT_ACT"]), RTL)

    def _detect_landing(self, climb: float) -> None:
        pressing = 1 / float(np.interp(-climb, *_LAND_DETECTION)) if climb <= 0 else 0.0
        self._wound_down = (
            self._wound_down + pressing * STEP_S if self._vehicles.resting[0] and not self._take_off else 0.0
        )
        self.landed |= self._wound_down > 1
        idle = self.landed and self.radio.throttle < 0.05 and not self._take_off
        self._idle_s = self._idle_s + STEP_S * (2 if self.motors_stopped else 1) if idle or self.motors_stopped else 0.0
        if (self.landed and self.mode == LAND) or 0 < self.parameters["DISARM_DELAY"] < self._idle_s:
            self.disarm(forced=True)
