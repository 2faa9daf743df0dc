"""Judges a landing from the simulator's truth."""

import math
from dataclasses import dataclass

from alight.geometry import Array
from alight_tools.sim.arena import Arena
from alight_tools.sim.solids import highest_near
from alight_tools.sim.vehicle import Contact
from basestation.course.scoring import SAFE_DOWN_MPS, SAFE_SIDEWAYS_MPS


@dataclass(frozen=True)
class Outcome:
    """How a flight ended."""

    safe: bool
    result: str  # "safe", or the first thing wrong
    error_m: float
    sideways_mps: float
    down_mps: float
    duration_s: float
    on_a_platform: bool  # with four feet, whichever platform and however fast


def too_fast(sideways_mps: float, down_mps: float) -> bool:
    return sideways_mps >= SAFE_SIDEWAYS_MPS or down_mps >= SAFE_DOWN_MPS


def judge(arena: Arena, goal: Array, contact: Contact | None, position: Array, duration_s: float) -> Outcome:
    """Safe is the intended surface, four feet on it, and slow. With no contact, the error is from `position`."""
    error = math.dist(position[:2], goal[:2])
    if contact is None:
        return Outcome(False, "never landed", error, 0.0, 0.0, duration_s, False)
    faults = {
        "hit a side": contact.feet == 0,
        "wrong surface": contact.surface != highest_near(arena.solids, goal[0], goal[1], 0.0)[1],
        "on an edge": contact.feet < 4,
        "too fast": too_fast(contact.sideways_mps, contact.down_mps),
    }
    result = next((name for name, happened in faults.items() if happened), "safe")
    on_a_platform = contact.feet == 4 and contact.surface in range(arena.platform_count)
    return Outcome(result == "safe", result, error, contact.sideways_mps, contact.down_mps, duration_s, on_a_platform)
