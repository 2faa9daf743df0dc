"""The world map, which takes in frames and gives out surveys of the ground round the drone."""

import math
from dataclasses import dataclass, replace

import numpy as np

from alight.geometry import Array, as_vector, clamp, planar_norm
from alight.rig import Rig
from basestation.assistant import trained_range
from basestation.assistant.cloud import Cloud
from basestation.assistant.mapping.alignment import Alignment
from basestation.assistant.mapping.anchor import Anchor
from basestation.assistant.mapping.black_poles import BlackPoles, mark_poles
from basestation.assistant.mapping.carving import carve
from basestation.assistant.mapping.cells import CELL_M, REACH_CELLS, View, empty_cells
from basestation.assistant.mapping.departures import DEPARTURE_S, MIN_DEPARTED_CELLS, forget_departed
from basestation.assistant.mapping.fusion import fuse
from basestation.assistant.mapping.platforms import Platform, PlatformRegistry
from basestation.assistant.mapping.surfaces import Surface, find_surfaces
from basestation.assistant.mapping.tops import Tops, find_tops
from basestation.assistant.mapping.window import Window, cut_window

_FOOT_ROOM_M = 0.06  # beyond the feet, on each side of the narrowest platform
_FALSE_ALARMS = 2e-4  # the chance, for each cell and frame, that noise alone may change it
_MIN_FRAMES, _MAX_FRAMES = 2, 10
_RATE_GAIN = 0.1
_SURVEY_LIFE_S = 0.09  # without new frames
_NEAR_PLATFORM_M = 1.3
_MAX_FIRST_ALTITUDE_M = 2.5


@dataclass(frozen=True, eq=False)
class Survey:
    """The map round the drone at one time."""

    window: Window
    labels: Array  # each cell's surface
    surfaces: list[Surface]
    platforms: list[Platform]
    tops: Tops
    ground_m: float  # the height that the nearest platform stands on, or else that of the widest surface

    def shifted(self, shift: Array) -> "Survey":
        """The same, in a frame that is displaced sideways."""
        moved = {surface: replace(surface, middle=surface.middle + shift) for surface in self.surfaces}
        platforms = [platform._replace(top=moved[platform.top]) for platform in self.platforms]
        return replace(self, window=self.window.shifted(shift), surfaces=list(moved.values()), platforms=platforms)


class WorldMap:
    """Remembers every frame of a flight: surfaces, what rises from them, and what the cameras could not see."""

    def __init__(self, rig: Rig) -> None:
        self.anchor = Anchor()
        self._rig, self._cells = rig, empty_cells()
        self._alignments: dict[int, Alignment] = {}
        self._black_poles = BlackPoles()
        self._registry = PlatformRegistry(2 * (min(rig.foot_offset_m) + _FOOT_ROOM_M))
        self._drift_m = 0.0  # from the arena's heights to the map's
        self._frames, self._began = 0, math.nan
        self._wild_share = self._dark_share = 0.01
        self._survey: Survey | None = None
        self._surveyed_at = self._departed_at = -math.inf

    def add(self, camera: int, cloud: Cloud) -> Cloud:
        """Take in a frame from one of the cameras, and return it levelled."""
        if camera not in self._alignments:
            self._alignments[camera] = Alignment()
            self._alignments[camera].lift_m = self._drift_m
        alignment = self._alignments[camera]
        levelled = alignment.level(cloud)
        self.anchor.look(levelled, alignment.noise_at_1m, alignment.lift_m)
        cloud = levelled.shifted(self.anchor.shift(cloud.frame.time))
        alignment.match(cloud, self._cells, self._drift_m)
        # The map's heights follow the newest frames, which are the nearest and truest as the drone lands.
        self._drift_m += (alignment.lift_m - self._drift_m) / 4
        self._frames += 1
        self._began = self._began if self._frames > 1 else cloud.frame.time
        view = View(
            number=self._frames,
            time=float(cloud.frame.time - self._began),
            origin=as_vector(np.add(cloud.origin, (0.0, 0.0, alignment.lift_m))),
            right=as_vector(cloud.rotation[:, 0]),
            down=as_vector(cloud.rotation[:, 1]),
            ahead=as_vector(cloud.rotation[:, 2]),
            lens=cloud.frame.depth_intrinsics.as_tuple(),
            size=(cloud.frame.depth.shape[0], cloud.frame.depth.shape[1]),
            noise_at_1m=alignment.noise_at_1m,
            ground=alignment.ground_m + alignment.lift_m,
        )
        wild = fuse(self._cells, cloud.points, alignment.lift_m, view, _frames_to_believe(self._wild_share))
        dark_frames = _frames_to_believe(self._dark_share)
        dark, departed = carve(self._cells, cloud.frame.depth, cloud.masked, view, dark_frames)
        self._black_poles.update(self._cells, cloud.frame.depth, cloud.masked, view)
        if departed >= MIN_DEPARTED_CELLS / 2:
            self._departed_at = view.time
        if view.time - self._departed_at < DEPARTURE_S:
            forget_departed(self._cells, view)
        gain = max(_RATE_GAIN, 1 / self._frames)
        self._wild_share += (wild - self._wild_share) * gain
        self._dark_share += (dark - self._dark_share) * gain
        self._surveyed_at = -math.inf
        return levelled

    def rehearse(self) -> None:
        """Run the kernels that no plain scene does, so that they are compiled before a flight."""
        mark_poles(self._cells, np.empty((0, 3)))
        still = 0.0, 0.0, 0.0
        forget_departed(self._cells, View(0, 0.0, still, still, still, still, (1.0, 1.0, 0.0, 0.0), (0, 0), 0.0, 0.0))

    def window(self, centre: Array, half_cells: int, time: float) -> Window:
        """In the frame of the latest pose."""
        shift = self.anchor.shift()
        return self._cut(centre[:2] + shift[:2], half_cells, time).shifted(-shift)

    def _cut(self, centre: Array, half_cells: int, time: float) -> Window:
        i, j = math.floor(centre[0] / CELL_M) - half_cells, math.floor(centre[1] / CELL_M) - half_cells
        return cut_window(self._cells, i, j, 2 * half_cells + 1, self._drift_m, float(time - self._began))

    def survey(self, position: Array, time: float) -> Survey:
        """In the map's own frame."""
        if self._survey is None or time - self._surveyed_at > _SURVEY_LIFE_S:
            window = self._cut(position, REACH_CELLS, time)
            labels, surfaces = find_surfaces(window, 4 * math.prod(self._rig.foot_offset_m))
            platforms = self._registry.update(surfaces, time, float(position[2]))
            under_m = self._rig.propeller_reach_m - 2 * CELL_M
            tops = find_tops(window, labels, [platform.top for platform in platforms], position, under_m)
            ground_m = self._ground_level(position, surfaces, platforms)
            self._survey, self._surveyed_at = Survey(window, labels, surfaces, platforms, tops, ground_m), time
        return self._survey

    def _ground_level(self, position: Array, surfaces: list[Surface], platforms: list[Platform]) -> float:
        tops = sorted((platform.top for platform in platforms), key=lambda top: planar_norm(top.middle - position))
        if tops and tops[0].base_m is not None and planar_norm(tops[0].middle - position) < _NEAR_PLATFORM_M:
            # The networks know no taller platform, so they are shown the ground no further below one.
            return max(tops[0].base_m, tops[0].middle[2] - trained_range.TALLEST_M)
        if surfaces:
            widest = max(surfaces, key=lambda surface: surface.area_m2)
            return widest.base_m if widest in tops and widest.base_m is not None else float(widest.middle[2])
        return self._survey.ground_m if self._survey else clamp(0.0, position[2] - _MAX_FIRST_ALTITUDE_M, position[2])


def _frames_to_believe(false_share: float) -> int:
    """How many frames in a row must show a change, from cameras that are wrong about this share of the cells."""
    frames = math.log(_FALSE_ALARMS) / math.log(clamp(false_share, 1e-9, 0.9))
    return int(clamp(math.ceil(frames), _MIN_FRAMES, _MAX_FRAMES))
