"""A rigid quadrotor in MuJoCo, among solids that it can slide on and tip off."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.random import Generator

from alight.geometry import Array
from alight.rig import Rig
from alight_tools.sim import solids as s
from alight_tools.sim.raycast import cast

FRAME_S = 1 / 800  # ArduPilot will not arm unless its gyro runs at 1.8 times its 400 Hz loop
# By ArduPilot's FRAME_TYPE: each motor's bearing, clockwise from the nose. The first two turn anticlockwise.
LAYOUTS_DEG = {0: (90, -90, 0, 180), 1: (45, -135, -45, 135)}

# Chosen to suit a 1.5 kg drone with ArduPilot's default gains; none was measured on an aircraft.
MASS_KG, _FULL_THRUST_N, _THRUST_EXPO, _MOTOR_LAG_S = 1.5, 9.5, 0.65, 0.03
_TORQUE_PER_THRUST_M, _DRAG_N_PER_MPS = 0.02, 0.4
_GYRATION_RADII = np.array([0.42, 0.42, 0.52])  # as shares of the propellers' reach
_ROTOR_RADIUS, _IMU_HEIGHT = 0.41, 0.7  # as shares of the propellers' reach, and of their height
_FRICTION, _FOOT_RADIUS_M = 0.7, 0.01
_GROUND_EFFECT = 4.0  # four rotors together gain more than the formula for one gives
_GUST_N, _WASH_N, _WASH_HEIGHT_M, _GUST_TIME_S, _GUST_ARM_M = 0.02, 0.08, 0.2, 0.5, 0.05
_VIBRATION = np.repeat([0.02, 0.5], 3)  # rad/s and m/s² in each sample, at a hover
_FORWARD_RIGHT_DOWN = (0.0, 1.0, 0.0, 0.0)

_IMU_READINGS = 16
_ONE_RAY = np.zeros(1)

_BOX, _CYLINDER = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER
_SITE, _SENSOR = mujoco.mjtObj.mjOBJ_SITE, mujoco.mjtSensor


class Quadrotor:
    """The drone's body, motors and IMU. Its pose is that of the point between its feet, in the arena frame."""

    def __init__(self, rig: Rig, solids: Array, rng: Generator, frame_type: int = 1) -> None:
        self._solids, self._rng = solids, rng
        self._rotor_radius = _ROTOR_RADIUS * rig.propeller_reach_m
        spec = mujoco.MjSpec()
        spec.option.timestep, spec.option.cone = FRAME_S, mujoco.mjtCone.mjCONE_ELLIPTIC
        spec.option.impratio = 10  # or feet creep where real ones would hold
        spec.default.geom.friction[0], spec.default.geom.solref[0] = _FRICTION, 0.01
        _add_room(spec, solids)
        self._add_drone(spec, rig, LAYOUTS_DEG[frame_type])
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._imu = self._model.site("imu").id
        self._rotors = [self._model.site(f"rotor{n}").id for n in range(4)]
        self._propellers = {self._model.geom(f"propeller{n}").id for n in range(4)}
        self._lift, self._gust, self._loudness = [1.0] * 4, np.zeros(6), 0.0

    def _add_drone(self, spec: mujoco.MjSpec, rig: Rig, bearings_deg: Sequence[float]) -> None:
        centre = (0.0, 0.0, _IMU_HEIGHT * rig.propeller_height_m)
        inertia = MASS_KG * (_GYRATION_RADII * rig.propeller_reach_m) ** 2
        body = spec.worldbody.add_body(mass=MASS_KG, ipos=centre, inertia=inertia, explicitinertial=True)
        body.add_freejoint()
        body.add_site(name="imu", pos=centre, quat=_FORWARD_RIGHT_DOWN)
        body.add_geom(type=_BOX, pos=centre, size=(*rig.foot_offset_m, centre[2] / 4))
        for x, y, _ in rig.feet:
            leg = (x, y, _FOOT_RADIUS_M, x, y, centre[2])
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=leg, size=(_FOOT_RADIUS_M, 0, 0))
        arm = rig.propeller_reach_m - self._rotor_radius
        for n, bearing in enumerate(np.radians(bearings_deg)):
            hub = (arm * math.cos(bearing), -arm * math.sin(bearing), rig.propeller_height_m)
            body.add_site(name=f"rotor{n}", pos=hub)
            body.add_geom(name=f"propeller{n}", type=_CYLINDER, pos=hub, size=(self._rotor_radius, 0.005, 0))
            motor = spec.add_actuator(target=f"rotor{n}", trntype=mujoco.mjtTrn.mjTRN_SITE)
            motor.gear = (0, 0, 1, 0, 0, _TORQUE_PER_THRUST_M * (-1 if n < 2 else 1))
            motor.dyntype, motor.dynprm[0] = mujoco.mjtDyn.mjDYN_FILTER, _MOTOR_LAG_S
        spec.worldbody.add_site(name="ned", quat=_FORWARD_RIGHT_DOWN)
        for kind in (_SENSOR.mjSENS_GYRO, _SENSOR.mjSENS_ACCELEROMETER):
            spec.add_sensor(type=kind, objtype=_SITE, objname="imu")
        for kind in (_SENSOR.mjSENS_FRAMEPOS, _SENSOR.mjSENS_FRAMELINVEL, _SENSOR.mjSENS_FRAMEQUAT):
            spec.add_sensor(type=kind, objtype=_SITE, objname="imu", reftype=_SITE, refname="ned")
        spec.add_sensor(type=_SENSOR.mjSENS_VELOCIMETER, objtype=_SITE, objname="imu")

    @property
    def position(self) -> Array:
        return self._data.qpos[:3].copy()

    @property
    def velocity(self) -> Array:
        return self._data.qvel[:3].copy()

    @property
    def attitude(self) -> Array:
        return self._data.qpos[[4, 5, 6, 3]]

    @property
    def tilt_deg(self) -> float:
        x, y = self._data.qpos[4:6]
        return math.degrees(2 * math.asin(min(1.0, math.hypot(x, y))))

    @property
    def touching(self) -> bool:
        return self._data.ncon > 0

    @property
    def propeller_touching(self) -> bool:
        return self.touching and not self._propellers.isdisjoint(self._data.contact.geom.flat)

    @property
    def body_velocity(self) -> list[float]:
        """The IMU's, forward, right and down."""
        return self._data.sensordata[_IMU_READINGS:].tolist()

    @property
    def range_m(self) -> float:
        """From the IMU along the body's down, to whatever is there."""
        origin, rotation = self._data.site_xpos[self._imu], self._data.site_xmat[self._imu].reshape(3, 3)
        distance, _ = cast(self._solids, origin, rotation, _ONE_RAY, _ONE_RAY, _ONE_RAY)
        return max(float(distance[0, 0]), _FOOT_RADIUS_M)

    def place(self, position: Array, yaw: float = 0.0, velocity: Sequence[float] = (0.0, 0.0, 0.0)) -> None:
        """Level, with the motors stopped."""
        mujoco.mj_resetData(self._model, self._data)
        self._data.qpos[:] = *position, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        self._data.qvel[:3] = velocity
        mujoco.mj_forward(self._model, self._data)

    def stir_air(self, seconds: float, wind: Sequence[float] = (0.0, 0.0, 0.0)) -> None:
        """Set ground effect, gusts and drag for this long. They change too slowly to work out in every frame."""
        hubs = self._data.site_xpos[self._rotors].tolist()
        heights = [z - s.highest_under(self._solids, x, y, 0.0, z)[0] for x, y, z in hubs]
        # Cheeseman and Bennett's formula. Each rotor has its own height, so an edge rolls the drone.
        radius = self._rotor_radius
        self._lift = [1 / (1 - _GROUND_EFFECT * (radius / (4 * max(height, radius))) ** 2) for height in heights]
        self._loudness = float(self._data.act.sum()) / (MASS_KG * 9.81)
        clearance = max(0.0, min(heights) - (hubs[0][2] - self._data.qpos[2]))
        strength = _GUST_N + _WASH_N * math.exp(-clearance / _WASH_HEIGHT_M)
        share = seconds / _GUST_TIME_S
        self._gust += strength * math.sqrt(2 * share) * self._rng.standard_normal(6) - share * self._gust
        push = self._data.xfrc_applied[1]
        push[:3] = (self._gust[:3] - _DRAG_N_PER_MPS * (self._data.qvel[:3] - wind)) * self._loudness
        push[3:] = self._gust[3:] * _GUST_ARM_M * self._loudness

    def step(self, pulses_us: Sequence[int]) -> list[float]:
        """One frame. Returns the IMU's gyro, specific force, position, velocity and quaternion, in ArduPilot's axes."""
        self._data.ctrl = [lift * thrust_n(pulse) for lift, pulse in zip(self._lift, pulses_us, strict=True)]
        mujoco.mj_step(self._model, self._data)
        readings = self._data.sensordata[:_IMU_READINGS]
        readings[:6] += self._rng.standard_normal(6) * (_VIBRATION * self._loudness)
        return readings.tolist()


def thrust_n(pulse_us: float) -> float:
    """Of one motor, in free air."""
    throttle = min(max(pulse_us - 1000, 0), 1000) / 1000
    return _FULL_THRUST_N * throttle * (1 - _THRUST_EXPO + _THRUST_EXPO * throttle)


def _add_room(spec: mujoco.MjSpec, solids: Array) -> None:
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    for row in solids[solids[:, s.HEIGHT] > 0]:
        half_height, turn = (row[s.HEIGHT] - row[s.BASE]) / 2, math.atan2(row[s.SIN], row[s.COS]) / 2
        spec.worldbody.add_geom(
            type=_CYLINDER if row[s.ROUND] else _BOX,
            pos=(row[s.X], row[s.Y], row[s.BASE] + half_height),
            size=(row[s.HALF_X], half_height, 0) if row[s.ROUND] else (row[s.HALF_X], row[s.HALF_Y], half_height),
            quat=(math.cos(turn), 0, 0, math.sin(turn)),
        )
