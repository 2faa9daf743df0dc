"""Real ArduPilot on real contact, through both services. docs/simulator.md says how to start the SITL."""

import json
import os
import subprocess
import sys
import threading

import pytest

from alight_tools.live.demo import DemoPlan, run_demo, verdict
from alight_tools.live.faults import possible_faults
from fault_table import CARRIES_ON, TABLE

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif("ALIGHT_SITL" not in os.environ, reason="set ALIGHT_SITL to a running SITL's tcp:HOST:PORT"),
]
POSITION = os.environ.get("ALIGHT_POSITION", "mocap")  # as that SITL's parameters have it
ESTIMATE_FAULTS = [(name, "", set(), None) for name in ("flow-lost", "gps-jump", "gps-glitch", "gps-lost")]
CASES = [
    pytest.param(f"{name}@{when}{lasts}", ending, id=f"{name}@{when}{lasts}")
    for name, lasts, _, ending in [*TABLE, *ESTIMATE_FAULTS, ("person", "", set(), None)]
    if name in possible_faults(human=False, window=False, sitl=True, position=POSITION)
    for when in ("cruise", "descent")
]


def flown(folder, *arguments):
    """Also when the demo fails, so that the flight's line is printed. Its log passes through, to show progress."""
    options = "--headless", "--json", "--physics=mujoco", "--autopilot", os.environ["ALIGHT_SITL"], "--record", folder
    command = [sys.executable, "-m", "alight_tools", "demo", "--position", POSITION, *map(str, options + arguments)]
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    assert finished.returncode in (0, 1), "the demo could not run"
    result = json.loads(finished.stdout)
    assert result["landings"], result["problem"]
    return result


def line(landing):
    return (
        "{result}, {error_m:.2f} m off, {down_mps:.2f} m/s down, {sideways_mps:.2f} sideways, "
        "tilt {tilt_deg:.0f}°, slid {slid_m:.2f} m"
    ).format(**landing)


def assert_no_harm(result, ours=True):
    assert not any(landing["tipped"] for landing in result["landings"])
    assert not (result["problem"] or result["struck"])
    assert not ours or (result["hardest_contact_mps"] < 0.6 and not result["left_fence"])


def test_every_landing_of_a_series_is_safe_and_upright(tmp_path):
    count = 100 if POSITION == "mocap" else 20
    result = flown(tmp_path, "--landings", count)
    print(*map(line, result["landings"]), f"{result['holds']} holds, {result['battery_swaps']} batteries", sep="\n")
    assert_no_harm(result)
    assert sum(landing["safe"] for landing in result["landings"]) == count


@pytest.mark.parametrize("fault, ending", CASES)
def test_it_stays_upright_after(fault, ending, tmp_path):
    result = flown(tmp_path, "--landings", 1, "--fault", fault)
    (report,), (landing,) = result["faults"], result["landings"]
    print(f"\n{fault}: {line(landing)}; stop {report['stop_after_s']} s, land {report['land_after_s']} s;", end=" ")
    print(*report["shown"], *["LEFT THE FENCE"] * result["left_fence"])
    # With the companion dead for good, the autopilot lands alone and drifts, and only a safety pilot could stop that.
    assert_no_harm(result, ours=fault not in ("companion@cruise", "companion@descent"))
    assert landing["safe"] or ending is not CARRIES_ON


def test_after_a_tip_over_the_demo_fails_but_flies_on(tmp_path, monkeypatch):
    from alight_tools.live.physics import Physics

    step = Physics.step

    def shove_to_the_edge_once(self, patience_s):
        if self.body.velocity[2] < -0.1 and self.body.position[2] < 0.14:
            monkeypatch.setattr(Physics, "step", step)
            self.body.place(self.body.position + (0.22, 0, 0))  # noqa: RUF005
            self.powered = False  # or it might fly out of trouble
        return step(self, patience_s)

    monkeypatch.setattr(Physics, "step", shove_to_the_edge_once)
    plan = DemoPlan(tmp_path, landings=2, sitl=os.environ["ALIGHT_SITL"], physics=True, position=POSITION)
    result = run_demo(plan, threading.Event())
    print(*map(line, result["landings"]), sep="\n")
    assert [landing["result"] for landing in result["landings"]] == ["tipped", "safe"] and result["battery_swaps"] == 1
    words, passed = verdict(plan, result)
    assert "tipped over" in words and not passed
