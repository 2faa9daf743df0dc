"""The bench, with events that act on it and a judge who watches."""

import math
import pickle
from contextlib import ExitStack

import numpy as np

from alight.camera import MIN_HEIGHT, MIN_WIDTH, CameraFrame
from alight.geometry import as_vector, clamp, quaternion_from_euler
from alight.link.frames import pack
from alight.link.messages import STILL
from alight.rig import DEFAULT_RIG
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED, LAND, Radio
from alight_tools.sim.cameras import Camera, Optics, _rays
from alight_tools.sim.vehicle import STEP_S
from basestation.messages import BUTTONS, Pad, Phase, Sample, Tick
from bench import Bench
from companion.watchdog import Watchdog
from sequences.events import BAD_POSES, DEVICES, ESTIMATE_FAULTS, Event
from sequences.rules import Judge
from sequences.wire import WiredAutopilot, wired_adapter

_FRAME_STEPS, _TELEMETRY_STEPS = 10, 2
_CAMERAS = {side: Camera(DEFAULT_RIG.cameras[side]) for side in DEFAULT_RIG.cameras}
_LENS, _GREY = _rays(Optics())[0], np.full((MIN_HEIGHT, MIN_WIDTH, 3), 128, np.uint8)  # this policy uses no colour
_IDLE = {device: Pad(source=source) for device, source in DEVICES.items()}
_LINGER_S, _HAND_MPS = 2.0, 0.6
_WRIST_RAD = math.radians(1)
_GLIMPSE_PIXELS = 20


class Flight(Bench):
    """`active` holds the events that are going on, by name."""

    def __init__(self, arena, fence, source):
        with ExitStack() as stack:
            super().__init__(stack, policy="classical", arena=arena, fence=fence, source=source)
        self._stack = self.distort = None
        self.autopilot = WiredAutopilot(self.vehicles, Radio(), arena.solids, source)
        self.controller, self.judge = self.autopilot.controller, Judge(self._fence, source)
        self.events, self.active, self.pads, self.told, self.cues = (), {}, {}, [], []
        self.steps = self._began = 0
        self.heading_error, self.in_hand = 0.0, False
        self._going, self._sample, self._stood = [], None, None
        self._dead = set()
        self._views = []  # the time, side and true pose of each frame with depth that this base station has had

    def copy(self):
        buffers = []
        data = pickle.dumps(self, protocol=5, buffer_callback=buffers.append)
        return pickle.loads(data, buffers=[bytearray(buffer) for buffer in buffers])

    def begin(self, events):
        """From here on only the events act. A stick that is over stays so for a moment."""
        lingering = Event(0, _LINGER_S, "stick", "a", self.pad.stick)
        self.events, self._began = (lingering, *events), self.steps
        self.pad, self.safety_pilot = _IDLE["a"], None

    @property
    def elapsed_s(self):
        return round((self.steps - self._began) * STEP_S, 2)

    def seen_for_s(self, solid):
        """How long ago a frame first showed it."""
        for then, side, position, attitude in self._views:
            hit, _ = _CAMERAS[side].true_view(self.arena.solids, np.array(position), np.array(attitude))
            if np.count_nonzero(hit == solid) > _GLIMPSE_PIXELS:
                return self.controller.now - then
        return 0.0

    def restart_companion(self):
        self.adapter, self.closing = wired_adapter(self.source), False
        self.watchdog = Watchdog(self.adapter, self.controller.now)

    def step(self):
        elapsed_s = self.elapsed_s
        self._going = [event for event in self.events if 0 <= elapsed_s - event.at_s < event.for_s]
        before, self.active = self.active, {event.name: event for event in self._going}
        self._work_radio(before)
        self._carry()
        self._work_devices()
        self._step_autopilot(before)
        self._mind_services()
        telemetry = None if "companion" in self._dead else self._step_companion()
        self.cues = []
        if "basestation" not in self._dead:
            self._step_base_station(telemetry)
        self.steps += 1
        self.judge.watch(self)

    def _work_radio(self, before):
        radio, active = self.controller.radio, self.active
        if self.safety_pilot:
            self.safety_pilot.step(self.controller)
        if {"takeover", "radio_land"} & {*before, *active}:
            radio.switch = LAND if "radio_land" in active else ALT_HOLD if "takeover" in active else GUIDED
        radio.pitch, radio.roll = active["takeover"].values if "takeover" in active else (0, 0)
        if self.judge.room_m < -0.15:  # a safety pilot does not fly into the wall
            radio.pitch = radio.roll = 0
        radio.throttle = active["throttle"].values[0] if "throttle" in active else 0.5
        if self.position[2] > self.config.fence.height_m:  # or the ceiling
            radio.throttle = min(radio.throttle, 0.5)
        radio.on, radio.motor_stop = "radio_off" not in active, "motor_stop" in active

    def _carry(self):
        """A hand lifts a drone that stands, sways, and puts it back."""
        event, angles = self.active.get("carried"), self.vehicles.angles[0]
        if not (self.controller.landed and self.vehicles.resting[0] and (event or self.in_hand)):
            self.in_hand = False
            return
        if not self.in_hand:
            self._stood = self.position.copy()
        height_m, tilt_deg = event.values if event else (0, 0)
        sway_m = 0.008 * math.sin(3 * self.controller.now) * bool(event)
        offset = self._stood + np.array((sway_m, 0, height_m)) - self.position
        self.position[:] += np.clip(offset, -_HAND_MPS * STEP_S, _HAND_MPS * STEP_S)
        angles[0] += clamp(math.radians(tilt_deg) - angles[0], -STEP_S, STEP_S)
        if self.config.own_estimate:  # which cannot see so small a sway, but feels the wrist
            angles[1] = _WRIST_RAD * math.sin(5 * self.controller.now) * bool(event)
        self.in_hand = bool(event or np.abs(offset).max() > 1e-9 or angles[0])

    def _work_devices(self):
        before, self.pads = self.pads, {}
        for device, idle in _IDLE.items():
            acts = {event.name: event.values for event in self._going if device in event.device}
            pad = self.pad if device == "a" else idle
            if "frozen" in acts:
                pad = before.get(device, idle)
            elif acts:
                buttons = {name: name in acts for name in BUTTONS}
                pad = Pad(source=idle.source, stick=acts.get("stick", STILL), **buttons)
            if "unplugged" not in acts:
                self.pads[device] = pad

    def _step_autopilot(self, before):
        autopilot, active = self.autopilot, self.active
        if "heading" in active and not (self.controller.armed or self.heading_error):
            self.turn_heading(*active["heading"].values)
        autopilot.faults.clear()
        autopilot.faults.update(active.keys() & {"ekf", "refusal", "battery", *ESTIMATE_FAULTS})
        if "gps-jumping" in active and (self.elapsed_s - active["gps-jumping"].at_s) % 8 < 4:  # there and back
            autopilot.faults.add("gps-jump")
        if "battery" in before and "battery" not in active:
            autopilot.battery = 0.2  # as a voltage recovers
        sent = self.adapter.connection.mav.take()
        self.told = autopilot.inbox.messages = [] if "cut" in active else sent
        autopilot.step()
        autopilot.heard.clear()

    def turn_heading(self, degrees):
        """The tracked object was made with the nose turned, so the tracking shows no change."""
        self.heading_error = math.radians(degrees)
        self.vehicles.angles[0, 2] -= self.heading_error
        if self.config.own_estimate:  # there, the compass is mounted so
            self.controller._yaw_error = self.heading_error

    def _mind_services(self):
        dead = self.active.keys() & {"companion", "basestation"}
        self.closing |= "closing" in self.active
        if self.closing and not self.controller.armed:
            dead.add("companion")
        if "companion" in self._dead - dead:
            self.restart_companion()
            self.events = tuple(e for e in self.events if e.name != "closing" or e.at_s > self.elapsed_s)
        if "basestation" in self._dead - dead:
            self.restart_base_station()
            self._views = []
        self._dead = dead

    def _step_companion(self):
        now, said = self.controller.now, self.autopilot.outbox.take()
        self.adapter.connection.messages = [] if self.active.keys() & {"mute", "cut"} else said
        state = self.adapter.update(now)
        self.watchdog.step(state, now)
        due = self.config.own_estimate or self.steps % _TELEMETRY_STEPS == 0
        return self.watchdog.report(state, now, closing=self.closing) if due else None

    def _step_base_station(self, telemetry):
        now, troubles = self.controller.now, self.active.keys() | self._dead
        heard = not troubles & {"link", "downlink", "companion"}
        if "companion" in self._dead:
            self.autopilot.outbox.take()
        self.selector.offer_gamepads([pad for device, pad in self.pads.items() if device != "k"], now)
        self.selector.offer([pad for device, pad in self.pads.items() if device == "k"], now)
        pad = self.selector.select(now, self.output.phase if self.output else Phase.GROUND)
        tick = Tick(
            time=now,
            mode=self.selector.mode,
            pad=pad,
            samples=[] if self.config.own_estimate else self._track(now),
            telemetry=telemetry if heard else None,
            frames=self._film(now) if heard else {},
        )
        self.output = self.core.step(tick)
        self.cues = self._cues.update(self.output, aids=True)
        for watcher in self.watchers:
            watcher(tick, self.output)
        if not troubles & {"link", "uplink", "companion"}:
            self.watchdog.accept(self.output.command, now, now)

    def _track(self, now):
        position, (roll, pitch, yaw) = self.rng.normal(self.position, 3e-4), self.vehicles.angles[0].tolist()
        yaw += self.heading_error
        match next((name for name in BAD_POSES if name in self.active), None):
            case "occluded":
                return []
            case "zeros":
                return [Sample(time=now, position=(0, 0, 0), attitude=(0, 0, 0, 0))]
            case "stuck":
                return [self._sample.model_copy(update={"time": now})]
            case "jumped":
                position[1] += self.active["jumped"].values[0]
            case "flipped":
                yaw += math.pi
            case "flickering":
                yaw += math.pi * (self.steps % 2)
            case "swapped":  # another object, which stands on the floor
                position, roll, pitch, yaw = position - self.position + (-1.0, 0.7, 0.05), 0, 0, 1
        attitude = tuple(quaternion_from_euler(roll, pitch, yaw).tolist())
        self._sample = Sample(time=now, position=as_vector(position), attitude=attitude)
        return [self._sample]

    def _film(self, now):
        """The cameras take turns."""
        side = {0: "front", _FRAME_STEPS // 2: "back"}.get(self.steps % _FRAME_STEPS)
        if not side or "cameras" in self.active or (side == "front" and "camera" in self.active):
            return {}
        if side in self._frames and not self.controller.armed:  # only preflight looks
            return {side: self._frames[side].model_copy(update={"time": now})}
        if "depth" not in self.active:
            self._views.append((now, side, self.position.tolist(), self.vehicles.attitude(0).tolist()))
        depth = _CAMERAS[side].capture_depth(self.arena, self.position, self.vehicles.attitude(0), self.rng)
        self._frames[side] = pack(CameraFrame(now, depth * ("depth" not in self.active), _GREY, _LENS, _LENS))
        return {side: self._frames[side]}
