"""The lesson, flown on the bench through the real keyboard code."""

import re
from collections import defaultdict

import numpy as np
import pygame

from alight_tools.live.demo import practice
from alight_tools.sim.vehicle import STEP_S
from basestation.assistant.decision import Mode
from basestation.cockpit.canvas import ASSISTANT
from basestation.cockpit.keyboard import Keyboard
from basestation.cues import Cue
from basestation.messages import Phase
from stranger import Stranger
from tour import Tour


def enrolled(stack, lesson=True):
    tour = Tour(stack)
    tour.enrol(course=practice(0, lesson))
    tour.bench.run(0.1)
    return tour


def prompt(tour):
    return tour.scene.coach.prompt(tour.scene.display)


def test_a_stranger_who_does_as_the_prompts_say_is_done_in_about_two_minutes(stack):
    tour, keyboard, stranger, held = enrolled(stack), Keyboard(), Stranger(), set()
    bench, read = tour.bench, []
    while (shown := prompt(tour)).title != "LESSON COMPLETE":
        if shown.action not in read[-1:]:
            read.append(shown.action)
            tour.stop(f"{len(read)} {re.sub('[^A-Za-z0-9 ]', '', shown.action)}", practice=True)
        before, held = held, {getattr(pygame, f"K_{key}") for key in stranger.keys(shown, tour.scene.display)}
        bench.pad = keyboard.read(defaultdict(bool, dict.fromkeys(held, True)), held - before, STEP_S)
        bench.step()
        assert bench.controller.now < 150, read
    tour.stop("complete", practice=True)
    by_eye, assisted, chosen = (entry.score for entry in tour.scene.display.standing.history)
    assert (by_eye.mode, by_eye.result, assisted.result, chosen.result) == ("manual", "floor", "safe", "safe")
    assert [each for each in read if re.search(r"\[[CR]]", each) or "overrule" in each] == [
        "Let go, and press [C] + [↓] to move the marker to platform 5",
        "Press [R] to refuse platforms",
        "Press [C] + [↓] to choose platform 5 again",
        "Keep [S] pressed, and then overrule it with [Shift] + [←↑↓→]",
    ]


def test_a_pilot_who_does_something_else_is_never_stuck(stack):
    tour = enrolled(stack)
    bench = tour.bench
    for number in (1, 2):
        bench.take_off()
        assert prompt(tour).title.startswith(f"LESSON {number}")
        bench.until(lambda: not bench.output.armed, land=True)
    bench.take_off().press("hold")
    assert "press [B] to fly again" in prompt(tour).action
    bench.press("hold")
    for skipped in ("any platform but", "d-pad"):
        assert skipped in prompt(tour).action
        tour.scene.coach.skip(tour.scene.display)
    assert "[RB]" in prompt(tour).action
    bench.until(lambda: "[RB]" not in prompt(tour).action, limit_s=30)  # they only hover
    bench.until(lambda: not bench.output.armed, stick=(0, 0, -0.5))
    assert prompt(tour).title == "LESSON COMPLETE"
    bench.take_off()
    assert prompt(tour) is None and tour.scene.display.standing.briefing.mode is None


def test_by_eye_the_screen_and_the_sounds_are_the_same_over_a_platform_and_over_the_floor(stack):
    tour = enrolled(stack)
    bench = tour.bench.take_off()
    for name, place in (("platform", (0, 0)), ("floor", (0.7, 0))):
        bench.fly_to(np.array(place))
        bench.run(1, stick=(0, 0, -0.3))
        assert bench.output.assistance.below == name
        tour.stop(f"{name}, instruments")
        tour.stop(name, practice=True)
        assert not (pygame.surfarray.array3d(tour.surface)[:, 98:] == ASSISTANT).all(axis=2).any()
    for view in ("", ", instruments"):
        over_platform, over_floor = (re.sub(r"\d+%", "", tour.stops[name + view][0]) for name in ("platform", "floor"))
        assert over_platform == over_floor
    heard = set().union(*(heard for _, heard, _ in tour.stops.values()))
    assert not any(isinstance(each, Cue) and each.aid for each in heard) and "Floor below" not in heard
    assert not tour.announced and bench.output.phase is Phase.FLYING


def test_practice_is_by_eye_in_manual_mode_alone_and_help_lists_both_devices(stack):
    tour = enrolled(stack, lesson=False)
    assert prompt(tour) is None and "BELOW THE DRONE" in tour.stop("assist", practice=True)
    tour.bench.selector.mode = Mode.MANUAL
    tour.bench.run(0.1)
    assert "BELOW THE DRONE" not in tour.stop("manual", practice=True)
    shown = tour.stop("help", practice=True, helping=True)
    assert all(text in shown for text in ("Shift", "d-pad", "RB", "Refuse platforms", "ON THE GROUND", "Not ready"))
