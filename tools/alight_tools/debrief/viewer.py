"""The cockpit with a timeline. It shows the decisions as they were recorded, and makes none."""

import contextlib
import threading
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import pygame

from alight.errors import AlightError
from alight.geometry import Array, clamp
from alight_tools.debrief.playback import Playback
from alight_tools.debrief.replay import models_that_flew
from basestation.assistant.models import DECODERS, Models
from basestation.assistant.views import HEIGHT_UNIT_M, ground_views
from basestation.cockpit import canvas as c
from basestation.cockpit import screen
from basestation.cockpit.canvas import Canvas
from basestation.cockpit.scene import Scene
from basestation.cockpit.window import Window
from basestation.recording.reader import Recording

_SKIP_S = 2.0
_KEYS = ("[Space] pause  [, .] step  [← →] 2 s  [↑ ↓] speed", "[P N] event  [PgUp PgDn] flight")


class Viewer:
    def __init__(self, path: Path, models: Path | None) -> None:
        self.playback, self.speed, self.paused = Playback(Recording(path)), 1.0, False
        self._models = Models(models) if models else None
        with contextlib.suppress(AlightError):  # the rest is still worth seeing
            self._models = self._models or models_that_flew(self.playback.recording)
        self._layout: screen.Layout = (
            (screen.DOWNWARD, (12, 98, 380, 472)),
            (("CAMERAS, AND WHAT THE CM-VAE MADE OF THEM", partial(_draw_cameras, self._models)), (400, 98, 540, 300)),
            (screen.MAP, (948, 98, 320, 300)),
            (screen.SIDE, (400, 406, 540, 164)),
            (screen.STICKS, (948, 406, 320, 164)),
        )

    def press(self, key: int) -> None:
        playback = self.playback
        if key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.speed = clamp(self.speed * (2 if key == pygame.K_UP else 0.5), 1 / 8, 16)
        elif key in (pygame.K_LEFT, pygame.K_RIGHT):
            playback.go_to(playback.time + (_SKIP_S if key == pygame.K_RIGHT else -_SKIP_S))
        elif key in (pygame.K_HOME, pygame.K_END):
            playback.go_to(playback.end if key == pygame.K_END else playback.start)
        elif key in (pygame.K_COMMA, pygame.K_PERIOD, pygame.K_p, pygame.K_n):
            self.paused = True
            (playback.to_event if key in (pygame.K_p, pygame.K_n) else playback.step)(
                key in (pygame.K_PERIOD, pygame.K_n)
            )

    def scrub(self, share: float) -> None:
        self.playback.go_to(self.playback.start + share * (self.playback.end - self.playback.start))

    def draw(self, surface: pygame.Surface) -> None:
        playback, canvas = self.playback, screen.clear(surface)
        latest = [event.text for event in playback.events if event.time <= playback.shown][-1:]
        notes = [f"Last event: {text}" for text in latest] + [
            "The file is cut off at its end" * playback.recording.truncated
        ]
        screen.draw(canvas, playback.scene, self._layout, notes)
        state = "PAUSED" if self.paused else f"▶ {self.speed:g}x"
        clock = f"{playback.shown - playback.start:.2f} of {playback.end - playback.start:.0f} s"
        corner = canvas.panel(screen.CORNER, f"{state}   {clock}   {playback.recording.path.stem}")
        for row, keys in enumerate(_KEYS):
            corner.keyed_text(keys, 16, c.QUIET, (4, 15 + 32 * row), fit=corner.width - 8)
        self._draw_timeline(canvas.part(screen.FOOTER))

    def _draw_timeline(self, canvas: Canvas) -> None:
        playback = self.playback
        per_second = canvas.width / max(playback.end - playback.start, 1e-3)
        now = (playback.shown - playback.start) * per_second
        canvas.box((0, 14, canvas.width, 10), c.LINE, radius=5)
        canvas.box((0, 14, now, 10), c.PILOT, radius=5)
        for x, alert in {(round((event.time - playback.start) * per_second), event.alert) for event in playback.events}:
            if alert:
                canvas.pointer((x, 13), 11, c.CAUTION)
            else:
                canvas.box((x - 1, 10, 2, 18), c.QUIET)
        canvas.circle((clamp(now, 9, canvas.width - 9), 19), 9, c.TEXT)


def _draw_cameras(models: Models | None, canvas: Canvas, scene: Scene) -> None:
    """Away from the pilot is up in each picture, so the front camera's is above the back one's."""
    pose, clouds = scene.display.output.pose, scene.perception.senses.clouds
    width, height = canvas.width / 4, canvas.height - 24
    for column, title in enumerate(("colour", "height seen", "height drawn", "safe to land")):
        canvas.text(title, 16, c.QUIET, midbottom=((column + 0.5) * width, canvas.height))
    if not pose:
        return

    def show(pixels: Array, column: int, top: float, tall: float) -> None:
        wide = min(width - 6, tall * pixels.shape[0] / pixels.shape[1])
        canvas.picture(np.rot90(pixels), ((column + 0.5) * width - wide / 2, top, wide, tall))

    position, ground_m = np.array([pose.position]), scene.ground_m
    views = ground_views([clouds], position, ground_m)
    for row, (cloud, view) in enumerate(zip(clouds, views[0], strict=True)):
        if cloud:
            show(cloud.frame.color, 0, row * height / 2, height / 2 - 3)
            show(
                c.shade_heights(np.where(view[1], view[0] * HEIGHT_UNIT_M, np.nan)), 1, row * height / 2, height / 2 - 3
            )
        else:
            canvas.text("no picture", 18, c.CAUTION, center=(width, (row + 0.5) * height / 2))
    if models and (models.folder / DECODERS).exists():
        heights, safe = (each[0] for each in models.reconstruct(views, position[:, 2:] - ground_m))
        show(c.shade_heights(heights), 2, 0, height - 3)
        show(
            (c.BACKGROUND + safe[..., None] * np.subtract(c.ASSISTANT, c.BACKGROUND)).astype(np.uint8), 3, 0, height - 3
        )
    else:
        words = "The decoders that flew are not here. Give --models."
        canvas.text(words, 18, c.QUIET, wrap=2 * width - 20, midleft=(2 * width + 10, height / 2))


def view(paths: list[Path], models: Path | None, stop: threading.Event) -> list[str]:
    """Returns a line for each flight that was passed over because it cannot be read."""
    queue, refused = deque(paths), list[str]()

    def turn(steps: int) -> Viewer:
        queue.rotate(-steps)
        while queue:
            try:
                return Viewer(queue[0], models)
            except AlightError as error:
                refused.append(str(error))
                queue.popleft()
                queue.rotate(steps < 0)
        raise AlightError(refused[0])

    viewer, dragging = turn(0), False
    window = Window("Alight replay")
    pygame.key.set_repeat(350, 50)
    for elapsed_s, events in window.frames(stop):
        left, top, width, _ = screen.FOOTER
        for event in events:
            if event.type == pygame.KEYDOWN and event.key in (pygame.K_PAGEUP, pygame.K_PAGEDOWN):
                viewer = turn(1 if event.key == pygame.K_PAGEDOWN else -1)
            elif event.type == (pygame.KEYUP if event.dict.get("key") == pygame.K_SPACE else pygame.KEYDOWN):
                viewer.press(event.key)  # a held key repeats, which pausing must not
            elif event.type == pygame.MOUSEBUTTONDOWN:
                dragging = screen.point_at(window.surface, event.pos)[1] >= top
        if dragging:
            viewer.scrub((screen.point_at(window.surface, pygame.mouse.get_pos())[0] - left) / width)
            dragging = pygame.mouse.get_pressed()[0]
        elif not viewer.paused:
            viewer.playback.go_to(viewer.playback.time + min(elapsed_s, 0.1) * viewer.speed)
        viewer.draw(window.surface)
    return refused
