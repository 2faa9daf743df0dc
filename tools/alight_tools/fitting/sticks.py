"""How somebody moves the sticks, in figures that compare people with simulated pilots."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alight.geometry import Array

PUSH_SHARE = 0.15  # of the stick's travel
_SHORT_PUSH_S = 1.001  # a second, with room for rounding


class Push(NamedTuple):
    """One sideways axis, held beyond PUSH_SHARE in one direction."""

    periods: int
    peak: float  # as a share of the stick's travel


def pushes(sticks: Array) -> list[Push]:
    """`sticks` is (periods, 3), as shares of their travel."""
    found = []
    for axis in sticks.T[:2]:
        for sign, run in itertools.groupby(axis, lambda value: np.sign(value) * (abs(value) > PUSH_SHARE)):
            if sign:
                values = np.abs(list(run))
                found.append(Push(len(values), float(values.max())))
    return found


def waits(sticks: Array) -> list[int]:
    """The periods between each two pushes."""
    pushing = (np.abs(sticks[:, :2]) > PUSH_SHARE).any(axis=1)
    gaps = np.diff(np.flatnonzero(pushing)) - 1
    return gaps[gaps > 0].tolist()


def stick_statistics(landings: Sequence[Array], period_s: float) -> dict[str, float]:
    """Of several landings' sticks. Without any push, the figures of pushes are 0."""
    periods, peaks = np.array([push for sticks in landings for push in pushes(sticks)] or [Push(0, 0.0)]).T
    short = periods * period_s <= _SHORT_PUSH_S
    return {
        "median_push_s": float(np.median(periods) * period_s),
        "nearly_full_share": float(np.mean(peaks >= 0.9)),
        "hard_share_of_short": float(np.sum(peaks[short] > 2 / 3) / max(short.sum(), 1)),
        "full_down_share": float(np.mean([sticks[:, 2].min() < -0.95 for sticks in landings])),
    }


STICK_FIGURES = {  # the name and format of each statistic
    "median_push_s": ("Median push", "{:.1f} s"),
    "nearly_full_share": ("Pushes that reach 90% of the stick", "{:.0%}"),
    "hard_share_of_short": ("Pushes of up to 1 s that pass two thirds", "{:.0%}"),
    "full_down_share": ("Landings that use full down-stick", "{:.0%}"),
}
