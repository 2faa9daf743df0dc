"""The families of pilots that fly the evaluations."""

import math
from collections.abc import Callable
from functools import partial

from numpy.random import Generator

from alight.errors import AlightError
from alight.geometry import Array, limit_norm
from alight_tools.sim.pilots.base import Pilot
from alight_tools.sim.pilots.hovering import HoveringPilot
from alight_tools.sim.pilots.human import HumanPilot, random_habits
from alight_tools.sim.pilots.misjudgement import misjudgement, novices_error
from alight_tools.sim.pilots.own import MakeSticks, OwnPilot
from alight_tools.sim.pilots.paper import Character, PaperPilot
from alight_tools.sim.pilots.pulse import PulsePilot, random_style
from alight_tools.sim.pilots.stroke import StrokePilot

MAX_ERROR_M = 0.6
_STEADY_BIAS_M = (0.4, -0.2)
# From the platforms to choose from, the start and the goal.
PilotMaker = Callable[[Generator, Array, Array, Array], Pilot]


def paper_pilot(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    return PaperPilot(Character(*rng.random(4)), goal, int(rng.integers(1 << 62)))


def stroke_pilot(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    return StrokePilot(goal, start, MAX_ERROR_M, int(rng.integers(1 << 62)))


def human_pilot(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    error = limit_norm(misjudgement(rng, start, goal, MAX_ERROR_M), MAX_ERROR_M) * (0.08 if rng.random() < 0.1 else 1)
    others = [platform for platform in platforms if math.dist(platform, goal) > 0]
    decoy = others[rng.integers(len(others))] if rng.random() < 0.12 and others else None
    return HumanPilot(random_habits(rng), goal, error, int(rng.integers(1 << 62)), decoy)


def past_midpoint(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    error = misjudgement(rng, start, goal, MAX_ERROR_M)
    error[0] = math.copysign(rng.uniform(0.7, 0.85), error[0])
    return HumanPilot(random_habits(rng), goal, error, int(rng.integers(1 << 62)))


def pulsing_novice(rng: Generator, platforms: Array, start: Array, goal: Array, hasty_share: float = 0.0) -> Pilot:
    style, error = random_style(rng, hasty_share), novices_error(rng, start, goal)
    return PulsePilot(style, goal, error, int(rng.integers(1 << 62)))


def hasty_novice(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    return pulsing_novice(rng, platforms, start, goal, hasty_share=1.0)


def stroking_novice(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    pilot = StrokePilot(goal, start, MAX_ERROR_M, int(rng.integers(1 << 62)), max_sink_mps=0.55)
    pilot.aim = goal[:2] + novices_error(rng, start, goal)
    return pilot


def biased_novice(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    """Always aims too far and to the right, which no pilot in training does."""
    return _stroking(rng, start, goal, rng.normal(_STEADY_BIAS_M, (0.07, 0.04)))


def unsteady_novice(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    """Misjudges depth afresh in every landing, with no bias."""
    return _stroking(rng, start, goal, limit_norm(rng.normal(0, (0.3, 0.06)), MAX_ERROR_M))


def _stroking(rng: Generator, start: Array, goal: Array, error: Array) -> Pilot:
    pilot = StrokePilot(goal, start, MAX_ERROR_M, int(rng.integers(1 << 62)), max_sink_mps=0.55)
    pilot.aim = goal[:2] + error
    return pilot


def hovering_pilot(rng: Generator, platforms: Array, start: Array, goal: Array) -> Pilot:
    return HoveringPilot(rng.uniform(-2.4, 2.4, 2), rng.uniform(0.8, 2.0), rng.uniform(0.3, 1.2))


# Training never sees the pilots who fly in strokes. Novices land about half the time alone, as the paper's people did.
NOVICES: tuple[PilotMaker, ...] = (pulsing_novice, stroking_novice, pulsing_novice, pulsing_novice)
# A harder mix, who nearly all misjudge: half have people's habits, and a quarter are the paper's model.
FAMILIES: tuple[PilotMaker, ...] = (human_pilot, stroke_pilot, human_pilot, paper_pilot)
NAMED: dict[str, tuple[PilotMaker, ...]] = {
    "novices": NOVICES,
    "harder": FAMILIES,
    "paper": (paper_pilot,),
    "biased": (biased_novice,),
    "unsteady": (unsteady_novice,),
}
PilotChoice = str | MakeSticks


def families_of(choice: PilotChoice) -> tuple[PilotMaker, ...]:
    """The pilots of this name, or a user's own."""
    if callable(choice):
        return (partial(OwnPilot, choice),)
    if choice not in NAMED:
        raise AlightError(f"There are no pilots named {choice!r}. Use one of {', '.join(NAMED)}.")
    return NAMED[choice]
