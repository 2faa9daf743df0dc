"""Every camera as one picture from straight above the drone, with safe ground, the platform and the touchdown point."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from alight.geometry import Array, Vector, rotation_matrix
from alight.link.messages import Pose
from basestation.assistant.mapping.cells import CELL_M, REACH_CELLS
from basestation.assistant.mapping.surfaces import RAISED_M
from basestation.assistant.parameters import BERTH_M
from basestation.assistant.terrain import Below, Terrain
from basestation.assistant.views import HEIGHT_UNIT_M, draw_colors
from basestation.cockpit import canvas as c
from basestation.cockpit import relief
from basestation.cockpit.canvas import Canvas, Picture
from basestation.cockpit.scene import Scene
from basestation.messages import Phase

_FINER = 2  # pixels along a cell of the world map
_SPAN_M = 2.5
_HALF_CELLS = 52  # of the map's window, to fill that span
_UNPANNED_M = 0.75  # what is marked within this distance is well in view
_NOTABLE_CELLS = 4
_BRIGHTNESS, _MAX_GAIN = 0.42, 6.0
_BELOW: dict[Below, tuple[str, c.Color]] = {
    "platform": ("✓ OVER A PLATFORM", c.ASSISTANT),
    "floor": ("▼ OVER THE FLOOR", c.CAUTION),
    "edge": ("✗ NO FIRM GROUND BELOW", c.DANGER),
    "unseen": ("? OVER UNSEEN GROUND", c.CAUTION),
}
Projection = Callable[[Array | Vector], Array]
_RING = np.array([(math.cos(angle), math.sin(angle)) for angle in np.arange(24) * math.tau / 24])


class _Ground(NamedTuple):
    picture: Picture
    middle: Array  # in the arena
    obstructed: bool
    has_dark: bool


def draw_downward(canvas: Canvas, scene: Scene) -> None:
    pose, terrain = scene.display.output.pose, scene.terrain
    if not (pose and terrain):
        canvas.text("NO POSITION", 32, c.CAUTION, bold=True, center=canvas.centre)
        return
    scale, spot, marked = min(canvas.width, canvas.height) / _SPAN_M, scene.spot, scene.marked
    pan_m = _pan_m(scene)

    def pixel(point: Array | Vector) -> Array:
        return canvas.centre - (np.subtract(point[:2], pose.position[:2]) - pan_m)[::-1] * scale

    ground, side = _ground(scene, terrain), (2 * _HALF_CELLS + 1) * CELL_M * scale
    canvas.picture(ground.picture, (*(pixel(ground.middle) - side / 2), side, side))
    drone = pixel(pose.position)
    if ground.obstructed:
        canvas.circle(drone, (scene.config.rig.propeller_reach_m + BERTH_M) * scale, c.DANGER, 2)
        canvas.label("▨ IN THE WAY", 15, c.DANGER, topleft=(2, 2))
    if ground.has_dark:
        canvas.label("⁙ NO DEPTH", 15, relief.NO_DEPTH, topright=(canvas.width - 2, 2))
    for dot in (drone + scene.config.rig.propeller_reach_m * scale * _RING).tolist():
        canvas.circle(dot, 2, c.TEXT)
    canvas.polygon(drone + np.array([(0, -11), (8, 8), (0, 3), (-8, 8)]), c.TEXT)
    if marked and (spot.on_platform if spot else not terrain.is_floor(np.array(marked))):
        _bracket(canvas, pixel(marked), 0.33 * scale)
    if spot or not scene.display.output.choosing:
        _footprint(canvas, scene, pose, np.array(spot.point if spot else pose.position), pixel)
    if caption := _caption(scene):
        canvas.label(caption[0], 24, caption[1], fit=canvas.width - 30, midbottom=(canvas.centre[0], canvas.height - 6))
    if scene.perception.synchronizer.blind:
        canvas.label("NO PICTURE: FROM MEMORY", 17, c.CAUTION, midtop=(canvas.centre[0], 30))


def _pan_m(scene: Scene) -> Array:
    """How far the picture's middle is from the drone, so that it shows what is marked as well."""
    pose, marked = scene.display.output.pose, scene.marked
    marked_m = np.subtract(marked, pose.position)[:2] if pose and marked else np.zeros(2)
    return np.clip(marked_m - np.clip(marked_m, -_UNPANNED_M, _UNPANNED_M), -_UNPANNED_M, _UNPANNED_M)


@lru_cache(maxsize=1)
def _ground(scene: Scene, terrain: Terrain) -> _Ground:
    """Painted once for each terrain."""
    pan_cells = np.round(_pan_m(scene) / CELL_M).clip(_HALF_CELLS - REACH_CELLS, REACH_CELLS - _HALF_CELLS).astype(int)
    shown = tuple(slice(n - _HALF_CELLS, n + _HALF_CELLS + 1) for n in REACH_CELLS + pan_cells)
    middle = terrain.window.middle + pan_cells * CELL_M
    return _Ground(
        picture=Picture(_paint(scene, terrain, shown, middle)),
        middle=middle,
        obstructed=bool(terrain.in_the_way[shown].any()),
        has_dark=ndimage.binary_erosion(terrain.window.dark[shown]).sum() > _NOTABLE_CELLS,
    )


def _paint(scene: Scene, terrain: Terrain, shown: tuple[slice, ...], middle: Array) -> Array:
    """Live colour where a camera has it, and the remembered height elsewhere. Away from the pilot is up."""
    window = terrain.window
    images: list[Array] = [window.heights - terrain.ground_m, terrain.safe_cells(), window.dark]
    images.append(relief.thicken(terrain.in_the_way))
    heights, safe, dark, tall = (image[shown].repeat(_FINER, 0).repeat(_FINER, 1) for image in images)
    view = np.full((5, *heights.shape), -1, np.float32)
    view[0] = np.nan_to_num(heights).T[::-1] / HEIGHT_UNIT_M
    for cloud in filter(None, scene.perception.synchronizer.clouds):
        draw_colors(cloud, np.append(middle, terrain.ground_m), view, CELL_M / _FINER)
    colors = view[2:, ::-1].T
    pixels, seen = c.shade_heights(heights), colors[..., 0] >= 0
    if len(live := colors[seen]):
        gain = min(_BRIGHTNESS / (live.mean() + 1e-3), _MAX_GAIN)
        muted = (live + live.mean(axis=1, keepdims=True)) / 2  # so that no floor is as green as safe ground
        pixels[seen] = np.minimum(muted * (255 * gain), 255) * 0.6 + pixels[seen] * 0.4
    raised = np.nan_to_num(heights) > RAISED_M
    pixels[(raised != np.roll(raised, 1, 0)) | (raised != np.roll(raised, 1, 1))] = c.TEXT
    stripes = np.add.outer(*[np.arange(len(heights))] * 2) % 5 < 2  # so that safe ground is more than a colour
    pixels[safe] = np.where(stripes[safe, None], c.ASSISTANT, (16, 70, 44))
    relief.mark(pixels, dark, tall)
    return pixels[::-1, ::-1]


def _bracket(canvas: Canvas, centre: Array, half: float) -> None:
    for corner in np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        points = centre + corner * half * np.array([(0.6, 1), (1, 1), (1, 0.6)])
        canvas.line(points, c.BACKGROUND, 8)
        canvas.line(points, c.ASSISTANT, 4)


def _caption(scene: Scene) -> tuple[str, c.Color] | None:
    """Where it would land; or, when the assistant would not land it, only what is below."""
    output = scene.display.output
    if spot := scene.spot:
        mark, color = ("▼", c.CAUTION) if spot.on_floor else ("✓", c.ASSISTANT)
        return f"{mark} LANDS ON {spot.words.upper()}", color
    if not output.assistance:
        return None
    if output.choosing and output.phase is Phase.FLYING and output.assistance.below != "unseen":
        return "✗ NOWHERE TO LAND HERE", c.DANGER
    return _BELOW[output.assistance.below]


def _footprint(canvas: Canvas, scene: Scene, pose: Pose, touchdown: Array, pixel: Projection) -> None:
    feet = [pixel(touchdown + foot) for foot in scene.config.rig.feet @ rotation_matrix(pose.attitude).T]
    canvas.line([pixel(pose.position), pixel(touchdown)], c.TEXT, 1)
    for stroke, ink in ((7, c.BACKGROUND), (3, c.TEXT)):
        canvas.circle(pixel(touchdown), 7 + stroke / 2, ink, stroke)
        for foot in feet:
            canvas.circle(foot, stroke / 2 + 2, ink)
