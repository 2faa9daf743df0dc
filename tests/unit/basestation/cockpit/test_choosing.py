"""The pilot sees where it would land, and changes that, through the core and the cockpit."""

import math

import numpy as np
import pytest

from alight_tools.debrief.replay import replay
from basestation.assistant.decision import Choice, Mode
from basestation.assistant.models import Models
from basestation.course.plan import Course
from basestation.cues import Cue
from basestation.messages import Pad, Phase
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.writer import FlightWriter
from bench import Bench
from tour import Tour

HOME, FAR = (0, 0), (1.4, 0)
SHORT_OF_FAR = np.array([0.9, 0.0])  # over the floor
UNLOCKED = Course(
    name="c", platforms=[{"name": "elsewhere", "position_m": (-3, 0)}], landings=[{"target": "elsewhere"}]
)


def between_platforms(bench):
    bench.take_off().fly_to(SHORT_OF_FAR)
    bench.run(1.2)
    return bench


def land(bench):
    bench.until(lambda: bench.output.phase is Phase.SETTLE, stick=(0, 0, -0.5))
    return bench.position


def test_it_lands_where_it_said_before_the_descent(stack):
    tour = Tour(stack)
    bench = between_platforms(tour.bench)
    shown, said = tour.stop("candidate"), bench.output.assistance.candidate
    assert "Push down to land on platform 8." in shown and "LANDS ON PLATFORM 8" in shown
    assert bench.output.assistance.below == "floor"
    assert math.dist(land(bench), said) < 0.1 and tour.announced == ["Platform 5", "Platform 8"]


def test_a_step_during_the_descent_is_said_flown_and_replayed_exactly(stack, tmp_path):
    tour = Tour(stack)
    header = Header(format=VERSION, software="test", models=Models().version, config={})
    writer = FlightWriter(tmp_path, header)
    tour.bench.watchers.append(lambda tick, output: writer.write(tick, output, Traffic(packets=[])))
    bench = between_platforms(tour.bench)
    bench.run(0.6, stick=(0, 0, -0.3))
    bench.run(0.5, stick=(0, 0, -0.3), choose_toward=True)
    assert "platform 5, as you chose" in tour.stop("stepped") and tour.announced[-1] == "Platform 5"
    assert math.dist(land(bench)[:2], HOME) < 0.1 and bench.cues.count(Cue.CHOSEN) == 1
    writer.close()
    assert replay(writer.path)["differing_ticks"] == 0


def test_a_refusal_shows_while_it_lasts_and_lands_in_place(stack):
    tour = Tour(stack)
    bench = between_platforms(tour.bench)
    for refused in (True, False, True):
        bench.run(0.5, refuse=True)  # a long press is one press
        bench.run(2)
        assert ("PLATFORMS REFUSED" in tour.stop(f"refused {refused}")) == refused
    assert "LANDS ON THE FLOOR" in tour.stops["refused True"][0]
    assert tour.announced[2:6] == ["Platforms refused", "The floor", "Platforms allowed", "Platform 8"]
    assert land(bench) == pytest.approx((*SHORT_OF_FAR, 0), abs=0.15)


def test_each_press_that_finds_no_platform_is_answered(stack):
    tour = Tour(stack)
    bench = between_platforms(tour.bench)
    for _ in range(2):
        bench.press("choose_away")
    shown = tour.stop("none that way")
    assert "No platform in reach that way" in shown and "LANDS ON PLATFORM 8" in shown
    assert bench.cues.count(Cue.NO_PLATFORM) == tour.announced.count("No platform in reach that way") == 2


def test_a_platform_with_no_name_is_told_by_direction_and_a_pass_is_silent(stack):
    tour = Tour(stack)
    tour.enrol(course=UNLOCKED)
    bench = tour.bench.take_off()
    bench.until(lambda: bench.position[0] > 1.4, stick=(0.5, 0, 0))
    assert tour.announced == ["The platform below"]  # from before they moved
    bench.fly_to(np.array(FAR))
    bench.press("choose_toward")
    assert tour.announced[-1] == "The nearer platform"


def test_only_the_device_that_flies_chooses_and_only_while_the_pilot_has_the_drone(stack):
    bench = Bench(stack)
    bench.other_pads = [Pad(source="gamepad 1")]
    bench.until(lambda: bench.output.ready)
    bench.press("refuse")
    bench.take_off()
    bench.other_pads = [Pad(source="gamepad 1", refuse=True)]
    bench.run(0.2)
    bench.press("hold")
    bench.press("refuse")
    bench.press("hold")
    assert bench.output.phase is Phase.FLYING and bench.output.assistance.choice is Choice.INFERRED
    bench.press("refuse")
    assert bench.output.refused


def test_manual_mode_ends_the_choice_and_promises_no_landing(stack):
    tour = Tour(stack)
    tour.enrol(course=UNLOCKED)
    bench = between_platforms(tour.bench)
    bench.press("refuse")
    bench.selector.mode, said = Mode.MANUAL, len(tour.announced)
    bench.press("choose_toward")
    bench.run(1.5)
    shown = tour.stop("manual")
    assert "OVER THE FLOOR" in shown and "LANDS ON" not in shown and "Push down" not in shown
    assert bench.output.assistance.choice is Choice.INFERRED and len(tour.announced) == said


def test_the_land_button_follows_the_pilots_choice(stack):
    bench = between_platforms(Bench(stack))
    bench.press("land")
    bench.press("choose_toward")
    bench.until(lambda: bench.output.phase is Phase.SETTLE)
    assert math.dist(bench.position[:2], HOME) < 0.1


@pytest.mark.parametrize("button", ["choose_toward", "refuse"])
def test_no_choice_diverts_a_forced_landing(stack, button):
    bench = between_platforms(Bench(stack))
    bench.press(button)
    assert bench.output.assistance.choice is not Choice.INFERRED
    bench.autopilot.battery = 0.1
    bench.until(lambda: bench.output.phase is Phase.LAND)
    while bench.output.phase is Phase.LAND:
        assert bench.output.assistance.choice is Choice.INFERRED and not bench.output.press
        bench.press(button)
    assert bench.output.phase is Phase.SETTLE and math.dist(bench.position[:2], FAR) < 0.1
