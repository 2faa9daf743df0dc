"""The simulated drone, cameras and Vicon, in real time on loopback."""

import logging
import math
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from alight.every import Every
from alight.geometry import Array
from alight.link.frames import pack
from alight.link.messages import PackedFrame
from alight.link.sockets import Node, Sender
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.live.autopilot import Autopilot
from alight_tools.live.bystander import Bystander
from alight_tools.live.faults import Injector, PlannedFault
from alight_tools.live.flight_controller import Radio
from alight_tools.live.hand import Hand
from alight_tools.live.own_estimate import PARAMETERS_FOR
from alight_tools.live.room import Room
from alight_tools.live.safety_pilot import Aircraft, SafetyPilot
from alight_tools.live.sitl import Sitl, SitlOnOwnModel, SitlOnPhysics
from alight_tools.live.tracker import Tracker
from alight_tools.sim.arena import Arena, course_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.solids import clearance, distance_to, highest_near
from alight_tools.sim.vehicle import STEP_S, TUNED_RESPONSE, Airframe, Vehicles
from basestation.course.plan import Course

if TYPE_CHECKING:  # it needs MuJoCo
    from alight_tools.live.physics import Physics

log = logging.getLogger(__name__)
_FRAME_PERIOD_S = 1 / 30
_LONGEST_CATCH_UP_S = 0.5  # after a longer stall, the drone would race through it with no services to fly it
_SKEW = 0.003  # a slow clock, or its steps would keep one lucky or unlucky phase with the base station's ticks


class ArenaFrame(NamedTuple):
    """Where the services' arena truly lies in the room. Without motion capture, each take-off sets it."""

    origin: Array
    heading: float

    def direction(self, vector: Array) -> Array:
        """One of the room's, along the arena's axes."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return np.array([cos * vector[0] + sin * vector[1], cos * vector[1] - sin * vector[0], vector[2]])

    def place(self, position: Array) -> Array:
        return self.direction(position - self.origin)


class World:
    """Everything that the services take for hardware, and the room around it."""

    def __init__(
        self,
        room: Room,
        seed: int,
        stack: ExitStack,
        course: Course,
        sitl: str | None = None,
        on_fault: Callable[[str, bool], None] = lambda name, present: None,
        physics: bool = False,
    ) -> None:
        self._rng, air, tracking = np.random.default_rng(seed).spawn(3)
        rig = room.basestation.rig
        self.bystander = Bystander(course_arena(self._rng, course), rig)
        self.hand: Hand | None = None  # that carries the drone about
        airframe = Airframe(TUNED_RESPONSE)
        if room.position == "gps":  # in the wind that it is evaluated in
            windy = CONDITIONS["gps"](seed, 0).airframe
            airframe = replace(airframe, gust_mps=windy.gust_mps, drag_mps2=windy.drag_mps2)
        self.vehicles = Vehicles([airframe], [self.arena.solids], rig, [air])
        self.injector, self._faults, self._on_fault = Injector(self._switch), set[str](), on_fault
        self._cameras = {name: Camera(mount) for name, mount in rig.cameras.items()}
        self.arena_frame = ArenaFrame(np.zeros(3), 0.0)
        self._rehearse()
        self.physics: Physics | None = None
        self.carry_home()

        self.autopilot: Autopilot | SitlOnOwnModel | SitlOnPhysics
        scene = room.autopilot_port, self._faults, self.vehicles, self.arena.solids, rig
        if sitl and physics:
            self.autopilot = SitlOnPhysics(sitl, *scene, air, room.position)
            self.physics = self.autopilot.physics
        elif sitl:
            self.autopilot = SitlOnOwnModel(sitl, *scene)
        else:
            parameters = dict(PARAMETERS_FOR[room.position])
            self.autopilot = Autopilot(
                self.vehicles,
                Radio(),
                parameters,
                room.autopilot_port,
                self._faults,
                self.arena.solids,
                tracking,
                room.position,
            )
        stack.callback(self.autopilot.close)
        self.safety_pilot = SafetyPilot()
        self._tracker: Tracker | None = None
        if room.position == "mocap":
            self._tracker = stack.enter_context(closing(Tracker(room.basestation.mocap, tracking)))
        node = stack.enter_context(Node(room.companion.keys, "simulator", trusted=["companion"]))
        self._senders = {name: Sender(node, room.camera_address(name)) for name in rig.cameras}
        self._frames: dict[str, PackedFrame] = {}

    @property
    def arena(self) -> Arena:
        return self.bystander.arena

    @property
    def aircraft(self) -> Aircraft:
        return self.autopilot if isinstance(self.autopilot, Sitl) else self.autopilot.controller

    def carry_home(self) -> None:
        vehicles = self.vehicles
        home = np.linalg.norm(self.arena.platforms[:, :2], axis=1).argmin()
        vehicles.position[0], vehicles.resting[0] = self.arena.platforms[home], True
        vehicles.angles[0], vehicles.contacts[0] = (0, 0, self._rng.normal(0, 0.05)), None
        if self.physics:
            self.physics.set_down()

    def steps(self) -> Iterator[float]:
        """Run on in step with the clock, yielding the simulated time after each step."""
        began, shutter, vehicles = time.monotonic() - self.aircraft.now, Every(_FRAME_PERIOD_S), self.vehicles
        while True:
            began += _SKEW * STEP_S
            if (late_s := time.monotonic() - (began + self.aircraft.now)) > _LONGEST_CATCH_UP_S:
                began += late_s
            time.sleep(max(0.0, began + self.aircraft.now + STEP_S - time.monotonic()))
            if self.hand:
                vehicles.position[0], vehicles.angles[0] = self.hand(self.aircraft.now)
            self.safety_pilot.step(self.aircraft)
            self.autopilot.step()
            now, (x, y, z) = self.aircraft.now, vehicles.position[0]
            self.bystander.step(now, vehicles.position[0], vehicles.velocity[0])
            vehicles.move_solids(0, self.arena.solids)
            height = z - highest_near(self.arena.solids, x, y, 0.0)[0]
            self.injector.step(now, not vehicles.resting[0], height, vehicles.velocity[0])
            if self._tracker:
                self._tracker.report(round(now / STEP_S), vehicles.position[0], vehicles.attitude(0), self._faults)
            elif not self.aircraft.armed:
                self.arena_frame = ArenaFrame(vehicles.position[0].copy(), float(vehicles.angles[0, 2]))
            behind = time.monotonic() - (began + now) > STEP_S  # on a busy machine, frames give way first
            if shutter.due(now) and "cameras" not in self._faults and not behind:
                self._send_frames(began + now)
            yield now

    def _rehearse(self) -> None:
        """Compile the kernels before the clock runs."""
        self.vehicles.step(np.zeros((1, 3)))
        camera = next(iter(self._cameras.values()))
        camera.capture(self.arena, 0.0, np.array([0.0, 0.0, 1.0]), self.vehicles.attitude(0), self._rng)
        highest_near(self.arena.solids, 0.0, 0.0, 0.0)
        clearance(self.arena.solids, 0.0, 0.0, 0.0, 0.0, 0.0)
        distance_to(self.arena.solids, 0, 0.0, 0.0)

    def _send_frames(self, clock: float) -> None:
        pose = self.vehicles.position[0], self.vehicles.attitude(0)
        for number, (name, camera) in enumerate(self._cameras.items()):
            faults = self._faults if number == 0 else ()
            if not ("camera-frozen" in faults and name in self._frames):
                self._frames[name] = pack(camera.capture(self.arena, clock, *pose, self._rng))
            if "camera" not in faults:
                self._senders[name].send(self._frames[name].model_copy(update={"time": clock}))

    def _switch(self, name: str, present: bool) -> None:
        log.info("fault %s: %s", "begins" if present else "ends", name)
        (self._faults.add if present else self._faults.discard)(name)
        self.aircraft.radio.on = "radio" not in self._faults
        self.bystander.wanted = "person" in self._faults
        if name == "takeover":
            (self.safety_pilot.take_over if present else self.safety_pilot.hand_back)(self.aircraft)
        self._on_fault(name, present)


def run_alone(
    room: Room, seed: int, faults: list[PlannedFault], course: Course, hand: Hand | None, stop: threading.Event
) -> None:
    """Run the world for services that the user starts."""
    with ExitStack() as stack:
        world = World(room, seed, stack, course)
        world.hand = hand
        world.injector.plan(faults)
        log.info("running until Ctrl-C; start these:")
        for name in ("companion", "basestation", "cockpit"):
            log.info("  alight %s --config %s", name, shlex.quote(str(room.config_of(name))))
        for _ in world.steps():
            if stop.is_set():
                break
