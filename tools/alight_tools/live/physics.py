"""Serves the MuJoCo quadrotor to a SITL that was started with `--model JSON:127.0.0.1`."""

import math
import socket
import struct
from collections.abc import Set
from typing import Any

import numpy as np
from numpy.random import Generator

from alight.errors import AlightError
from alight.geometry import Array, euler_from_quaternion
from alight.link.messages import PositionSource
from alight.rig import Rig
from alight_tools.live.navigation_sensors import FlowSensor, GaussMarkov, Gps
from alight_tools.live.quadrotor import FRAME_S, LAYOUTS_DEG, Quadrotor
from alight_tools.sim.solids import support
from alight_tools.sim.vehicle import STEP_S, Contact, Vehicles

_SERVOS = struct.Struct("<HHI4H")  # a magic number, the frame rate, the frame's number and the first four pulses
_MAGIC_NUMBERS = 18458, 29569  # of 16 and of 32 channels
# SITL's parser is not a general one: it wants a newline on each side, and no space after a colon.
_REPLY = (
    b'\n{"timestamp":%.6f,"imu":{"gyro":[%f,%f,%f],"accel_body":[%f,%f,%f]},"position":[%f,%f,%f],'
    b'"velocity":[%f,%f,%f],"quaternion":[%f,%f,%f,%f],"rng_1":%f,"no_time_sync":1}\n'
)
_WIND_MPS, _GUST_MPS, _GUST_S = 3.0, 0.3, 2.0  # with GPS, which is flown outdoors
_TIPPED_DEG = 20.0
_BOUNCE_S = 0.2  # any shorter hop belongs to the same contact


class Physics:
    """Keeps SITL in lockstep, since it waits for the answer to each frame, and shows the body as vehicle 0."""

    def __init__(
        self,
        vehicles: Vehicles,
        solids: Array,
        rig: Rig,
        rng: Generator,
        port: int,
        position: PositionSource = "mocap",
        faults: Set[str] = frozenset(),
    ) -> None:
        self.flow = FlowSensor(FRAME_S, rng) if position == "flow" else None
        self._gps = Gps(faults, rng) if position == "gps" else None
        self._gps_error_ne_m = [0.0, 0.0]
        self._gusts = GaussMarkov(_GUST_MPS, _GUST_S, rng)
        wind_heading = rng.uniform(0, math.tau)
        self._wind = _WIND_MPS * np.array([math.cos(wind_heading), math.sin(wind_heading)])
        self.frames, self.reboots, self.powered = 0, 0, True
        self._vehicles, self._solids, self._rig, self._rng = vehicles, solids, rig, rng
        self._answered: tuple[Any, int] | None = None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind(("127.0.0.1", port))
        except OSError as error:
            self._socket.close()
            raise AlightError(
                f"Cannot serve the physics on UDP port {port}: {error.strerror}. "
                "Stop the other simulator, or start SITL with another --instance."
            ) from error
        self.build(frame_type=1)

    @property
    def port(self) -> int:
        return self._socket.getsockname()[1]

    @property
    def tipped(self) -> bool:
        return self._tilt_deg > _TIPPED_DEG

    def close(self) -> None:
        self._socket.close()

    def build(self, frame_type: int) -> None:
        if frame_type not in LAYOUTS_DEG:
            raise AlightError(f"SITL's FRAME_TYPE is {frame_type}, which the physics lacks. Set it to 1 (X) or 0 (+).")
        self.body = Quadrotor(self._rig, self._solids, self._rng, frame_type)
        self.set_down()

    def set_down(self) -> None:
        """Stand the body upright where vehicle 0 is."""
        self.body.place(self._vehicles.position[0], self._vehicles.angles[0, 2])
        self._tilt_deg, self._clear_s, self._struck = 0.0, 0.0, False

    def take_tilt_deg(self) -> float:
        """The most at which it has touched something since the last call."""
        tilt_deg, self._tilt_deg = self._tilt_deg, 0.0
        return tilt_deg

    def step(self, patience_s: float) -> bool:
        """Answer the frames of one STEP_S. False if SITL kept one back for longer than `patience_s`."""
        self._socket.settimeout(patience_s)
        if self._gps:
            self._gps_error_ne_m = self._gps.error_ne_m(STEP_S).tolist()
            self.body.stir_air(STEP_S, (*(self._wind + self._gusts.step(STEP_S)), 0.0))
        else:
            self.body.stir_air(STEP_S)
        try:
            for _ in range(round(STEP_S / FRAME_S)):
                self._answer()
        except TimeoutError:
            return False
        self._show()
        return True

    def _answer(self) -> None:
        peer, pulses = self._next_frame()
        arriving = self.body.velocity if self._clear_s > _BOUNCE_S else None
        readings = self.body.step(pulses if self.powered else (0, 0, 0, 0))
        self.frames += 1
        readings[6] += self._gps_error_ne_m[0]
        readings[7] += self._gps_error_ne_m[1]
        range_m = self.body.range_m
        if self.flow:
            self.flow.see(readings[:3], self.body.body_velocity, range_m)
            range_m = self.flow.measure_range(range_m)
        self._socket.sendto(_REPLY % (self.frames * FRAME_S, *readings, range_m), peer)
        self._clear_s = 0.0 if self.body.touching else self._clear_s + FRAME_S
        if arriving is not None and self.body.touching:
            self._note_contact(arriving)
        elif not self._struck and self.body.propeller_touching:
            self._note_contact(self.body.velocity)

    def _next_frame(self) -> tuple[Any, list[int]]:
        while True:
            try:
                packet, peer = self._socket.recvfrom(128)
            except ConnectionResetError:  # how Windows says that SITL is restarting
                continue
            if len(packet) >= _SERVOS.size:
                magic, _, number, *pulses = _SERVOS.unpack_from(packet)
                # SITL repeats a frame each second that it waits. A second answer would leave it a frame behind.
                if magic in _MAGIC_NUMBERS and (peer, number) != self._answered:
                    self.reboots += bool(self._answered and number < self._answered[1])
                    self._answered = peer, number
                    return peer, pulses

    def _note_contact(self, velocity: Array) -> None:
        position, yaw = self.body.position, euler_from_quaternion(self.body.attitude)[2]
        top, surface, feet = support(self._solids, position[0], position[1], yaw, self._rig.foot_offset_m)
        self._struck = self.body.propeller_touching
        # A tilted drone's middle is off the ground when its first foot touches.
        lean_m = 0.02 + 2 * max(self._rig.foot_offset_m) * math.sin(math.radians(self.body.tilt_deg))
        part = "propeller" if self._struck else "leg" if abs(position[2] - top) > lean_m else None
        self._vehicles.contacts[0] = Contact(position, velocity, surface, 0 if part else feet, part)

    def _show(self) -> None:
        vehicles, body = self._vehicles, self.body
        vehicles.position[0], vehicles.velocity[0] = body.position, body.velocity
        vehicles.angles[0], vehicles.resting[0] = euler_from_quaternion(body.attitude), self._clear_s <= _BOUNCE_S
        if body.touching:
            self._tilt_deg = max(self._tilt_deg, body.tilt_deg)
