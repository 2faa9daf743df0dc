"""The real processes, on real sockets, in real time."""

import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from alight.link.endpoint import DISPLAY
from alight.link.sockets import Node, Receiver
from alight_tools.live.services import Services
from basestation.messages import Display, Phase
from conftest import alight, demo, eventually


def replayed(*recordings):
    return json.loads(alight("replay", *recordings, "--json").stdout)


def test_a_pilot_who_misjudges_depth_lands_and_the_flights_replay_exactly(tmp_path):
    result = demo(tmp_path, "--landings", 2, "--swap-every", 1)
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


@pytest.mark.long
def test_twenty_landings_with_four_battery_swaps_need_no_keyboard(tmp_path):
    result = demo(tmp_path, "--landings", 20, "--swap-every", 4)
    assert sum(landing["safe"] for landing in result["landings"]) == 20 and result["battery_swaps"] == 4


def test_a_pilot_flies_by_keyboard_in_a_real_window(room, tmp_path, stack, display, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(speaker := tmp_path / "speaker.raw"))
    stack.callback(
        stack.enter_context(subprocess.Popen([sys.executable, "-m", "alight_tools", "sim", tmp_path])).terminate
    )
    services = stack.enter_context(closing(Services(room)))
    for name in ("companion", "basestation", "cockpit"):
        services.start(name)
    node = stack.enter_context(Node(room.basestation.keys, "cockpit", ["basestation"]))
    displays = Receiver(node, Display, room.basestation.cockpit.address(DISPLAY), "basestation")

    def xdotool(*arguments):
        subprocess.run(["xdotool", "mousemove", "600", "400", *arguments], check=True)

    def holding(key, condition):
        def done():
            if not (services.all_running() and (shown := displays.newest())):
                return False
            if shown.output.phase is Phase.HOLD:  # a busy machine can starve the simulated Vicon
                xdotool("keyup", key, "sleep", "0.3", "key", "space", "sleep", "0.3", "keydown", key)
            return condition(shown.output)

        xdotool("keydown", key)
        eventually(done, 90)
        xdotool("keyup", key)

    holding("x", lambda output: output.ready)
    holding("t", lambda output: output.phase is Phase.COUNTDOWN)
    holding("x", lambda output: output.phase is Phase.FLYING)
    assert any(speaker.read_bytes())  # the chime that said "ready"
    holding("Up", lambda output: output.command.pose and output.command.pose.position[0] > 0.8)
    holding("s", lambda output: output.phase is Phase.SETTLE)
    assert eventually(displays.newest).output.command.pose.position == pytest.approx((1.4, 0, 0.12), abs=0.08)


@pytest.mark.skipif("ALIGHT_SITL" not in os.environ, reason="set ALIGHT_SITL to a running SITL's tcp:HOST:PORT")
@pytest.mark.parametrize("fault", [None, "link@cruise", "pose@descent", "takeover@cruise+2", "companion@cruise"])
def test_real_ardupilot(tmp_path, fault):
    result = demo(
        tmp_path, "--landings", 1, "--autopilot", os.environ["ALIGHT_SITL"], *["--fault", fault] * bool(fault)
    )
    print(result)
    (landing,) = result["landings"]
    if fault in (None, "takeover@cruise+2"):
        assert landing["safe"] and (not fault or {"RADIO", "HOLD"} < set(result["faults"][0]["shown"]))
    else:
        assert result["faults"][0]["land_after_s"] < (2.6 if "companion" in fault else 1.4)
