"""The cockpit's panels. Every top view has away from the pilot up, and the pilot's left on the left."""

import numpy as np
import pygame

from alight.camera import CameraFrame
from alight.geometry import Array, Vector
from alight.link.messages import Pose
from alight.rig import MAX_SPEED_MPS, CameraMount
from basestation.assistant.height_map import CELL_M
from basestation.cockpit import canvas as c
from basestation.cockpit.scene import Scene
from basestation.messages import Output

_SIDE_HALF_M = 1.3


def draw_camera(surface: pygame.Surface, frame: CameraFrame | None, mount: CameraMount, pose: Pose | None) -> None:
    width, height = surface.get_size()
    if frame is None:
        c.write(surface, "NO PICTURE", 36, c.CAUTION, center=(width / 2, height / 2))
        return
    heights: Array = np.full(frame.depth.shape, np.nan)
    if pose:
        origin, rotation = mount.in_arena(np.array(pose.position), np.array(pose.attitude))
        rows, columns, lens = np.arange(heights.shape[0])[:, None], np.arange(heights.shape[1]), frame.depth_intrinsics
        rise = (
            rotation[2, 0] * (columns - lens.cx) / lens.fx
            + rotation[2, 1] * (rows - lens.cy) / lens.fy
            + rotation[2, 2]
        )
        heights = np.where(frame.depth > 0, origin[2] + rise * frame.depth / 1000, np.nan)
    for column, pixels in enumerate((frame.color, c.shade_heights(heights))):
        surface.blit(c.picture(np.rot90(pixels), (width // 2 - 3, height)), (column * (width // 2 + 3), 0))


def draw_map(surface: pygame.Surface, scene: Scene, output: Output) -> None:
    corners = scene.config.fence.corners
    middle, half = (corners.max(axis=0) + corners.min(axis=0)) / 2, np.ptp(corners, axis=0).max() / 2 + 0.1
    scale, centre = min(surface.get_size()) / (2 * half), np.array(surface.get_size()) / 2

    def pixel(point: Array | Vector) -> list[float]:
        return (centre - (np.array(point[:2]) - middle)[::-1] * scale).tolist()

    pose = output.command.pose
    half_cells = min(int(half / CELL_M), 140)
    around = np.array(pose.position[:2]) if pose and half > 3.6 else middle
    side = round(2 * half_cells * CELL_M * scale)
    ground = c.picture(c.shade_heights(scene.height_map.window(around, half_cells)[0][::-1, ::-1]), (side, side))
    surface.blit(ground, ground.get_rect(center=pixel(around)))
    pygame.draw.polygon(surface, c.CAUTION, [pixel(corner) for corner in corners], 2)
    c.write(surface, "fence", 20, c.CAUTION, topleft=(4, 4))
    if len(scene.trail) > 1:
        pygame.draw.aalines(surface, c.PILOT, False, [pixel(point) for point in scene.trail])
    if output.assistance and output.assistance.target:
        pygame.draw.aacircle(surface, c.ASSISTANT, pixel(output.assistance.target), 0.36 * scale, 3)
    if pose:
        pygame.draw.aacircle(surface, c.TEXT, pixel(pose.position), scene.config.rig.propeller_reach_m * scale, 2)
        pygame.draw.aacircle(surface, c.TEXT, pixel(pose.position), 4)


def draw_side(surface: pygame.Surface, scene: Scene, output: Output) -> None:
    """Along the axis that the pilot cannot judge."""
    if not (pose := output.command.pose):
        return
    width, height = surface.get_size()
    scale, floor = min(width / (2 * _SIDE_HALF_M), (height - 24) / scene.config.fence.height_m), height - 22
    cells = int(width / 2 / scale / CELL_M)
    heights = scene.height_map.window(np.array(pose.position), cells)[0]
    profile = np.nan_to_num(heights[:, cells - 4 : cells + 5]).max(axis=1)
    outline = np.c_[np.linspace(0, width, len(profile)), floor - profile * scale].tolist()
    pygame.draw.polygon(surface, c.QUIET, [(0, floor + 2), *outline, (width, floor + 2)])
    x, y, rig = width / 2, floor - pose.position[2] * scale, scene.config.rig
    pygame.draw.line(surface, c.LINE, (x, y), (x, floor))
    top = y - rig.propeller_height_m * scale
    pygame.draw.line(
        surface, c.TEXT, (x - rig.propeller_reach_m * scale, top), (x + rig.propeller_reach_m * scale, top), 3
    )
    pygame.draw.lines(
        surface, c.TEXT, False, [(x - rig.foot_offset_m * scale, y), (x, top), (x + rig.foot_offset_m * scale, y)], 3
    )
    if output.assistance and (target := output.assistance.target):
        tx, ty = x + (target[0] - pose.position[0]) * scale, floor - target[2] * scale
        pygame.draw.polygon(surface, c.ASSISTANT, [(tx, ty), (tx - 8, ty - 14), (tx + 8, ty - 14)])
    c.write(surface, f"{pose.position[2]:.2f} m", 40, topright=(width, 0))
    c.write(surface, "toward you", 20, c.QUIET, bottomleft=(0, height))
    c.write(surface, "away", 20, c.QUIET, bottomright=(width, height))


def draw_sticks(surface: pygame.Surface, output: Output) -> None:
    """The pilot's stick is a ring and what is flown is a dot, so that they differ by more than colour."""
    half = surface.get_height() // 2 - 2
    pad, throttle = pygame.Rect(50, 2, 2 * half, 2 * half), pygame.Rect(4, 2, 32, 2 * half)
    for box in (pad, throttle):
        pygame.draw.rect(surface, c.LINE, box, 1, border_radius=6)
        pygame.draw.line(surface, c.LINE, box.midleft, box.midright)
    pygame.draw.line(surface, c.LINE, pad.midtop, pad.midbottom)
    marks = (("your stick", output.stick, c.PILOT, 12, 3), ("flown", output.command.velocity, c.ASSISTANT, 6, 0))
    for row, (label, velocity, color, radius, stroke) in enumerate(marks):
        x, y, z = np.array(velocity) * (half - 12) / MAX_SPEED_MPS
        key = pad.right + 26, half - 18 + 36 * row
        for centre in ((pad.centerx - y, pad.centery - x), (throttle.centerx, throttle.centery - z), key):
            pygame.draw.aacircle(surface, color, centre, radius, stroke)
        c.write(surface, label, 24, color, midleft=(key[0] + 20, key[1]))
