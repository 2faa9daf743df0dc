"""From observations to the terrain round the drone, for the assistant and for the cockpit."""

from dataclasses import replace

from alight.rig import Rig
from basestation.assistant.frame_synchronizer import FrameSynchronizer
from basestation.assistant.mapping.world_map import WorldMap
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain


class Perception:
    """One flight's frames and world map."""

    def __init__(self, rig: Rig) -> None:
        self.synchronizer, self.world_map = FrameSynchronizer(rig), WorldMap(rig)
        self.anchor = self.world_map.anchor
        self.shift = self.anchor.shift()  # from the latest pose's frame to the map's
        self._rig = rig

    def update(self, now: Observation) -> Terrain:
        """Take in an observation, and return the terrain in the frame of its pose."""
        return self.in_pose_frame(self.align(now)[1])

    def align(self, now: Observation) -> tuple[Observation, Terrain]:
        """Take in an observation, and return it and the terrain in the map's frame, which does not drift."""
        anchor = self.anchor
        anchor.move(now)
        for camera, cloud in self.synchronizer.update(now).items():
            self.synchronizer.clouds[camera] = self.world_map.add(camera, cloud)
        self.shift = anchor.shift()
        if anchor.drifts or self.shift.any():
            velocity = now.velocity + anchor.velocity_error(now.velocity)
            now = replace(now, position=now.position + self.shift, velocity=velocity)
        survey = self.world_map.survey(now.position, now.time)
        return now, Terrain(survey, self._rig, now.position, now.attitude, anchor.doubt_m)

    def in_pose_frame(self, terrain: Terrain) -> Terrain:
        return terrain.shifted(-self.shift) if self.shift.any() else terrain
