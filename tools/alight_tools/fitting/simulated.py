"""Flies simulated pilots with no assistant, to set them beside measurements."""

from collections.abc import Sequence

import numpy as np

from alight.geometry import Array
from alight_tools.fitting.landing import Trajectory
from alight_tools.sim.episode import Episode
from alight_tools.sim.flights import Flights


def fly_unassisted(episodes: Sequence[Episode]) -> tuple[list[Trajectory], Flights]:
    """Each flight's trajectory, and the finished flights, which hold the outcomes."""
    flights = Flights([episode.without_cameras() for episode in episodes])
    rows: list[list[tuple[Array, ...]]] = [[] for _ in episodes]
    while observations := flights.observe():
        for row, now in observations.items():
            rows[row].append((now.position, now.velocity, now.stick, now.stick))
        flights.advance({row: now.stick for row, now in observations.items()})
    return [Trajectory(*map(np.array, zip(*ticks, strict=True))) for ticks in rows], flights
