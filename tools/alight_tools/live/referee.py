"""Judges a demo from the simulator's truth."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from alight.geometry import Array
from alight_tools.live.flight_controller import LAND
from alight_tools.live.world import World
from alight_tools.sim.outcome import judge
from alight_tools.sim.vehicle import Contact
from basestation.config import CoreConfig
from basestation.supervisor.fence import Fence


class Referee:
    def __init__(self, world: World, config: CoreConfig) -> None:
        self.landings: list[dict[str, Any]] = []
        self.left_fence, self.hardest_contact_mps = False, 0.0
        self.lifted_at: float | None = None  # None on the ground
        self._world, self._fence = world, Fence(config.fence, config.rig)
        self._contact: Contact | None = None
        self._contact_at = 0.0

    def step(self, now: float, goal: Array | None) -> bool:
        """Whether a flight has just ended. With no `goal`, the nearest platform is taken to be meant."""
        world, position = self._world, self._world.vehicles.position[0]
        self.left_fence |= self._fence.room(position) < 0
        if self.lifted_at is None and not world.vehicles.resting[0]:
            self.lifted_at = now
        if (contact := world.vehicles.contacts[0]) is not self._contact and contact:
            self._contact, self._contact_at = contact, now
            self.hardest_contact_mps = max(self.hardest_contact_mps, math.hypot(*contact.velocity))
        if self.lifted_at is None or world.controller.armed or not world.vehicles.resting[0]:
            return False
        if goal is None:
            goal = world.arena.platforms[np.linalg.norm(world.arena.platforms - position, axis=1).argmin()]
        self.landings.append(
            asdict(judge(world.arena, goal, self._contact, position, self._contact_at - self.lifted_at))
        )
        self.lifted_at = None
        return True

    def reactions(self, since: float) -> dict[str, float | None]:
        """How long after `since` the autopilot was told to stop for good, and to land."""
        stopped = landing = None
        for when, m in self._world.autopilot.heard:
            if when < since or landing is not None:
                continue
            if m.get_type() == "SET_POSITION_TARGET_LOCAL_NED":
                stopped = None if any((m.vx, m.vy, m.vz)) else when - since if stopped is None else stopped
            elif m.get_type() == "COMMAND_LONG" and (m.command, m.param2) == (176, LAND):
                landing = when - since
        return {"stop_after_s": stopped, "land_after_s": landing}
