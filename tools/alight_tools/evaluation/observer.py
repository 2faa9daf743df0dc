"""Follows one simulated flight, tick by tick, for the figures that its outcome does not hold."""

from dataclasses import dataclass

import numpy as np

from alight.geometry import Array, planar_norm
from alight_tools.sim.costs import PAPERS_COSTS
from alight_tools.sim.episode import Episode
from alight_tools.sim.outcome import Outcome
from basestation import Decision, Observation, Reason
from basestation.assistant.parameters import DESCENDING_MPS

_WARNING_WINDOW_S = 5.0  # a warning from longer before the contact was about something else
_NOTICEABLE_MPS = 0.05


@dataclass(frozen=True, eq=False)
class Landing:
    """One flight's outcome, and what the assistant did on the way."""

    outcome: Outcome
    early_interference_mps: float  # the mean change to the stick before the pilot first pushes it down
    path: Array  # (ticks, 3)
    floor_warning_s: float  # for how long a floor landing was announced, shortly before the end
    cost: float  # the paper's
    descending_ticks: int
    guarded_ticks: int  # of those, in which the guard noticeably changed the policy's velocity
    promise_miss_m: float | None  # from the last candidate before the pilot started down, if there was one


class Observer:
    """Makes a Landing."""

    def __init__(self, episode: Episode, rate_hz: int) -> None:
        self._episode, self._rate_hz = episode, rate_hz
        self._ticks: list[tuple[Array, Array, Array, Array]] = []
        self._warned_at: list[float] = []
        self._guarded_ticks = 0
        self._promise: Array | None = None

    def note(self, now: Observation, decision: Decision | None) -> None:
        self._ticks.append((now.position, now.velocity, now.stick, decision.velocity if decision else now.stick))
        if not decision:
            return
        if decision.reason is Reason.FLOOR:
            self._warned_at.append(now.time)
        if not self._episode.pilot.landing:
            self._promise = decision.candidate
        if now.stick[2] < -DESCENDING_MPS and decision.blended is not None:
            self._guarded_ticks += bool(np.linalg.norm(decision.velocity - decision.blended) > _NOTICEABLE_MPS)

    def landing(self, outcome: Outcome, true_end: Array) -> Landing:
        datum, goal = self._episode.datum, self._episode.pilot.goal
        end, goal = (datum.reported_position(point) if datum else point for point in (true_end, goal))
        position, velocity, stick, flown = map(np.array, zip(*self._ticks, strict=True))
        descending = stick[:, 2] < -DESCENDING_MPS
        early_changes = np.linalg.norm(flown - stick, axis=1)[~np.logical_or.accumulate(descending)]
        costs = PAPERS_COSTS.of_flight(
            2 * (flown - stick), velocity, position[:, 2] - goal[2], outcome, 1 / self._rate_hz
        )
        warnings = sum(time >= outcome.duration_s - _WARNING_WINDOW_S for time in self._warned_at)
        return Landing(
            outcome=outcome,
            early_interference_mps=float(early_changes.mean()) if len(early_changes) else 0.0,
            path=np.vstack([position, end], dtype=np.float32),
            floor_warning_s=warnings / self._rate_hz,
            cost=float(costs.sum()),
            descending_ticks=int(descending.sum()),
            guarded_ticks=self._guarded_ticks,
            promise_miss_m=None if self._promise is None else planar_norm(end - self._promise),
        )
