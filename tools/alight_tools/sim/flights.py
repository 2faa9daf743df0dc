"""Whole landings, many at once and as fast as they compute: the world that training and evaluation fly in."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from alight.camera import CameraFrame
from alight.geometry import Array, quaternion_from_euler
from alight.rig import DEFAULT_RIG, Rig
from alight_tools.sim.arena import Arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.outcome import Outcome, judge
from alight_tools.sim.pilots.base import PERIOD_S, Pilot
from alight_tools.sim.vehicle import STEP_S, Airframe, Vehicles
from basestation import Observation

_FRAME_HZ = 30
_POSITION_NOISE_M, _VELOCITY_NOISE_MPS = 0.001, 0.01


@dataclass(frozen=True, eq=False)
class Episode:
    arena: Arena
    start: Array
    pilot: Pilot
    cameras: tuple[Camera | None, Camera | None]  # None is a dead one
    seed: int
    airframe: Airframe = field(default_factory=Airframe)
    yaw: float = 0.0
    frame_delay_s: float = 0.06
    frame_loss: float = 0.0
    time_limit_s: float = 60.0

    def without_cameras(self) -> "Episode":
        return replace(self, cameras=(None, None))


class Flights:
    """Call `observe`, then `advance` with a command for each flight that it returned, until it returns none."""

    def __init__(self, episodes: Sequence[Episode], period_s: float = PERIOD_S, rig: Rig = DEFAULT_RIG) -> None:
        self.episodes = episodes
        streams = [np.random.default_rng(episode.seed).spawn(2) for episode in episodes]
        self._sensor_rngs = [sensors for _, sensors in streams]
        self.vehicles = Vehicles(
            [e.airframe for e in episodes], [e.arena.solids for e in episodes], rig, [air for air, _ in streams]
        )
        self.vehicles.position[:] = [episode.start for episode in episodes]
        self.vehicles.angles[:, 2] = [episode.yaw for episode in episodes]
        self.sticks, self.commands = np.zeros((len(episodes), 3)), np.zeros((len(episodes), 3))
        self.outcomes: dict[int, Outcome] = {}
        self._steps, self._steps_per_call = 0, round(period_s / STEP_S)
        self._last_frame = [-math.inf] * len(episodes)
        self._poses: deque[tuple[Array, Array]] = deque(maxlen=round(0.3 / STEP_S))
        self._poses.append((self.vehicles.position.copy(), self.vehicles.angles.copy()))
        self._move_sticks()

    @property
    def time(self) -> float:
        return self._steps * STEP_S

    def observe(self) -> dict[int, Observation]:
        """What each flight that is still in the air senses now."""
        return {index: self._sense(index) for index in np.flatnonzero(~self.vehicles.resting).tolist()}

    def advance(self, commands: dict[int, Array]) -> None:
        vehicles = self.vehicles
        self.commands[list(commands)] = list(commands.values())
        for _ in range(self._steps_per_call):
            vehicles.step(self.commands)
            self._steps += 1
            self._poses.append((vehicles.position.copy(), vehicles.angles.copy()))
            if self._steps % round(PERIOD_S / STEP_S) == 0:
                self._move_sticks()
        for index in commands:
            episode = self.episodes[index]
            if vehicles.resting[index] or self.time >= episode.time_limit_s:
                vehicles.resting[index] = True
                contact, position = vehicles.contacts[index], vehicles.position[index]
                self.outcomes[index] = judge(episode.arena, episode.pilot.goal, contact, position, self.time)

    def _move_sticks(self) -> None:
        vehicles = self.vehicles
        for i in np.flatnonzero(~vehicles.resting).tolist():
            self.sticks[i] = self.episodes[i].pilot.stick(vehicles.position[i], vehicles.velocity[i], self.commands[i])

    def _sense(self, index: int) -> Observation:
        noise = self._sensor_rngs[index].standard_normal(6)
        front, back = self._frames(index)
        return Observation(
            time=self.time,
            position=self.vehicles.position[index] + noise[:3] * _POSITION_NOISE_M,
            velocity=self.vehicles.velocity[index] + noise[3:] * _VELOCITY_NOISE_MPS,
            attitude=self.vehicles.attitude(index),
            stick=self.sticks[index].copy(),
            front=front,
            back=back,
        )

    def _frames(self, index: int) -> list[CameraFrame | None]:
        episode, rng = self.episodes[index], self._sensor_rngs[index]
        age = round(episode.frame_delay_s / STEP_S)
        time = (self._steps - age) * STEP_S
        number = math.floor(time * _FRAME_HZ + 1e-6)
        if number == self._last_frame[index]:
            return [None, None]
        self._last_frame[index] = number
        positions, angles = self._poses[max(-1 - age, -len(self._poses))]
        pose = positions[index], quaternion_from_euler(*angles[index])
        return [
            camera.capture(episode.arena, time, *pose, rng) if camera and rng.random() >= episode.frame_loss else None
            for camera in episode.cameras
        ]
