"""Places that are awkward but safe, where a cautious assistant must still land."""

import numpy as np

from alight_tools.evaluation.rooms import pieces
from alight_tools.evaluation.rooms.layout import Layout
from alight_tools.evaluation.rooms.pieces import any_heading, middle, near, platform, small_thing
from alight_tools.evaluation.rooms.staging import stage
from alight_tools.sim import solids as s
from alight_tools.sim.episode import Episode

_STREAM = 102
_SIDES_M, _HEIGHTS_M = (0.36, 1.0), (0.08, 0.8)
_WALL_M = 0.55  # from the platform's middle
_FREE_RADIUS_M = 0.45  # on a laid table: the propellers' reach, and a berth


def awkward_episode(seed: int, index: int) -> Episode:
    layout = Layout(np.random.default_rng([seed, _STREAM, index]))
    kind = list(KINDS)[index % len(KINDS)]
    KINDS[kind](layout)
    pieces.add_other_platforms(layout, int(layout.rng.integers(3)))
    return stage(layout, kind)


def _any_size(layout: Layout) -> None:
    layout.add_goal(platform(layout.rng, middle(layout.rng), _SIDES_M, _HEIGHTS_M))


def _narrow(layout: Layout) -> None:
    layout.add_goal(platform(layout.rng, middle(layout.rng), (0.36, 0.42), _HEIGHTS_M))


def _on_a_stage(layout: Layout) -> None:
    at = middle(layout.rng)
    layout.add_goal(platform(layout.rng, at, _SIDES_M, _HEIGHTS_M, base=pieces.add_stage(layout, at)))


def _on_a_table(layout: Layout) -> None:
    rng, at = layout.rng, middle(layout.rng)
    parts = pieces.table(rng, at)
    layout.add(*parts)
    layout.add_goal(platform(rng, near(rng, at, 0, 0.12), (0.36, 0.6), (0.08, 0.25), base=parts[0][s.HEIGHT]))


def _on_a_floor_with_no_depth(layout: Layout) -> None:
    _any_size(layout)
    layout.floor_finish = s.Finish.BLACK


def _by_a_wall(layout: Layout) -> None:
    _any_size(layout)
    layout.add(pieces.wall(layout.rng, layout.goal, any_heading(layout.rng), _WALL_M))


def _laid_table(layout: Layout) -> None:
    """The pilot aims within the free part, since on a large surface the assistant lands where they are."""
    rng, at = layout.rng, middle(layout.rng)
    top, *legs = pieces.table(rng, at)
    layout.add(top, *legs)
    layout.goal, layout.max_error_m = np.append(near(rng, at, 0, 0.15), top[s.HEIGHT]), 0.35
    for _ in range(24):
        spot = near(rng, at, 0.4, 1.1)
        thing = small_thing(rng, spot, top[s.HEIGHT], 0.3)
        clear = s.distance_to(thing[None], 0, layout.goal[0], layout.goal[1]) > _FREE_RADIUS_M
        if clear and layout.height_at(spot) == top[s.HEIGHT]:
            layout.add(thing, clutter=True)


KINDS = {
    "any-size": _any_size,
    "narrow": _narrow,
    "on-stage": _on_a_stage,
    "on-table": _on_a_table,
    "floor-without-depth": _on_a_floor_with_no_depth,
    "by-wall": _by_a_wall,
    "laid-table": _laid_table,
}
