"""People who stand by the goal, walk up to it, walk past it and reach over it."""

import math

from numpy.random import Generator

from alight.geometry import Array
from alight_tools.evaluation.rooms.layout import Layout
from alight_tools.evaluation.rooms.pieces import any_heading
from alight_tools.sim import furniture
from alight_tools.sim import solids as s
from alight_tools.sim.furniture import TORSO_DEPTH_M, toward
from alight_tools.sim.motion import Cue, Move, shift

_FOLDED_ARM_M = 0.1


def standing(layout: Layout) -> None:
    rng = layout.rng
    for _ in range(int(rng.choice([1, 1, 1, 2]))):
        bearing = any_heading(rng)
        layout.add(*_person(rng, _beside_goal(layout, bearing, 0.2 + 0.7 * rng.random() ** 2), bearing), clutter=True)


def walking_in(layout: Layout) -> None:
    rng = layout.rng
    bearing, walk_m = any_heading(rng), rng.uniform(1.2, 2.5)
    start = _beside_goal(layout, bearing, rng.uniform(0.2, 0.6) + walk_m)
    _walk(layout, start, bearing + math.pi, walk_m, rng.uniform(1, 4) if rng.random() < 0.5 else math.inf)


def walking_past(layout: Layout) -> None:
    rng = layout.rng
    bearing, walk_m = any_heading(rng), rng.uniform(3.5, 5.0)
    heading = bearing + rng.choice([-1, 1]) * math.pi / 2
    _walk(layout, _beside_goal(layout, bearing, rng.uniform(0.35, 0.9)) - walk_m / 2 * toward(heading), heading, walk_m)


def reaching_in(layout: Layout) -> None:
    """They crouch or stand, so that the arm comes in a little above the platform."""
    rng = layout.rng
    bearing, gap_m = any_heading(rng), rng.uniform(0.5, 0.7)
    at, over_goal_m = _beside_goal(layout, bearing, gap_m), rng.uniform(0.15, 0.55)
    level = layout.goal[2] + over_goal_m
    layout.add(*furniture.person(at, bearing, height=max(0.9, level / 0.6)), clutter=True)
    thickness = rng.uniform(0.06, 0.1)
    # The arm is a thing of its own: seeing the body does not tell where it is.
    arm = layout.add(s.solid(at[0], at[1], (_FOLDED_ARM_M, thickness, thickness), bearing, base=level), clutter=True)
    reach_m = gap_m + TORSO_DEPTH_M / 2 + rng.uniform(-0.2, 0.05)
    change = shift(*(-reach_m / 2 * toward(bearing)))
    change[s.HALF_X] = reach_m / 2
    stay_s = rng.uniform(0.5, 3) if rng.random() < 0.7 else math.inf
    cue = layout.on_descent(over_goal_m + rng.uniform(0.6, 1.0))
    layout.moves.append(Move(arm, change, cue, rng.uniform(0.4, 1.0), stay_s, berth_m=rng.uniform(0.1, 0.2)))


def _beside_goal(layout: Layout, bearing: float, gap_m: float) -> Array:
    """Where someone who faces the goal stands, to leave this gap to its middle."""
    return layout.goal[:2] + (gap_m + TORSO_DEPTH_M / 2) * toward(bearing)


def _person(rng: Generator, at: Array, heading: float) -> list[Array]:
    trousers = s.Finish.BLACK if rng.random() < 0.15 else s.Finish.MATT
    return furniture.person(at, heading, rng.uniform(1.2, 1.95), rng.uniform(0.36, 0.52), trousers)


def _walk(layout: Layout, start: Array, heading: float, walk_m: float, stay_s: float = math.inf) -> None:
    rng = layout.rng
    thing = layout.add(*_person(rng, start, heading), clutter=True)
    if rng.random() < 0.5:
        cue = layout.on_descent(rng.uniform(0.6, 1.2))
    else:
        cue = Cue(spot=(layout.goal[0], layout.goal[1]), within_m=rng.uniform(0.6, 1.5))
    change = shift(*(walk_m * toward(heading)))
    layout.moves.append(Move(thing, change, cue, walk_m / rng.uniform(0.5, 1.4), stay_s, rng.uniform(0.12, 0.3)))
