"""The simulated autopilot when it navigates by optical flow or GPS, with the faults that Copter 4.6.2 SITL has."""

import math
from collections.abc import Callable, Set

import numpy as np
from numpy.random import Generator

from alight.geometry import Array, planar_norm, ramp, turned, wrap_angle
from alight.link.messages import PositionSource
from alight_tools.live.flight_controller import PARAMETERS, FlightController, Radio
from alight_tools.sim import drift
from alight_tools.sim.solids import highest_near
from alight_tools.sim.vehicle import STEP_S, Vehicles

_WITH_A_COMPASS = PARAMETERS | {
    **{"VISO_TYPE": 0, "EK3_SRC1_POSZ": 1, "EK3_SRC1_YAW": 1, "EK3_RNG_USE_HGT": -1},
    **{"COMPASS_ENABLE": 1, "COMPASS_USE": 1},
}
PARAMETERS_FOR: dict[PositionSource, dict[str, float]] = {
    "mocap": PARAMETERS,
    "flow": {
        **_WITH_A_COMPASS,
        **{"EK3_SRC1_POSXY": 0, "EK3_SRC1_VELXY": 5, "EK3_SRC1_VELZ": 0, "FLOW_TYPE": 5, "EK3_FLOW_USE": 1},
        **{"RNGFND1_TYPE": 10, "RNGFND1_ORIENT": 25, "RNGFND1_GNDCLEAR": 15},
        **{"RNGFND1_MIN_CM": 5, "RNGFND1_MAX_CM": 800},
        **{"EK3_TERR_GRAD": 0.2, "EK3_RNG_M_NSE": 0.01, "EK3_RNG_I_GATE": 1000},
    },
    "gps": {
        **_WITH_A_COMPASS,
        **{"EK3_SRC1_POSXY": 3, "EK3_SRC1_VELXY": 3, "EK3_SRC1_VELZ": 3, "GPS1_TYPE": 1},
        **{"EK3_GPS_CHECK": 31, "EK3_CHECK_SCALE": 100, "GPS_HDOP_GOOD": 140, "EK3_GLITCH_RAD": 25},
    },
}
_RESETS = "estimate-jump", "estimate-turn"  # each steps as it begins, and back as it ends
FAULTS: dict[PositionSource, tuple[str, ...]] = {
    "mocap": (),
    "flow": (*_RESETS, "flow-lost"),
    "gps": (*_RESETS, "gps-jump", "gps-glitch", "gps-lost"),
}

_NORTH_RAD, _ORIGIN_M = 2.0, np.array([7.0, -4.0, 0.6])  # any frame but the arena's, so that a missed turn shows
_RESET_M, _RESET_RAD = np.array([1.2, -0.9, 0.3]), 0.1
_TELEPORT_MPS = 3.0  # the simulator has put the drone somewhere else

_FLOW_DOUBTS_S, _FLOW_FAILSAFE_S = 1.2, 2.0
_FLOW_DRIFT_MPS2 = np.array([0.04, -0.03, 0.0])  # 1.6 m in 8 s
_RANGE_NOISE_M, _GROUND_LAG_S = 0.01, 0.6  # a step of 0.75 m, crossed at 0.5 m/s, then leaves 0.29 m
# Speed over height: 1 did no harm, 1.2 erred by 0.2 m, and 2 flew 75% too fast and hit the ground at 0.96 m/s.
_STRAINED, _DIVERGING, _DIVERGED, _STRAIN_LAG_S = 0.9, 1.3, 1.5, 0.5
_SENSOR_HEIGHT_M, _OVERSPEED, _SINK_MPS = 0.1, 0.75, 0.96

_GPS_JUMP_M, _GPS_GLITCH_M = np.array([1.2, 1.6, 0.0]), np.array([-18.0, 0.0, 0.0])
_USUAL_VARIANCE, _VARIANCE_PER_M = 0.05, 0.24
_FOLLOW_S, _CHASE_S = 1.0, 0.7  # a jump of 2 m then drags the drone at about 0.9 m/s
_GLITCH_FLAG_S, _GLITCH_RESET_S = 1.5, 10.0


class SelfNavigating(FlightController):
    """It flies in the simulator's frame, and reports in one of its own. Call `sense` before each step."""

    model: drift.DriftModel
    standing_climb_mps = 0.0  # its error from contact until it knows that it has landed

    def __init__(
        self,
        vehicles: Vehicles,
        radio: Radio,
        parameters: dict[str, float],
        say: Callable[[str], None],
        now: float,
        rng: Generator,
    ) -> None:
        super().__init__(vehicles, radio, parameters, say, now)
        self.drift, self._rng = drift.Drift(self.model, rng), rng
        self._position_error = np.zeros(3)
        self._north_rad, self._origin, self._compass_error = _NORTH_RAD, _ORIGIN_M, 0.0
        self._resets: set[str] = set()
        self._slip = np.zeros(3)  # what faults have added to the position's error
        self._velocity_error, self._coast, self._chase = np.zeros((3, 3))
        self._true_position, self._last_angles = vehicles.position[0].copy(), self.angles
        self._true_velocity = np.zeros(3)

    @property
    def velocity(self) -> Array:
        return self._true_velocity + self._velocity_error

    @property
    def reported_position(self) -> Array:
        return self._origin + turned(super().reported_position, self._north_rad)

    @property
    def reported_velocity(self) -> Array:
        return turned(self.velocity, self._north_rad)

    @property
    def reported_angles(self) -> Array:
        roll, pitch, yaw = self.angles
        return np.array([roll, pitch, wrap_angle(yaw + self._north_rad + self.drift.yaw_error + self._compass_error)])

    def take_pose(self, stamp_us: int, position: Array, yaw: float) -> None:
        """With VISO_TYPE 0, nothing reads them."""

    def take_setpoint(self, velocity: Array | None, yaw_rate: float | None) -> None:
        super().take_setpoint(None if velocity is None else turned(velocity, -self._north_rad), yaw_rate)

    def sense(self, faults: Set[str], solids: Array) -> None:
        for name in self._resets ^ (faults & set(_RESETS)):
            sign = 1 if name in faults else -1
            if name == "estimate-jump":
                self._reset_position(sign * _RESET_M)
            else:
                self._reset_heading(sign * _RESET_RAD)
        self._resets = set(faults & set(_RESETS))

    def step(self) -> None:
        super().step()
        # From the motion itself, since a hand that carries the drone gives it no velocity.
        position, angles = self._vehicles.position[0].copy(), self.angles
        moved = (position - self._true_position) / STEP_S
        self._true_velocity = moved if math.hypot(*moved) < _TELEPORT_MPS else np.zeros(3)
        self.rates = np.array([wrap_angle(angle) for angle in angles - self._last_angles]) / STEP_S
        self._true_position, self._last_angles = position, angles

    def _aid(self) -> None:
        self._aided_at, self._first_aided_at = self.now, min(self._first_aided_at, self.now)

    def _reset_position(self, step: Array) -> None:
        """Its target moves with its estimate, so the drone stays still."""
        self._origin = self._origin + step
        self._say("EKF primary changed:1")

    def _reset_heading(self, angle: float) -> None:
        self._compass_error += angle

    def _misjudged_velocity(self) -> Array:
        return np.zeros(3)

    def _unasked_velocity(self) -> Array:
        flying = not self._vehicles.resting[0]
        self.drift.step(STEP_S, self._true_velocity)
        self._coast = self._coast + self.drift_mps2 * STEP_S if flying and not self.sensor_healthy else np.zeros(3)
        error = self._misjudged_velocity() - self._coast if flying else np.zeros(3)
        self._slip = self._slip + error * STEP_S
        self._position_error = self.drift.position_error + self._slip
        self._velocity_error = self.drift.velocity_error + error
        if not (flying or self.landed):
            self._velocity_error[2] += self.standing_climb_mps
        return self.drift.unasked_velocity + self._chase - error


class ByFlow(SelfNavigating):
    """Optical flow, scaled by a rangefinder. Its height is the barometer's."""

    model = drift.FLOW
    doubts_s, failsafe_s, drift_mps2 = _FLOW_DOUBTS_S, _FLOW_FAILSAFE_S, _FLOW_DRIFT_MPS2
    _clearance_m = _ground_m = _believed_ground_m = _strain = 0.0

    def sense(self, faults: Set[str], solids: Array) -> None:
        super().sense(faults, solids)
        if "flow-lost" not in faults:
            self._aid()
        x, y, z = self._vehicles.position[0]
        roll, pitch, _ = self.angles
        self._ground_m = min(highest_near(solids, x, y, 0.0)[0], z)
        self._clearance_m = z - self._ground_m
        slant = math.cos(roll) * math.cos(pitch)
        self.range_m = self._rng.normal((self._clearance_m + self.parameters["VISO_POS_Z"]) / slant, _RANGE_NOISE_M)
        lag_s = STEP_S if self.landed else _GROUND_LAG_S
        self._believed_ground_m += (self._ground_m - self._believed_ground_m) * STEP_S / lag_s

    def _sensor_obstacles(self) -> dict[str, bool]:
        return {}

    def _reset_heading(self, angle: float) -> None:
        """Flow is measured in the body's frame, so the way that it has come turns too, about where it is."""
        before = self.reported_position
        self._north_rad += angle
        self._origin = self._origin + before - self.reported_position

    def _misjudged_velocity(self) -> Array:
        across, height_m = self._true_velocity * (1, 1, 0), self._clearance_m + _SENSOR_HEIGHT_M
        self._strain += (planar_norm(across) / height_m - self._strain) * STEP_S / _STRAIN_LAG_S
        scale = max(height_m + self._ground_m - self._believed_ground_m, _SENSOR_HEIGHT_M) / height_m
        scale = min(scale, 2.0) / (1 + _OVERSPEED * ramp(self._strain, _STRAINED, _DIVERGED))
        return (max(scale, 0.5) - 1) * across + (0, 0, _SINK_MPS * ramp(self._strain, _DIVERGING, _DIVERGED))


class ByGps(SelfNavigating):
    """Plain GPS. It finds its own origin."""

    model, standing_climb_mps = drift.GPS, -0.055
    _followed, _rejected_s = np.zeros(3), 0.0  # the part of the GPS's fault that is in the estimate

    def sense(self, faults: Set[str], solids: Array) -> None:
        super().sense(faults, solids)
        correction = np.zeros(3)
        if "gps-lost" not in faults:
            self._aid()
            if self.estimator_started:
                self.set_origin(584.0)
            correction = self._fuse(_GPS_JUMP_M * ("gps-jump" in faults) + _GPS_GLITCH_M * ("gps-glitch" in faults))
        self._followed, self._slip = self._followed + correction * STEP_S, self._slip + correction * STEP_S
        self._chase = self._chase + (-correction - self._chase) * STEP_S / _CHASE_S

    def _fuse(self, fault: Array) -> Array:
        """The rate at which the estimate follows the GPS."""
        apart = fault - self._followed
        self.position_variance = _USUAL_VARIANCE + _VARIANCE_PER_M * planar_norm(apart)
        self._rejected_s = self._rejected_s + STEP_S if self.position_variance > 1 else 0.0
        if self._rejected_s > _GLITCH_FLAG_S and not self.gps_glitching:
            self._say("GPS Glitch or Compass error")
        self.gps_glitching = self._rejected_s > _GLITCH_FLAG_S
        if self._rejected_s > _GLITCH_RESET_S:
            self._followed = fault
            self._reset_position(apart)
        return np.zeros(3) if self._rejected_s else apart / _FOLLOW_S

    def _sensor_obstacles(self) -> dict[str, bool]:
        return {"GPS 1: Bad fix": not self.sensor_healthy, "GPS glitching": self.gps_glitching}
