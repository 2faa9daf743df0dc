"""Scores a landing from the core's outputs, the same way in flight and in a report."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from alight.geometry import Array, Vector, as_vector, planar_norm, rotation_matrix, tilt
from alight.link.messages import STILL
from alight.rig import Rig
from basestation.assistant.decision import Mode
from basestation.course.messages import Briefing, Result, Score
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
_MIN_DISTANCE_M = 0.3  # a ratio to less means nothing
_MAX_TICK_S = 0.1
_CRASH_MPS = 1.5  # the sticks alone give 1.2 m/s, and a little more as the drone overshoots
_TIPPED_RAD = math.radians(30)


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

    def judge(self, briefing: Briefing, rig: Rig) -> Score | None:
        """None if it never left the ground, or was not tracked until it stood still or crashed."""
        target = briefing.target if briefing.scored else None
        rows, last = self.rows, self._last
        if not (last and last.pose):
            return None
        tipped = tilt(last.pose.attitude) > _TIPPED_RAD  # that often hides the markers, so it need not stand still
        fell = self._down and -rows[-1, VELOCITY][2] > _CRASH_MPS
        stands = self._down and np.abs(rows[-1, VELOCITY]).max() <= SAFE_SIDEWAYS_MPS / 2
        if not (stands or tipped or fell) or np.ptp(rows[:, POSITION][:, 2]) <= _BOUNCE_M:
            return None
        from_rest = rows[:, POSITION] - rows[-1, POSITION]
        feet = rig.feet @ rotation_matrix(last.pose.attitude).T + rows[-1, POSITION]
        platform, feet_on = _under(feet, [target, *briefing.platforms] if target else [])
        on_floor = abs(rows[-1, POSITION][2]) < _HEIGHT_SLACK_M
        struck = bool(target and not (platform or on_floor) and _came_from_the_side(from_rest))
        contact = _first_contact(np.linalg.norm(from_rest, axis=1) if struck or tipped else from_rest[:, 2])
        if contact is None:
            return None
        moved = np.flatnonzero(np.abs(rows[:contact, STICK]).max(axis=1) > CENTRED_MPS)
        task = rows[moved[0] if len(moved) else 0 : contact]
        score = self._measure(task, as_vector(rows[-1, POSITION]), last.mode)
        if not target:
            return score
        result = "crash" if tipped or fell or struck else _result(score, target, platform, feet_on)
        figures = _against(target, task, score, missed=platform != target or feet_on < len(feet))
        return Score(**dict(score) | figures | {"result": result, "platform": platform.name if platform else None})

    def _measure(self, task: Array, rest: Vector, last_mode: Mode) -> Score:
        """What needs no target, from the rows between the first move of a stick and the contact."""
        mode = "mixed" if len(self._modes) > 1 else next(iter(self._modes), last_mode)
        steps_s = np.minimum(np.diff(task[:, TIME], append=task[-1, TIME]), _MAX_TICK_S)
        correction = task[:, ASSISTED] - task[:, STICK]
        return Score(
            mode=mode if task[-1, _FLYING] else TAKEOVER,
            position=rest,
            sideways_mps=planar_norm(task[-1, VELOCITY]),
            down_mps=max(0.0, -task[-1, VELOCITY][2]),
            duration_s=task[-1, TIME] - task[0, TIME],
            assistance_m=steps_s @ np.linalg.norm(correction[:, :2], axis=1),
            braking_mps=max(0.0, correction[-1, 2]),
            fenced=self._fenced,
        )


def _result(score: Score, target: Platform, platform: Platform | None, feet_on: int) -> Result:
    """Of a drone that stands upright, with some feet on `platform`."""
    if max(score.sideways_mps, score.down_mps) > _CRASH_MPS:
        return "crash"
    if not platform:
        return "floor" if abs(score.position[2]) < _HEIGHT_SLACK_M else "other surface"
    if platform != target:
        return "wrong platform"
    if feet_on < 4:
        return "on an edge"
    return "too fast" if score.sideways_mps >= SAFE_SIDEWAYS_MPS or score.down_mps >= SAFE_DOWN_MPS else "safe"


def _first_contact(from_rest_m: Array) -> int | None:
    """The row in which it reached where it came to rest, whatever bounces follow."""
    if not len(away := np.flatnonzero(from_rest_m > _BOUNCE_M)):
        return None
    return int(away[-1] + np.argmax(from_rest_m[away[-1] :] < _CONTACT_M))


def _came_from_the_side(from_rest: Array) -> bool:
    """Whether its last few centimetres were more across than down, as when it flies into something."""
    approach = from_rest[np.linalg.norm(from_rest, axis=1) > _BOUNCE_M]
    return bool(len(approach) and planar_norm(approach[-1]) > approach[-1, 2])


def _under(feet: Array, platforms: Sequence[Platform]) -> tuple[Platform | None, int]:
    """The platform that bears the most feet, and how many. Of equals, the first."""
    borne = {
        platform: sum(platform.covers(foot) and abs(foot[2] - platform.height_m) < _HEIGHT_SLACK_M for foot in feet)
        for platform in platforms
    }
    bearer = max(borne, key=borne.__getitem__, default=None)
    return (bearer, int(borne[bearer])) if bearer and borne[bearer] else (None, 0)


def _against(target: Platform, task: Array, score: Score, missed: bool) -> dict[str, Any]:
    start, miss = task[0, POSITION], np.subtract(score.position, target.top)[:2]
    against = {"error_m": planar_norm(miss)}
    way = (target.top - start)[:2]
    if planar_norm(way) < _MIN_DISTANCE_M:
        return against
    along, across = miss @ way, abs(miss[0] * way[1] - miss[1] * way[0])
    distance = math.dist(start, target.top)
    side = "aside" if across > 2 * abs(along) else "overshoot" if along > 0 else "undershoot"
    return against | {
        "miss": side if missed else None,
        "time_ratio_s_per_m": score.duration_s / distance,
        "path_ratio": np.linalg.norm(np.diff(task[:, POSITION], axis=0), axis=1).sum() / distance,
    }
