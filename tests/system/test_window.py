"""The real programs, with a real window under Xvfb."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import alight, eventually
from PIL import ImageGrab

from basestation.assistant.parameters import FIRM_MPS
from basestation.cockpit.canvas import ASSISTANT
from basestation.cockpit.coach import Coach
from basestation.config import BaseStationConfig
from basestation.course import logbook
from basestation.course.messages import Enrolment
from basestation.cues import Cue
from basestation.display import CockpitClient
from basestation.messages import Output, Phase
from basestation.recording.reader import Recording
from stranger import Stranger

COURSE = """name = "there and back"
platforms = [{ name = "home", position_m = [0, 0] }, { name = "far", position_m = [1.4, 0] }]
landings = [{ target = "far", mode = "assist" }, { target = "home", mode = "manual" }]
ask_first = ["mood"]
questionnaires.mood = [{ id = "calm", text = "I feel calm." }]
"""


def xdotool(*arguments):
    return subprocess.check_output(["xdotool", *map(str, arguments)], text=True).strip()


def screenshot():
    return np.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))


def watch(seat, services, condition, resume):
    def done():
        if not (services.all_running() and (shown := seat.receive())):
            return False
        if shown.output.phase is Phase.HOLD:  # a busy machine can starve the simulated Vicon
            resume()
        return condition(shown.output)

    eventually(done, 90)


def test_a_pilot_flies_a_course_by_keyboard(room, simulated, tmp_path, stack, display, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(speaker := tmp_path / "speaker.raw"))
    (course := tmp_path / "course.toml").write_text(COURSE)
    services = simulated("companion", "basestation")
    command = [sys.executable, "-m", "alight_tools", "cockpit", "--config", room.basestation_path]
    stack.callback(stack.enter_context(subprocess.Popen([*command, "--name", "Ana", "--course", course])).terminate)
    seat = stack.enter_context(CockpitClient(room.basestation.keys, room.basestation.cockpit))

    def holding(key, condition):
        def again():
            xdotool("keyup", key, "sleep", "0.3", "key", "space", "sleep", "0.3", "keydown", key)

        xdotool("mousemove", 600, 400, "keydown", key)
        watch(seat, services, condition, again)
        xdotool("keyup", key)

    def taking_off(output):
        if output.ready and output.phase is Phase.GROUND:
            xdotool("keydown", "t", "sleep", "1.3", "keyup", "t")
        return output.phase is Phase.FLYING

    def answering(output):
        if form := seat.display.standing.form:
            assert not output.ready
            xdotool("key", "--delay", 150, "Right", "Right", "Right", "Return")
        return not form

    holding("x", lambda output: seat.display.standing.form and "COURSE" in [alert.name for alert in output.alerts])
    holding("x", answering)
    holding("x", lambda output: output.ready and seat.display.standing.briefing.target)
    holding("x", taking_off)
    assert any(speaker.read_bytes())  # the test tone
    window, desktop = xdotool("key", "m", "getwindowfocus"), xdotool("search", "--maxdepth", 0, "--name", "")
    xdotool("windowfocus", desktop, "mousemove", 1399, 799)
    watch(seat, services, lambda output: "UNFOCUSED" in [alert.name for alert in output.alerts], list)
    xdotool("windowfocus", window)
    holding("Up", lambda output: output.pose and output.pose.position[0] > 0.8)
    assert seat.display.output.mode == "assist"  # the course locked it
    holding("r", lambda output: output.refused)
    xdotool("key", "c+Down")
    holding("x", lambda output: output.assistance.candidate and output.assistance.candidate[0] < 0.2)
    xdotool("key", "c+Up")
    holding("x", lambda output: output.assistance.candidate and output.assistance.candidate[0] > 1.2)
    holding("s", lambda output: output.phase is Phase.SETTLE)
    holding("x", lambda output: output.mode == "manual")
    (entry,) = eventually(lambda: logbook.read(room.basestation.recordings)).values()
    assert (entry.pilot, entry.score.result) == ("Ana", "safe") and entry.score.assistance_m > 0.1
    assert [each.values for each in logbook.Logbook.open(room.basestation.recordings).answers] == [{"calm": 5}]
    xdotool("key", "v", "sleep", "0.3", "key", "v")
    holding("x", lambda output: seat.display.standing.briefing.replaces == [entry.id] and output.mode == "assist")


@pytest.mark.long
def test_a_stranger_follows_the_demos_lesson_by_keyboard(tmp_path, stack, display, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    command = [sys.executable, "-m", "alight_tools", "demo", "--landings", "3", "--json", "--record", tmp_path]
    demo = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
    stack.callback(demo.terminate)
    eventually(lambda: screenshot().any(), 120)
    config = BaseStationConfig.load(next(tmp_path.glob("alight-demo-*/basestation.toml")))
    seat, coach, stranger, held = (
        stack.enter_context(CockpitClient(config.keys, config.cockpit)),
        Coach(),
        Stranger(),
        set(),
    )
    eventually(lambda: seat.receive() and seat.display.standing.briefing.lesson, 120)
    floor = (slice(640, 700), slice(80, 100))  # in the pilot's view, which help takes the place of
    in_view = eventually(lambda: (picture := screenshot()[floor]).min() > 50 and picture.mean())
    xdotool("mousemove", 600, 400, "key", "h")
    eventually(lambda: screenshot()[floor].mean() != in_view)
    xdotool("key", "h")
    eventually(lambda: screenshot()[floor].mean() == in_view)
    names = {"UP": "Up", "DOWN": "Down", "LEFT": "Left", "RIGHT": "Right", "LSHIFT": "Shift_L", "SPACE": "space"}

    def follow():
        nonlocal held
        if shown := seat.receive(wait_s=0.05):
            coach.update(shown)
            before, held = held, stranger.keys(coach.prompt(shown), shown)
            for verb, keys in (("keyup", before - held), ("keydown", held - before)):
                if keys:
                    xdotool(verb, *(names.get(key, key) for key in sorted(keys, key=len)))  # C before its arrow
        return demo.poll() is not None

    eventually(follow, 300)
    result = json.load(demo.stdout)
    assert [landing["safe"] for landing in result["landings"]] == [False, True, True]
    outputs = list(Recording(Path(result["recordings"][-1])).messages(Output))
    assert {"stepped", "refused"} <= {output.press.result for output in outputs if output.press}
    assert max(abs(output.stick[1]) for output in outputs) >= FIRM_MPS
    assert alight("replay", result["recordings"][-1]).returncode == 0


def test_a_gamepad_flies_while_a_window_comes_and_goes(room, simulated, tmp_path, stack, display, planted):
    def controls(axes=None, buttons=None):
        settings = {"axes": {1: 0, 3: 0} | (axes or {}), "buttons": {0: 0, 1: 0} | (buttons or {})}
        (tmp_path / "next.json").write_text(json.dumps(settings))
        (tmp_path / "next.json").replace(tmp_path / "controls.json")

    def holding(condition, **held):
        def press_hold_and_go_on():
            for step in ({}, {"buttons": {1: 1}}, held):
                controls(**step)
                xdotool("sleep", 0.2)

        controls(**held)
        watch(seat, services, condition, press_hold_and_go_on)

    def taking_off(output):
        controls(buttons={0: output.ready})
        return output.phase is Phase.FLYING

    controls()
    room.basestation_path.write_text(room.basestation_path.read_text().replace("gamepad = false", "gamepad = true"))
    planted("basestation", f"import virtual_joystick as v; v.plug_into_this_base_station(v.Path({str(tmp_path)!r}))")
    services = simulated("companion", "basestation")
    seat = stack.enter_context(
        CockpitClient(room.basestation.keys, room.basestation.cockpit, Enrolment.typed("Bo", None, None))
    )
    holding(lambda output: seat.enrolled)
    holding(taking_off)
    services.start("cockpit")
    holding(lambda output: (screenshot() == ASSISTANT).all(axis=2).sum() > 500)
    holding(lambda output: output.pose and output.pose.position[0] > 0.75, axes={3: -0.5})
    holding(lambda output: output.assistance and output.assistance.target, axes={1: 0.6})
    services.kill("cockpit")
    holding(lambda output: output.phase is Phase.SETTLE, axes={1: 0.6})
    assert seat.display.output.pose.position == pytest.approx((1.4, 0, 0.12), abs=0.08)
    services.close()
    felt = {
        (round(heavy / 65535, 1), round(light / 65535, 1))
        for heavy, light in json.loads((tmp_path / "rumbles.json").read_text())
    }
    assert {cue.pulses[0][:2] for cue in (Cue.READY, Cue.OVER_PLATFORM, Cue.STEERING)} < felt


def test_the_viewer_pauses_scrubs_and_resizes(flown, stack, display, tmp_path):
    alone = shutil.copy(flown["recordings"][0], tmp_path)  # as on another machine
    viewer = stack.enter_context(subprocess.Popen([sys.executable, "-m", "alight_tools", "replay", alone, "--view"]))
    stack.callback(viewer.terminate)

    def played():
        """The share of the timeline that is filled."""
        return (screenshot()[40 + 705, 72 : 72 + 1256] == (110, 190, 255)).all(axis=1).mean()

    eventually(lambda: played() > 0.01, 60)
    xdotool("mousemove", 600, 400, "key", "space")
    xdotool("mousemove", 72 + 942, 40 + 705, "mousedown", 1, "sleep", 0.2, "mouseup", 1)
    eventually(lambda: 0.68 < played() < 0.76)
    eventually(lambda: xdotool("key", "Home", "sleep", 0.7) or played() == 0)  # and it stays there, being paused
    xdotool("getwindowfocus", "windowmove", 0, 0, "windowsize", 640, 360)
    eventually(lambda: screenshot()[343:358, :640].max() > 200 and not screenshot()[370:].any())
    assert viewer.poll() is None and Path(alone).exists()
