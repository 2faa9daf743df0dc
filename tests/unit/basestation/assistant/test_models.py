import json
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import alight

from alight_tools.evaluation.landings import fly
from alight_tools.evaluation.perception import measure_perception
from alight_tools.evaluation.sweep import sweep_episode
from alight_tools.training.recipe import Recipe
from basestation import AlightError, Assistant, Health
from basestation.assistant.models import SHIPPED, Models
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.messages import Tick
from basestation.supervisor.faults import Fault
from flying import PLATFORM, Flight
from places import ROOT

onnx = pytest.importorskip("onnx")


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(SHIPPED, tmp_path / "models", ignore=shutil.ignore_patterns("*.py*", "__pycache__")))


def safe_landings(models, count=20, **options):
    episodes = [replace(sweep_episode(77, index), time_limit_s=25) for index in range(count)]
    return sum(landing.outcome.safe for landing in fly(episodes, [Assistant(models, **options) for _ in episodes]))


def test_the_shipped_models_fit_in_15_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir() if path.is_file()) < 15e6


def test_scrambled_policy_weights_spoil_the_landings(folder):
    assert safe_landings(Models(folder)) == 20
    network, rng = onnx.load(folder / "policy.onnx"), np.random.default_rng(0)
    for weights in network.graph.initializer:
        if weights.name.startswith("reader."):  # it still sees the platforms, so only the policy can be at fault
            continue
        values = onnx.numpy_helper.to_array(weights)
        weights.CopyFrom(onnx.numpy_helper.from_array(rng.permuted(values), weights.name))
    onnx.save(network, folder / "policy.onnx")
    with pytest.raises(AlightError, match=r"policy\.onnx is damaged"):
        Models(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"sha256": {}}))
    # The guard still lands a pilot who has stopped near a platform, so the policy alone shows the most.
    assert safe_landings(Models(folder)) < 18 and safe_landings(Models(folder), count=10, guard=False) < 3


def test_evaluate_repeats_for_a_seed_and_reports_the_unassisted_figure():
    first, again, other = (
        json.loads(alight("evaluate", "--landings", 12, "--seed", seed, "--json").stdout) for seed in (5, 5, 6)
    )
    assert first == again and first["landings"] != other["landings"] and len(first["landings"]) == 12
    assert first["policy"]["safe_share"] > 0.9 and first["unassisted"]["mean_error_m"] > 0.25


def test_a_late_model_stops_the_steering_but_not_the_guard():
    flight = Flight("learned", (0.6, 0, 1.0), [PLATFORM])
    flight.fly((0, 0, 0), 1)
    flight.world.sticks[0] = (0.05, 0, -1.2)
    decision = flight.assistant.step(flight.world.observe()[0], model_late=True)
    assert decision.health is Health.MODEL_FAULT and decision.velocity == pytest.approx((0.05, 0, -0.5))


def test_the_documented_example_policy_flies(tmp_path):
    pytest.importorskip("torch")
    runpy.run_path(ROOT / "docs/examples/own_policy.py")["write_models"](tmp_path / "own")
    assert safe_landings(Models(tmp_path / "own"), count=10) >= 7


def test_combined_depth_is_within_2_cm_on_unseen_noisy_scenes():
    figures = measure_perception(Models(), seed=9, count=400)
    assert figures["depth_error_m"] < 0.02 < figures["bare_floor_error_m"] and figures["safe_iou"] > 0.6


def test_the_published_table_is_made_by_one_command(tmp_path):
    result = json.loads(alight("evaluate", "--table", tmp_path, "--against", SHIPPED, "--landings", 2, "--json").stdout)
    assert {"unassisted", "classical", "policy", "shipped", "against", "paired"} == set(
        result["rows"]["One camera dead"]
    )
    assert result["rows"]["Staggered"]["paired"]["against"]["cost_difference"] == 0
    assert {"results.md", "trajectories.png", "reconstructions.png"} < {path.name for path in tmp_path.iterdir()}


WIDE = ROOT / "docs/examples/wide.toml"


def test_a_rig_outside_the_models_range_is_refused_and_offered_the_classical_policy():
    def alerts(rig, policy="learned"):
        output = Core(CoreConfig(rig=rig, policy=policy), Models()).step(Tick(time=0))
        return " ".join(alert.text for alert in output.alerts if alert.name == "RIG")

    widest = {"foot_offset_m": (0.1, 0.3)}
    wide = Recipe.load(WIDE)
    assert 'foot_offset_m is 0.3 (limit 0.2). Set policy = "classical"' in alerts(widest)
    assert not alerts(widest, "classical") and not alerts(wide.rig) and Fault.RIG.refuses_take_off
    assert wide.adapt and wide.policy_from == SHIPPED and wide.perception.steps < Recipe().perception.steps / 3


def test_onnx_runtimes_telemetry_never_starts(tmp_path):
    """It begins by storing an identifier for the machine in the user's cache."""
    clean = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", "from basestation import Assistant; Assistant()"], env=clean, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
