"""Runs the window. The base station flies whether or not it is open."""

import math
import os
import sys
import time
from pathlib import Path

import pygame

from alight.errors import AlightError
from alight.link.endpoint import DISPLAY, STICKS
from alight.link.sockets import Node, Receiver, Sender
from alight.service import stop_on_signal
from basestation.assistant.warm_up import warm_up
from basestation.cockpit import screen
from basestation.cockpit.keyboard import Keyboard
from basestation.cockpit.scene import Scene
from basestation.cockpit.sounds import Sounds
from basestation.config import BaseStationConfig
from basestation.messages import Display

_FRAMES_PER_S = 30
_SILENT_S = 0.7


def show(config_path: Path) -> None:
    config = BaseStationConfig.load(config_path)
    stop = stop_on_signal()
    with Node(config.keys, "cockpit", trusted=["basestation"]) as node:
        surface = _open_window()
        sounds = Sounds()
        warm_up()
        displays = Receiver(node, Display, config.cockpit.address(DISPLAY), "basestation")
        sticks = Sender(node, config.cockpit.address(STICKS), "basestation")
        scene, keyboard, clock, heard_at = Scene(config.core), Keyboard(), pygame.time.Clock(), -math.inf
        while not stop.is_set():
            elapsed_s, events = clock.tick(_FRAMES_PER_S) / 1000, pygame.event.get()
            if any(event.type == pygame.QUIT for event in events):
                break
            tapped = {event.key for event in events if event.type == pygame.KEYDOWN}
            sticks.send(keyboard.read(pygame.key.get_pressed(), tapped, elapsed_s))
            if display := displays.newest():
                scene.update(display)
                heard_at = time.monotonic()
            connected = time.monotonic() - heard_at < _SILENT_S
            if scene.output:
                sounds.update(scene.output, connected)
            unfocused = "" if pygame.key.get_focused() else "Keyboard off: click this window"
            screen.draw(surface, scene, connected, notes=[sounds.problem, unfocused])
            pygame.display.flip()


def has_display() -> bool:
    """Without one, SDL would draw off screen in silence."""
    console = os.environ.get("SDL_VIDEODRIVER", "").lower() == "kmsdrm"
    return sys.platform != "linux" or console or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _open_window() -> pygame.Surface:
    remedy = "Run it in a desktop session."
    if not has_display():
        raise AlightError(f"The cockpit found no display. {remedy}")
    try:
        pygame.display.init()
        pygame.font.init()
        pygame.display.set_caption("Alight")
        return pygame.display.set_mode(screen.SIZE, pygame.SCALED | pygame.RESIZABLE)
    except pygame.error as error:
        raise AlightError(f"The cockpit cannot open a window: {error}. {remedy}") from error
