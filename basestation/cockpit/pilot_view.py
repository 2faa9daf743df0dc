"""The arena as the paper's pilots saw it: from 11 m back, with no shadows to give depth away."""

import math
from functools import partial

import numpy as np

from alight.geometry import Array, rotation_matrix
from alight.link.messages import Pose
from alight.rig import Rig
from basestation.cockpit import canvas as c
from basestation.cockpit.canvas import Canvas
from basestation.cockpit.scene import Scene
from basestation.course.plan import Platform

_EYE = np.array([-11.0, 0.0, 1.7])
_HALF_WIDTH_M, _HORIZON = 2.2, 0.24  # in view at the arena's middle; how far down the picture
_WALL, _FLOOR, _TOP, _SIDE = (30, 36, 47), (58, 64, 74), (206, 200, 186), (128, 122, 112)
_WALL_M = 6.0


def draw_pilot_view(canvas: Canvas, scene: Scene) -> None:
    briefing, pose = scene.display.standing.briefing, scene.display.output.command.pose
    canvas.box((0, 0, canvas.width, canvas.height), _WALL)
    canvas.box((0, _project(canvas, [(_WALL_M, 0, 0)])[0, 1], canvas.width, canvas.height), _FLOOR)
    for outline in scene.config.fence.outlines:
        canvas.line(_project(canvas, np.pad(outline, ((0, 0), (0, 1)))), c.QUIET, closed=True)
    # Far to near. A drone over a platform is drawn after it.
    things = [(p.position_m[0], partial(_platform, canvas, p, p == briefing.target)) for p in briefing.platforms]
    if pose:
        things.append((pose.position[0] - 0.45, partial(_drone, canvas, pose, scene.config.rig)))
    for _, draw in sorted(things, key=lambda thing: -thing[0]):
        draw()
    if briefing.target:
        words = f"LAND ON {briefing.target.name}"
        canvas.label(words, 26, c.CAUTION, fit=canvas.width - 30, midbottom=(canvas.centre[0], canvas.height - 6))


def _project(canvas: Canvas, points: object) -> Array:
    offsets = np.array(points, float) - _EYE
    focal = min(canvas.width / 2, 0.72 * canvas.height) * -_EYE[0] / _HALF_WIDTH_M
    return (canvas.centre[0], _HORIZON * canvas.height) - focal * offsets[:, 1:] / np.maximum(offsets[:, :1], 0.5)


def _platform(canvas: Canvas, platform: Platform, is_target: bool) -> None:
    top, base = (_project(canvas, [(x, y, z) for x, y in platform.outline()]) for z in (platform.height_m, 0.0))
    for n in range(len(top)):
        canvas.polygon([top[n - 1], top[n], base[n], base[n - 1]], (176, 132, 40) if is_target else _SIDE)
    canvas.polygon(top, c.CAUTION if is_target else _TOP)
    face = base[:, 0].mean(), (base[:, 1].max() + top[:, 1].max()) / 2
    name = f"▸ {platform.name} ◂" if is_target else platform.name
    canvas.text(name, 16, c.BACKGROUND, bold=True, fit=np.ptp(base[:, 0]), center=face)


def _drone(canvas: Canvas, pose: Pose, rig: Rig) -> None:
    def placed(points: Array) -> Array:
        return _project(canvas, points @ rotation_matrix(pose.attitude).T + pose.position)

    radius, up = 0.38 * rig.propeller_reach_m, np.array([0, 0, rig.propeller_height_m])
    angles = np.arange(12) * math.tau / 12
    disc = np.c_[np.cos(angles), np.sin(angles), 0 * angles] * radius
    for foot in rig.feet:
        motor = foot / np.linalg.norm(foot) * (rig.propeller_reach_m - radius) + up
        canvas.line(placed(np.array([foot, 0.5 * foot + 0.7 * up, 0.85 * up, motor - 0.15 * up, motor])), c.TEXT, 2)
        canvas.polygon(placed(motor + disc), c.PILOT)
    canvas.polygon(
        placed(np.array([(0, y, z) for y, z in ((-0.3, 0.6), (0.3, 0.6), (0.25, 1), (-0.25, 1))]) * up[2]), c.TEXT
    )
