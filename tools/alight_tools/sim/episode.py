"""Everything that one simulated flight is made from."""

import math
from dataclasses import dataclass, field, replace

from alight.geometry import Array
from alight_tools.sim.arena import Arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.datum import Datum
from alight_tools.sim.drift import DriftModel
from alight_tools.sim.motion import Move
from alight_tools.sim.pilots.base import Pilot
from alight_tools.sim.vehicle import Airframe


@dataclass(frozen=True, eq=False)
class Episode:
    """One flight's room, pilot, drone and sensors. The pilot has state, so an episode is flown only once."""

    arena: Arena
    start: Array
    pilot: Pilot
    cameras: tuple[Camera | None, ...]  # in the rig's order; None is a dead one
    seed: int
    airframe: Airframe = field(default_factory=Airframe)
    yaw: float = 0.0
    frame_delay_s: float = 0.06
    frame_loss: float = 0.0
    time_limit_s: float = 60.0
    rendered: bool = True
    datum: Datum | None = None  # None reports the true pose
    drift: DriftModel | None = None  # of the autopilot's own estimate; None is motion capture
    redirect_after_s: float = math.inf  # of seeing a wrong choice, the pilot uses the direction pad
    kind: str = ""  # with one, it is a furnished room: a RoomJudge follows the flight, and the fields below apply
    moves: tuple[Move, ...] = ()
    intruder: int | None = None  # the thing whose arrival should stop the descent
    hold_limit_s: float = math.inf  # it ends after hovering this long with the pilot trying to land

    def __post_init__(self) -> None:
        if self.moves and not self.kind:
            raise ValueError("Things move only in an episode that has a kind. Give it one.")

    def without_cameras(self) -> "Episode":
        """Quicker, for a flight that uses no frames. A judge still knows what the cameras would have seen."""
        return replace(self, rendered=False)
