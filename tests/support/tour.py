"""The bench, watched by a cockpit. Set ALIGHT_SCREENS to a folder to keep the pictures."""

import os
import uuid
from pathlib import Path

import pygame
import pytest

from basestation.cockpit import cockpit, words
from basestation.cockpit.announcer import Announcer
from basestation.cockpit.canvas import Canvas
from basestation.cockpit.scene import Scene
from basestation.course.messages import Enrolment
from basestation.course.plan import Course
from basestation.cues import Cues
from basestation.display import Display, Latest
from basestation.messages import CameraVitals, Vitals
from bench import Bench
from school import enrol, instructor

CAMERA = CameraVitals(rate_hz=30, age_s=0.03, fill=0.95, ground_m=None)
WELL = Vitals(
    round_trip_s=0.004, pose_rate_hz=100, pose_gap_s=0.012, cameras={"front": CAMERA, "back": CAMERA}, step_s=0.001
)


class Tour:
    """Each stop keeps the words on the screen, and what was sounded and said since the last."""

    def __init__(self, stack, **room):
        pygame.font.init()
        self.bench, self.stops, self.scene = Bench(stack, **room), {}, None
        self.bench.vitals, self._cues, self._latest, self._heard = WELL, Cues(), Latest(), set()
        self.announcer, self.announced = Announcer(), []
        self.instructor = instructor(stack, self.bench.config, self.bench.core.assistant)
        self.enrol(aids=True)
        self.bench.watchers.append(self._watch)

    def enrol(self, aids=True, course=None):
        first = None if course else "assist"
        course = course or Course.named("paper").model_copy(update={"aids": aids, "ask_first": []})
        enrol(self.instructor, Enrolment(id=uuid.uuid4().hex, pilot="Zoë", course=course, first=first))

    def _watch(self, tick, output):
        self.instructor.step(output, [])
        if self.instructor.assistant is not self.bench.core.assistant:
            self.bench.core.use(self.instructor.assistant)
        display = Display.for_pilot(self._latest.fill(tick), output, self.instructor.standing)
        self.bench.selector.mode = self.instructor.standing.briefing.mode or self.bench.selector.mode
        self.scene = self.scene or Scene(self.bench.config, display)
        self.scene.update(display)
        self._heard |= {*self._cues.update(display.output, display.aids), *words.spoken(display)}
        if self.announcer.update(display):
            self.announced.append(self.announcer.phrase)
            self._heard.add(self.announcer.phrase)

    def stop(self, name, practice=False, size=(1280, 720), connected=True, helping=False, questionnaire=None):
        """Returns the words on the screen."""
        texts, text, self.surface = [], Canvas.text, pygame.Surface(size)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Canvas, "text", lambda *given, **how: texts.append(given[1]) or text(*given, **how))
            cockpit.draw(
                self.surface,
                self.scene if connected else None,
                practice,
                [],
                helping=helping,
                questionnaire=questionnaire,
            )
        if folder := os.environ.get("ALIGHT_SCREENS"):
            pygame.image.save(self.surface, Path(folder) / f"{len(self.stops):02}-{name}.png")
        self.stops[name], self._heard = (" | ".join(texts), self._heard, self.scene.display), set()
        return self.stops[name][0]
