"""Fits the two constants of the paper's pilot that its unassisted sweep (section V-B) can show."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from alight.geometry import Array
from alight_tools.evaluation.sweep import LANDINGS, sweep_episode
from alight_tools.fitting.simulated import fly_unassisted
from alight_tools.output import markdown_table
from alight_tools.sim.pilots.paper import FITTED, Character, Fitted, PaperPilot

PAPERS_ERRORS_M = {"proficiency_0_m": 0.518, "proficiency_1_m": 0.226, "all_m": 0.362}
_FIRST_GUESS = Fitted(depth_error_m=0.5, proficiency_scale=50.0)  # not our own constants, which the fit is to check
_STREAM = 121


def sweep_errors(constants: Fitted, pilots: int, seed: int) -> Array:
    """The mean landing errors, in the order of PAPERS_ERRORS_M. The last is by Simpson's rule."""
    seeds = np.random.default_rng([seed, _STREAM]).integers(1 << 62, size=pilots).tolist()
    episodes = []
    for proficiency in (0.0, 0.5, 1.0):
        for number, pilot_seed in enumerate(seeds):
            episode = sweep_episode(seed, number % LANDINGS)
            pilot = PaperPilot(Character(proficiency=proficiency), episode.pilot.goal, pilot_seed, constants)
            episodes.append(replace(episode, pilot=pilot))
    outcomes = fly_unassisted(episodes)[1].outcomes
    low, middle, high = np.reshape([outcomes[row].error_m for row in range(len(episodes))], (3, -1)).mean(axis=1)
    return np.array([low, high, (low + 4 * middle + high) / 6])


def fit_paper_pilot(pilots: int, seed: int) -> tuple[dict[str, Any], str]:
    """Least squares on the logarithms of the constants. Returns the figures, and the same in words."""
    wanted = np.array(list(PAPERS_ERRORS_M.values()))

    def constants(logarithms: Array) -> Fitted:
        return Fitted(*(np.exp(logarithms - 1) * _FIRST_GUESS).tolist())  # from 1, since the steps are relative

    def misses(logarithms: Array) -> Array:
        return sweep_errors(constants(logarithms), pilots, seed) - wanted

    # Landings are not smooth in the constants, so the differences are wide and the steps few.
    best = least_squares(misses, np.ones(2), diff_step=0.1, max_nfev=4)
    columns = {
        "fitted": (constants(best.x), best.fun + wanted),
        "simulator": (FITTED, sweep_errors(FITTED, pilots, seed)),
    }
    figures = {
        title: own._asdict() | dict(zip(PAPERS_ERRORS_M, errors.tolist(), strict=True))
        for title, (own, errors) in columns.items()
    }
    figures["paper"] = PAPERS_ERRORS_M
    rows = [[key, *(f"{own[key]:.3f}" if key in own else "" for own in figures.values())] for key in figures["fitted"]]
    note = "The pilot's other constants were chosen. An unassisted sweep cannot show them."
    return figures, f"{markdown_table(['', 'Fitted', 'In the simulator', 'The paper'], rows)}\n{note}"
