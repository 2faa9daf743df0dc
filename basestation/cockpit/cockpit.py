"""The pilot's program. The base station flies whether or not it runs."""

import logging
import math
import threading
import time
from pathlib import Path

import pygame

from alight.link.messages import STILL
from alight.service import log_to_stderr, stop_on_signal
from basestation.assistant.warm_up import warm_up
from basestation.cockpit import controls, screen, status
from basestation.cockpit.keyboard import Keyboard
from basestation.cockpit.questionnaire import KEYS, Questionnaire, draw_question
from basestation.cockpit.scene import Scene
from basestation.cockpit.sounds import Sounds
from basestation.cockpit.window import Window
from basestation.config import BaseStationConfig
from basestation.course.assistants import check_course
from basestation.course.messages import Enrolment
from basestation.display import CockpitClient, Display

log = logging.getLogger(__name__)
_CONFIRM_S = 3.0
_WHOLE_EVERY = 3  # frames; words, gauges and the map need no more than ten a second
_CONFIRM_VOID = "Press V again to void the last landing"
_OTHER_SETTINGS = "The base station has other settings than this file, so the fence shown may be wrong. Restart both."


def run(config_path: Path, enrolment: Enrolment | None, practice: bool, headless: bool, say_choice: bool) -> None:
    config = BaseStationConfig.load(config_path)
    if enrolment and enrolment.course:  # the base station checks it too, but here the command itself can refuse it
        check_course(enrolment.course, config.core, config.models)
    log_to_stderr("cockpit")
    stop = stop_on_signal()
    with CockpitClient(config.keys, config.cockpit, enrolment) as seat:
        if headless:
            _listen(seat, Sounds(say_choice), stop)
        else:
            _show(seat, config, practice, say_choice, stop)


def _listen(seat: CockpitClient, sounds: Sounds, stop: threading.Event) -> None:
    log.info(sounds.problem or "sound only, until Ctrl-C")
    questionnaire, told = Questionnaire(), list[str]()
    while not stop.is_set():
        if display := seat.receive(wait_s=0.05) or seat.display:
            _ask(seat, questionnaire, display, set(), set())
            sounds.update(display, seat.connected, questionnaire.spoken())
            for note in set(display.standing.notes) - set(told):
                log.warning("%s", note)
            told = display.standing.notes


def _ask(seat: CockpitClient, questionnaire: Questionnaire, display: Display, held: set[int], tapped: set[int]) -> None:
    questionnaire.update(display, held, tapped)
    if questionnaire.answers is not None:
        seat.answer(questionnaire.answers)


def _show(
    seat: CockpitClient, config: BaseStationConfig, practice: bool, say_choice: bool, stop: threading.Event
) -> None:
    window, sounds, keyboard = Window("Alight"), Sounds(say_choice), Keyboard(config.sticks.top_speed_mps)
    warm_up()
    questionnaire = Questionnaire()
    scene: Scene | None = None
    void_until = -math.inf
    helping = False
    for frame, (elapsed_s, events) in enumerate(window.frames(stop)):
        tapped, held = {event.key for event in events if event.type == pygame.KEYDOWN}, pygame.key.get_pressed()
        pad = keyboard.read(held, tapped, elapsed_s, pygame.key.get_focused())
        seat.sticks.send(pad.model_copy(update={"stick": STILL}) if questionnaire.form else pad)  # the arrows answer
        practice ^= pygame.K_TAB in tapped
        helping = (helping ^ bool(tapped & {pygame.K_h, pygame.K_F1})) and pygame.K_ESCAPE not in tapped
        sounds.announcer.says_choice ^= pygame.K_n in tapped
        if scene and pygame.K_RETURN in tapped:
            scene.coach.skip(scene.display)
        if pygame.K_v in tapped and time.monotonic() < void_until:
            seat.void_last_landing()
            void_until = -math.inf
        elif pygame.K_v in tapped:
            void_until = time.monotonic() + _CONFIRM_S
        if display := seat.receive():
            scene = scene or Scene(config.core, display)
            scene.update(display)
        if scene:
            _ask(seat, questionnaire, scene.display, {key for key in KEYS if held[key]}, tapped)
            sounds.update(scene.display, seat.connected, questionnaire.spoken())
        if frame % _WHOLE_EVERY and not events and scene and seat.connected:
            if not (helping or questionnaire.form):
                screen.draw_motion(screen.canvas_on(window.surface), scene, _shows_arena(scene, practice))
            continue
        notes = [_CONFIRM_VOID if time.monotonic() < void_until else "", sounds.problem]
        if not sounds.announcer.says_choice:
            notes.append("The choice is not spoken. N turns that on.")
        if scene and scene.display.config_digest != config.digest:
            notes.append(_OTHER_SETTINGS)
        draw(window.surface, scene if seat.connected else None, practice, notes, bool(scene), helping, questionnaire)


def _shows_arena(scene: Scene, practice: bool) -> bool:
    """The autopilot's own estimate cannot say where the drone is among the platforms."""
    return practice and not scene.display.own_estimate


def draw(
    surface: pygame.Surface,
    scene: Scene | None,
    practice: bool,
    notes: list[str],
    heard_before: bool = True,
    helping: bool = False,
    questionnaire: Questionnaire | None = None,
) -> None:
    """Help and questions take the place of the views. They never hide who is in control, or an alert."""
    canvas, corner = screen.clear(surface), screen.CORNER
    if not scene:
        screen.draw_silence(canvas, heard_before)
        return
    display, standing = scene.display, scene.display.standing
    if questionnaire and questionnaire.form:
        screen.draw(canvas, scene, [], notes)
        draw_question(canvas.panel(screen.WHOLE, "QUESTIONS"), questionnaire, display.tick.pad)
    elif helping:
        screen.draw(canvas, scene, [], notes)
        controls.draw_help(canvas.panel(screen.WHOLE, "HELP"))
    elif _shows_arena(scene, practice):
        screen.draw_practice(canvas, scene, notes)
        corner = screen.PRACTICE_CORNER
    else:
        lesson = "Press Tab to go on with the lesson" if standing.briefing.lesson else ""
        screen.draw(canvas, scene, screen.instruments_for(scene), [*notes, lesson])
    if standing.briefing.blind:
        status.draw_progress(canvas.panel(corner, standing.briefing.pilot.upper()), standing.briefing)
    else:
        title = f"HELP PER LANDING: {standing.briefing.pilot.upper()}".removesuffix(": ")
        if standing.briefing.total and not practice:
            title += f"  ({standing.briefing.done} OF {standing.briefing.total} FLOWN)"
        status.draw_trend(canvas.panel(corner, title), standing.history)
    controls.draw_footer(canvas.part(screen.FOOTER), controls.in_use(display))
