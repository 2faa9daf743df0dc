"""Lays out the cockpit."""

from collections.abc import Callable, Sequence

import pygame

from basestation.cockpit import canvas as c
from basestation.cockpit import status, words
from basestation.cockpit.canvas import Box, Canvas
from basestation.cockpit.coach import Prompt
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
WHOLE: Box = (12, 98, 1256, 472)
PRACTICE_CORNER: Box = (920, 578, 348, 104)

_INSTRUMENTS: Layout = (
    (DOWNWARD, (12, 98, 500, 472)),
    (MAP, (520, 98, 420, 472)),
    (SIDE, (948, 98, 320, 290)),
    (STICKS, (948, 396, 320, 174)),
)
_HEADER: Box = (12, 6, 1256, 88)
_MESSAGES: Box = (12, 578, 804, 104)
_PROMPT_HEIGHT = 98


def clear(surface: pygame.Surface) -> Canvas:
    """The largest canvas of the cockpit's shape, in the middle of a window."""
    surface.fill(c.BACKGROUND)
    return canvas_on(surface)


def canvas_on(surface: pygame.Surface) -> Canvas:
    area = _area(surface)
    return Canvas(surface.subsurface(area), area.width / SIZE[0])


def point_at(surface: pygame.Surface, pixel: tuple[int, int]) -> pygame.Vector2:
    """Where a window's pixel is on that canvas."""
    area = _area(surface)
    return (pygame.Vector2(pixel) - area.topleft) * SIZE[0] / area.width


def _area(surface: pygame.Surface) -> pygame.Rect:
    return pygame.Rect((0, 0), SIZE).fit(surface.get_rect())


def instruments_for(scene: Scene) -> Layout:
    title = "YOUR TASK" if scene.display.standing.briefing.blind else "THIS LANDING IS FLOWN BY EYE"
    return _INSTRUMENTS if scene.display.aids else [((title, _draw_task), WHOLE)]


def draw(canvas: Canvas, scene: Scene, layout: Layout, notes: list[str]) -> None:
    """All but the corner and the footer."""
    status.draw_header(canvas.part(_HEADER), scene.display, len(scene.config.rig.cameras))
    for (title, instrument), box in layout:
        instrument(canvas.panel(box, title), scene)
    _draw_messages(canvas, _MESSAGES, scene, notes)


def draw_practice(canvas: Canvas, scene: Scene, notes: list[str]) -> None:
    """The same, with most of the room given to the pilot's own view."""
    status.draw_header(canvas.part(_HEADER), scene.display, len(scene.config.rig.cameras))
    if prompt := scene.coach.prompt(scene.display):
        _draw_prompt(canvas.part((12, 98, 900, _PROMPT_HEIGHT)), prompt)
    _draw_practice_views(canvas, scene)
    _draw_messages(canvas, (920, 382, 348, 188), scene, notes)


def draw_motion(canvas: Canvas, scene: Scene, practice: bool) -> None:
    """Over the last frame, only the views that a pilot steers by."""
    if practice:
        _draw_practice_views(canvas, scene)
        return
    for panel, box in instruments_for(scene):
        if panel in (DOWNWARD, STICKS):
            title, instrument = panel
            instrument(canvas.panel(box, title), scene)


def _draw_practice_views(canvas: Canvas, scene: Scene) -> None:
    top = 98 + _PROMPT_HEIGHT + 6 if scene.coach.prompt(scene.display) else 98
    draw_pilot_view(canvas.part((12, top, 900, 682 - top)), scene)
    title, instrument = DOWNWARD if scene.display.aids else ("NO AIDS", _draw_hidden)
    instrument(canvas.panel((920, 98, 348, 276), title), scene)


def _draw_prompt(canvas: Canvas, prompt: Prompt) -> None:
    canvas.box((0, 0, canvas.width, canvas.height), c.PANEL, radius=8)
    canvas.box((0, 0, canvas.width, canvas.height), c.PILOT, 2, radius=8)
    canvas.text(prompt.title, 15, c.PILOT, bold=True, topleft=(14, 6))
    canvas.keyed_text(prompt.action, 26, c.TEXT, (14, 45), fit=canvas.width - 28)
    canvas.keyed_text(prompt.detail, 17, c.QUIET, (14, 80), fit=canvas.width - 28)


def _draw_messages(canvas: Canvas, box: Box, scene: Scene, notes: list[str]) -> None:
    canvas.box(box, c.PANEL, radius=8)
    status.draw_messages(canvas.part(box), scene.display, notes)


def _draw_hidden(canvas: Canvas, scene: Scene) -> None:
    text = "The cameras' view is hidden for this landing."
    canvas.text(text, 20, c.QUIET, wrap=canvas.width - 60, center=canvas.centre)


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
