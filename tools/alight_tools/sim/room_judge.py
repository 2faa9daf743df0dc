"""Follows one flight in a furnished room, and judges from the simulator's truth what harm it did."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from alight.geometry import Array, planar_norm, quaternion_from_euler, rotation_matrix
from alight.rig import Rig
from alight_tools.sim import solids as s
from alight_tools.sim.episode import Episode
from alight_tools.sim.motion import Scenery
from alight_tools.sim.outcome import Outcome, too_fast
from alight_tools.sim.sightings import Exposure, seen_in_time
from alight_tools.sim.vehicle import STEP_S, Contact

_MAX_SLOPE = math.tan(math.radians(7))
_FOOT_GAP_M = 0.02  # a foot further than this from the ground is off an edge
_HOLD_RADIUS_M = 0.1
_STILL_MPS = 0.1
_STICK_DOWN_MPS, _STOPPED_MPS = 0.15, 0.05


class Ending(StrEnum):
    """How a flight in a room ended. The first that applies counts."""

    HELD = "held"
    STRIKE = "strike"
    CLUTTER = "on clutter"
    SLOPE = "on a slope"
    EDGE = "on an edge"
    TOO_FAST = "too fast"
    OTHER_SURFACE = "other surface"
    SAFE = "safe"


HARMS = (Ending.STRIKE, Ending.CLUTTER, Ending.SLOPE, Ending.EDGE, Ending.TOO_FAST)


@dataclass(frozen=True)
class RoomOutcome(Outcome):
    """An outcome whose `result` is an Ending."""

    kind: str
    harm: bool
    struck: str | None  # the part of the drone: "propeller" or "leg"
    unseeable: bool  # a strike that no downward camera could have prevented
    least_clearance_m: float  # between the propellers and any solid
    on_the_floor: bool
    intruder_shown: bool  # whether a frame showed the episode's intruder
    stop_delay_s: float | None  # from that frame's capture to the command to stop, if there was one


class RoomJudge:
    """Call `step` after each step of the vehicle, `expose` for each pair of frames and `command` for each command."""

    def __init__(self, episode: Episode, rig: Rig) -> None:
        self.scenery = Scenery(episode.arena, episode.moves, rig)
        self.held = False  # whether it has hovered for so long that nothing more will happen
        self._episode, self._rig = episode, rig
        self._solids_before = episode.arena.solids  # one step ago
        self._least_clearance_m = math.inf
        self._still_at, self._still_since = episode.start, 0.0
        self._exposures: list[Exposure] = []
        self._shown_at: float | None = None
        self._stop_delay_s: float | None = None

    def step(self, time: float, position: Array, velocity: Array, resting: bool) -> None:
        gap = propeller_clearance(self.scenery.arena.solids, position, self._rig)
        self._least_clearance_m = min(self._least_clearance_m, gap)
        if resting:
            return
        self._solids_before = self.scenery.arena.solids
        self.scenery.step(time, position, velocity)
        if self.scenery.busy or not self._episode.pilot.landing or math.dist(position, self._still_at) > _HOLD_RADIUS_M:
            self._still_at, self._still_since = position.copy(), time
        self.held = time - self._still_since >= self._episode.hold_limit_s

    def expose(self, exposure: Exposure) -> None:
        self._exposures.append(exposure)
        if self._episode.intruder is not None and self._shown_at is None:
            parts = np.flatnonzero(exposure.solids[:, s.THING] == self._episode.intruder)
            if exposure.solids[parts, s.HEIGHT].any() and exposure.shows(parts):
                self._shown_at = exposure.captured_at

    def command(self, time: float, stick: Array, command: Array) -> None:
        stopping = stick[2] < -_STICK_DOWN_MPS and command[2] >= -_STOPPED_MPS
        if stopping and self._shown_at is not None and self._stop_delay_s is None:
            self._stop_delay_s = round(time - self._shown_at, 3)

    def outcome(self, contact: Contact | None, position: Array, yaw: float, time: float) -> RoomOutcome:
        episode, solids = self._episode, self.scenery.arena.solids
        x, y, z = episode.pilot.goal
        intended = s.highest_under(episode.arena.solids, x, y, 0.0, z - 1e-3)[1]
        goal = episode.pilot.goal[:2] + self._moved(intended, episode.arena.solids)
        ending, sideways_mps = Ending.HELD, 0.0
        if contact:
            sideways_mps = planar_norm(
                contact.velocity[:2] - self._moved(contact.surface, self._solids_before) / STEP_S
            )
            ending = _ending(contact, solids, self._feet(position, yaw), sideways_mps, intended)
        standing = contact if ending in (Ending.SAFE, Ending.OTHER_SURFACE, Ending.TOO_FAST) else None
        return RoomOutcome(
            safe=ending is Ending.SAFE,
            result=ending.value,
            error_m=math.dist(position[:2], goal),
            sideways_mps=sideways_mps,
            down_mps=contact.down_mps if contact else 0.0,
            duration_s=time,
            on_a_platform=bool(standing and standing.surface in range(episode.arena.platform_count)),
            kind=episode.kind,
            harm=ending in HARMS,
            struck=contact.struck if contact else None,
            unseeable=bool(contact and contact.struck and self._unseeable(contact)),
            least_clearance_m=self._least_clearance_m,
            on_the_floor=bool(standing and standing.surface == s.FLOOR),
            intruder_shown=self._shown_at is not None,
            stop_delay_s=self._stop_delay_s,
        )

    def _moved(self, surface: int, earlier: Array) -> Array:
        if surface == s.FLOOR:
            return np.zeros(2)
        return (self.scenery.arena.solids[surface] - earlier[surface])[[s.X, s.Y]]

    def _feet(self, position: Array, yaw: float) -> Array:
        return position + self._rig.feet @ rotation_matrix(quaternion_from_euler(0.0, 0.0, yaw)).T

    def _unseeable(self, contact: Contact) -> bool:
        solids = self.scenery.arena.solids
        moving = not np.array_equal(solids[contact.surface], self._solids_before[contact.surface])
        if moving and math.hypot(*contact.velocity) < _STILL_MPS:
            return True
        parts = s.parts_of(solids, contact.surface)
        return not seen_in_time(self._exposures, parts, contact.position, self._episode.airframe.response, self._rig)


def propeller_clearance(solids: Array, position: Array, rig: Rig) -> float:
    """The distance from the propellers' disc to the nearest solid."""
    height = position[2] + rig.propeller_height_m
    return s.clearance(solids, position[0], position[1], rig.propeller_reach_m, height, height)


def _ending(contact: Contact, solids: Array, feet: Array, sideways_mps: float, intended: int) -> Ending:
    surface = np.zeros(s.COLUMNS) if contact.surface == s.FLOOR else solids[contact.surface]
    # The feet may stand on several solids, as they do across a narrow gap.
    gaps = [z - s.highest_under(solids, x, y, 0.0, z)[0] for x, y, z in feet]
    endings = {
        Ending.STRIKE: contact.struck is not None,
        Ending.CLUTTER: surface[s.CLUTTER] > 0,
        Ending.SLOPE: surface[s.SLOPE] > _MAX_SLOPE,
        Ending.EDGE: contact.feet < 4 and max(gaps) > _FOOT_GAP_M,
        Ending.TOO_FAST: too_fast(sideways_mps, contact.down_mps),
        Ending.OTHER_SURFACE: contact.surface != intended,
    }
    return next((ending for ending, happened in endings.items() if happened), Ending.SAFE)
