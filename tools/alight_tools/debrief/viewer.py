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
from alight.rig import Rig
from alight_tools.debrief.playback import Playback
from alight_tools.debrief.replay import models_that_flew
from basestation.assistant.cloud import Cloud
from basestation.assistant.models import DECODERS, Models
from basestation.assistant.views import HEIGHT_UNIT_M, ground_views
from basestation.cockpit import canvas as c
from basestation.cockpit import screen
from basestation.cockpit.canvas import Canvas, Picture
from basestation.cockpit.scene import Scene
from basestation.cockpit.window import Window
from basestation.recording.reader import Recording

_SKIP_S = 2.0
_KEYS = ("[Space] pause  [, .] step  [← →] 2 s  [↑ ↓] speed", "[P N] event  [PgUp PgDn] flight")


class Viewer:
    """One recording on the screen, with the keys that move through it."""

    def __init__(self, path: Path, models: Path | None) -> None:
        self.playback = Playback(Recording(path))
        self.speed = 1.0
        self.paused = False
        self._models = Models(models) if models else None
        with contextlib.suppress(AlightError):  # the rest is still worth seeing
            self._models = self._models or models_that_flew(self.playback.recording)
        cameras = partial(_draw_cameras, self._models, self.playback.recording.config.rig)
        self._layout: screen.Layout = (
            (screen.DOWNWARD, (12, 98, 380, 472)),
            (("CAMERAS, AND WHAT THE CM-VAE MADE OF THEM", cameras), (400, 98, 540, 300)),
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
        notes = [f"Last event: {text}" for text in latest]
        if playback.recording.truncated:
            notes.append("The file is cut off at its end")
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


def _draw_cameras(models: Models | None, rig: Rig, canvas: Canvas, scene: Scene) -> None:
    """Away from the pilot is up in each picture, so what the front cameras see is above what the back ones see."""
    pose, clouds = scene.display.output.pose, scene.perception.synchronizer.clouds
    width, height = canvas.width / 4, canvas.height - 24
    for column, title in enumerate(("colour", "height seen", "height drawn", "safe to land")):
        canvas.text(title, 16, c.QUIET, midbottom=((column + 0.5) * width, canvas.height))
    if not pose:
        return
    _draw_colours(canvas.part((0, 0, width, height)), rig, clouds)
    position = np.array([pose.position])
    views = ground_views([clouds], position, scene.ground_m)
    for row, (heights, seen, *_) in enumerate(views[0]):  # always two: the drone's front half, and its back half
        shaded = c.shade_heights(np.where(seen, heights * HEIGHT_UNIT_M, np.nan))
        _draw_upright(canvas.part((width, row * height / 2, width, height / 2)), shaded)
    if models and (models.folder / DECODERS).exists():
        heights, safe = (each[0] for each in models.reconstruct(views, position[:, 2:] - scene.ground_m))
        tinted = (c.BACKGROUND + safe[..., None] * np.subtract(c.ASSISTANT, c.BACKGROUND)).astype(np.uint8)
        _draw_upright(canvas.part((2 * width, 0, width, height)), c.shade_heights(heights))
        _draw_upright(canvas.part((3 * width, 0, width, height)), tinted)
    else:
        words = "The decoders that flew are not here. Give --models."
        canvas.text(words, 18, c.QUIET, wrap=2 * width - 20, midleft=(2 * width + 10, height / 2))


def _draw_colours(canvas: Canvas, rig: Rig, clouds: list[Cloud | None]) -> None:
    """Each camera's picture over its name: the foremost at the top, and then from the left."""
    cameras = sorted(zip(rig.cameras, clouds, strict=True), key=lambda camera: -rig.cameras[camera[0]].position_m[0])
    across = 1 if len(cameras) <= 2 else 2
    rows = [cameras[first : first + across] for first in range(0, len(cameras), across)]
    width, height = canvas.width / across, canvas.height / len(rows)
    for row, neighbours in enumerate(rows):
        neighbours.sort(key=lambda camera: -rig.cameras[camera[0]].position_m[1])
        for column, (name, cloud) in enumerate(neighbours):
            cell = canvas.part((column * width, row * height, width, height))
            cell.text(name, 14, c.QUIET, fit=width - 4, midbottom=(width / 2, height))
            if cloud:
                _draw_upright(cell.part((0, 0, width, height - 16)), cloud.frame.color)
            else:
                cell.text("no picture", 16, c.CAUTION, fit=width - 4, center=(width / 2, height / 2))


def _draw_upright(canvas: Canvas, pixels: Array) -> None:
    """Turned so that forward is up, and as large as fits."""
    upright = np.rot90(pixels)
    scale = min((canvas.width - 6) / upright.shape[1], (canvas.height - 3) / upright.shape[0])
    width, height = scale * upright.shape[1], scale * upright.shape[0]
    canvas.picture(Picture(upright), ((canvas.width - width) / 2, (canvas.height - height) / 2, width, height))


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
