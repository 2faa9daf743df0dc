"""What the map remembers of each 2.5 cm square of ground."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from alight.geometry import Array, Vector

CELL_M = 0.025
REACH_CELLS = 68  # from a camera; 1.7 m is as far as one sees the floor from the usual height
TRUSTED_VOTES, MAX_VOTES = 2, 6
TRUSTED_PEAK_VOTES, MAX_PEAK_VOTES = 3, 4
LASTING_POLE_VOTES = 12  # with fewer, a pole is forgotten as soon as it is not seen
LASTING_DARK_VOTES = 6  # a hole that lasts this many frames is a thing, and no noise
PEAK_M = 0.06  # the least that a peak stands over its surface, and that two peaks differ by
NEVER = -1e9  # a time; and a height below everything, since kernels with fast math cannot compare infinities
UNBOUNDED = 1e9
_BITS = 8  # the map is a torus of 256 cells, 6.4 m, a side, so it follows the drone anywhere in constant memory
_SIZE = 1 << _BITS

CELL = np.dtype(
    [
        ("lap", "i4"),  # which lap of the torus the rest describes
        ("frame", "i4"),  # the last frame with a point in this cell
        # The surface: what a foot would stand on.
        ("height", "f4"),
        ("weight", "f4"),  # the inverse of the height's variance
        ("sigma", "f4"),  # the noise of the last frame that agreed
        ("rival", "f4"),  # another height that the latest frames agree on
        ("changed_at", "f4"),  # when a rival last replaced a trusted height
        # The peak: a side, an overhang or a newcomer above that surface.
        ("peak", "f4"),
        ("foot", "f4"),  # the lowest point seen of it
        ("solid_from", "f4"),  # from here up to the peak it was seen to be one side
        ("hit", "f4"),  # the highest point of it in frame `frame`
        ("growth", "f4"),  # a greater height that the latest frames all reach
        ("departed_at", "f4"),  # when something that stood here was last seen to have gone
        # Without a surface: the lowest height at which a ray has passed over.
        ("clear", "f4"),
        ("votes", "i1"),
        ("rival_votes", "i1"),
        ("peak_votes", "i1"),
        ("growth_votes", "i1"),
        ("dark_votes", "i1"),  # frames in a row that looked here and got no depth
        ("shade", "i1"),  # grows while one camera gets no depth here, even if the other does
        ("pole_votes", "i1"),  # a thin, black pole stands about here
        ("inspected", "?"),  # the air over it has been in view too, so anything upright would have shown
        ("capped", "?"),  # a ray has passed just over the peak, so that is its top
        ("eclipsed", "?"),  # it had a surface, until something without depth covered it
    ],
    align=True,
)


class View(NamedTuple):
    """One frame, as the map's kernels need it. Heights are the map's own."""

    number: int
    time: float  # since the map began
    origin: Vector
    # The optical axes, in the arena. Tuples, since a kernel counts references each time that it passes on an array.
    right: Vector
    down: Vector
    ahead: Vector
    lens: tuple[float, float, float, float]
    size: tuple[int, int]  # rows and columns
    noise_at_1m: float  # the depth's standard deviation, which grows with the square of the range
    ground: float  # the height of the level that fills most of the picture


def empty_cells() -> Array:
    return np.zeros(_SIZE * _SIZE, CELL)


@njit(cache=True, nogil=True, inline="always")
def locate(i: int, j: int) -> tuple[np.uint64, int]:
    """A cell's place in the torus, unsigned so that numba tests no sign, and its lap, which is never 0."""
    return np.uint64((i & _SIZE - 1) << _BITS | j & _SIZE - 1), 1 + ((i >> _BITS & 1023) << 10 | j >> _BITS & 1023)


@njit(cache=True, nogil=True, inline="always")
def claim(cell: Any, lap: int) -> None:
    """Wipe a cell that describes another lap."""
    if cell.lap != lap:
        cell.lap = lap
        cell.frame = cell.votes = cell.rival_votes = cell.peak_votes = cell.growth_votes = 0
        cell.dark_votes = cell.shade = cell.pole_votes = 0
        cell.changed_at = cell.departed_at = cell.hit = NEVER
        cell.clear, cell.sigma = UNBOUNDED, 0.0
        cell.capped = cell.eclipsed = cell.inspected = False


@njit(cache=True, nogil=True, inline="always")
def is_rising(cell: Any) -> bool:
    """Whether something here may go on up, out of view."""
    return cell.peak_votes >= TRUSTED_PEAK_VOTES and not cell.capped


@njit(cache=True, nogil=True, inline="always")
def noise_at(depth: float, noise_at_1m: float) -> float:
    return noise_at_1m * depth * depth + 0.001
