"""Finds on the map the platform that a policy or the pilot means."""

import math

from alight.geometry import Array, planar_norm
from basestation.assistant import parameters as p
from basestation.assistant.descent import Descent
from basestation.assistant.mapping.platforms import Platform
from basestation.assistant.mapping.surfaces import RAISED_M
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain
from basestation.stopping import Stopping


def platforms_below(position: Array, terrain: Terrain) -> list[Platform]:
    """From below its top, only a platform's side is in reach."""
    return [platform for platform in terrain.platforms if position[2] > platform.top.middle[2] - p.TOUCHING_M]


def nearest(platforms: list[Platform], point: Array, position: Array, reach_m: float) -> Platform | None:
    def distance(platform: Platform) -> float:
        return planar_norm(platform.top.landing_point(position)[:2] - point[:2])

    return min((platform for platform in platforms if distance(platform) < reach_m), key=distance, default=None)


def likeliest(goal: Array, now: Observation, terrain: Terrain, stopping: Stopping, descent: Descent) -> Platform | None:
    """The platform at a policy's goal, if it is in reach. Else the one that the drone is over, or has a foot over."""
    position = now.position
    below, under = platforms_below(position, terrain), terrain.surface_at(position)
    meant = nearest(below, goal, position, p.SNAP_M)
    if meant and in_reach(meant, now, stopping, descent.began_at):
        return meant
    over = [platform for platform in below if platform.top is under]
    astride = [platform for platform in below if platform.top.covers(position, terrain.foot_reach_m)]
    return over[0] if over else nearest(astride, position, position, p.REACH_M)


def in_reach(platform: Platform, now: Observation, stopping: Stopping, began_at: Array | None) -> bool:
    """Whether it is near where the pilot's own flying would come to rest, or near where they started down."""
    point = platform.top.landing_point(now.position)
    settled = planar_norm(now.stick) < p.QUIET_MPS and planar_norm(now.velocity) < p.GENTLE_MPS
    coasted = settled and began_at is not None and planar_norm(point - began_at) < p.REACH_M
    aim = stopping.aim(now.position, now.velocity, now.stick)
    return planar_norm(point[:2] - aim) < (p.COASTED_REACH_M if coasted else p.REACH_M)


def found_again(held: Platform, terrain: Terrain) -> Platform | None:
    """The platform as it is now. One that is covered stays as it was; one that has gone or grown large is lost."""
    for platform in terrain.platforms:
        if platform.id == held.id:
            return platform
    there = terrain.surface_at(held.top.middle)
    if there is None:
        return held
    rise = there.middle[2] - held.top.middle[2]
    return None if rise < -RAISED_M or (rise < RAISED_M and there.large) else held


def next_along(direction: Array, origin: Array, platforms: list[Platform]) -> Platform | None:
    """The platform that lies most nearly next from `origin` along this unit vector."""
    best, least = None, math.inf
    for platform in platforms:
        x, y = platform.top.landing_point(origin)[:2] - origin[:2]
        along, across = x * direction[0] + y * direction[1], abs(x * direction[1] - y * direction[0])
        # The four directions overlap a little, so that no platform lies between two of them.
        ahead = along > p.OVER_SPOT_M and across < 1.5 * along
        if ahead and (distance := along + p.ACROSS_WEIGHT * across) < least:
            best, least = platform, distance
    return best
