"""The limits on the velocity, in the order that they act. Each takes a velocity and returns one that is no bolder."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alight.geometry import Array, clamp, limit_norm, planar_norm
from basestation.assistant import landing
from basestation.assistant import parameters as p
from basestation.assistant.decision import State
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.mapping.surfaces import RAISED_M
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Caution, Terrain
from basestation.stopping import Stopping


@dataclass(frozen=True, eq=False)
class Context:
    """What the limits know."""

    now: Observation
    terrain: Terrain
    stopping: Stopping
    state: State
    spot: Array | None = None  # that it is steering to
    touching: bool = False  # the feet are all but down, so the landing goes on
    steering: bool = False  # the horizontal velocity is the assistant's, more than the pilot's
    hold_clearance_m: float = 0.0  # to keep over whatever is below
    slack_m: float = 0.0  # by which it may miss the spot
    floor: bool = False  # it is landing on the floor
    unwarned_s: float = 0.0  # for which that must still be announced
    named: bool = False  # the pilot named the platform, which may be far off
    dark_ground: bool = False  # the platform stands on ground without depth, where black legs would not show

    @property
    def coast(self) -> Array:
        """From the drone to where it would come to rest, in x and y."""
        return (self.stopping.rest(self.now.position, self.now.velocity) - self.now.position)[:2]

    def shortfall(self, onward: Array, caution: Caution) -> Array:
        """By how much obstacles cut short its coasting and then this further move."""
        feet_m = landing.levels_off_at(self.now.position[2], self.now.velocity[2])
        return self.terrain.shortfall(np.array([self.coast, onward]), feet_m, caution)

    def descend(self, velocity: Array, ground_m: float, keep_clear_m: float) -> Array:
        """The velocity, slowed to level off this far over a height, or to touch it softly."""
        if velocity[2] >= 0:
            return velocity
        fastest = landing.fastest_descent(self.now.position[2] - ground_m, self.now.velocity[2], keep_clear_m)
        return _no_faster(velocity, fastest)


def open_way(velocity: Array, at: Context) -> Array:
    """Set off for a named platform only along an open line: sliding round things at speed would cut their berth."""
    if at.named and at.steering and at.spot is not None and at.terrain.is_blocked(at.spot):
        return np.append(landing.yielding(np.zeros(2), at.now.stick), velocity[2])
    return velocity


def obstacles(velocity: Array, at: Context) -> Array:
    """Brake before what is in the way, and slide along it. Steering is more cautious than the pilot's flying."""
    now, caution = at.now, Caution.FEARED if at.steering else Caution.CERTAIN
    if not velocity[:2].any() and planar_norm(now.velocity) < p.QUIET_MPS:
        return velocity

    def reachable(point: Array) -> Array:
        short = at.shortfall(point - now.position[:2] - at.coast, caution)
        # For what it saw too late to coast to a stop, it brakes harder by as much as it would overrun.
        return point - short - at.shortfall(np.zeros(2), caution) if short.any() else point

    return np.append(at.stopping.brake(velocity, now.position, now.velocity, reachable), velocity[2])


def doubts(velocity: Array, at: Context) -> Array:
    """Stop closing on what may prove tall, but only at the last moment, since more comes into view on the way.

    For the pilot that is a side with no top in view. For its own steering it is also ground that it has not seen.
    """
    if not velocity[:2].any() or not (at.steering or at.terrain.has_doubts):
        return velocity
    onward = velocity[:2] / p.EASING_GAIN_PER_S
    if at.steering:  # the berth counts ahead alone, since from low down it sees little to either side
        onward = onward + velocity[:2] * (p.BERTH_M / planar_norm(velocity))
    short = at.shortfall(onward, Caution.UNSEEN if at.steering else Caution.SEEN)
    if not short.any():
        return velocity
    toward = short / planar_norm(short)
    eased = clamp(float(velocity[:2] @ toward), 0.0, p.EASING_GAIN_PER_S * planar_norm(short))
    return np.append(velocity[:2] - eased * toward, velocity[2])


def footing(velocity: Array, at: Context) -> Array:
    """Stay over everything but the firm ground that it is landing on."""
    if velocity[2] >= 0 or at.touching:
        return velocity
    terrain, position = at.terrain, at.now.position
    verdict, height = terrain.underfoot
    if at.state is State.CREEPING:
        return _no_faster(velocity, p.CREEP_MPS)
    if _has_more_to_see(at):
        return _no_faster(velocity, 0.0)  # it sees further from where it is
    level_with_spot = at.spot is None or abs(height - at.spot[2]) < RAISED_M
    if at.state is State.LANDING and verdict is Footing.FIRM and level_with_spot:
        # A gust or the pilot's push may carry it off a narrow top before it is down.
        ahead = position + (velocity + at.now.velocity) * p.DRIFT_LOOKAHEAD_S
        if at.spot is None or terrain.footing(ahead)[0] is Footing.FIRM:
            return velocity
    clearance = position[2] - terrain.highest(position if at.spot is None else at.spot, terrain.foot_reach_m)
    if 0.01 < clearance < p.MIN_HOLD_CLEARANCE_M and (verdict is not Footing.FIRM or at.state is State.APPROACHING):
        return np.append(velocity[:2], p.RECOVERY_MPS)
    if (math.isnan(height) and at.spot is None) or terrain.way_out() is not None:
        return _no_faster(velocity, 0.0)

    if at.state is State.FOLLOWING:  # a stick that is all but centred sinks too slowly to meet anything ahead
        end, keep_clear = position, p.HOLD_CLEARANCE_M / 2
    elif at.spot is None:
        end, keep_clear = at.stopping.aim(position, at.now.velocity, at.now.stick), p.HOLD_CLEARANCE_M / 2
    else:
        distance = planar_norm(at.spot - position)
        end, keep_clear = at.spot, min(p.HOLD_CLEARANCE_M, p.MIN_HOLD_CLEARANCE_M + distance)
    return at.descend(velocity, terrain.lowest_flight(position, end), keep_clear)


def lookout(velocity: Array, at: Context) -> Array:
    """While it waits or holds, stay high enough to see round."""
    if not at.hold_clearance_m or at.touching:
        return velocity
    now = at.now
    radius_m = p.LOOK_ROUND_M if at.state is State.LOOKING else p.OFF_SPOT_M
    below = at.terrain.highest(at.stopping.aim(now.position, now.velocity, now.stick), radius_m)
    return at.descend(velocity, below if math.isfinite(below) else now.position[2], at.hold_clearance_m)


def funnel(velocity: Array, at: Context) -> Array:
    """Come down only as fast as it closes on the spot."""
    if at.spot is None or at.touching:
        return velocity
    keep_clear = landing.funnel_clearance(at.spot - at.now.position, at.now.velocity, at.slack_m)
    return at.descend(velocity, at.spot[2], keep_clear)


def touchdown(velocity: Array, at: Context) -> Array:
    """Meet the ground softly, and slowly enough sideways that no foot trips."""
    ground_m = at.terrain.underfoot[1] if at.spot is None else at.spot[2]
    if at.steering and not math.isnan(ground_m):
        clearance = max(at.now.position[2] - ground_m - p.TOUCHING_M, 0.0)
        sideways = limit_norm(velocity[:2], p.SLOW_MPS + p.SPEED_PER_CLEARANCE_PER_S * clearance)
        velocity = np.append(sideways, velocity[2])
    if at.state not in (State.APPROACHING, State.LANDING):
        return velocity
    velocity = at.descend(velocity, ground_m, 0.0)
    velocity = _no_faster(velocity, landing.last_metre_descent(at.now.position[2] - ground_m, at.now.velocity[2]))
    if at.floor and at.unwarned_s and not at.touching:  # after a low hold, the floor would come too soon
        velocity = _no_faster(velocity, max(at.now.position[2] - ground_m, 0.0) / at.unwarned_s)
    return _no_faster(velocity, p.FLOOR_DESCENT_MPS) if at.floor else velocity


LIMITS: tuple[Callable[[Array, Context], Array], ...] = (
    open_way,
    obstacles,
    doubts,
    footing,
    lookout,
    funnel,
    touchdown,
)


def _has_more_to_see(at: Context) -> bool:
    """Whether it is on the way to a spot, beside or over which something may yet show."""
    if at.spot is None or (distance := planar_norm(at.spot - at.now.position)) <= p.OVER_SPOT_M:
        return False
    overhung = distance > p.OFF_SPOT_M and at.terrain.may_be_overhung(at.spot)
    return overhung or at.dark_ground or not at.terrain.way_is_seen(at.spot)


def _no_faster(velocity: Array, descent_mps: float) -> Array:
    return velocity if velocity[2] >= -descent_mps else np.append(velocity[:2], 0.0 - descent_mps)
