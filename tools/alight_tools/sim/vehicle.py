"""A batch of quadcopters that answer velocity commands as ArduPilot's GUIDED mode does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from alight.geometry import Array, planar_norm, quaternion_from_euler
from alight.rig import Rig
from alight_tools.sim.solids import highest_under, support

STEP_S = 0.02
_QUEUE = 32  # steps of commands kept, which bounds the delay
_GRAVITY = 9.81
_GUST_TIME_S = 0.5
_GROUND_EFFECT_HEIGHT_M = 0.2
_ATTITUDE_TIME_S = 0.05
_SCRAPE_M = 0.04  # meeting a surface this far below its top is hitting its side
_DISC_THICKNESS_M = 0.015  # so that no thin board passes through the propellers between two steps
_STRUCK = (None, "propeller", "leg")
_NOTHING, _PROPELLER, _LEG = range(3)


class AxisResponse(NamedTuple):
    """ArduPilot's input shaper (the first two are its parameters) and the airframe's tracking of it (fitted)."""

    acceleration: float
    jerk: float
    delay_s: float
    lag_s: float
    velocity_gain: float
    position_gain: float


class Response(NamedTuple):
    """How the drone follows a velocity command."""

    horizontal: AxisResponse
    vertical: AxisResponse

    def shaped(self, acceleration: tuple[float, float], jerk: tuple[float, float]) -> "Response":
        return Response(
            *(axis._replace(acceleration=a, jerk=j) for axis, a, j in zip(self, acceleration, jerk, strict=True))
        )

    def delayed(self, delay_s: float) -> "Response":
        return Response(*(axis._replace(delay_s=axis.delay_s + delay_s) for axis in self))


# Least squares on ArduCopter 4.6.2 SITL's velocity steps, with both sets of parameters at once.
DEFAULT_RESPONSE = Response(
    AxisResponse(2.5, 5.0, 0.10, 0.138, 1.30, 0.0), AxisResponse(1.0, 5.0, 0.06, 0.138, 1.43, 0.84)
)
TUNED_RESPONSE = DEFAULT_RESPONSE.shaped(acceleration=(2.5, 2.5), jerk=(20.0, 20.0))


@dataclass(frozen=True)
class Airframe:
    """How one drone answers commands, and how the air pushes it about."""

    response: Response = DEFAULT_RESPONSE
    gust_mps: float = 0.008  # standard deviation of the drift in free air
    ground_effect_mps: float = 0.035  # and what is added to it just over a surface
    drag_mps2: tuple[float, float] = (0.0, 0.0)  # of a steady wind, which the drone leans against


@dataclass(frozen=True)
class Contact:
    """The moment at which the drone touched something."""

    position: Array
    velocity: Array
    surface: int  # an index into the arena's solids, or FLOOR
    feet: int  # how many stand on that surface; 0 if it was struck from the side
    struck: str | None = None  # "propeller" or "leg", if this was a collision

    @property
    def sideways_mps(self) -> float:
        return planar_norm(self.velocity)

    @property
    def down_mps(self) -> float:
        return -float(self.velocity[2])


class Vehicles:
    """State arrays have a leading batch axis and are in the arena frame."""

    def __init__(
        self, airframes: Sequence[Airframe], solids: Sequence[Array], rig: Rig, rngs: Sequence[Generator]
    ) -> None:
        count = len(airframes)
        self.position = np.zeros((count, 3))
        self.velocity = np.zeros((count, 3))
        self.angles = np.zeros((count, 3))  # roll, pitch, yaw
        self.drift = np.zeros((count, 3))  # m/s that the autopilot does not know about
        self.resting = np.zeros(count, bool)  # held where it is until its owner clears this
        self.contacts: list[Contact | None] = [None] * count  # the latest
        self.responses = np.array([airframe.response for airframe in airframes])
        self._rngs = list(rngs)
        self._air = np.array([(each.gust_mps, each.ground_effect_mps, *each.drag_mps2) for each in airframes])
        self._shape = (rig.foot_offset_m, rig.propeller_reach_m, rig.propeller_height_m)
        self._solids = np.zeros((count, max(map(len, solids)), solids[0].shape[1]))
        for padded, rows in zip(self._solids, solids, strict=True):
            padded[: len(rows)] = rows
        self._control = np.zeros((count, 6, 3))  # see _track
        self._queue = np.zeros((count, _QUEUE, 3))
        self._steps = 0

    def replace(self, index: int, airframe: Airframe, solids: Array, rng: Generator) -> None:
        """Put a new drone in this row, at rest in the air at the origin of another room."""
        for state in (self.position, self.velocity, self.angles, self.drift, self._control, self._queue, self._solids):
            state[index] = 0
        self.resting[index] = False
        self.contacts[index] = None
        self.responses[index] = airframe.response
        self._air[index] = airframe.gust_mps, airframe.ground_effect_mps, *airframe.drag_mps2
        self._rngs[index] = rng
        if (missing := len(solids) - self._solids.shape[1]) > 0:
            self._solids = np.pad(self._solids, ((0, 0), (0, missing), (0, 0)))
        self.move_solids(index, solids)

    def move_solids(self, index: int, solids: Array) -> None:
        """Put the same solids as before in new places."""
        self._solids[index, : len(solids)] = solids

    def attitude(self, index: int) -> Array:
        return quaternion_from_euler(*self.angles[index])

    def step(self, commands: Array) -> None:
        """Advance by STEP_S under these (batch, 3) velocity commands."""
        self._queue[:, self._steps % _QUEUE] = commands
        noise = np.zeros_like(self.position)
        for index in np.flatnonzero(~self.resting).tolist():
            self._rngs[index].standard_normal(out=noise[index])
        state = self.position, self.velocity, self.angles, self.drift, self.resting, self._control
        touches = _step(*state, self._queue, self._steps, self.responses, self._air, noise, self._solids, self._shape)
        self._steps += 1
        for index, surface, feet, part in touches:
            position, velocity = self.position[index].copy(), self.velocity[index].copy()
            self.contacts[index] = Contact(position, velocity, surface, feet, _STRUCK[part])
            self.resting[index] = True
            self.velocity[index] = self._control[index] = self.angles[index, :2] = 0


@njit(cache=True, nogil=True, fastmath=True)
def _track(state: Array, command: Array, response: Array, axes: slice) -> None:
    shaped_velocity, shaped_acceleration, lead, acceleration, velocity = (
        state[0],
        state[1],
        state[2],
        state[3],
        state[4],
    )
    limit, jerk, _, lag, velocity_gain, position_gain = response
    error = command[axes] - shaped_velocity[axes]
    size, gain = math.sqrt((error * error).sum()) + 1e-9, jerk / limit
    knee = jerk / gain**2
    demand = min(limit, gain * size if size < knee else math.sqrt(2 * jerk * (size - knee / 2)))
    change = error * (demand / size) - shaped_acceleration[axes]
    change *= min(1.0, jerk * STEP_S / (math.sqrt((change * change).sum()) + 1e-9))
    for k in range(axes.start, axes.stop):
        shaped_acceleration[k] += change[k - axes.start]
        shaped_velocity[k] += shaped_acceleration[k] * STEP_S
        lead[k] += (shaped_velocity[k] - velocity[k]) * STEP_S  # of the position target; repaid as overshoot
        wanted = shaped_acceleration[k] + velocity_gain * (shaped_velocity[k] + position_gain * lead[k] - velocity[k])
        acceleration[k] += (wanted - acceleration[k]) * (1 - math.exp(-STEP_S / lag))
        velocity[k] += acceleration[k] * STEP_S


@njit(cache=True, nogil=True, fastmath=True)
def _step(
    position: Array,
    velocity: Array,
    angles: Array,
    drift: Array,
    resting: Array,
    control: Array,
    queue: Array,
    now: int,
    responses: Array,
    air: Array,
    noise: Array,
    solids: Array,
    shape: tuple[tuple[float, float], float, float],
) -> list[tuple[int, int, int, int]]:
    foot_offset, propeller_reach, propeller_height = shape
    touches = []
    for b in range(len(position)):
        if resting[b]:
            continue
        for group, axes in enumerate((slice(0, 2), slice(2, 3))):
            late = min(round(responses[b, group, 2] / STEP_S), _QUEUE - 1)
            _track(control[b], queue[b, (now - late) % _QUEUE], responses[b, group], axes)
        acceleration, controlled, gust = control[b, 3], control[b, 4], control[b, 5]
        yaw = angles[b, 2]

        x, y, z = position[b]
        clearance = z - support(solids[b], x, y, yaw, foot_offset, z + propeller_height)[0]
        sigma = air[b, 0] + air[b, 1] * math.exp(-max(clearance, 0.0) / _GROUND_EFFECT_HEIGHT_M)
        gust += sigma * math.sqrt(2 * STEP_S / _GUST_TIME_S) * noise[b] - gust * (STEP_S / _GUST_TIME_S)
        velocity[b] = controlled + gust + drift[b]
        position[b] += velocity[b] * STEP_S

        thrust_x, thrust_y = acceleration[0] - air[b, 2], acceleration[1] - air[b, 3]
        forward = math.cos(yaw) * thrust_x + math.sin(yaw) * thrust_y
        left = math.cos(yaw) * thrust_y - math.sin(yaw) * thrust_x
        angles[b, 0] += (-math.atan(left / _GRAVITY) - angles[b, 0]) * (STEP_S / _ATTITUDE_TIME_S)
        angles[b, 1] += (math.atan(forward / _GRAVITY) - angles[b, 1]) * (STEP_S / _ATTITUDE_TIME_S)

        x, y, z = position[b]
        top, surface, feet = support(solids[b], x, y, yaw, foot_offset, z + propeller_height)
        tallest, obstacle = highest_under(solids[b], x, y, propeller_reach, z + propeller_height + _DISC_THICKNESS_M)
        if tallest > z + propeller_height:
            touches.append((b, obstacle, 0, _PROPELLER))
        elif z < top - _SCRAPE_M + min(velocity[b, 2], 0.0) * STEP_S:
            touches.append((b, surface, 0, _LEG))
        elif z <= top:
            position[b, 2] = top
            if controlled[2] <= 0:
                touches.append((b, surface, feet, _NOTHING))
    return touches
