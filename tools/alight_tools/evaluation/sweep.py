"""The paper's validation sweep (section V-B): ten fixed landings at each of 51 proficiencies."""

import numpy as np

from alight.rig import DEFAULT_RIG
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.flights import Episode
from alight_tools.sim.pilots.paper import Character, PaperPilot

ROUTE = (4, 8, 0, 5, 6, 2, 3, 1, 7, 0, 4)  # platforms in turn: paper.toml's, mirrored. The paper gives none.
LANDINGS, PROFICIENCIES = len(ROUTE) - 1, 51
SWEEP_SIZE = LANDINGS * PROFICIENCIES
START_ALTITUDE_M = 1.4
_STRIDE = 19  # coprime to PROFICIENCIES, so that a shortened sweep still spans them


def sweep_proficiency(index: int) -> float:
    return index // LANDINGS * _STRIDE % PROFICIENCIES / (PROFICIENCIES - 1)


def sweep_episode(seed: int, index: int) -> Episode:
    """Each of the ten landings keeps its pilot's seed across the sweep, as in the paper."""
    landing = index % LANDINGS
    pilot_seed = int(np.random.default_rng([seed, index // SWEEP_SIZE, landing]).integers(1 << 62))
    rng = np.random.default_rng([seed, index])
    arena = paper_arena(rng)
    start = np.append(arena.platforms[ROUTE[landing], :2], START_ALTITUDE_M)
    pilot = PaperPilot(Character(proficiency=sweep_proficiency(index)), arena.platforms[ROUTE[landing + 1]], pilot_seed)
    cameras = tuple(map(Camera, DEFAULT_RIG.mounts))
    return Episode(arena, start, pilot, cameras, int(rng.integers(1 << 62)), yaw=rng.normal(0, 0.09))
