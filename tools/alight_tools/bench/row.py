"""A measurement, and how several are timed fairly."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    """One measurement, beside its peer or floor."""

    name: str
    ours: float | None
    unit: str
    peer: float | None  # or the floor
    peer_name: str  # or why there is none
    target: str
    met: bool | None  # None if it could not be judged


def at_most(name: str, ours: float, unit: str, limit: float, peer: float | None = None, peer_name: str = "") -> Row:
    return Row(name, ours, unit, peer, peer_name, f"at most {limit:g}", bool(ours <= limit))


def twice(name: str, ours: float | None, unit: str, peer: float | None, peer_name: str) -> Row:
    return Row(name, ours, unit, peer, peer_name, "twice the peer", bool(ours >= 2 * peer) if ours and peer else None)


def rates(jobs: list[Callable[[], object]], seconds: float) -> list[float]:
    """Calls a second of each. They take turns, so that a busy moment slows them alike."""
    turns = np.zeros((5, len(jobs)))
    for turn in turns:
        for n, job in enumerate(jobs):
            job()
            began, calls = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - began) < seconds / turns.size or calls % 2:
                job()
                calls += 1
            turn[n] = calls / elapsed
    return np.median(turns, axis=0).tolist()
