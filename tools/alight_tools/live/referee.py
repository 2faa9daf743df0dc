"""Judges a demo from the simulator's truth."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from alight.geometry import Vector
from alight_tools.live.flight_controller import GUIDED, LAND
from alight_tools.live.world import World
from alight_tools.sim.outcome import judge
from alight_tools.sim.room_judge import propeller_clearance
from alight_tools.sim.solids import support
from alight_tools.sim.vehicle import STEP_S, Contact
from basestation.config import CoreConfig
from basestation.display import Display
from basestation.messages import Output, Phase
from basestation.supervisor.fence import Fence

if TYPE_CHECKING:  # it needs MuJoCo
    from alight_tools.live.physics import Physics

_PILOTED = Phase.FLYING, Phase.RETURN, Phase.SETTLE
_SILENT_S = 0.5  # then the base station is gone


def _velocity_asked(m: Any) -> Vector | None:
    """In NED. An attitude setpoint's thrust is a climb rate, as a share of the limit, from 0.5."""
    if m.get_type() == "SET_ATTITUDE_TARGET":
        return 0.0, 0.0, 1 - 2 * m.thrust
    return (m.vx, m.vy, m.vz) if m.get_type() == "SET_POSITION_TARGET_LOCAL_NED" else None


class Referee:
    """Keeps the score of landings, contacts and reactions to faults."""

    def __init__(self, world: World, config: CoreConfig) -> None:
        self.landings: list[dict[str, Any]] = []
        self.faults: list[dict[str, Any]] = []  # each with the seconds from its start to what followed in that flight
        self.left_fence, self.hardest_contact_mps = False, 0.0
        self.struck, self.least_clearance_m = False, math.inf  # the clearance is the propellers'
        self.most_drag_m = 0.0  # how far setpoints pulled sideways at a drone that stood, which would slide or tip it
        self.lifted_at: float | None = None  # None on the ground
        self.stands = True  # on four feet, after the last landing
        self.goal: Vector | None = None  # where the pilot means to land
        self._world, self._fence = world, Fence(config.fence, config.rig)
        self._contact: Contact | None = None
        self._contact_at, self._setpoint, self._drag = 0.0, np.zeros(2), np.zeros(2)
        self._rig = config.rig
        self._shown: Output | None = None
        self._shown_at = 0.0
        self._open: list[tuple[dict[str, Any], float]] = []

    def step(self, now: float, display: Display | None) -> bool:
        """Whether a flight has just ended."""
        world, position = self._world, self._world.vehicles.position[0]
        setpoints = self._take_setpoints()
        self._time_reactions(now, setpoints, display.output if display else None)
        if self.lifted_at is None and display and (target := display.standing.briefing.target):
            self.goal = target.top
        self._measure_drag(setpoints)
        self.left_fence |= self._fence.room(world.arena_frame.place(position)) < 0
        self.least_clearance_m = min(
            self.least_clearance_m, propeller_clearance(world.arena.solids, position, self._rig)
        )
        self.struck |= self.least_clearance_m <= 0  # a SITL on its own model flies through things
        if self.lifted_at is None and not world.vehicles.resting[0]:
            self.lifted_at = now
        if (contact := world.vehicles.contacts[0]) is not self._contact and contact:
            self._contact, self._contact_at = contact, now
            self.struck |= contact.struck is not None
            self.hardest_contact_mps = max(self.hardest_contact_mps, math.hypot(*contact.velocity))
        if self.lifted_at is None or world.aircraft.armed or not world.vehicles.resting[0]:
            return False
        nearest = world.arena.platforms[np.linalg.norm(world.arena.platforms - position, axis=1).argmin()]
        goal = np.array(self.goal) if self.goal else nearest
        outcome = judge(world.arena, goal, self._contact, position, self._contact_at - self.lifted_at)
        self.landings.append(asdict(outcome))
        self.stands = not self._contact or self._contact.feet == 4
        if world.physics and self._contact:
            self._judge_rest(self.landings[-1], world.physics, self._contact)
        self.lifted_at, self._open, self.goal = None, [], None
        return True

    def _judge_rest(self, landing: dict[str, Any], physics: "Physics", contact: Contact) -> None:
        """A rigid body may still slide or tip after a good touchdown."""
        vehicles = self._world.vehicles
        (x, y, _), yaw = vehicles.position[0], vehicles.angles[0, 2]
        _, surface, feet = support(self._world.arena.solids, x, y, yaw, self._rig.foot_offset_m)
        slid_m = math.dist((x, y), contact.position[:2])
        landing |= {"tipped": physics.tipped, "tilt_deg": physics.take_tilt_deg(), "slid_m": slid_m}
        self.stands = feet == 4 and not landing["tipped"]
        if landing["tipped"] or (landing["safe"] and (surface, feet) != (contact.surface, 4)):
            landing |= {"safe": False, "on_a_platform": False, "result": "tipped" if landing["tipped"] else "slid off"}

    def _take_setpoints(self) -> list[Vector]:
        heard = self._world.autopilot.heard
        setpoints = [velocity for _, m in heard if (velocity := _velocity_asked(m))]
        heard.clear()
        return setpoints

    def _measure_drag(self, setpoints: list[Vector]) -> None:
        world = self._world
        if setpoints:
            self._setpoint = np.array(setpoints[-1][:2])
        standing = self.lifted_at is not None and world.vehicles.resting[0] and world.aircraft.mode == GUIDED
        self._drag = (self._drag + self._setpoint * STEP_S) * standing
        self.most_drag_m = max(self.most_drag_m, math.hypot(*self._drag))

    def _time_reactions(self, now: float, setpoints: list[Vector], shown: Output | None) -> None:
        """A landing begins with mode LAND, or with a setpoint that the pilot did not ask for."""
        world, moving = self._world, any(map(any, setpoints))
        if shown is not self._shown:
            self._shown, self._shown_at = shown, now
        phase = shown.phase if shown and now - self._shown_at < _SILENT_S else None
        for fault, began in world.injector.began[len(self.faults) :]:
            self.faults.append({"name": fault.name, "stop_after_s": None, "land_after_s": None, "shown": {}})
            self._open.append((self.faults[-1], began))
        for report, began in self._open:
            after = round(now - began, 2)
            unbidden = phase is Phase.LAND or (report["stop_after_s"] is not None and phase not in _PILOTED)
            if report["land_after_s"] is None and (world.aircraft.mode == LAND or (moving and unbidden)):
                report["land_after_s"] = after
            if report["stop_after_s"] is None and not all(map(any, setpoints)):
                report["stop_after_s"] = after
            for name in (shown.phase.name, *(alert.name for alert in shown.alerts)) if shown else ():
                report["shown"].setdefault(name, after)
