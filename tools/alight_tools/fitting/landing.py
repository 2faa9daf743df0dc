"""Measures one landing: where its pilot aimed, and how they moved the sticks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alight.geometry import Array
from alight.rig import MAX_SPEED_MPS
from alight_tools.fitting.sticks import PUSH_SHARE, Push, pushes, waits
from alight_tools.sim.pilots.base import DEPTH_AXIS, PERIOD_S
from alight_tools.sim.pilots.pulse import Style
from basestation.assistant import parameters as p
from basestation.stopping import Stopping

MAX_ERROR_M = 0.85  # a pilot who aims further from the target than this meant something else
_STEERING_MPS = 0.05  # a larger sideways change to the stick is the assistant's steering
_HASTY_M = 0.3  # a pilot who pushes down this far from their aim has started down on the way
_LAST_PERIODS = 5  # before touchdown, which show how far they ease the stick


class Trajectory(NamedTuple):
    """A row for each PERIOD_S in which the pilot flew. Each field is (periods, 3)."""

    position: Array
    velocity: Array
    stick: Array
    flown: Array  # the stick, after the assistant changed it


@dataclass(frozen=True, eq=False)
class MeasuredLanding:
    """What one landing shows of its pilot."""

    pilot: str
    error: Array  # (2,) from the target to where they aimed
    outward: bool  # they flew away from themselves to reach the target
    style: Style
    sticks: Array  # (periods, 3), as shares of their travel
    platforms: Array  # the room's, as solids placed from the target; the target is the first


def measure(pilot: str, flight: Trajectory, target: Array, platforms: Array) -> MeasuredLanding | None:
    """None if the pilot never started down near the target, which is the middle of its top."""
    found = _find_aim(flight, target)
    if found is None:
        return None
    shown_at, aim = found
    outward = bool(target[DEPTH_AXIS] >= flight.position[0, DEPTH_AXIS])
    style = _style(flight, shown_at, aim, target)
    return MeasuredLanding(pilot, aim - target[:2], outward, style, flight.stick / MAX_SPEED_MPS, platforms)


def _find_aim(flight: Trajectory, target: Array) -> tuple[int, Array] | None:
    """The period in which the assistant would have to choose, and where the pilot's own flying then comes to rest.

    That is when they descend and have stopped, or when the assistant begins to steer, or else at touchdown.
    """
    push, speed = np.hypot(*flight.stick.T[:2]), np.hypot(*flight.velocity.T[:2])
    descending = flight.stick[:, 2] < -p.DESCENDING_MPS
    steered = descending & (np.hypot(*(flight.flown - flight.stick).T[:2]) > _STEERING_MPS)
    steering_begins = steered & ~np.append(False, steered[:-1])
    pulse_gap = round(p.PULSE_GAP_S / PERIOD_S)
    pushes_soon = np.convolve(push > p.PUSHING_MPS, np.ones(pulse_gap))[pulse_gap - 1 :] > 0
    stopped = descending & ~steered & ~pushes_soon & (np.maximum(push, speed) < p.SLOW_MPS)
    shown = steering_begins | stopped
    shown[-1] |= descending.any() and not steered.any()
    for period in np.flatnonzero(shown).tolist():
        aim = Stopping().aim(flight.position[period], flight.velocity[period], flight.stick[period])
        if np.hypot(*(aim - target[:2])) < MAX_ERROR_M:
            return period, aim
    return None


def _style(flight: Trajectory, shown_at: int, aim: Array, target: Array) -> Style:
    """The pulse pilot who flies most like this. Each figure is kept to what that pilot can land with."""
    before = flight.stick[: shown_at + 1] / MAX_SPEED_MPS
    lengths, peaks = np.array(pushes(before) or [Push(Style.shortest, 1.0)]).T
    # The descent began after the last period without the stick down.
    level = np.flatnonzero(before[:, 2] >= -p.DESCENDING_MPS / MAX_SPEED_MPS)
    began = min(level[-1] + 1, shown_at) if len(level) else 0
    early_m = float(np.hypot(*(aim - flight.position[began, :2])))
    moved = np.flatnonzero((np.abs(before[: began + 1, :2]) > PUSH_SHARE).any(axis=1))
    wait = int(np.clip(np.median(waits(before) or [Style.wait]), 3, 15))
    down = -flight.stick[began:, 2]
    return Style(
        peak_mps=float(np.clip(peaks.max() * MAX_SPEED_MPS, 0.3, MAX_SPEED_MPS)),
        shortest=int(np.clip(lengths.min(), 1, 10)),
        longest=int(np.clip(lengths.max(), 4, 40)),
        wait=wait,
        clearance_m=float(np.clip(flight.position[began, 2] - target[2], 0.6, 1.8)),
        start_down_m=min(early_m, 1.0) if early_m > _HASTY_M else 0.0,
        dwell=int(np.clip(began - moved[-1] - wait, 0, 25)) if len(moved) else 0,
        descent_mps=float(np.clip(down.max(), 0.2, MAX_SPEED_MPS)),
        ease_mps=float(np.clip(down[-_LAST_PERIODS:].max(), 0.2, MAX_SPEED_MPS)),
    )
