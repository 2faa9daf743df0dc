"""Makes any pilot mind the furniture, as people do."""

import numpy as np

from alight.geometry import Array
from alight.rig import DEFAULT_RIG, MAX_SPEED_MPS
from alight_tools.sim.pilots.base import Pilot
from alight_tools.sim.solids import distance_to

KEEP_OFF_M = DEFAULT_RIG.propeller_reach_m + 0.15
_FORESIGHT_S = 0.8
_GAIN = 1.0  # stick for each metre of room
_PROBE_M = 0.01


class CarefulPilot:
    """Cruises no lower than `cruise_m`, and slides round the `tall` solids.

    They believe that their aim is clear, so they go as near to a solid as their aim is.
    """

    def __init__(self, pilot: Pilot, tall: Array, cruise_m: float) -> None:
        self.goal, self.aim, self.landing = pilot.goal, pilot.aim, pilot.landing
        self._pilot, self._tall, self._cruise_m = pilot, tall, cruise_m
        self._change = np.zeros(3)

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        pilot = self._pilot
        wanted = pilot.stick(position, velocity, flown - self._change)  # their own care is not the assistant's doing
        self.goal, self.aim, self.landing = pilot.goal, pilot.aim, pilot.landing
        stick = wanted.copy()
        if not self.landing:
            stick[2] = max(stick[2], _GAIN * (self._cruise_m - position[2] - _FORESIGHT_S * min(velocity[2], 0.0)))
        for index in range(len(self._tall)):
            nearest_m = min(KEEP_OFF_M, distance_to(self._tall, index, self.aim[0], self.aim[1]))
            stick = keep_off(stick, self._tall, index, nearest_m, position, velocity)
        stick = np.clip(stick, -MAX_SPEED_MPS, MAX_SPEED_MPS)
        self._change = stick - wanted
        return stick


def keep_off(stick: Array, solids: Array, index: int, nearest_m: float, position: Array, velocity: Array) -> Array:
    """The stick, less whatever would take the drone's middle nearer than `nearest_m` to this solid."""
    x, y, _ = position
    distance = distance_to(solids, index, x, y)
    if distance - nearest_m > MAX_SPEED_MPS * (_FORESIGHT_S + 1 / _GAIN):
        return stick
    probes = distance_to(solids, index, x + _PROBE_M, y), distance_to(solids, index, x, y + _PROBE_M)
    inward = np.append((distance - np.array(probes)) / _PROBE_M, 0.0)
    room = distance - nearest_m - _FORESIGHT_S * max(velocity @ inward, 0.0)
    return stick - inward * max(stick @ inward - _GAIN * room, 0.0)
