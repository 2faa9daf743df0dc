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
from basestation.cockpit.spot import Spot
from basestation.course.plan import Platform

_EYE = np.array([-11.0, 0.0, 1.7])
_HALF_WIDTH_M, _OVER_EYE_M, _UNDER_EYE_M = 2.05, 0.2, 2.1  # in view at the arena's middle
_DRONE_ROOM_M = 0.35  # the view turns, as a head does, to keep this much in sight round the drone's feet
_WALL, _FLOOR, _TOP, _SIDE = (30, 36, 47), (58, 64, 74), (206, 200, 186), (128, 122, 112)
_WALL_M = 6.0
_MARKER_M = 0.2
_CIRCLE = np.array([(math.cos(angle), math.sin(angle), 0) for angle in np.arange(12) * math.tau / 12])


class _Sight:
    """Projects the arena onto a canvas."""

    def __init__(self, canvas: Canvas, pose: Pose | None) -> None:
        per_metre = min(canvas.width / (2 * _HALF_WIDTH_M), canvas.height / (_OVER_EYE_M + _UNDER_EYE_M))
        self._focal = per_metre * -_EYE[0]
        self._ahead = np.array([canvas.centre[0], canvas.height - _UNDER_EYE_M * per_metre])
        if pose:
            drone, room = self.pixels([pose.position])[0], _DRONE_ROOM_M * per_metre
            self._ahead += np.clip(drone, room, (canvas.width - room, canvas.height - 4)) - drone

    def pixels(self, points: object) -> Array:
        offsets = np.array(points, float) - _EYE
        return self._ahead - self._focal * offsets[:, 1:] / np.maximum(offsets[:, :1], 0.5)


def draw_pilot_view(canvas: Canvas, scene: Scene) -> None:
    briefing, pose = scene.display.standing.briefing, scene.display.output.pose
    sight = _Sight(canvas, pose)
    canvas.box((0, 0, canvas.width, canvas.height), _FLOOR)
    canvas.box((0, 0, canvas.width, max(0, sight.pixels([(_WALL_M, 0, 0)])[0, 1])), _WALL)
    for outline in scene.config.fence.outlines:
        canvas.line(sight.pixels(np.pad(outline, ((0, 0), (0, 1)))), c.QUIET, closed=True)
    # Far to near. A drone over a platform is drawn after it.
    things = [(p.position_m[0], partial(_platform, canvas, sight, p, p == briefing.target)) for p in briefing.platforms]
    if scene.spot:
        things.append((scene.spot.point[0] - 0.4, partial(_marker, canvas, sight, scene.spot)))
    if pose:
        things.append((pose.position[0] - 0.45, partial(_drone, canvas, sight, pose, scene.config.rig)))
    for _, draw in sorted(things, key=lambda thing: -thing[0]):
        draw()
    if briefing.target:
        canvas.label(f"LAND ON {briefing.target.name}", 24, c.CAUTION, fit=canvas.width / 3, topleft=(14, 8))


def _marker(canvas: Canvas, sight: _Sight, spot: Spot) -> None:
    """Flat, since anything taller would seem to stand on the platform behind."""
    disc = sight.pixels(spot.point + _MARKER_M * _CIRCLE)
    canvas.line(disc, c.BACKGROUND, 5, closed=True)
    canvas.polygon(disc, c.ASSISTANT)


def _platform(canvas: Canvas, sight: _Sight, platform: Platform, is_target: bool) -> None:
    top, base = (sight.pixels([(x, y, z) for x, y in platform.outline()]) for z in (platform.height_m, 0.0))
    for n in range(len(top)):
        canvas.polygon([top[n - 1], top[n], base[n], base[n - 1]], (176, 132, 40) if is_target else _SIDE)
    canvas.polygon(top, c.CAUTION if is_target else _TOP)
    face = base[:, 0].mean(), (base[:, 1].max() + top[:, 1].max()) / 2
    name = f"▸ {platform.name} ◂" if is_target else platform.name
    canvas.text(name, 19, c.BACKGROUND, bold=True, fit=np.ptp(base[:, 0]), center=face)


def _drone(canvas: Canvas, sight: _Sight, pose: Pose, rig: Rig) -> None:
    def placed(points: Array) -> Array:
        return sight.pixels(points @ rotation_matrix(pose.attitude).T + pose.position)

    radius, up = 0.38 * rig.propeller_reach_m, np.array([0, 0, rig.propeller_height_m])
    for foot in rig.feet:
        motor = foot / np.linalg.norm(foot) * (rig.propeller_reach_m - radius) + up
        canvas.line(placed(np.array([foot, 0.5 * foot + 0.7 * up, 0.85 * up, motor - 0.15 * up, motor])), c.TEXT, 2)
        canvas.polygon(placed(motor + radius * _CIRCLE), c.PILOT)
    canvas.polygon(
        placed(np.array([(0, y, z) for y, z in ((-0.3, 0.6), (0.3, 0.6), (0.25, 1), (-0.25, 1))]) * up[2]), c.TEXT
    )
