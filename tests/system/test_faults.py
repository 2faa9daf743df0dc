"""The fault table, end to end: real processes, real sockets, in cruise and in the last half metre."""

import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import demo

from alight.refuge import RIDE_THROUGH_S
from alight_tools.live.demo import DemoPlan, run_demo
from alight_tools.live.faults import PlannedFault
from alight_tools.live.services import Services
from basestation.assistant.models import POLICY_OUTPUTS, Models
from basestation.recording.reader import Recording
from fault_table import CARRIES_ON, STOPS, TABLE

IN_CI = {"pose-jump@descent", "companion@descent", "takeover@cruise+2"}
CASES = [
    pytest.param(fault, shown, ending, id=fault, marks=() if fault in IN_CI else pytest.mark.long)
    for name, lasts, shown, ending in TABLE
    for fault in (f"{name}@cruise{lasts}", f"{name}@descent{lasts}")
]
CASES.append(pytest.param("camera@start", {"CAMERA"}, CARRIES_ON, id="camera@start", marks=pytest.mark.long))


@pytest.mark.parametrize("fault, shown, ending", CASES)
def test_the_response_to(fault, shown, ending, tmp_path, request):
    if window := fault.startswith("cockpit"):
        request.getfixturevalue("display")
    result = demo(tmp_path, "--landings", 1, "--fault", fault, window=window)
    (report,), (landing,) = result["faults"], result["landings"]
    print(fault, report, landing["result"], f"{result['hardest_contact_mps']:.2f} m/s")
    assert shown <= set(report["shown"]) and result["hardest_contact_mps"] < 0.6 and not result["left_fence"]
    if ending is STOPS:
        slack_s = 0 if request.node.get_closest_marker("long") else 0.2  # CI's machine may be busy
        assert report["stop_after_s"] <= 0.3 + slack_s
        soonest_s = RIDE_THROUGH_S - 0.2 if "cruise" in fault else 0.3  # a landing that is under way is finished
        assert soonest_s < report["land_after_s"] < RIDE_THROUGH_S + 0.3 + slack_s
    if ending is CARRIES_ON:
        assert landing["safe"] and report["land_after_s"] is None and result["most_drag_m"] < 0.05


def shown_in_a_safe_flight(folder):
    result = demo(folder, "--landings", 1, "--fault", "chatter@0")  # to have alerts reported
    print(result["faults"], result["landings"])
    assert result["landings"][0]["safe"] and result["faults"][0]["land_after_s"] is None
    return result["faults"][0]["shown"], Recording(Path(result["recordings"][0]))


# True once: while the stick is well over, or is down in the last half metre.
WHEN = {"cruise": "abs(stick[0]) + abs(stick[1]) > 0.3", "descent": "stick[2] < -0.1 and height < 0.6"}


@pytest.mark.long
@pytest.mark.parametrize("when", WHEN)
def test_a_late_model(when, tmp_path, planted):
    planted(
        "basestation",
        f"""
        import time
        from basestation.assistant.models import Models
        act = Models.act
        def slow_once(self, state, *others):
            if (height := state[0, 0], stick := state[0, 7:10]) and {WHEN[when]}:
                Models.act = act
                time.sleep(0.152)
            return act(self, state, *others)
        Models.act = slow_once
    """,
    )
    _, recording = shown_in_a_safe_flight(tmp_path)
    ((_, output),) = [step for step in recording.steps() if step[0].model_late]
    assert "MODEL" in [alert.name for alert in output.alerts]


@pytest.mark.long
@pytest.mark.parametrize("when", WHEN)
def test_a_disk_that_stalls_loses_nothing(when, tmp_path, planted):
    planted(
        "basestation",
        f"""
        import time
        from basestation.recording.writer import FlightWriter
        write = FlightWriter.write
        def stall_once(self, tick, output, traffic):
            height, stick = output.pose and output.pose.position[2], output.stick
            if output.assistance and {WHEN[when]}:
                FlightWriter.write = write
                time.sleep(3)
            write(self, tick, output, traffic)
        FlightWriter.write = stall_once
    """,
    )
    shown, recording = shown_in_a_safe_flight(tmp_path)
    assert "RECORDING" in shown and np.diff([tick.time for tick, _ in recording.steps()]).max() < 0.15


@pytest.mark.long
def test_a_flight_through_pyrealsense2_with_cameras_on_usb_2(tmp_path, planted):
    planted(
        "companion.cameras",
        """
        import companion.cameras.remote, software_camera
        companion.cameras.remote.RemoteCamera = software_camera.SimulatedOnUsb2
    """,
    )
    _, recording = shown_in_a_safe_flight(tmp_path)
    assert all(any("USB 2" in alert.text for alert in output.alerts) for _, output in recording.steps() if output.armed)


STEPPING_CLOCK = """
import time
true_time = time.time
time.time = lambda: true_time() + (0, -3 * 3600, 2 * 86400)[int(time.monotonic()) % 3]
time.time_ns = lambda: int(time.time() * 1e9)
"""


@pytest.mark.long
def test_a_wall_clock_that_keeps_stepping_changes_nothing(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(STEPPING_CLOCK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = demo(tmp_path, "--landings", 1)
    assert result["landings"][0]["safe"] and result["holds"] == 0
    times = [tick.time for tick, _ in Recording(Path(result["recordings"][0])).steps()]
    assert times == sorted(times) and times[-1] - times[0] < 60


@pytest.mark.long
@pytest.mark.parametrize("when", ["cruise", "descent"])
def test_a_model_whose_output_turns_to_nan_stops_the_steering(when, tmp_path):
    torch = pytest.importorskip("torch")
    from alight_tools.training.export import _PolicyTick, load_weights, to_onnx

    class Failing(_PolicyTick):
        def forward(self, state, previous, memory):
            action, *others = super().forward(state, previous, memory)
            low, sinking, moving = state[:, :1] < 0.62, state[:, 9:10] < -0.1, state[:, 7:9].abs().sum(1, True) > 0.3
            return torch.where(low & sinking if when == "descent" else moving, torch.nan, action), *others

    shipped = Models()
    sizes = {"state": 10 + shipped.manifest.latent_size, "previous": 13 + shipped.manifest.latent_size}
    inputs = {name: (size,) for name, size in (sizes | {"memory": shipped.manifest.memory_size}).items()}
    (tmp_path / "policy.onnx").write_bytes(to_onnx(Failing(load_weights(shipped.folder)[1]), inputs, POLICY_OUTPUTS))
    (tmp_path / "encoder.onnx").write_bytes(shipped.files["encoder.onnx"])
    (tmp_path / "manifest.json").write_text(shipped.manifest.model_copy(update={"sha256": {}}).model_dump_json())
    result = demo(tmp_path, "--landings", 1, "--models", tmp_path, "--fault", "chatter@0")  # to have alerts reported
    assert "MODEL" in result["faults"][0]["shown"] and result["hardest_contact_mps"] < 0.4
    assert result["landings"][0]["result"] in ("safe", "wrong surface")


@pytest.mark.long
def test_a_companion_that_is_told_to_stop_lands_first(tmp_path, monkeypatch):
    told = []

    def terminate(services, name):
        told.append(services._running.pop(name))
        told[0].terminate()

    monkeypatch.setattr(Services, "kill", terminate)
    fault = PlannedFault("companion", "cruise")
    result = run_demo(DemoPlan(tmp_path, landings=1, faults=[fault]), threading.Event())
    assert told[0].wait(timeout=5) == 0 and result["hardest_contact_mps"] < 0.4
    assert "COMPANION_CLOSING" in result["faults"][0]["shown"] and "RADIO" not in result["faults"][0]["shown"]
