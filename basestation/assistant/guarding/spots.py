"""Finds the firm spot to land on: on a platform, where the drone is, or a step aside."""

from collections.abc import Iterable

from alight.geometry import Array, limit_norm, planar_norm, ramp
from basestation.assistant import parameters as p
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.mapping.platforms import Platform
from basestation.assistant.mapping.surfaces import LARGE_M
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain


def has_room_below(position: Array, terrain: Terrain) -> bool:
    """Whether it may land where it is. It needs less margin once it is too low to drift far."""
    footing, height = terrain.underfoot
    if footing is not Footing.FIRM:
        return False
    high = ramp(position[2] - height, p.MIN_HOLD_CLEARANCE_M, p.HOLD_CLEARANCE_M)
    margin_m = p.LANDING_MARGIN_M + high * (p.AMPLE_MARGIN_M - p.LANDING_MARGIN_M)
    return terrain.footing(position, margin_m)[0] is Footing.FIRM


def is_too_late(spot: Array, now: Observation) -> bool:
    """Whether the stick's descent, if nothing limits it, would end on the way to a spot."""
    offset = spot - now.position
    needed_s = planar_norm(offset) / p.APPROACH_MPS + p.SETTLING_S
    return bool(now.stick[2] * needed_s < offset[2])


def spot_on(
    platform: Platform, spot: Array | None, position: Array, came_from: Array, terrain: Terrain
) -> Array | None:
    """The middle, or as near it as there is room. An earlier spot is kept while it will do."""
    top = platform.top
    middle = top.landing_point(position)
    kept = middle if spot is None else spot
    near_middle = planar_norm(kept - middle) < 2 * p.NEAR_MIDDLE_M
    # On ground without depth, a person in black may stand unseen at the far edge, so it stops short of the middle.
    short = limit_norm(came_from[:2] - middle[:2], max(terrain.berth_m - top.lengths[0] / 2, 0.0))
    # A black thing is larger than it shows, which leaves no room for the tight margins.
    tight = not terrain.is_dark_near(middle, top.lengths[0] / 2 - p.KEPT_MARGIN_M)
    choices = (
        (None if top.dark_round is None else middle[:2] + short, planar_norm(short), p.AMPLE_MARGIN_M),
        (middle, 0.0, p.AMPLE_MARGIN_M),
        (kept, 0.0, p.KEPT_MARGIN_M),
        (middle, min(top.lengths[1], LARGE_M) / 2, p.AMPLE_MARGIN_M),
        (middle if tight else None, p.NEAR_MIDDLE_M, p.TIGHT_MARGIN_M),
        (kept if tight and near_middle and spot is not None else None, 0.0, p.LANDING_MARGIN_M),
    )
    return _first_firm(choices, terrain, middle[2])


def step_aside(position: Array, kept: Array | None, refused: bool, terrain: Terrain) -> Array | None:
    """The nearest firm ground. An earlier spot is kept while it will do."""
    reach_m = step_reach_m(refused)
    choices = (
        (kept, 0.0, p.WIDE_MARGIN_M - p.LANDING_MARGIN_M),
        (kept, p.OVER_SPOT_M, p.WIDE_MARGIN_M),
        (kept, 0.0, p.KEPT_MARGIN_M),
        (position, reach_m, p.WIDE_MARGIN_M),
        (position, reach_m, p.AMPLE_MARGIN_M),
    )
    return _first_firm(choices, terrain)


def step_reach_m(refused: bool) -> float:
    """A pilot who has refused platforms may have to be taken off one."""
    return p.LONG_STEP_REACH_M if refused else p.STEP_REACH_M


def _first_firm(
    choices: Iterable[tuple[Array | None, float, float]], terrain: Terrain, height: float | None = None
) -> Array | None:
    """Each choice says where to look, how far round that, and with what margin."""
    spots = (terrain.nearest_firm(at, reach, margin, height) for at, reach, margin in choices if at is not None)
    return next((spot for spot in spots if spot is not None), None)
