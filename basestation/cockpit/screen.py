"""Lays out the cockpit."""

from collections.abc import Callable, Sequence

import pygame

from basestation.cockpit import canvas as c
from basestation.cockpit import status, words
from basestation.cockpit.canvas import Box, Canvas
from basestation.cockpit.downward import draw_downward
from basestation.cockpit.instruments import draw_map, draw_side, draw_sticks
from basestation.cockpit.pilot_view import draw_pilot_view
from basestation.cockpit.scene import Scene

SIZE = (1280, 720)
FOOTER: Box = (12, 686, 1256, 30)
CORNER: Box = (824, 578, 444, 104)
Panel = tuple[str, Callable[[Canvas, Scene], None]]
Layout = Sequence[tuple[Panel, Box]]

DOWNWARD: Panel = "BELOW THE DRONE (STRIPED IS SAFE)", draw_downward
MAP: Panel = "MAP", draw_map
SIDE: Panel = "FROM THE SIDE", draw_side
STICKS: Panel = "STICK AND CORRECTION", draw_sticks
_EYES: Panel = "FROM WHERE YOU STAND", draw_pilot_view
_WHOLE: Box = (12, 98, 1256, 472)

INSTRUMENTS: Layout = (
    (DOWNWARD, (12, 98, 500, 472)),
    (MAP, (520, 98, 420, 472)),
    (SIDE, (948, 98, 320, 290)),
    (STICKS, (948, 396, 320, 174)),
)
_PRACTICE: Layout = (
    (_EYES, (12, 98, 630, 472)),
    (("BELOW (STRIPED IS SAFE)", draw_downward), (650, 98, 305, 290)),
    (MAP, (963, 98, 305, 290)),
    (SIDE, (650, 396, 305, 174)),
    (STICKS, (963, 396, 305, 174)),
)


def clear(surface: pygame.Surface) -> Canvas:
    """The largest canvas of the cockpit's shape, in the middle of a window."""
    surface.fill(c.BACKGROUND)
    area = _area(surface)
    return Canvas(surface.subsurface(area), area.width / SIZE[0])


def point_at(surface: pygame.Surface, pixel: tuple[int, int]) -> pygame.Vector2:
    """Where a window's pixel is on that canvas."""
    area = _area(surface)
    return (pygame.Vector2(pixel) - area.topleft) * SIZE[0] / area.width


def _area(surface: pygame.Surface) -> pygame.Rect:
    return pygame.Rect((0, 0), SIZE).fit(surface.get_rect())


def layout_for(scene: Scene, practice: bool) -> Layout:
    if scene.display.standing.briefing.aids:
        return _PRACTICE if practice else INSTRUMENTS
    return [(_EYES if practice else ("THIS COURSE IS FLOWN BY EYE", _draw_task), _WHOLE)]


def draw(canvas: Canvas, scene: Scene, layout: Layout, notes: list[str]) -> None:
    """All but the corner and the footer."""
    status.draw_header(canvas.part((12, 6, 1256, 88)), scene.display)
    for (title, instrument), box in layout:
        instrument(canvas.panel(box, title), scene)
    canvas.box(messages := (12, 578, 804, 104), c.PANEL, radius=8)
    status.draw_messages(canvas.part(messages), scene.display, notes)


def draw_silence(canvas: Canvas, heard_before: bool) -> None:
    x, y = canvas.centre
    if heard_before:
        canvas.text("‼ NO WORD FROM THE BASE STATION", 52, c.DANGER, bold=True, center=(x, y - 40))
        canvas.text("A drone in the air stops and lands by itself. Safety pilot: be ready.", 30, center=(x, y + 30))
    else:
        canvas.text("WAITING FOR THE BASE STATION", 52, bold=True, center=(x, y - 40))
        canvas.text("If it is running, `alight doctor` says why it cannot be heard.", 30, c.QUIET, center=(x, y + 30))


def _draw_task(canvas: Canvas, scene: Scene) -> None:
    canvas.text(words.task(scene.display.standing), 80, c.CAUTION, bold=True, fit=canvas.width, center=canvas.centre)
