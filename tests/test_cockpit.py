"""What the cockpit shows, sounds and says in each state. Set ALIGHT_SCREENS to a folder to keep the pictures."""

import os
import shutil
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pygame
import pytest

from alight.rig import DEFAULT_RIG
from alight_tools.live.flight_controller import GUIDED, LOITER
from alight_tools.sim import furniture
from alight_tools.sim.arena import furnish
from alight_tools.sim.solids import Finish, solid
from basestation.cockpit import cockpit, sounds, words
from basestation.cockpit.canvas import Canvas
from basestation.cockpit.scene import Scene
from basestation.course.instructor import Instructor
from basestation.course.messages import Enrolment, Order
from basestation.course.plan import Course
from basestation.cues import Cue, Cues
from basestation.display import Display, Latest
from basestation.messages import CameraVitals, Phase, Vitals
from basestation.supervisor.fence_config import FenceConfig
from bench import Bench
from conftest import eventually

CAMERA = CameraVitals(rate_hz=30, age_s=0.03, fill=0.95, ground_m=None)
WELL = Vitals(round_trip_s=0.004, pose_rate_hz=100, pose_gap_s=0.012, front=CAMERA, back=CAMERA, step_s=0.001)


class Tour:
    """One pilot's bad day. Each stop keeps the words on the screen, and what was sounded and said since the last."""

    def __init__(self, stack, **room):
        pygame.font.init()
        self.bench, self.stops, self.scene = Bench(stack, **room), {}, None
        self.bench.vitals, self._cues, self._latest, self._heard = WELL, Cues(), Latest(), set()
        self._instructor = Instructor(DEFAULT_RIG, {})
        self.enrol(aids=True)
        self.bench.watchers.append(self._watch)

    def enrol(self, aids):
        course = Course.named("paper").model_copy(update={"aids": aids})
        self._orders = [Order(enrolment=Enrolment(id=str(aids), pilot="Zoë", course=course, first="assist"))]

    def _watch(self, tick, output):
        self._instructor.step(output, self._orders)
        display = Display(tick=self._latest.fill(tick), output=output, standing=self._instructor.standing)
        self.scene = self.scene or Scene(self.bench.config, display)
        self.scene.update(display)
        self._heard |= {
            *self._cues.update(output, display.standing.briefing.aids),
            *words.spoken(output, display.standing),
        }

    def stop(self, name, practice=False, size=(1280, 720), connected=True):
        texts, text, surface = [], Canvas.text, pygame.Surface(size)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Canvas, "text", lambda *given, **how: texts.append(given[1]) or text(*given, **how))
            cockpit.draw(surface, self.scene if connected else None, practice, [])
        if folder := os.environ.get("ALIGHT_SCREENS"):
            pygame.image.save(surface, Path(folder) / f"{len(self.stops):02}-{name}.png")
        self.stops[name], self._heard = (" | ".join(texts), self._heard, self.scene.display), set()


@pytest.fixture(scope="module")
def stops():
    with ExitStack() as stack:
        tour = Tour(stack)
        bench, stop = tour.bench, tour.stop

        def until(phase, **controls):
            bench.until(lambda: bench.output.phase is phase, **controls)

        bench.run(0.3)
        stop("preflight")
        bench.until(lambda: bench.output.ready)
        stop("ready", practice=True)
        until(Phase.COUNTDOWN, take_off=True)
        stop("countdown")
        until(Phase.FLYING)
        bench.until(lambda: bench.position[0] > 0.62, stick=(0.5, 0.68, 0))
        bench.run(1.2)
        stop("flying", practice=True)
        bench.run(1.2, stick=(0, 0, -0.5))
        stop("steering", size=(1920, 1080))
        bench.run(2, stick=(0, 0, 1.0))
        bench.run(4, stick=(1.2, 0, 0))
        stop("fence", size=(640, 480))
        bench.until(lambda: bench.output.assistance.reason.startswith("landing on the floor"), stick=(0, 0, -0.5))
        stop("floor")
        bench.until(lambda: bench.position[0] < 1.83, stick=(-0.4, 0, 0))
        bench.lost = {"front", "back"}
        bench.until(lambda: bench.output.assistance.reason.startswith("holding"), stick=(0, 0, -0.5))
        stop("edge")
        bench.lost = {"pose"}
        bench.run(0.3)
        stop("untracked")
        bench.lost, bench.controller.radio.switch = set(), LOITER
        until(Phase.RADIO)
        bench.run(0.12)  # for the cameras' next frames
        stop("radio")
        bench.controller.radio.switch, bench.autopilot.battery = GUIDED, 0.1
        until(Phase.LAND)
        stop("battery")
        until(Phase.SETTLE)
        stop("touchdown")
        bench.autopilot.battery = 1
        bench.until(lambda: bench.output.ready)
        stop("debrief", practice=True)
        tour.enrol(aids=False)
        bench.take_off().run(0.9, stick=(0.4, 0, 0))
        bench.run(1.5)
        bench.run(1, stick=(0, 0, -0.5))
        stop("by eye")
        stop("by eye, practice", practice=True)
        bench.until(lambda: not bench.output.armed, stick=(0, 0, -1.0))
        stop("helped")
        stop("silent", connected=False)
        yield tour.stops


@pytest.mark.parametrize(
    "name, shown, heard",
    [
        ("preflight", ["Not ready", "not all been read"], set()),
        ("ready", ["Ready. Hold the take-off", "LAND ON 9", "ASSIST (locked)"], {Cue.READY, "Landing 1: platform 9"}),
        ("countdown", ["Take-off in 3"], {"Stand clear"}),
        ("flying", ["YOU ARE FLYING", "ON THE FLOOR", "✓ 2 of 2", "✓ 100 Hz", "✓ 4 ms"], {Cue.OVER_PLATFORM}),
        ("steering", ["ASSISTANT IS STEERING", "ON A PLATFORM"], {Cue.STEERING}),
        ("fence", ["The fence is braking you"], {Cue.FENCE}),
        ("floor", ["let go to stop", "ON THE FLOOR"], {Cue.FLOOR, "Floor below"}),
        ("edge", ["ASSISTANT IS HOLDING", "Holding: ", "⚠ 0 of 2"], {Cue.HOLDING, "Cameras lost"}),
        ("untracked", ["HOLDING", "NO TRACKING", "⚠ lost"], {Cue.ALARM, "Holding"}),
        (
            "radio",
            ["THE SAFETY PILOT HAS CONTROL", "changed to LOITER", "No tracking"],
            {Cue.CONTROL, "The safety pilot has control"},
        ),
        ("battery", ["LANDING BY ITSELF", "⚠ 9%"], {Cue.ALARM, "Battery empty", "Landing by itself"}),
        ("touchdown", ["TOUCHED DOWN"], {Cue.TOUCHDOWN}),
        ("debrief", ["Missed, 1", "It was landed for you", "LAND ON 1"], {Cue.READY}),
        ("helped", ["The assistant corrected your stick by 4", " cm and slowed the touchdown by 0."], {Cue.TOUCHDOWN}),
        ("silent", ["NO WORD"], set()),
    ],
)
def test_each_state_is_told_in_words_and_sounds(stops, name, shown, heard):
    texts, sounded, _ = stops[name]
    assert all(text in texts for text in shown), texts
    assert heard <= sounded


def test_a_course_without_aids_gives_no_depth_away(stops):
    texts, sounded, _ = stops["by eye"]
    assert "MAP" not in texts and "FROM THE SIDE" not in texts and "platform 1" in texts
    assert not any(cue.aid for cue in sounded if isinstance(cue, Cue))


def test_tones_differ_and_a_takeover_is_spoken_once(stops, tmp_path, monkeypatch, stack):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(tmp_path / "speaker.raw"))
    speaker, display = sounds.Sounds(), stops["radio"][2]
    display = display.model_copy(update={"output": display.output.model_copy(update={"alerts": []})})
    stack.callback(pygame.mixer.quit)
    assert not speaker.problem and len({sounds.tone(cue).get_raw() for cue in Cue}) == len(Cue)
    eventually(lambda: speaker.update(display, True) or pygame.mixer.Channel(1).get_busy())
    assert 1 < pygame.mixer.Channel(1).get_sound().get_length() < 3
    eventually(lambda: not pygame.mixer.Channel(1).get_busy())
    for _ in range(20):
        speaker.update(display, True)
        time.sleep(0.01)
    assert not pygame.mixer.Channel(1).get_busy() and np.fromfile(tmp_path / "speaker.raw", "i2").max() > 5000


@pytest.fixture(scope="module")
def room_stops():
    """A person stands beside one platform, a black mat lies to the left, and a pillar is fenced off."""
    home, blocked = solid(0, 0, (0.5, 0.5, 0.12)), solid(1.2, 0, (0.5, 0.5, 0.12))
    others = [*furniture.person(np.array([1.58, 0]), 0), solid(0.4, 1.7, (1.9, 1.9, 0.005), finish=Finish.BLACK)]
    fence = FenceConfig(
        polygon_m=[(-2, -2), (3, -2), (3, 3), (-1, 3), (-1, 0.8), (-2, 0.8)],
        keep_out=[{"centre_m": (2, -1.2), "diameter_m": 0.4}],
    )
    with ExitStack() as stack:
        tour = Tour(stack, arena=furnish(np.random.default_rng(0), [home, blocked], others), fence=fence)
        bench = tour.bench.take_off()
        bench.run(5, stick=(0.5, 0, 0))
        tour.stop("braking")
        bench.run(0.5)
        bench.run(2, stick=(0, 0, -0.5))
        tour.stop("obstructed")
        bench.until(lambda: bench.position[1] > 1.4, stick=(-0.2, 0.5, 0))
        bench.run(1.5)
        bench.run(2.5, stick=(0, 0, -0.5))
        tour.stop("asking")
        bench.run(2, land=True)
        tour.stop("asking while it lands by itself")
        bench.run(0.2)
        bench.run(1.5, land=True)
        tour.stop("creeping")
        yield tour.stops


@pytest.mark.parametrize(
    "name, shown, heard",
    [
        ("braking", ["ASSISTANT IS BRAKING", "IN THE WAY"], {Cue.FENCE, "Something in the way"}),
        ("obstructed", ["ASSISTANT IS HOLDING", "platform not clear"], {Cue.HOLDING, "Platform not clear"}),
        ("asking", ["let go and push down again", "NO DEPTH", "UNSEEN GROUND"], {Cue.HOLDING}),
        ("asking while it lands by itself", ["press land again"], {"Cannot see the ground. To land, press land again"}),
        ("creeping", ["Descending slowly"], {"Landing slowly"}),
    ],
)
def test_each_hazard_is_shown_and_said(room_stops, name, shown, heard):
    texts, sounded, _ = room_stops[name]
    assert all(text in texts for text in shown), texts
    assert heard <= sounded
