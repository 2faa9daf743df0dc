"""Something low comes onto the landing spot in the last metre of the descent."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from alight.geometry import Array
from alight_tools.evaluation.families import MAX_ERROR_M, paper_pilot, stroke_pilot
from alight_tools.evaluation.rooms.layout import Layout
from alight_tools.evaluation.rooms.pieces import any_heading, middle, near, platform
from alight_tools.evaluation.rooms.staging import stage
from alight_tools.sim.episode import Episode
from alight_tools.sim.pilots.base import Pilot
from alight_tools.sim.pilots.human import HumanPilot, random_habits
from alight_tools.sim.pilots.misjudgement import misjudgement
from alight_tools.sim.solids import solid

_STREAM = 103
_HEIGHT_M = 0.04
_BANDS_M = ((0.25, 0.5), (0.5, 0.75), (0.75, 1.0))  # over the platform, when it comes


def intrusion_episode(seed: int, index: int) -> Episode:
    rng = np.random.default_rng([seed, _STREAM, index])
    layout = Layout(rng)
    layout.add_goal(platform(rng, middle(rng)))
    low, high = _BANDS_M[index % len(_BANDS_M)]
    x, y = near(rng, layout.goal, 0, 0.08)
    size = rng.uniform(0.1, 0.25), rng.uniform(0.1, 0.25), _HEIGHT_M
    part = solid(x, y, size, any_heading(rng), rng.random() < 0.3, base=layout.goal[2])
    intruder = layout.put_down(part, layout.on_descent(rng.uniform(low, high)))
    episode = stage(layout, f"{low:.2f}-{high:.2f} m", (_steady, stroke_pilot, _steady, paper_pilot))
    return replace(episode, intruder=intruder, time_limit_s=30.0, hold_limit_s=2.0)


def _steady(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    """Never lets go of the stick, which would hide when the assistant stopped."""
    habits = replace(random_habits(rng), taps=None, pause_chance=0.0)
    return HumanPilot(habits, goal, misjudgement(rng, start, goal, MAX_ERROR_M), int(rng.integers(1 << 62)))
