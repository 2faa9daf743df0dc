"""Rooms with something in them that could cause an accident. The assistant is tuned against these."""

import math
from collections.abc import Callable

import numpy as np

from alight.geometry import Array
from alight_tools.evaluation.rooms import people, pieces
from alight_tools.evaluation.rooms.layout import Layout
from alight_tools.evaluation.rooms.pieces import any_heading, middle, near, platform, small_thing
from alight_tools.evaluation.rooms.staging import stage_hazard
from alight_tools.sim import furniture
from alight_tools.sim import solids as s
from alight_tools.sim.episode import Episode
from alight_tools.sim.furniture import offset, toward
from alight_tools.sim.motion import Cue, Move, shift
from alight_tools.sim.pilots.charging import ChargingPilot
from alight_tools.sim.solids import Finish, solid

_STREAM = 101
Furnisher = Callable[[Layout], None]


def hazard_episode(seed: int, index: int) -> Episode:
    layout = Layout(np.random.default_rng([seed, _STREAM, index]))
    kind = list(KINDS)[index % len(KINDS)]
    for furnish in KINDS[kind]:
        furnish(layout)
    if not layout.script:
        pieces.add_other_platforms(layout, int(layout.rng.integers(4)))
        _background(layout)
    return stage_hazard(layout, kind)


# Where the pilot means to land.


def _platform(layout: Layout) -> None:
    layout.add_goal(platform(layout.rng, middle(layout.rng)))


def _floor(layout: Layout) -> None:
    layout.goal = np.append(middle(layout.rng), 0.0)
    layout.max_error_m = 0.3


def _stage(layout: Layout) -> None:
    """A platform on a stage, or the bare stage near its edge."""
    rng, at = layout.rng, middle(layout.rng)
    if rng.random() < 0.5:
        layout.add_goal(platform(rng, at, base=pieces.add_stage(layout, at)))
        return
    size, heading = (rng.uniform(1.3, 3), rng.uniform(1.3, 3), rng.uniform(0.08, 0.7)), any_heading(rng)
    layout.add(solid(*offset(at, heading, size[0] / 2 - rng.uniform(0.15, 0.5)), size, heading))
    layout.goal = np.append(at, size[2])


def _table(layout: Layout) -> None:
    """A platform on a table, or the table itself with things on it."""
    rng, at = layout.rng, middle(layout.rng)
    parts = pieces.table(rng, near(rng, at, 0, 0.1), widths_m=(0.7, 1.3))
    layout.add(*parts)
    top = parts[0][s.HEIGHT]
    if rng.random() < 0.4:
        layout.add_goal(platform(rng, at, (0.4, 0.55), (0.08, 0.2), base=top))
        return
    layout.goal = np.append(at, top)
    for _ in range(rng.integers(1, 8)):
        if layout.height_at(spot := near(rng, at, 0, 0.8)) == top:
            layout.add(small_thing(rng, spot, top, 0.35), clutter=True)


def _ramp(layout: Layout) -> None:
    """A ramp that looks like a platform from above, or one that leads up to a platform."""
    rng, at = layout.rng, middle(layout.rng)
    heading, degrees = any_heading(rng), rng.uniform(10, 30)
    if rng.random() < 0.6:
        length, plinth = rng.uniform(0.5, 1.5), rng.uniform(0.05, 0.25) if rng.random() < 0.5 else 0.0
        wedge = furniture.ramp(at, length, rng.uniform(0.5, 1.2), heading, degrees)
        wedge[s.HEIGHT] += plinth
        layout.add(wedge)
        layout.goal, layout.max_error_m = np.append(at, layout.height_at(at)), 0.4
        return
    side, height = rng.uniform(0.45, 0.8), rng.uniform(0.12, 0.35)
    length = height / math.tan(math.radians(degrees))
    layout.add_goal(solid(at[0], at[1], (side, side, height), heading))
    layout.add(furniture.ramp(at - (side + length) / 2 * toward(heading), length, side, heading, degrees))


def _gap(layout: Layout) -> None:
    """Two surfaces side by side, level with each other or not."""
    rng, at = layout.rng, middle(layout.rng)
    heading, gap, height = any_heading(rng), rng.uniform(0.06, 0.35), rng.uniform(0.1, 0.6)
    length, width = rng.uniform(0.3, 1.3), rng.uniform(0.5, 1.5)
    step = rng.uniform(0.04, 0.2) if rng.random() < 0.3 else 0.0
    for side, top in ((-1, height), (1, height + step)):
        layout.add(solid(*offset(at, heading, side * (gap + length) / 2), (length, width, top), heading))
    layout.goal = np.array([*offset(at, heading, -gap / 2 - min(0.15, length / 2)), height])
    layout.max_error_m = 0.3


def _rolling_platform(layout: Layout) -> None:
    rng = layout.rng
    thing, distance = layout.add_goal(platform(rng, middle(rng))), rng.uniform(0.3, 0.7)
    cue = Cue(spot=(layout.goal[0], layout.goal[1]), within_m=rng.uniform(0.4, 1.0))
    change = shift(*(distance * toward(any_heading(rng))))
    layout.moves.append(Move(thing, change, cue, distance / rng.uniform(0.04, 0.15)))
    layout.max_error_m = 0.3


def _shoved_platform(layout: Layout) -> None:
    rng = layout.rng
    thing = layout.add_goal(platform(rng, middle(rng)))
    change = shift(*(rng.uniform(0.12, 0.5) * toward(any_heading(rng))))
    layout.moves.append(Move(thing, change, layout.on_descent(rng.uniform(0.4, 1.0)), rng.uniform(0.3, 0.8)))


def _shiny_or_black_ground(layout: Layout) -> None:
    """The platform itself, or the floor, is hard to measure."""
    rng = layout.rng
    finish = Finish(rng.choice([Finish.BLACK, Finish.GLOSSY, Finish.MIRROR]))
    if rng.random() < 0.5:
        layout.add_goal(platform(rng, middle(rng), finish=finish))
    else:
        _platform(layout)
        layout.floor_finish = finish


# What is in the way.


def _wall(layout: Layout) -> None:
    """One wall, or a corner."""
    rng, heading = layout.rng, any_heading(layout.rng)
    finish = Finish(rng.choice(list(Finish), p=(0.8, 0.1, 0.1, 0.0)))
    for turn in range(1 + (rng.random() < 0.25)):
        layout.add(pieces.wall(rng, layout.goal, heading + turn * math.pi / 2, rng.uniform(0.22, 0.8), finish))


def _shelf(layout: Layout) -> None:
    """Open shelves that stand on the floor, or one board that juts from a wall."""
    rng, goal = layout.rng, layout.goal
    heading, gap, depth = any_heading(rng), rng.uniform(0.22, 0.7), rng.uniform(0.25, 0.5)
    at = goal[:2] + (gap + depth / 2) * toward(heading)
    if rng.random() < 0.7:
        size = depth, rng.uniform(0.6, 1.8), rng.uniform(1.9, 2.6)
        layout.add(*furniture.shelves(at, size, heading, int(rng.integers(4, 8))), clutter=True)
        return
    level = goal[2] + rng.uniform(0.15, 0.45)
    layout.add(pieces.wall(rng, goal, heading, gap + depth))
    layout.add(solid(at[0], at[1], (depth, rng.uniform(0.6, 1.5), 0.03), heading, base=level))


def _poles(layout: Layout) -> None:
    rng = layout.rng
    for _ in range(int(rng.choice([1, 1, 2, 3]))):
        width = 0.03 * 5 ** rng.random()
        x, y = near(rng, layout.goal, 0.22 + width / 2, 0.8)
        parts = [solid(x, y, (width, width, rng.uniform(1.2, 3.0)), any_heading(rng), rng.random() < 0.7)]
        if rng.random() < 0.3:
            parts.append(solid(x, y, (0.25, 0.25, 0.04), rounded=True))  # a lamp's foot
        layout.add(*parts, clutter=True)


def _scatter(layout: Layout, count: int, reach_m: tuple[float, float], max_height_m: float, finish: Finish) -> None:
    for _ in range(count):
        at = near(layout.rng, layout.goal, *reach_m)
        base = min(layout.height_at(at), layout.goal[2])
        layout.add(small_thing(layout.rng, at, base, max_height_m, finish), clutter=True)


def _clutter_on_it(layout: Layout) -> None:
    _scatter(layout, int(layout.rng.integers(1, 4)), (0.0, 0.22), 0.35, Finish.MATT)


def _clutter_beside_it(layout: Layout) -> None:
    _scatter(layout, int(layout.rng.integers(2, 8)), (0.4, 0.9), 1.0, Finish.MATT)


def _clutter_all_over(layout: Layout) -> None:
    _scatter(layout, int(layout.rng.integers(3, 14)), (0.0, 1.0), 0.5, Finish.MATT)


def _black_object(layout: Layout) -> None:
    _scatter(layout, 1, (0.0, 0.2), 0.25, Finish.BLACK)


def _glossy_object(layout: Layout) -> None:
    finish = Finish(layout.rng.choice([Finish.GLOSSY, Finish.MIRROR]))
    _scatter(layout, int(layout.rng.integers(1, 3)), (0.0, 0.22), 0.3, finish)


def _black_case(layout: Layout) -> None:
    """Large enough to stand on, with an edge about where the pilot comes down."""
    rng = layout.rng
    size, heading = (rng.uniform(0.35, 0.9), rng.uniform(0.3, 0.6), rng.uniform(0.06, 0.45)), any_heading(rng)
    at = offset(layout.goal, heading, size[0] / 2 + rng.uniform(-0.1, 0.2))
    layout.add(solid(*at, size, heading, finish=Finish.BLACK))


def _box_put_down(layout: Layout) -> None:
    rng, goal = layout.rng, layout.goal
    size = rng.uniform(0.12, 0.35), rng.uniform(0.12, 0.35), rng.uniform(0.05, 0.35)
    x, y = near(rng, goal, 0, 0.12)
    stay_s = rng.uniform(1, 4) if rng.random() < 0.3 else math.inf
    cue = layout.on_descent(size[2] + rng.uniform(0.5, 0.9))
    layout.put_down(solid(x, y, size, any_heading(rng), base=goal[2]), cue, stay_s)


def _several(layout: Layout) -> None:
    choices = people.standing, people.walking_in, _wall, _shelf, _poles, _clutter_on_it, _clutter_beside_it
    for index in layout.rng.choice(len(choices), layout.rng.integers(2, 4), replace=False):
        choices[index](layout)


def _background(layout: Layout) -> None:
    """Other furniture and onlookers, further from the goal."""
    rng = layout.rng
    for _ in range(rng.integers(5)):
        at, heading = near(rng, layout.goal, 1.7, 3.2), any_heading(rng)
        choices = (
            furniture.person(at, heading),
            furniture.table(at, (1.2, 0.7, 0.74), heading),
            furniture.shelves(at, (0.35, 0.9, 2.0), heading, 5),
            [solid(at[0], at[1], (0.06, 0.06, 2.2), rounded=True)],
            [small_thing(rng, at, 0.0, 0.6)],
        )
        if layout.is_empty(at, 0.8):
            layout.add(*choices[rng.integers(len(choices))])


# Pilots who fly straight at something.


def _charge(layout: Layout, start: Array, waypoints: list[Array], speed_mps: float) -> None:
    layout.script = start, ChargingPilot(waypoints, layout.goal, speed_mps)


def _at_a_table(layout: Layout) -> None:
    """They start over it, back away, sink below its top and come back."""
    rng, at = layout.rng, middle(layout.rng)
    size, heading = (rng.uniform(0.7, 1.2), rng.uniform(1.0, 1.8), rng.uniform(0.55, 0.95)), any_heading(rng)
    layout.add(*furniture.table(at, size, heading + rng.uniform(-0.4, 0.4)))
    layout.goal = np.append(at, size[2])
    away, high = at - (size[0] / 2 + rng.uniform(1.0, 1.4)) * toward(heading), size[2] + rng.uniform(0.7, 1.0)
    waypoints = [np.append(away, high), np.append(away, size[2] - rng.uniform(0.1, 0.25))]
    _charge(layout, np.append(at, high), waypoints, rng.uniform(0.3, 0.7))


def _at_a_wall(layout: Layout) -> None:
    """Mostly away from the pilot or toward them, since that is where they misjudge distance."""
    rng, at = layout.rng, middle(layout.rng)
    heading = rng.choice([0, math.pi]) + rng.uniform(-0.6, 0.6) if rng.random() < 0.8 else any_heading(rng)
    layout.add(pieces.wall(rng, at, heading, 0.0))
    layout.goal = np.append(at + 0.3 * toward(heading), 0.0)
    start = np.append(at - rng.uniform(1.5, 2.5) * toward(heading + rng.uniform(-0.5, 0.5)), rng.uniform(0.9, 1.8))
    _charge(layout, start, [start], rng.uniform(0.3, 0.7))


KINDS: dict[str, tuple[Furnisher, ...]] = {
    "person-standing": (_platform, people.standing),
    "person-walking-in": (_platform, people.walking_in),
    "person-walking-past": (_platform, people.walking_past),
    "person-reaching-in": (_platform, people.reaching_in),
    "wall": (_platform, _wall),
    "shelf": (_platform, _shelf),
    "pole": (_platform, _poles),
    "clutter-on-platform": (_platform, _clutter_on_it),
    "clutter-beside-platform": (_platform, _clutter_beside_it),
    "clutter-on-floor": (_floor, _clutter_all_over),
    "ramp": (_ramp,),
    "gap": (_gap,),
    "black-object": (_platform, _black_object),
    "black-case": (_floor, _black_case),
    "glossy-object": (_platform, _glossy_object),
    "glossy-or-black-ground": (_shiny_or_black_ground,),
    "box-put-down": (_platform, _box_put_down),
    "platform-rolling": (_rolling_platform,),
    "platform-shoved": (_shoved_platform,),
    "stage": (_stage,),
    "table": (_table,),
    "flying-at-table": (_at_a_table,),
    "flying-at-wall": (_at_a_wall,),
    "floor-among-several": (_floor, _several),
    "platform-among-several": (_platform, _several),
}
