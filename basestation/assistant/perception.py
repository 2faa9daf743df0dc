"""From observations to the terrain round the drone, for the assistant and for the cockpit."""

from alight.rig import Rig
from basestation.assistant.mapping.world_map import WorldMap
from basestation.assistant.observation import Observation
from basestation.assistant.senses import Senses
from basestation.assistant.terrain import Terrain


class Perception:
    """One flight's frames and world map."""

    def __init__(self, rig: Rig) -> None:
        self.senses, self.world_map = Senses(rig), WorldMap(rig)
        self._rig = rig

    def update(self, now: Observation) -> Terrain:
        for camera, cloud in self.senses.update(now).items():
            self.senses.clouds[camera] = self.world_map.add(camera, cloud)
        return Terrain(self.world_map.survey(now.position, now.time), self._rig, now.position, now.attitude)
