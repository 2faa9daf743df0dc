"""The real processes, on real sockets, in real time."""

import itertools
import json
import math
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import alight, complaint, demo, eventually

from alight.errors import AlightError
from alight.refuge import RIDE_THROUGH_S
from alight_tools.live import demo as live
from alight_tools.live.faults import PlannedFault
from alight_tools.live.referee import Referee
from alight_tools.live.room import Room
from alight_tools.live.services import Services
from alight_tools.live.world import World
from alight_tools.setup.init import init
from basestation.course.plan import Course
from basestation.recording.reader import Recording


def replayed(*recordings):
    return json.loads(alight("replay", *recordings, "--json").stdout)


def test_a_pilot_who_misjudges_depth_lands_and_the_flights_replay_exactly(flown):
    result = flown
    assert [landing["safe"] for landing in result["landings"]] == [True, True] and len(result["recordings"]) == 2
    assert max(landing["error_m"] for landing in result["landings"]) < 0.08 and not result["left_fence"]
    assert result["most_drag_m"] < 0.05
    again = replayed(*result["recordings"])
    assert (again["max_difference_mps"], again["differing_ticks"], again["truncated"]) == (0, 0, False)
    assert again["duration_s"] > 30


@pytest.mark.parametrize("fault", ["basestation@cruise", pytest.param("link@cruise", marks=pytest.mark.long)])
def test_without_the_base_station_the_companion_stops_and_lands(tmp_path, fault):
    result = demo(tmp_path, "--fault", fault)
    (reaction,) = result["faults"]
    # With slack for a busy machine. The long tests, and those in simulated time, hold the stop to 0.3 s.
    assert reaction["stop_after_s"] < 0.5 and -0.2 < reaction["land_after_s"] - RIDE_THROUGH_S < 0.5
    assert len(result["landings"]) == 1 and result["hardest_contact_mps"] < 0.6
    again = replayed(*result["recordings"])
    assert (again["differing_ticks"], again["truncated"]) == (0, fault.startswith("basestation"))


@pytest.mark.long
def test_twenty_landings_with_four_battery_swaps_need_no_keyboard(tmp_path):
    result = demo(tmp_path, "--landings", 20, "--swap-every", 4)
    assert sum(landing["safe"] for landing in result["landings"]) == 20 and result["battery_swaps"] == 4


@pytest.mark.long
def test_a_short_soak_passes_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    soak = alight("soak", "--minutes", 0.7, "--json")
    assert soak.returncode == 0 and json.loads(soak.stdout)["landings"] and not list(tmp_path.glob("alight-*"))


@pytest.mark.long
def test_the_benchmarks_measure_every_row_and_fail_just_when_one_is_missed():
    bench = alight("bench", "--json")
    rows = json.loads(bench.stdout)["rows"]
    assert len(rows) > 10 and all(row["ours"] > 0 for row in rows)
    assert bench.returncode == any(row["met"] is False for row in rows)


@pytest.mark.long
@pytest.mark.parametrize("cameras", [["down"], ["nose", "port", "starboard"]], ids=len)
def test_the_rig_that_init_wrote_lands_with_no_warning(tmp_path, cameras):
    init(tmp_path / "site", cameras=cameras)
    result = demo(tmp_path, "--landings", 1, "--rig", tmp_path / "site/basestation.toml")
    steps = list(Recording(Path(result["recordings"][0])).steps())
    assert result["landings"][0]["safe"] and {name for tick, _ in steps for name in tick.frames} == set(cameras)
    assert not {"CAMERA", "RIG"} & {alert.name for _, output in steps if output.armed for alert in output.alerts}


@pytest.mark.long
@pytest.mark.parametrize("position", ["flow", "gps"])
def test_it_lands_on_its_own_estimate_from_one_platform_to_the_next(tmp_path, position):
    result = demo(tmp_path, "--landings", 3, "--position", position)
    assert [landing["safe"] for landing in result["landings"]] == [True] * 3 and not result["left_fence"]
    assert replayed(*result["recordings"])["differing_ticks"] == 0


def test_a_fault_of_another_source_is_refused():
    assert "gps-glitch" in complaint("demo", "--headless", "--position", "gps", "--fault", "flow-lost@cruise")


def test_short_hops_stay_inside_a_fence_about_each_take_off():
    course = live.practice(0, lesson=False, short_hops=True)
    places = {platform.name: platform.position_m for platform in course.platforms}
    route = [(0, 0), *(places[task.target] for task in course.tasks)]
    assert len(set(route)) == 9 and all(1 < math.dist(*hop) < 2 for hop in itertools.pairwise(route))


def test_a_demo_on_a_full_disk_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(AlightError, match=r"1 MB free.*--record"):
        live.run_demo(live.DemoPlan(tmp_path / "flights"), threading.Event())
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_a_demo_fails_when_the_disk_fills_in_flight(tmp_path, monkeypatch):
    start = Services.start
    monkeypatch.setattr(Services, "start", lambda self, name: (start(self, name), self.fill_disk(name, True)))
    with pytest.raises(AlightError, match=r"Recording: .*--record"):
        live.run_demo(live.DemoPlan(tmp_path, landings=1), threading.Event())


def test_closing_the_terminal_ends_the_services(tmp_path, stack):
    terminal, its_end = os.openpty()
    command = [sys.executable, "-m", "alight_tools", "demo", "--headless", "--record", tmp_path]
    running = stack.enter_context(
        subprocess.Popen(command, preexec_fn=lambda: os.login_tty(its_end), env=os.environ | {"TMPDIR": str(tmp_path)})
    )
    stack.callback(running.terminate)
    os.close(its_end)
    services = eventually(lambda: len(found := psutil.Process(running.pid).children()) == 2 and found, 60)
    os.close(terminal)
    running.wait(60)
    assert not any(service.is_running() for service in services) and not list(tmp_path.glob("alight-demo-*"))


@pytest.mark.long
def test_a_course_without_motion_capture_starts_each_flight_in_the_middle(tmp_path):
    result = demo(tmp_path, "--landings", 2, "--position", "flow", "--course", "paper", "--first", "assist")
    assert [landing["safe"] for landing in result["landings"]] == [True, True] and not result["left_fence"]


def test_without_motion_capture_the_referees_fence_is_about_the_true_take_off(tmp_path, stack):
    room = Room(tmp_path, position="gps", gamepad=False)
    world = World(room, 0, stack, Course.named("paper"))
    referee, steps = Referee(world, room.basestation), world.steps()
    world.hand = lambda _: ((1.4, 1.4, 0.12), (0, 0, math.pi / 2))
    next(steps)
    assert world.arena_frame.place(np.array([1.4, 2.4, 1.12])) == pytest.approx((1, 0, 1), abs=0.01)
    world.aircraft.armed = True
    for position, outside in [((3.0, 3.0, 1.0), False), ((-1.4, -1.4, 1.0), True)]:  # the reverse of the room's own
        world.hand = lambda _, position=position: (position, (0, 0, 0))
        referee.step(next(steps), None)
        assert referee.left_fence == outside


def test_wind_at_lift_off_is_not_cruise():
    fault, drifting = PlannedFault("link", "cruise"), np.array([0.35, 0, 0.5])
    assert not fault.due(0.5, 0.1, drifting, False) and fault.due(6, 1.3, drifting, True)
