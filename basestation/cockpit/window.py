"""A resizable window, for the cockpit and for replay."""

import os
import sys
import threading
from collections.abc import Iterator

import pygame

from alight.errors import AlightError
from basestation.cockpit import screen

FRAMES_PER_S = 30
_SMALLEST = (480, 270)


def has_display() -> bool:
    """Without one, SDL would draw off screen in silence."""
    chosen = os.environ.get("SDL_VIDEODRIVER", "").lower() in ("kmsdrm", "offscreen")
    return sys.platform != "linux" or chosen or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


class Window:
    """The SDL window, and its clock."""

    def __init__(self, title: str) -> None:
        remedy = "Run it in a desktop session."
        if not has_display():
            raise AlightError(f"There is no display for a window. {remedy}")
        try:
            pygame.display.init()
            if pygame.display.get_driver() == "x11":  # or SDL may copy each frame through a software OpenGL
                os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
            pygame.font.init()
            self._window = pygame.Window(title, screen.SIZE, resizable=True)
            self._window.minimum_size = _SMALLEST
            self._window.get_surface()
        except pygame.error as error:
            raise AlightError(f"Cannot open a window: {error}. {remedy}") from error

    @property
    def surface(self) -> pygame.Surface:
        return self._window.get_surface()

    def frames(self, stop: threading.Event) -> Iterator[tuple[float, list[pygame.Event]]]:
        """The seconds and the events since the last frame, until the window is closed. Each is shown once drawn."""
        clock = pygame.time.Clock()
        while not stop.is_set():
            elapsed_s, events = clock.tick(FRAMES_PER_S + 1) / 1000, pygame.event.get()
            if any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in events):
                return
            yield elapsed_s, events
            self._window.flip()
