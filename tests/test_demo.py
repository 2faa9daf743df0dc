"""The real processes, on real sockets, in real time."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from alight.link.endpoint import DISPLAY
from alight.link.sockets import Node, Receiver
from alight_tools.live.services import Services
from basestation.messages import Display, Phase
from conftest import alight, eventually


def demo(folder, *arguments):
    finished = alight("demo", "--headless", "--json", "--record", folder, *arguments)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return json.loads(finished.stdout)


def replayed(*recordings):
    return json.loads(alight("replay", *recordings, "--json").stdout)


def test_a_pilot_who_misjudges_depth_lands_and_the_flights_replay_exactly(tmp_path):
    result = demo(tmp_path, "--landings", 2)
    assert [landing["safe"] for landing in result["landings"]] == [True, True] and len(result["recordings"]) == 2
    assert max(landing["error_m"] for landing in result["landings"]) < 0.08 and not result["left_fence"]
    again = replayed(*result["recordings"])
    assert (again["max_difference_mps"], again["differing_ticks"], again["truncated"]) == (0, 0, False)
    assert again["duration_s"] > 30


@pytest.mark.parametrize("fault", ["basestation@cruise", "link@cruise"])
def test_without_the_base_station_the_companion_stops_and_lands(tmp_path, fault):
    result = demo(tmp_path, "--fault", fault)
    (reaction,) = result["faults"]
    assert reaction["stop_after_s"] <= 0.3 + 1e-6 and 0.8 < reaction["land_after_s"] < 1.3
    assert len(result["landings"]) == 1 and result["hardest_contact_mps"] < 0.6
    again = replayed(*result["recordings"])
    assert (again["differing_ticks"], again["truncated"]) == (0, fault.startswith("basestation"))


@pytest.mark.parametrize(
    "fault", ["companion@descent", "pose@descent", "gamepad@cruise", "cameras@descent", "takeover@descent"]
)
def test_any_other_lost_part_ends_in_a_soft_landing(tmp_path, fault):
    result = demo(tmp_path, "--fault", fault)
    assert len(result["faults"]) == len(result["landings"]) == 1
    assert result["hardest_contact_mps"] < 0.6 and not result["left_fence"]


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
def test_a_pilot_flies_by_keyboard_in_a_real_window(room, tmp_path, stack, monkeypatch):
    def run(*command, **options):
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options))
        stack.callback(process.terminate)
        return process

    monkeypatch.setenv(
        "DISPLAY", ":" + run("Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24").stdout.readline().strip()
    )
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    run(sys.executable, "-m", "alight_tools", "sim", tmp_path)
    services = stack.enter_context(closing(Services(tmp_path)))
    for name in ("companion", "basestation", "cockpit"):
        services.start(name, room.companion_path if name == "companion" else room.basestation_path)
    node = stack.enter_context(Node(room.basestation.keys, "cockpit", ["basestation"]))
    displays = Receiver(node, Display, room.basestation.cockpit.address(DISPLAY), "basestation")

    def holding(key, condition):
        subprocess.run(["xdotool", "mousemove", "600", "400", "keydown", key], check=True, env=os.environ)
        eventually(lambda: services.all_running() and (shown := displays.newest()) and condition(shown.output), 90)
        subprocess.run(["xdotool", "keyup", key], check=True, env=os.environ)

    holding("x", lambda output: output.ready)
    holding("t", lambda output: output.phase is Phase.COUNTDOWN)
    holding("x", lambda output: output.phase is Phase.FLYING)
    holding("Up", lambda output: output.command.pose and output.command.pose.position[0] > 0.8)
    holding("s", lambda output: output.phase is Phase.SETTLE)
    assert eventually(displays.newest).output.command.pose.position == pytest.approx((1.4, 0, 0.12), abs=0.08)


@pytest.mark.skipif("ALIGHT_SITL" not in os.environ, reason="set ALIGHT_SITL to a running SITL's tcp:HOST:PORT")
def test_real_ardupilot_takes_off_lands_and_disarms(tmp_path):
    result = demo(tmp_path, "--landings", 1, "--autopilot", os.environ["ALIGHT_SITL"])
    assert [landing["safe"] for landing in result["landings"]] == [True]
