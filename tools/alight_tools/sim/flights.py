"""Whole landings, many at once and as fast as they compute: the world that training and evaluation fly in."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alight.camera import CameraFrame
from alight.geometry import Array, quaternion_from_euler
from alight.rig import DEFAULT_RIG, Rig
from alight_tools.sim.arena import Arena
from alight_tools.sim.drift import Drift
from alight_tools.sim.episode import Episode
from alight_tools.sim.outcome import Outcome, judge
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.sim.room_judge import RoomJudge
from alight_tools.sim.sightings import Exposure
from alight_tools.sim.vehicle import STEP_S, Vehicles
from basestation import Observation

_FRAME_HZ = 30
_POSITION_NOISE_M, _VELOCITY_NOISE_MPS = 0.001, 0.01


class _Moment(NamedTuple):
    """What a late frame needs of the past."""

    positions: Array
    angles: Array
    rooms: dict[int, Arena]


class Flights:
    """Call `observe`, then `advance` with a command for each flight that it returned, until it returns none."""

    def __init__(self, episodes: Sequence[Episode], period_s: float = PERIOD_S, rig: Rig = DEFAULT_RIG) -> None:
        self.episodes, self._camera_names = list(episodes), list(rig.cameras)
        air, sensors, estimates = zip(*(np.random.default_rng(e.seed).spawn(3) for e in episodes), strict=True)
        self._sensor_rngs = list(sensors)
        self.drifts = {index: Drift(e.drift, estimates[index]) for index, e in enumerate(episodes) if e.drift}
        self.vehicles = Vehicles([e.airframe for e in episodes], [e.arena.solids for e in episodes], rig, air)
        self.vehicles.position[:] = [episode.start for episode in episodes]
        self.vehicles.angles[:, 2] = [episode.yaw for episode in episodes]
        self.sticks, self.commands = np.zeros((len(episodes), 3)), np.zeros((len(episodes), 3))
        self.outcomes: dict[int, Outcome] = {}
        self._steps, self._steps_per_call = 0, round(period_s / STEP_S)
        self._began = [0.0] * len(episodes)
        self._last_frame = [-math.inf] * len(episodes)
        self._judges = {index: RoomJudge(episode, rig) for index, episode in enumerate(episodes) if episode.kind}
        self._past: deque[_Moment] = deque(maxlen=round(0.3 / STEP_S))
        self._remember()
        self._move_sticks()

    @property
    def time(self) -> float:
        return self._steps * STEP_S

    def arena(self, index: int) -> Arena:
        """A flight's room as it truly is now, or as it was when the flight ended."""
        episode = self.episodes[index]
        return self._judges[index].scenery.arena if index in self._judges else episode.arena

    def observe(self) -> dict[int, Observation]:
        """What each flight that is still in the air senses now."""
        return {index: self._sense(index) for index in np.flatnonzero(~self.vehicles.resting).tolist()}

    def advance(self, commands: dict[int, Array]) -> None:
        vehicles = self.vehicles
        self.commands[list(commands)] = list(commands.values())
        for index, command in commands.items():
            if datum := self.episodes[index].datum:
                self.commands[index] = datum.true_velocity(command)
            if index in self._judges:
                self._judges[index].command(self.time, self.sticks[index], command)
        for _ in range(self._steps_per_call):
            self._step_drifts()
            vehicles.step(self.commands)
            self._steps += 1
            self._step_rooms()
            self._remember()
            if self._steps % round(PERIOD_S / STEP_S) == 0:
                self._move_sticks()
        for index in commands:
            held = index in self._judges and self._judges[index].held
            if vehicles.resting[index] or held or self.time - self._began[index] >= self.episodes[index].time_limit_s:
                self._finish(index)

    def restart(self, index: int, episode: Episode) -> None:
        """Begin another flight in this row, while the others fly on. The clock is not set back."""
        if episode.kind or episode.drift or index in self._judges or index in self.drifts:
            raise ValueError("A flight in a furnished room, or with drift, cannot be restarted. Make new Flights.")
        vehicles = self.vehicles
        air, self._sensor_rngs[index] = np.random.default_rng(episode.seed).spawn(2)
        vehicles.replace(index, episode.airframe, episode.arena.solids, air)
        vehicles.position[index] = episode.start
        vehicles.angles[index, 2] = episode.yaw
        for moment in self._past:
            moment.positions[index] = vehicles.position[index]
            moment.angles[index] = vehicles.angles[index]
        self.episodes[index] = episode
        self.outcomes.pop(index, None)
        self._began[index] = self.time
        self._last_frame[index] = -math.inf
        self.commands[index] = 0
        self.sticks[index] = episode.pilot.stick(episode.start, vehicles.velocity[index], self.commands[index])

    def _finish(self, index: int) -> None:
        episode, vehicles = self.episodes[index], self.vehicles
        vehicles.resting[index] = True
        contact, position = vehicles.contacts[index], vehicles.position[index]
        if index in self._judges:
            self.outcomes[index] = self._judges[index].outcome(contact, position, vehicles.angles[index, 2], self.time)
        else:
            duration_s = self.time - self._began[index]
            self.outcomes[index] = judge(episode.arena, episode.pilot.goal, contact, position, duration_s)

    def _step_drifts(self) -> None:
        for index, drift in self.drifts.items():
            if not self.vehicles.resting[index]:
                drift.step(STEP_S, self.vehicles.velocity[index])
                self.vehicles.drift[index] = drift.unasked_velocity

    def _step_rooms(self) -> None:
        vehicles = self.vehicles
        for index, room in self._judges.items():
            if index not in self.outcomes:
                room.step(self.time, vehicles.position[index], vehicles.velocity[index], vehicles.resting[index])
                vehicles.move_solids(index, room.scenery.arena.solids)

    def _remember(self) -> None:
        rooms = {index: room.scenery.arena for index, room in self._judges.items()}
        self._past.append(_Moment(self.vehicles.position.copy(), self.vehicles.angles.copy(), rooms))

    def _move_sticks(self) -> None:
        vehicles = self.vehicles
        for i in np.flatnonzero(~vehicles.resting).tolist():
            self.sticks[i] = self.episodes[i].pilot.stick(vehicles.position[i], vehicles.velocity[i], self.commands[i])

    def _sense(self, index: int) -> Observation:
        noise = self._sensor_rngs[index].standard_normal(6)
        frames = dict(zip(self._camera_names, self._frames(index), strict=True))
        position = self.vehicles.position[index] + noise[:3] * _POSITION_NOISE_M
        velocity = self.vehicles.velocity[index] + noise[3:] * _VELOCITY_NOISE_MPS
        attitude = self.vehicles.attitude(index)
        if drift := self.drifts.get(index):
            position, velocity = position + drift.position_error, velocity + drift.velocity_error
            roll, pitch, yaw = self.vehicles.angles[index]
            attitude = quaternion_from_euler(roll, pitch, yaw + drift.yaw_error)
        if datum := self.episodes[index].datum:
            position = datum.reported_position(position)
            velocity = datum.reported_velocity(velocity)
            attitude = datum.reported_attitude(attitude)
        return Observation(
            time=self.time,
            position=position,
            velocity=velocity,
            attitude=attitude,
            stick=self.sticks[index].copy(),
            front=frames.pop("front", None),
            back=frames.pop("back", None),
            cameras=frames,
        )

    def _frames(self, index: int) -> list[CameraFrame | None]:
        episode, rng = self.episodes[index], self._sensor_rngs[index]
        age = round(episode.frame_delay_s / STEP_S)
        time = (self._steps - age) * STEP_S
        number = math.floor(time * _FRAME_HZ + 1e-6)
        frames: list[CameraFrame | None] = [None] * len(episode.cameras)
        if number == self._last_frame[index]:
            return frames
        self._last_frame[index] = number
        then = self._past[max(-1 - age, -len(self._past))]
        pose = then.positions[index], quaternion_from_euler(*then.angles[index])
        arena = then.rooms.get(index, episode.arena)
        if episode.rendered:
            frames = [
                camera.capture(arena, time, *pose, rng) if camera and rng.random() >= episode.frame_loss else None
                for camera in episode.cameras
            ]
        if index in self._judges:
            pairs = zip(episode.cameras, frames, strict=True)
            live = [camera for camera, frame in pairs if camera and (frame or not episode.rendered)]
            state = self.vehicles.position[index].copy(), self.vehicles.velocity[index].copy()
            self._judges[index].expose(Exposure(time, arena.solids, pose, live, *state))
        return frames
