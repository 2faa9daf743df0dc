"""Lays out the cockpit."""

import pygame

from alight.rig import SIDES
from basestation.cockpit import canvas as c
from basestation.cockpit import instruments
from basestation.cockpit.keyboard import HELP
from basestation.cockpit.scene import Scene
from basestation.messages import Output, Phase

SIZE = (1280, 720)
_ALERTS_SHOWN = 3


def draw(surface: pygame.Surface, scene: Scene, connected: bool, notes: list[str]) -> None:
    surface.fill(c.BACKGROUND)
    c.write(surface, HELP, 22, c.QUIET, midbottom=(SIZE[0] / 2, SIZE[1] - 8))
    if not (connected and (output := scene.output)):
        c.write(surface, "NO WORD FROM THE BASE STATION", 64, c.DANGER, center=(SIZE[0] / 2, 310))
        advice = "A drone in the air stops and lands by itself. Safety pilot: be ready."
        c.write(surface, advice if scene.output else "Waiting for it to start.", 36, center=(SIZE[0] / 2, 375))
        return
    _draw_header(surface, output)
    for row, note in enumerate(filter(None, notes)):
        c.write(surface, note, 22, c.CAUTION, topright=(SIZE[0] - 16, 660 + 18 * row))
    for row, (side, frame, mount) in enumerate(zip(SIDES, scene.frames, scene.config.rig.mounts, strict=True)):
        area = pygame.Rect(12, 100 + 250 * row, 290, 240)
        instruments.draw_camera(
            c.panel(surface, area, f"{side.upper()} CAMERA AND HEIGHT"), frame, mount, output.command.pose
        )
    instruments.draw_map(
        c.panel(surface, pygame.Rect(312, 100, 520, 490), "FROM ABOVE (YOU STAND BELOW)"), scene, output
    )
    instruments.draw_side(c.panel(surface, pygame.Rect(842, 100, 426, 300), "FROM THE SIDE"), scene, output)
    instruments.draw_sticks(c.panel(surface, pygame.Rect(842, 410, 426, 180), "STICKS"), output)
    for row, alert in enumerate(output.alerts[:_ALERTS_SHOWN]):
        more = len(output.alerts) - _ALERTS_SHOWN if row == _ALERTS_SHOWN - 1 else 0
        text = f"{'!!' if alert.urgent else '!'}  {alert.text}" + f"  (+{more} more)" * (more > 0)
        c.write(
            surface,
            text,
            28 if len(text) < 125 else 22,
            c.DANGER if alert.urgent else c.CAUTION,
            topleft=(16, 602 + 29 * row),
        )


def _draw_header(surface: pygame.Surface, output: Output) -> None:
    taken_over = output.phase in (Phase.HOLD, Phase.RETURN, Phase.LAND, Phase.RADIO)
    c.write(surface, output.phase.upper(), 56, c.CAUTION if taken_over else c.TEXT, topleft=(16, 12))
    assisted = output.assistance and output.phase in (Phase.FLYING, Phase.LAND)
    reason = output.assistance.reason.capitalize() + ". " if assisted and output.assistance else ""
    c.write(surface, reason + output.prompt, 36, c.ASSISTANT if assisted or output.ready else c.TEXT, topleft=(16, 60))
    battery = "unknown" if output.battery_percent is None else f"{output.battery_percent}%"
    c.write(surface, f"mode: {output.mode}", 34, topright=(SIZE[0] - 16, 16))
    c.write(surface, f"battery: {battery}", 34, topright=(SIZE[0] - 16, 56))
