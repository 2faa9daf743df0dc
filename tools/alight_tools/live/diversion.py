"""Where the demo's pilot goes when someone stands in the way."""

import math

import numpy as np

from alight.geometry import Array
from alight_tools.sim import solids as s
from alight_tools.sim.arena import Arena
from alight_tools.sim.furniture import toward

_FROM_PERSON_M = 1.1
_ROUTE_BERTH_M = 0.65  # from the person's middle to the drone's
_FLOOR_TRIP_M, _OPEN_FLOOR_M = 1.5, 0.6
_INSIDE_FENCE_M = 2.7  # from the middle of the demo's fence


def somewhere_else(arena: Arena, drone: Array, person: Array) -> Array:
    """The nearest platform that can be reached without passing the person, or else open floor."""
    headings = np.linspace(0, math.tau, 24, endpoint=False)
    ring = [np.append(drone[:2] + _FLOOR_TRIP_M * toward(heading), 0.0) for heading in headings]
    floor = [spot for spot in ring if _is_open_floor(arena, spot)]
    spots = [spot for spot in (*arena.platforms, *floor) if math.dist(spot[:2], person) > _FROM_PERSON_M]

    def merit(spot: Array) -> tuple[float, bool, float]:
        route = np.linspace(drone[:2], spot[:2], 20)
        berth_m = float(np.linalg.norm(route - person, axis=1).min())
        return min(berth_m, _ROUTE_BERTH_M), bool(spot[2] > 0), -math.dist(spot[:2], drone[:2])

    return max(spots or ring, key=merit)


def _is_open_floor(arena: Arena, spot: Array) -> bool:
    empty = s.highest_near(arena.solids, spot[0], spot[1], _OPEN_FLOOR_M)[1] == s.FLOOR
    return empty and math.hypot(*spot) < _INSIDE_FENCE_M
