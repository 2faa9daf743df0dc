"""The pilot's program. The base station flies whether or not it runs."""

import logging
import math
import threading
import time
from pathlib import Path

import pygame

from alight.service import log_to_stderr, stop_on_signal
from basestation.assistant.warm_up import warm_up
from basestation.cockpit import screen, status
from basestation.cockpit.keyboard import HELP, Keyboard
from basestation.cockpit.scene import Scene
from basestation.cockpit.sounds import Sounds
from basestation.cockpit.window import Window
from basestation.config import BaseStationConfig
from basestation.course.messages import Enrolment
from basestation.display import Seat

log = logging.getLogger(__name__)
_CONFIRM_S = 3.0


def run(config_path: Path, enrolment: Enrolment | None, practice: bool, headless: bool) -> None:
    config = BaseStationConfig.load(config_path)
    log_to_stderr("cockpit")
    stop = stop_on_signal()
    with Seat(config.keys, config.cockpit, enrolment) as seat:
        if headless:
            _listen(seat, stop)
        else:
            _show(seat, config, practice, stop)


def _listen(seat: Seat, stop: threading.Event) -> None:
    sounds = Sounds()
    log.info(sounds.problem or "sound only, until Ctrl-C")
    while not stop.is_set():
        if display := seat.receive(wait_s=0.05) or seat.display:
            sounds.update(display, seat.connected)


def _show(seat: Seat, config: BaseStationConfig, practice: bool, stop: threading.Event) -> None:
    window, sounds, keyboard = Window("Alight"), Sounds(), Keyboard()
    warm_up()
    scene, void_until, digest = None, -math.inf, config.digest
    for elapsed_s, events in window.frames(stop):
        tapped, focused = {event.key for event in events if event.type == pygame.KEYDOWN}, pygame.key.get_focused()
        seat.sticks.send(keyboard.read(pygame.key.get_pressed(), tapped, elapsed_s, focused))
        practice ^= pygame.K_TAB in tapped
        if pygame.K_v in tapped and time.monotonic() < void_until:
            seat.void_last_landing()
            void_until = -math.inf
        elif pygame.K_v in tapped:
            void_until = time.monotonic() + _CONFIRM_S
        if display := seat.receive():
            scene = scene or Scene(config.core, display)
            scene.update(display)
        if scene:
            sounds.update(scene.display, seat.connected)
        notes = ["Press V again to void the last landing" * (time.monotonic() < void_until), sounds.problem]
        if scene and scene.display.config_digest != digest:
            notes.append(
                "The base station has other settings than this file, so the fence shown may be wrong. Restart both."
            )
        draw(window.surface, scene if seat.connected else None, practice, notes, heard_before=bool(scene))


def draw(
    surface: pygame.Surface, scene: Scene | None, practice: bool, notes: list[str], heard_before: bool = True
) -> None:
    canvas = screen.clear(surface)
    if not scene:
        screen.draw_silence(canvas, heard_before)
        return
    standing = scene.display.standing
    free = practice and scene.display.output.ready and not standing.briefing.mode
    hint = "Fly by the big picture alone. Then choose MANUAL with the mode button, and try again." * free
    screen.draw(canvas, scene, screen.layout_for(scene, practice), [*notes, hint])
    pilot = f": {standing.briefing.pilot.upper()}" * bool(standing.briefing.pilot)
    progress = f"  ({standing.briefing.done} OF {standing.briefing.total} FLOWN)" * (
        standing.briefing.total > 0 and not practice
    )
    status.draw_trend(canvas.panel(screen.CORNER, f"HELP PER LANDING{pilot}{progress}"), standing.history)
    status.draw_keys(canvas.part(screen.FOOTER), HELP)
