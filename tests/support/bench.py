"""The core, the watchdog and the autopilot adapter flying the simulated drone over real MAVLink, in simulated time."""

import math
from contextlib import closing

import numpy as np

from alight.geometry import as_vector
from alight.link.frames import pack
from alight.rig import DEFAULT_RIG
from alight_tools.live.autopilot import Autopilot
from alight_tools.live.flight_controller import GUIDED, LOITER, Radio
from alight_tools.live.own_estimate import PARAMETERS_FOR
from alight_tools.live.safety_pilot import SafetyPilot
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.vehicle import STEP_S, TUNED_RESPONSE, Airframe, Vehicles
from basestation.assistant.decision import Mode
from basestation.assistant.models import Models
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.cues import Cues
from basestation.messages import Pad, Phase, Sample, Tick
from basestation.mocap.config import MocapConfig
from basestation.sticks.selector import Selector
from basestation.supervisor.fence import Fence
from basestation.supervisor.fence_config import FenceConfig
from companion.autopilot.ardupilot import ArduPilot
from companion.config import AutopilotConfig, Origin
from companion.watchdog import Watchdog

PILOT = "gamepad 0"
PLACE = Origin(latitude_deg=-37.91, longitude_deg=145.13, altitude_m=90)


def autopilot_config(source, port):
    return AutopilotConfig(url=f"udpout:127.0.0.1:{port}", position=source, origin=PLACE if source == "flow" else None)


class Bench:
    def __init__(
        self,
        stack,
        parameters=None,
        response=TUNED_RESPONSE,
        yaw=0.0,
        policy="learned",
        arena=None,
        fence=None,
        source="mocap",
    ):
        self.rng = np.random.default_rng(0)
        self.arena = arena or paper_arena(self.rng)
        self.source, self.faults = source, set()  # the simulated autopilot's
        mocap = MocapConfig(system="udp" if source == "mocap" else "none")
        self.config = CoreConfig(policy=policy, fence=fence or FenceConfig(), mocap=mocap)
        self.vehicles = Vehicles([Airframe(response)], [self.arena.solids], DEFAULT_RIG, [self.rng])
        self.vehicles.position[0], self.vehicles.resting[0], self.vehicles.angles[0, 2] = (0, 0, 0.12), True, yaw
        parameters = PARAMETERS_FOR[source] | (parameters or {})
        self.autopilot = stack.enter_context(
            closing(Autopilot(self.vehicles, Radio(), parameters, 0, self.faults, self.arena.solids, source=source))
        )
        self.controller, self.safety_pilot = self.autopilot.controller, SafetyPilot()
        self.pad, self.lost, self.distort = Pad(source=PILOT), set(), lambda sample: sample
        self.other_pads, self.unconfirmed, self.closing, self.cues = [], [], False, []
        self.least_room, self._fence, self._stack = np.inf, Fence(self.config.fence, DEFAULT_RIG), stack
        self.vitals, self.watchers, self._frames = None, [], {}
        self.restart_companion()
        self.restart_base_station()

    def restart_companion(self, port=None):
        self.adapter = ArduPilot(autopilot_config(self.source, port or self.autopilot.port))
        self._stack.callback(self.adapter.connection.close)
        self.watchdog = Watchdog(self.adapter, self.controller.now)

    def restart_base_station(self):
        self.core, self.output = Core(self.config, Models() if self.config.policy == "learned" else None), None
        self.selector, self._cues = Selector(Mode.ASSIST), Cues()

    @property
    def position(self):
        return self.vehicles.position[0]

    @property
    def speed(self):
        return np.linalg.norm(self.vehicles.velocity[0])

    @property
    def alerts(self):
        return {alert.name: alert.text for alert in self.output.alerts if not alert.past}

    @property
    def shown(self):
        """The alerts, and those that the pilot has yet to answer."""
        return {alert.name: alert.text for alert in self.output.alerts}

    @property
    def contact(self):
        return self.vehicles.contacts[0]

    def step(self):
        if self.safety_pilot:
            self.safety_pilot.step(self.controller)
        self.autopilot.step()
        now, attitude, telemetry = self.controller.now, self.vehicles.attitude(0), None
        self.least_room = min(self.least_room, self._fence.room(self.position))
        if "companion" not in self.lost:
            state = self.adapter.update(now)
            self.watchdog.step(state, now)
            telemetry = self.watchdog.report(state, now, closing=self.closing)
        linked = not self.lost & {"link", "companion"}
        frames = {
            side: self._frame(side, now, attitude)
            for side in ("front", "back")
            if linked and side not in self.lost and round(now / STEP_S) % 5 == 0
        }
        sample = Sample(time=now, position=as_vector(self.rng.normal(self.position, 3e-4)), attitude=tuple(attitude))
        samples = [] if "pose" in self.lost or self.config.own_estimate else [self.distort(sample)]
        telemetry = telemetry if linked else None
        self.selector.offer_gamepads([pad for pad in (self.pad, *self.other_pads) if pad], now)
        pad = self.selector.select(now, self.output.phase if self.output else Phase.GROUND)
        self.tick = Tick(
            time=now,
            mode=self.selector.mode,
            pad=pad,
            samples=samples,
            telemetry=telemetry,
            vitals=self.vitals,
            unconfirmed=self.unconfirmed,
            frames=frames,
        )
        self.output = self.core.step(self.tick)
        self.cues += self._cues.update(self.output, aids=True)
        for watcher in self.watchers:
            watcher(self.tick, self.output)
        if linked:
            self.watchdog.accept(self.output.command, now, now)

    def _frame(self, side, now, attitude):
        if not self.controller.armed and side in self._frames and "depth" not in self.lost:  # only preflight looks
            return self._frames[side].model_copy(update={"time": now})
        frame = Camera(DEFAULT_RIG.cameras[side]).capture(self.arena, now, self.position, attitude, self.rng)
        if "depth" in self.lost:
            frame.depth[:] = 0
        self._frames[side] = pack(frame)
        return self._frames[side]

    def run(self, seconds, **controls):
        self.hold(**controls)
        for _ in range(round(seconds / STEP_S)):
            self.step()

    def until(self, condition, limit_s=20, **controls):
        """Returns the seconds that it took."""
        self.hold(**controls)
        began = self.controller.now
        while self.step() or not condition():
            assert self.controller.now - began < limit_s, (self.output.phase, self.alerts, self.position)
        return self.controller.now - began

    def hold(self, **controls):
        self.pad = self.pad and Pad(source=PILOT, **controls)

    def take_off(self):
        self.until(lambda: self.output.ready)
        self.until(lambda: self.output.phase is Phase.COUNTDOWN, take_off=True)
        self.until(lambda: self.output.phase is Phase.FLYING)
        self.run(1)
        return self

    def fly_to(self, goal, within_m=0.04):
        """By the stick, in x and y."""
        while np.abs(offset := goal - self.position[:2]).max() > within_m or self.speed > 0.08:
            x, y = np.clip(1.3 * offset - 0.3 * self.vehicles.velocity[0, :2], -0.7, 0.7)
            self.run(STEP_S, stick=(x, y, 0))
        self.hold()

    def press(self, button):
        self.run(0.1, **{button: True})
        self.run(STEP_S)

    def carry_by_radio(self, *waypoints):
        """The safety pilot takes over, and flies there."""
        self.controller.radio.switch = LOITER
        self.run(0.3)
        for waypoint in waypoints:
            while (distance := math.dist(waypoint, self.position)) > 0.02:
                self.vehicles.position[0] += 0.012 * (waypoint - self.position) / distance
                self.step()
        self.run(0.5)

    def hand_back(self):
        self.controller.radio.switch = GUIDED
        self.until(lambda: self.output.phase is not Phase.RADIO)

    def heard(self, kind):
        return [(when, message) for when, message in self.autopilot.heard if message.get_type() == kind]
