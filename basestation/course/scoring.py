"""Scores a landing from the core's outputs, the same way in flight and in a report."""

import math
from array import array
from typing import Any

import numpy as np

from alight.geometry import Array, as_vector, planar_norm, rotation_matrix
from alight.link.messages import STILL
from alight.rig import Rig
from basestation.assistant.decision import Mode
from basestation.course.messages import Score
from basestation.course.plan import Platform
from basestation.messages import Output, Phase
from basestation.supervisor.situation import CENTRED_MPS

SAFE_SIDEWAYS_MPS, SAFE_DOWN_MPS = 0.2, 0.6  # the paper's limits
TIME, POSITION, VELOCITY, STICK, ASSISTED = 0, slice(1, 4), slice(4, 7), slice(7, 10), slice(10, 13)
_FLYING, _COLUMNS = 13, 14
_CONTACT_M, _BOUNCE_M = 0.004, 0.05  # over where it came to rest
_UNTRACKED_S = 0.5  # before disarming; a drone last seen earlier may have been anywhere
_HEIGHT_SLACK_M = 0.08  # between the feet and the height that a course gives its platform
TAKEOVER = "takeover"  # in place of the mode, when it was not the pilot who landed
_LEAST_DISTANCE_M = 0.3  # a ratio to less means nothing
_LONGEST_TICK_S = 0.1


class Track:
    """One flight, from arming on."""

    def __init__(self) -> None:
        self._rows = array("d")
        self._modes: set[str] = set()
        self._last: Output | None = None
        self._down = self._disarmed = self._fenced = False

    @property
    def rows(self) -> Array:
        """One for each tracked tick; the stick and the assistant's velocity are zero while they are not flown."""
        return np.array(self._rows).reshape(-1, _COLUMNS)

    def add(self, output: Output) -> None:
        pose, last = output.pose, self._last
        if not output.armed:
            self._down |= bool(last and not self._disarmed and output.time - last.time < _UNTRACKED_S)
            self._disarmed = bool(last)
        elif pose:
            self._last, self._down = output, output.phase is Phase.SETTLE
            self._fenced |= output.phase is Phase.RETURN
            flying = output.phase is Phase.FLYING
            assisted = output.assisting.velocity if output.assisting else STILL
            self._rows.extend(
                (output.time, *pose.position, *pose.velocity, *(output.stick if flying else STILL), *assisted, flying)
            )
            if output.phase is Phase.LAND or (
                flying and output.stick[2] < -CENTRED_MPS
            ):  # else every mode flies the stick
                self._modes.add(output.mode if flying else Mode.ASSIST)

    def score(self, target: Platform | None, rig: Rig) -> Score | None:
        """None if it never left the ground, or was not tracked until it stood still."""
        rows, last = self.rows, self._last
        if not (last and last.pose and self._down) or np.abs(rows[-1, VELOCITY]).max() > SAFE_SIDEWAYS_MPS / 2:
            return None
        over_rest = rows[:, POSITION][:, 2] - rows[-1, POSITION][2]
        if not len(aloft := np.flatnonzero(over_rest > _BOUNCE_M)):
            return None
        contact = aloft[-1] + np.argmax(over_rest[aloft[-1] :] < _CONTACT_M)  # the first, whatever bounces follow
        moved = np.flatnonzero(np.abs(rows[:contact, STICK]).max(axis=1) > CENTRED_MPS)
        task = rows[moved[0] if len(moved) else 0 : contact]
        mode = "mixed" if len(self._modes) > 1 else next(iter(self._modes), last.mode)
        steps_s = np.minimum(np.diff(task[:, TIME], append=task[-1, TIME]), _LONGEST_TICK_S)
        correction = task[:, ASSISTED] - task[:, STICK]
        figures: dict[str, Any] = {
            "mode": mode if task[-1, _FLYING] else TAKEOVER,
            "position": as_vector(rows[-1, POSITION]),
            "sideways_mps": planar_norm(task[-1, VELOCITY]),
            "down_mps": max(0.0, -task[-1, VELOCITY][2]),
            "duration_s": task[-1, TIME] - task[0, TIME],
            "assistance_m": planar_norm(steps_s @ correction),
            "braking_mps": max(0.0, correction[-1, 2]),
            "fenced": self._fenced,
        }
        if target:
            feet = rig.feet @ rotation_matrix(last.pose.attitude).T + rows[-1, POSITION]
            figures |= _against(target, task, feet, figures)
        return Score(**figures)


def _against(target: Platform, task: Array, feet: Array, figures: dict[str, Any]) -> dict[str, Any]:
    start, miss = task[0, POSITION], np.subtract(figures["position"], target.top)[:2]
    on = sum(map(target.covers, feet)) * (abs(figures["position"][2] - target.height_m) < _HEIGHT_SLACK_M)
    fast = figures["sideways_mps"] >= SAFE_SIDEWAYS_MPS or figures["down_mps"] >= SAFE_DOWN_MPS
    against = {
        "result": "missed" if not on else "on an edge" if on < 4 else "too fast" if fast else "safe",
        "error_m": planar_norm(miss),
    }
    way = (target.top - start)[:2]
    if planar_norm(way) < _LEAST_DISTANCE_M:
        return against
    along, across = miss @ way, abs(miss[0] * way[1] - miss[1] * way[0])
    distance = math.dist(start, target.top)
    return against | {
        "miss": None if on == 4 else "aside" if across > 2 * abs(along) else "overshoot" if along > 0 else "undershoot",
        "time_ratio_s_per_m": figures["duration_s"] / distance,
        "path_ratio": np.linalg.norm(np.diff(task[:, POSITION], axis=0), axis=1).sum() / distance,
    }
