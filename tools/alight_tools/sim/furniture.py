"""People and furniture, as lists of solids. Each faces along its `heading`."""

import math

import numpy as np

from alight.geometry import Array
from alight_tools.sim.solids import Finish, solid

TORSO_DEPTH_M = 0.26
_BOARD_M = 0.03


def toward(heading: float) -> Array:
    """The horizontal unit vector."""
    return np.array([math.cos(heading), math.sin(heading)])


def offset(at: Array, heading: float, ahead: float, left: float = 0.0) -> tuple[float, float]:
    x, y = at[:2] + ahead * toward(heading) + left * toward(heading + math.pi / 2)
    return float(x), float(y)


def person(
    at: Array, heading: float, height: float = 1.75, width: float = 0.44, trousers: Finish = Finish.MATT
) -> list[Array]:
    """Two legs, a torso that overhangs them, and a head."""
    hips, neck = 0.48 * height, 0.86 * height
    legs = [
        solid(*offset(at, heading, 0, side * width / 4), (0.15, 0.15, hips), rounded=True, finish=trousers)
        for side in (-1, 1)
    ]
    torso = solid(at[0], at[1], (TORSO_DEPTH_M, width, neck - hips), heading, base=hips)
    head = solid(at[0], at[1], (0.19, 0.19, height - neck), rounded=True, base=neck)
    return [*legs, torso, head]


def table(at: Array, size: tuple[float, float, float], heading: float, finish: Finish = Finish.MATT) -> list[Array]:
    """The top, and then four legs."""
    length, width, height = size
    under = height - _BOARD_M
    legs = [
        solid(
            *offset(at, heading, ahead * (length / 2 - 0.06), left * (width / 2 - 0.06)), (0.05, 0.05, under), heading
        )
        for ahead in (-1, 1)
        for left in (-1, 1)
    ]
    return [solid(at[0], at[1], (length, width, _BOARD_M), heading, base=under, finish=finish), *legs]


def shelves(at: Array, size: tuple[float, float, float], heading: float, boards: int) -> list[Array]:
    """Two sides and the boards between them, open at the front and back."""
    depth, width, height = size
    sides = [solid(*offset(at, heading, 0, side * width / 2), (depth, _BOARD_M, height), heading) for side in (-1, 1)]
    levels = np.linspace(0.1, height - _BOARD_M, boards)
    return sides + [solid(at[0], at[1], (depth, width, _BOARD_M), heading, base=level) for level in levels]


def ramp(at: Array, length: float, width: float, heading: float, degrees: float, base: float = 0.0) -> Array:
    """A wedge that rises from `base` along its heading."""
    slope = math.tan(math.radians(degrees))
    return solid(at[0], at[1], (length, width, slope * length), heading, base=base, slope=slope)
