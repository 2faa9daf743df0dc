"""Rigs other than the default, the model folders that describe them, and what callers hand to the assistant."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from conftest import alight

from alight.config import read_toml
from alight_tools.evaluation.landings import Trial, collect
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.depth_noise import NO_NOISE, DepthNoise
from alight_tools.workers import worker_pool
from basestation import AlightError, CameraFrame, CameraMount, Intrinsics, Observation, Rig
from basestation.assistant.cloud import place
from basestation.assistant.models import SHIPPED, Manifest, Models, Setup
from basestation.assistant.views import ground_views
from flying import PLATFORM, Flight
from places import ROOT

EXAMPLES = sorted((ROOT / "docs/examples/rigs").glob("*.toml"))
LEVEL = np.array([0.0, 0.0, 0.0, 1.0])


def one_camera(position_m=(0, 0, 0.17), **settings):
    return Rig(cameras={"belly": CameraMount(position_m=position_m, **settings)})


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_rig_is_accepted_and_lands(path):
    rig = Rig(**read_toml(path)["rig"])
    assert not Models().manifest.misfit(rig)
    with worker_pool(0) as here:
        landings = collect(Trial("shipped", "arena", 101, setup=Setup(rig=rig)), 1, here)
    assert all(landing.outcome.safe and landing.outcome.error_m < 0.06 for landing in landings)


@pytest.mark.parametrize(
    "rig, words",
    [
        (one_camera(rotation_deg=(0, 40, 0)), "no camera sees the ground 0.8 m ahead"),
        (one_camera(rotation_deg=(20, 0, 0)), "0.5 m to the right"),
        (one_camera(rotation_deg=(180, 0, 0)), "no camera sees"),
        (one_camera((0, 0.45, 0.17)), "no camera sees"),
        (one_camera((0, 0, 0.8)), "0.8 m above the feet"),
    ],
)
def test_a_rig_that_sees_too_little_is_told_where(rig, words):
    assert words in Models().manifest.misfit(rig)


def test_a_manifest_keeps_its_own_rig_and_its_own_tolerances():
    manifest = Models().manifest
    tilted = one_camera(rotation_deg=(0, 40, 0))
    assert not manifest.model_copy(update={"rig": tilted}).misfit(tilted)
    assert "limit 0.02 m" in manifest.model_copy(update={"camera_tolerance_m": 0.02}).misfit(one_camera())


def test_a_manifest_opens_with_the_mistakes_that_it_was_trained_with():
    rig = {"foot_offset_m": 0.1, "front": {"position_m": [0.15, 0, 0.17], "masks": [[0.8, 0.1, 0.2, 0.3]]}}
    manifest = Manifest.model_validate_json(json.dumps({"rig": rig, "latent_size": 1, "memory_size": 1}))
    assert not manifest.misfit(Rig())


def test_a_d455_is_blind_further_out_and_its_colour_is_drawn_where_a_d435s_is():
    rng = np.random.default_rng(0)
    arena = paper_arena(rng)
    top = arena.platforms[0, :3]
    fills = []
    views = []
    for model in ("D435i", "d455"):
        (mount,) = one_camera(model=model).mounts
        fills.append(Camera(mount, noise=DepthNoise()).capture_depth(arena, top, LEVEL, rng).astype(bool).mean())
        position = top + np.array([0, 0, 0.8])
        frame = Camera(mount, noise=NO_NOISE).capture(arena, 0, position, LEVEL, rng)
        cloud = place(frame, mount, position, LEVEL)
        views.append(ground_views([[cloud]], position[None])[0, 0, 2:, 12:20, 17:31])
    uncorrected = replace(cloud, mount=mount.model_copy(update={"model": "d435"}))
    shifted = ground_views([[uncorrected]], position[None])[0, 0, 2:, 12:20, 17:31]
    assert fills[0] > 0.7 and fills[1] == 0
    assert np.abs(views[1] - views[0]).mean() < 0.6 * np.abs(shifted - views[0]).mean()


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda digests: {name: digest.upper() for name, digest in digests.items()}, None),
        (lambda digests: digests | {"notes.txt": "0" * 64}, None),
        (lambda digests: {"policy.onx": digests["policy.onnx"]}, "'policy.onx', which is not a file"),
        (lambda digests: {"policy.onnx": digests["policy.onnx"][:32]}, "not a SHA-256 digest"),
        (lambda digests: {"policy.onnx": digests["encoder.onnx"]}, "policy.onnx is damaged"),
    ],
)
def test_digests_are_read_in_any_case_and_a_misnamed_one_is_refused(tmp_path, change, words):
    for name in ("encoder.onnx", "policy.onnx"):
        shutil.copy(SHIPPED / name, tmp_path)
    manifest = json.loads((SHIPPED / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"sha256": change(manifest["sha256"])}))
    if words:
        with pytest.raises(AlightError, match=words):
            Models(tmp_path)
    else:
        assert Models(tmp_path).manifest.sha256["policy.onnx"] == manifest["sha256"]["policy.onnx"]


def test_a_cut_checkpoint_is_named_and_kept(tmp_path):
    torch = pytest.importorskip("torch")
    from alight_tools.training.stage import Stage

    parts = {"layer": torch.nn.Linear(2, 2)}
    for total in (1, 2):
        stage = Stage(tmp_path, "stage", total, parts)
        for step in stage.steps():
            stage.log(loss=step)
    assert Stage(tmp_path, "stage", 2, parts).done == 2
    cut = (tmp_path / "stage.pt").read_bytes()[:700]
    (tmp_path / "stage.pt").write_bytes(cut)
    with pytest.raises(AlightError, match=r"stage\.pt is cut short"):
        Stage(tmp_path, "stage", 3, parts)
    assert (tmp_path / "stage.pt").read_bytes() == cut


LENS = Intrinsics(70, 70, 70, 40)
FRAME = CameraFrame(0, np.ones((80, 141), "uint16"), np.ones((80, 141, 3), "uint8"), LENS, LENS)
OBSERVATION = Observation(0, np.zeros(3), np.zeros(3), LEVEL, np.zeros(3), front=FRAME)


@pytest.mark.parametrize(
    "good, name, value",
    [
        (OBSERVATION, "time", None),
        (OBSERVATION, "position", {"x": 1}),
        (OBSERVATION, "stick", "down"),
        (OBSERVATION, "back", FRAME.depth),
        (OBSERVATION, "cameras", [FRAME]),
        (OBSERVATION, "cameras", {"front": FRAME}),
        (FRAME, "time", "now"),
        (FRAME, "depth", [[1, 2]]),
        (FRAME, "color_intrinsics", (70, 70, 70, 40)),
        (LENS, "fx", "70"),
    ],
)
def test_a_wrong_type_is_named_where_it_is_given(good, name, value):
    with pytest.raises(ValueError, match=f"{name}.*give|give.*{name}"):
        replace(good, **{name: value})


def test_a_caller_may_change_the_arrays_of_a_decision(policy):
    def commands(vandalise):
        flight = Flight(policy, (0.3, 0, 1.0), [PLATFORM])
        velocities = []
        for tick in range(60):
            flight.world.sticks[0] = (0, 0, -0.6 if tick > 20 else 0)
            decision = flight.assistant.step(flight.world.observe()[0])
            velocities.append(decision.velocity.copy())
            parts = [*vars(decision).values(), *(vars(decision.proposal).values() if decision.proposal else ())]
            for part in parts:
                if vandalise and isinstance(part, np.ndarray):
                    part += 5
            flight.world.advance({0: velocities[-1]})
            if flight.world.outcomes:
                break
        return np.array(velocities)

    np.testing.assert_array_equal(commands(vandalise=True), commands(vandalise=False))


def test_a_tilde_that_the_shell_left_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert alight("init", "~/site", cwd=tmp_path).returncode == 0
    assert (tmp_path / "home/site/companion.toml").exists() and not (tmp_path / "~").exists()
