"""What the cockpit shows, sounds and says in each state."""

import re
import shutil
import time
from contextlib import ExitStack

import numpy as np
import pygame
import pytest
from conftest import eventually

from alight.rig import DEFAULT_RIG, Rig
from alight_tools.live.flight_controller import GUIDED, LOITER
from alight_tools.sim import furniture
from alight_tools.sim.arena import furnish
from alight_tools.sim.solids import Finish, solid
from basestation.cockpit import screen, sounds
from basestation.config import CoreConfig
from basestation.cues import Cue
from basestation.messages import Phase, Press
from basestation.supervisor.fence_config import FenceConfig
from tour import CAMERA, WELL, Tour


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
        ("flying", ["YOU ARE FLYING", "ON PLATFORM 7", "✓ 2 of 2", "✓ 100 Hz", "✓ 4 ms"], {Cue.OVER_PLATFORM}),
        ("steering", ["ASSISTANT IS STEERING", "Steering to platform 7", "ON PLATFORM 7"], {Cue.STEERING}),
        ("fence", ["The fence is braking you"], {Cue.FENCE}),
        ("floor", ["let go to stop", "ON THE FLOOR"], {Cue.FLOOR, "Floor below"}),
        ("edge", ["ASSISTANT IS HOLDING", "Holding: ", "⚠ 0 of 2"], {Cue.HOLDING, "No camera sees"}),
        ("untracked", ["HOLDING", "NO POSITION", "⚠ lost"], {Cue.ALARM, "Holding"}),
        (
            "radio",
            ["THE SAFETY PILOT HAS CONTROL", "changed to LOITER", "No tracking"],
            {Cue.CONTROL, "The safety pilot has control"},
        ),
        ("battery", ["LANDING BY ITSELF", "⚠ 9%"], {Cue.ALARM, "Battery empty", "Landing by itself"}),
        ("touchdown", ["TOUCHED DOWN"], {Cue.TOUCHDOWN}),
        ("debrief", ["Wrong platform (8), 1", "It was landed for you", "LAND ON 1"], {Cue.READY}),
        ("helped", ["The assistant corrected your stick by ", " cm and slowed the touchdown by 0."], {Cue.TOUCHDOWN}),
        ("silent", ["NO WORD"], set()),
    ],
)
def test_each_state_is_told_in_words_and_sounds(stops, name, shown, heard):
    texts, sounded, _ = stops[name]
    assert all(text in texts for text in shown), texts
    assert heard <= sounded


def test_the_help_that_is_reported_is_about_the_way_to_the_platform(stops):
    assert 40 <= int(re.search(r"corrected your stick by (\d+) cm", stops["helped"][0])[1]) <= 55


def test_a_course_without_aids_gives_no_depth_away(stops):
    texts, sounded, _ = stops["by eye"]
    assert "MAP" not in texts and "FROM THE SIDE" not in texts and "Landing 1: platform 9" in texts
    assert not any(cue.aid for cue in sounded if isinstance(cue, Cue))


def test_between_whole_frames_the_views_that_move_leave_no_trace(stack):
    tour = Tour(stack)
    tour.bench.take_off()
    for practice, view in (False, (12, 98, 500, 472)), (True, (12, 98, 900, 584)):
        tour.stop("before", practice)
        patched, before = tour.surface, pygame.image.tobytes(tour.surface.subsurface(view), "RGB")
        tour.bench.run(0.6, stick=(0.5, 0.5, 0))
        screen.draw_motion(screen.canvas_on(patched), tour.scene, practice)
        tour.stop("after", practice)
        moved, whole = (pygame.image.tobytes(each.subsurface(view), "RGB") for each in (patched, tour.surface))
        assert before != moved == whole


def test_without_motion_capture_the_cockpit_names_the_source_and_shows_no_platforms(stack):
    tour = Tour(stack, source="flow")
    tour.bench.until(lambda: tour.bench.output.ready, limit_s=40)
    texts = tour.stop("flow", practice=True)
    assert "POSITION | ✓ by flow" in texts and "not scored" in texts and "MAP" in texts and "TRACKING" not in texts


@pytest.mark.parametrize("fitted, seeing, gauge", [(1, 1, "CAMERA | ✓ 1 of 1"), (4, 3, "CAMERAS | ⚠ 3 of 4")])
def test_the_gauge_counts_the_cameras_that_are_fitted(stack, fitted, seeing, gauge):
    tour = Tour(stack)
    mounts = {f"c{n}": DEFAULT_RIG.mounts[0] for n in range(fitted)}
    tour.bench.vitals = WELL.model_copy(update={"cameras": dict.fromkeys(list(mounts)[:seeing], CAMERA)})
    tour.bench.run(0.3)
    tour.scene.config = CoreConfig(rig=Rig(cameras=mounts))
    assert gauge in tour.stop("cameras")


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


def test_every_step_of_the_choice_is_spoken_even_in_the_same_words(stops, monkeypatch, stack):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    speaker, display = sounds.Sounds(says_choice=False), stops["flying"][2]
    stack.callback(pygame.mixer.quit)

    def wait_for_a_phrase(shown):
        eventually(lambda: speaker.update(shown, True) or pygame.mixer.Channel(1).get_busy(), 5)
        eventually(lambda: not pygame.mixer.Channel(1).get_busy())

    wait_for_a_phrase(display)  # "Your control"
    for pressed_at in (1, 2):
        assistance = display.output.assistance.model_copy(update={"press": Press(time=pressed_at, result="stepped")})
        output = display.output.model_copy(update={"assistance": assistance})
        wait_for_a_phrase(display.model_copy(update={"output": output}))
        assert speaker.announcer.phrase == "Platform 7"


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
