"""The simulated drone, cameras and Vicon, in real time on loopback."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing

import numpy as np

from alight.link.frames import pack
from alight.link.sockets import Node, Sender
from alight.rig import SIDES
from alight.service import Every
from alight_tools.live.autopilot import Autopilot
from alight_tools.live.flight_controller import PARAMETERS, Radio
from alight_tools.live.room import Room
from alight_tools.live.safety_pilot import Aircraft, SafetyPilot
from alight_tools.live.sitl import Sitl
from alight_tools.live.tracker import Tracker
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.vehicle import STEP_S, TUNED_RESPONSE, Airframe, Vehicles

HOME_PLATFORM = 4
_FRAME_PERIOD_S = 1 / 30


class World:
    def __init__(self, room: Room, seed: int, stack: ExitStack, sitl: str | None = None) -> None:
        self._rng, air, tracking = np.random.default_rng(seed).spawn(3)
        rig = room.basestation.rig
        self.arena = paper_arena(self._rng)
        self.vehicles = Vehicles([Airframe(TUNED_RESPONSE)], [self.arena.solids], rig, [air])
        self.lost: set[str] = set()  # "pose" and "cameras" fall silent while named here
        self._cameras = [Camera(mount) for mount in rig.mounts]
        self._rehearse()
        self.vehicles.position[0], self.vehicles.resting[0] = self.arena.platforms[HOME_PLATFORM], True
        self.vehicles.angles[0, 2], self.vehicles.contacts[0] = self._rng.normal(0, 0.05), None

        self.autopilot: Autopilot | Sitl
        if sitl:
            self.autopilot = Sitl(sitl, self.vehicles, self.arena, rig, room.autopilot_port)
        else:
            self.autopilot = Autopilot(self.vehicles, Radio(), dict(PARAMETERS), room.autopilot_port)
        stack.callback(self.autopilot.close)
        self.controller: Aircraft = self.autopilot if isinstance(self.autopilot, Sitl) else self.autopilot.controller
        self.safety_pilot = SafetyPilot(self.controller)
        self._tracker = stack.enter_context(closing(Tracker(room.basestation.mocap, tracking)))
        node = stack.enter_context(Node(room.companion.keys, "simulator", trusted=["companion"]))
        self._frames = [Sender(node, room.camera_address(side)) for side in SIDES]

    def _rehearse(self) -> None:
        """Compile the kernels before the clock runs."""
        self.vehicles.step(np.zeros((1, 3)))
        self._cameras[0].capture(self.arena, 0.0, np.array([0.0, 0.0, 1.0]), self.vehicles.attitude(0), self._rng)

    def steps(self) -> Iterator[float]:
        """Run on in step with the clock, yielding the simulated time after each step."""
        began, shutter = time.monotonic() - self.controller.now, Every(_FRAME_PERIOD_S)
        while True:
            time.sleep(max(0.0, began + self.controller.now + STEP_S - time.monotonic()))
            self.safety_pilot.step()
            self.autopilot.step()
            now = self.controller.now
            pose = self.vehicles.position[0], self.vehicles.attitude(0)
            if "pose" not in self.lost:
                self._tracker.report(round(now / STEP_S), *pose)
            behind = time.monotonic() - (began + now) > STEP_S  # on a busy machine, frames give way first
            if shutter.due(now) and "cameras" not in self.lost and not behind:
                for camera, sender in zip(self._cameras, self._frames, strict=True):
                    sender.send(pack(camera.capture(self.arena, began + now, *pose, self._rng)))
            yield now
