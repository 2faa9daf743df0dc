"""Where the assistant would land, as every view and the voice tell it."""

import math
from dataclasses import dataclass

from alight.geometry import Array, Vector
from basestation.assistant.decision import Choice
from basestation.course.plan import Platform
from basestation.display import Display

_BELOW_M = 0.3  # sideways; what is nearer is said to be below the drone
_SAME_PLACE_M = 0.3
_SAME_HEIGHT_M = 0.08  # as a course gives for its platform


@dataclass(frozen=True)
class Spot:
    """The assistant's candidate, and what it is on."""

    point: Vector
    on_platform: bool  # one that was chosen; otherwise it lands in place, or a step aside
    on_floor: bool
    named: bool  # by the pilot
    platform: Platform | None  # the course's, if it has one there
    words: str  # such as "platform 5" or "the floor"

    def is_at(self, other: "Spot | None") -> bool:
        """Whether both are on the same thing. A spot on the floor moves with the drone, and is still the floor."""
        if not other or (self.on_platform, self.on_floor) != (other.on_platform, other.on_floor):
            return False
        if self.platform or other.platform:
            return self.platform == other.platform
        return not self.on_platform or math.dist(self.point, other.point) < _SAME_PLACE_M


def find_spot(display: Display) -> Spot | None:
    """None where it would not land, while the choice is not the assistant's, and while the pilot flies by eye."""
    assistance, pose = display.output.choosing, display.output.pose
    if not (display.aids and assistance and pose and (point := assistance.candidate)):
        return None
    platforms = display.standing.briefing.platforms
    platform = next((p for p in platforms if p.covers(point) and abs(p.height_m - point[2]) < _SAME_HEIGHT_M), None)
    if assistance.on_floor:
        platform, words = None, "the floor"
    elif platform and not display.output.refused:
        words = f"platform {platform.name}"
    else:
        words = _by_direction("platform" if assistance.on_platform else "surface", point, pose.position)
    named = assistance.choice is Choice.NAMED
    return Spot(point, assistance.on_platform, assistance.on_floor, named, platform, words)


def _by_direction(thing: str, point: Vector, drone: Array | Vector) -> str:
    away_m, left_m = point[0] - drone[0], point[1] - drone[1]
    if abs(away_m) > _BELOW_M:
        thing = f"{'farther' if away_m > 0 else 'nearer'} {thing}"
    if abs(left_m) > _BELOW_M:
        return f"the {thing} on the {'left' if left_m > 0 else 'right'}"
    return f"the {thing}" if abs(away_m) > _BELOW_M else f"the {thing} below"
