"""Keeps hold of the platform that the policy chose, snapped to the height map, and knows when to let it go."""

from alight.geometry import Array, planar_norm
from basestation.assistant.approach import COASTING_S, GENTLE_MPS, LOOK_CLEARANCE_M, MEANT_MPS, QUIET_MPS, TOUCHING_M
from basestation.assistant.decision import Proposal
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain

COMMITTED_M = 0.3  # this near and this low, the platform holds even though the cameras no longer see around it
_TAKE_CONFIDENCE, _KEEP_CONFIDENCE = 0.5, 0.15
_SURE_CONFIDENCE = 0.9  # needed to take a platform while the pilot is still pushing
_DOUBT_S = 1.0  # of a push that the policy takes for a change of mind, before the platform is let go
_SNAP_M = 0.35  # from the policy's goal to the platform that it must have meant
_REACH_M = 0.76  # from where the stick is taking the drone to a platform that it may be taken to
_COASTED_M = 1.1  # the same, for a pilot who started down in reach and coasted on
_STICK_LEAD_S = 1.0


class Lock:
    """One descent's. The guard makes another when the pilot pushes firmly or moves on."""

    def __init__(self) -> None:
        self.platform: Array | None = None
        self.doubt_s = 0.0
        self._began_at: Array | None = None

    def update(
        self, now: Observation, elapsed_s: float, proposal: Proposal | None, terrain: Terrain, crossing: bool
    ) -> None:
        """Call while the pilot descends. `crossing` says that they have long been flying on with the stick down."""
        self._began_at = now.position if self._began_at is None else self._began_at
        pushing = planar_norm(now.stick) > MEANT_MPS
        doubted = pushing and proposal is not None and proposal.confidence < _KEEP_CONFIDENCE
        self.doubt_s = self.doubt_s + elapsed_s if doubted else 0.0
        goal = None if self.doubt_s > _DOUBT_S else self._goal(now.position, proposal, pushing)
        point = None if goal is None else _snap(goal, now.position, terrain)
        if point is not None and (self.platform is None or planar_norm(point - self.platform) > _SNAP_M):
            point = point if _in_reach(point, now, self._began_at) and not (pushing and crossing) else None
        self.platform = point

    def _goal(self, position: Array, proposal: Proposal | None, pushing: bool) -> Array | None:
        held = self.platform
        if held is not None and max(planar_norm(held - position), position[2] - held[2]) < COMMITTED_M:
            return held
        if proposal is None:  # the guard finishes from memory what is already centred and low
            centred = held is not None and planar_norm(held - position) < COMMITTED_M / 2
            return held if held is not None and centred and position[2] - held[2] < LOOK_CLEARANCE_M else None
        if proposal.confidence >= (_SURE_CONFIDENCE if pushing else _TAKE_CONFIDENCE):
            return proposal.goal
        near = held is not None and planar_norm(held - position) < _SNAP_M
        return held if near or proposal.confidence >= _KEEP_CONFIDENCE else None


def _snap(goal: Array, position: Array, terrain: Terrain) -> Array | None:
    points = [platform.landing_point(position) for platform in terrain.platforms()]
    point = min(points, key=lambda p: planar_norm(p - goal), default=None)
    if point is None or planar_norm(point - goal) > _SNAP_M:
        return None
    return point if position[2] > point[2] - TOUCHING_M else None  # from below its top, only its side is in reach


def _in_reach(point: Array, now: Observation, began_at: Array) -> bool:
    from_rest = planar_norm(point - (now.position + now.stick * _STICK_LEAD_S + now.velocity * COASTING_S / 2))
    settled = planar_norm(now.stick) < QUIET_MPS and planar_norm(now.velocity) < GENTLE_MPS
    return from_rest < (_COASTED_M if settled and planar_norm(point - began_at) < _REACH_M else _REACH_M)
