"""The map, the side view and the sticks. Every top view has away from the pilot up, and their left on the left."""

from functools import lru_cache

import numpy as np

from alight.geometry import Array, Vector
from alight.rig import MAX_SPEED_MPS
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.tops import PROBABLY_TALL_M
from basestation.assistant.terrain import Terrain
from basestation.cockpit import canvas as c
from basestation.cockpit import relief
from basestation.cockpit.canvas import Canvas, Picture
from basestation.cockpit.scene import Scene
from basestation.messages import Phase

_MAP_CELLS = 127  # half the world map
_MAX_FIXED_HALF_M = 3.6  # in a larger fence, the picture follows the drone
_SIDE_HALF_M, _SIDE_STRIP_CELLS = 1.1, 4


def draw_map(canvas: Canvas, scene: Scene) -> None:
    corners, briefing = scene.config.fence.corners, scene.display.standing.briefing
    middle, half = (corners.max(axis=0) + corners.min(axis=0)) / 2, np.ptp(corners, axis=0).max() / 2 + 0.1
    scale, pose = min(canvas.width, canvas.height) / (2 * half), scene.display.output.pose

    def pixels(points: object) -> Array:
        return canvas.centre - (np.array(points)[..., :2] - middle)[..., ::-1] * scale

    picture, around = _relief(scene, scene.terrain, tuple(middle) if half <= _MAX_FIXED_HALF_M else None)
    side = (2 * _MAP_CELLS + 1) * CELL_M * scale
    canvas.picture(picture, (*(pixels(around) - side / 2), side, side))
    for outline in scene.config.fence.outlines:
        canvas.line(pixels(outline), c.CAUTION, 2, closed=True)
    canvas.text("fence", 16, c.CAUTION, topleft=(2, 0))
    canvas.text("▼ you", 16, c.QUIET, bottomleft=(2, canvas.height))
    for platform in briefing.platforms:
        wanted = platform == briefing.target
        canvas.line(pixels(platform.outline()), c.CAUTION if wanted else c.QUIET, 3 if wanted else 1, closed=True)
        if wanted:
            canvas.label(platform.name[:12], 16, c.CAUTION, midbottom=pixels(platform.top) - (0, 0.3 * scale + 6))
    if scene.trail:
        canvas.line(pixels(scene.trail), c.PILOT)
    if scene.marked:
        canvas.circle(pixels(scene.marked), 0.42 * scale, c.ASSISTANT, 2)
    if pose:
        canvas.circle(pixels(pose.position), scene.config.rig.propeller_reach_m * scale, c.TEXT, 2)
        canvas.circle(pixels(pose.position), 3, c.TEXT)


@lru_cache(maxsize=1)
def _relief(scene: Scene, terrain: Terrain | None, middle: tuple[float, ...] | None) -> tuple[Picture, Array]:
    """The world map about a point, or else about the drone, and that point. It is painted once for each terrain."""
    around = np.array(middle or (scene.trail[-1][:2] if scene.trail else (0.0, 0.0)))
    window = scene.perception.world_map.window(around, _MAP_CELLS, scene.display.output.time)
    images = window.heights, window.dark, relief.thicken(window.rising > PROBABLY_TALL_M)
    heights, dark, tall = (image[::-2, ::-2] for image in images)
    return Picture(relief.paint(heights - scene.ground_m, dark, tall)), around


def draw_side(canvas: Canvas, scene: Scene) -> None:
    """Along the axis that the pilot cannot judge."""
    if not ((pose := scene.display.output.pose) and scene.terrain):
        canvas.text("NO POSITION", 22, c.CAUTION, bold=True, center=canvas.centre)
        return
    terrain, rig, floor = scene.terrain, scene.config.rig, canvas.height - 24
    ground_m, corner = terrain.ground_m, terrain.window.corner
    shown_m = max(0.8, pose.position[2] - ground_m + rig.propeller_height_m)
    scale = min(canvas.width / (2 * _SIDE_HALF_M), (floor - 4) / shown_m)

    def pixel(point: Array | Vector) -> Array:
        ahead_m, up_m = point[0] - pose.position[0], point[2] - ground_m
        return np.array([canvas.centre[0] + ahead_m * scale, floor - up_m * scale])

    middle = len(terrain.tops.seen) // 2
    tops = terrain.tops.seen[:, middle - _SIDE_STRIP_CELLS : middle + _SIDE_STRIP_CELLS + 1].max(axis=1)
    profile = np.clip(tops, ground_m, ground_m + floor / scale)
    outline = pixel(np.array([corner[0] + np.arange(len(profile)) * CELL_M, np.zeros(len(profile)), profile])).T
    canvas.polygon(np.vstack([(outline[0, 0], floor + 2), outline, (outline[-1, 0], floor + 2)]), c.QUIET)
    canvas.line([(0, floor + 1), (canvas.width, floor + 1)], c.QUIET, 2)
    for n in np.flatnonzero(np.isposinf(tops)):  # no top has been seen
        canvas.line([outline[n], (outline[n][0], floor)], c.DANGER, 5)
    feet = pixel(pose.position)
    for y in np.arange(feet[1], outline[middle][1] - 4, 10):
        canvas.box((feet[0], y, 1, 5), c.QUIET)
    top = feet - (0, rig.propeller_height_m * scale)
    reach, stance = (np.array([size * scale, 0]) for size in (rig.propeller_reach_m, rig.foot_offset_m[0]))
    canvas.line([top - reach, top + reach], c.TEXT, 3)
    canvas.line([feet - stance, top, feet + stance], c.TEXT, 3)
    if scene.marked:
        canvas.pointer(pixel(scene.marked), 16, c.ASSISTANT)
    canvas.label(f"{max(pose.position[2] - profile[middle], 0):.2f} m", 26, c.TEXT, topright=(canvas.width - 6, 2))
    canvas.text("◀ nearer", 16, c.QUIET, bottomleft=(0, canvas.height))
    canvas.text("farther ▶", 16, c.QUIET, bottomright=(canvas.width, canvas.height))


def draw_sticks(canvas: Canvas, scene: Scene) -> None:
    """The stick is a ring, and the assistant's correction a line from it to a dot, which is what is flown."""
    output, side = scene.display.output, min(canvas.height - 4, canvas.width - 160)
    top, half = (canvas.height - side) / 2, side / 2
    for left, width in ((2, 30), (40, side)):
        canvas.box((left, top, width, side), c.LINE, 1, radius=6)
        canvas.line([(left, top + half), (left + width, top + half)], c.LINE)
    canvas.line([(40 + half, top), (40 + half, top + side)], c.LINE)

    def marks(velocity: Vector) -> Array:
        x, y, z = np.array(velocity) * (half - 11) / MAX_SPEED_MPS
        return np.array([(17, top + half - z), (40 + half - y, top + half - x)])

    for stick, flown in zip(marks(output.stick), marks(output.command.velocity), strict=True):
        canvas.line([stick, flown], c.ASSISTANT, 3)
        canvas.circle(stick, 11, c.PILOT, 3)
        canvas.circle(flown, 6, c.ASSISTANT)
    key = np.array([side + 62, canvas.centre[1] - 36])
    canvas.circle(key, 9, c.PILOT, 3)
    canvas.text("you", 20, c.PILOT, midleft=key + np.array([18, 0]))
    canvas.circle(key + np.array([0, 30]), 6, c.ASSISTANT)
    canvas.text("flown", 20, c.ASSISTANT, midleft=key + np.array([18, 30]))
    if output.assistance and output.phase is Phase.FLYING:
        help_mps = np.linalg.norm(np.subtract(output.assistance.velocity, output.stick))
        canvas.text("help, m/s", 16, c.QUIET, midleft=key + np.array([-10, 58]))
        canvas.text(f"{help_mps:.1f}", 22, c.ASSISTANT, bold=True, midleft=key + np.array([-10, 82]))
