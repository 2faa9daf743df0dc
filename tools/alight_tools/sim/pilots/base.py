"""What every simulated pilot offers."""

from typing import Protocol

from alight.geometry import Array

PERIOD_S = 0.1  # pilots look and move their thumbs this often; the stick stays put between
DEPTH_AXIS = 0  # they stand on the arena's -x side


class Pilot(Protocol):
    """Gives a stick in each period. The teacher and the judge also read what it intends."""

    goal: Array  # (3,) the point that they mean to land on
    aim: Array  # (2,) where they believe it is
    landing: bool  # whether they have started down

    def stick(self, position: Array, velocity: Array, flown: Array) -> Array:
        """Advance by PERIOD_S. `flown` is the velocity that was commanded after their last stick."""
        ...
