"""Each calibration must find errors that were planted in the simulator."""

import io
import itertools
import json
import math
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import tomlkit
from conftest import alight
from scipy.spatial.transform import Rotation

from alight.geometry import as_vector, quaternion_from_euler
from alight.rig import DEFAULT_RIG, CameraMount, Rig
from alight_tools.calibration import axes, cameras
from alight_tools.calibration.fence import confirm_fence
from alight_tools.calibration.response import calibrate_response
from alight_tools.live.hand import through_the_stations, waving
from alight_tools.live.room import Room
from alight_tools.live.services import Services
from alight_tools.sim.arena import paper_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Response
from basestation.assistant.cloud import place
from basestation.config import BaseStationConfig
from basestation.messages import Sample
from basestation.mocap.config import MocapConfig, Placement
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.writer import FlightWriter
from basestation.supervisor.fence_config import FenceConfig
from bench import Bench
from fences import hostile_flights


def sample_of(hand, time, rng):
    position, angles = hand(time)
    attitude = quaternion_from_euler(*rng.normal(angles, 0.002))
    return Sample(time=time, position=as_vector(rng.normal(position, 3e-4)), attitude=tuple(attitude))


def carried(truth, autopilot_yaw=0.0, mirror=1):
    """Through the stations, in a room whose tracking `truth` describes."""
    rng, placement = np.random.default_rng(0), Placement(truth)
    for time in np.arange(-1.5, 22, 0.04):
        sample = sample_of(through_the_stations, time, rng)
        position, rotation = placement.raw(sample)
        board = Rotation.from_quat(sample.attitude) * Rotation.from_euler("z", autopilot_yaw, degrees=True)
        yield axes.Station(time, position * (1, mirror, 1), rotation, tuple(board.as_euler("xyz")))


@pytest.mark.parametrize(
    "planted",
    [
        {},
        {"axes": ("y", "-x", "z")},
        {"heading_deg": 1.5, "marker_heading_deg": -1.5},
        {"axes": ("-z", "-x", "y"), "marker_offset_m": (0.04, -0.03, 0.21), "marker_heading_deg": 90},
        {"scale": 1000, "heading_deg": -28},
        {"scale": 0.0254, "axes": ("x", "-y", "-z"), "marker_heading_deg": -135, "marker_offset_m": (0, 0.1, 0.15)},
    ],
)
def test_axes_units_heading_and_markers_are_found(planted):
    truth, result = (
        MocapConfig(**planted),
        axes.solve(MocapConfig(), list(axes.follow(carried(MocapConfig(**planted))))),
    )
    assert not result.problems and set(result.settings.get("mocap", {})) == set(planted)
    rng, found = np.random.default_rng(1), Placement(MocapConfig(**result.settings.get("mocap", {})))
    for sample in (sample_of(waving, time, rng) for time in range(5)):
        position, rotation = Placement(truth).raw(sample)
        placed = found.sample(0, tuple(position), tuple(rotation.as_quat()))
        turned = Rotation.from_quat(placed.attitude) * Rotation.from_quat(sample.attitude).inv()
        assert math.dist(placed.position, sample.position) < 0.01 and turned.magnitude() < math.radians(1)


@pytest.mark.parametrize("fault, words", [({"autopilot_yaw": 90}, "° left of the nose"), ({"mirror": -1}, "mirror")])
def test_a_turned_autopilot_or_a_mirrored_room_is_named_and_nothing_is_written(fault, words, site):
    result = axes.solve(MocapConfig(), list(axes.follow(carried(MocapConfig(scale=10), **fault))))
    conclusion, said, passed = result.conclude(site / "basestation.toml", write=True)
    assert words in said and not (passed or conclusion["written"] or conclusion["settings"])


def waved(mounts, seed, hand=waving, legs=(), rig=DEFAULT_RIG, leg_mm=170):
    rng = np.random.default_rng(seed)
    arena, frames = paper_arena(rng), {name: [] for name in rig.cameras}
    for kept, mount in zip(frames.values(), mounts, strict=True):
        camera = Camera(mount)
        camera = replace(camera, noise=camera.noise._replace(scale=rng.normal(1, 0.005)))
        for time in np.arange(0.3, 24.7, 0.16):
            position, angles = hand(time)
            kept.append(camera.capture(arena, time + mount.delay_s, position, quaternion_from_euler(*angles), rng))
            for column, row in itertools.product(legs, range(30)):
                kept[-1].depth[row, column + row // 2 :][:6] = leg_mm * rng.normal(1, 0.02, 6)
    return cameras.solve(rig, [sample_of(hand, time, rng) for time in np.arange(0, 25, 0.03)], frames), frames


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 20))])
def test_mountings_and_delays_are_found_to_1_cm_1_degree_and_10_ms(seed):
    rng = np.random.default_rng(seed)
    mounts = [
        CameraMount(
            position_m=as_vector(mount.position_m + rng.uniform(-0.04, 0.04, 3)),
            rotation_deg=as_vector(rng.uniform(-6, 6, 3) + np.array([0, 0, turn])),
            delay_s=rng.uniform(0, 0.08),
        )
        for mount, turn in zip(DEFAULT_RIG.mounts, (0, 170 * (seed % 2)), strict=True)
    ]
    result, frames = waved(mounts, seed, legs=[100] * (seed % 2))
    assert not result.problems
    for side, truth in zip(frames, mounts, strict=True):
        found = CameraMount(**result.settings["rig"]["cameras"][side])
        apart = math.dist(found.position_m, truth.position_m), math.dist(found.rotation_deg, truth.rotation_deg)
        print(f"{1000 * apart[0]:.1f} mm, {apart[1]:.2f}°, {1000 * abs(found.delay_s - truth.delay_s):.1f} ms")
        assert apart[0] < 0.01 and apart[1] < 1 and found.delay_s == pytest.approx(truth.delay_s, abs=0.01)
        position, angles = waving(0.3)
        points = place(frames[side][0], found, position, quaternion_from_euler(*angles)).points
        assert points[:, 2].max() < 0.9 and len(points) > 8500 and bool(found.masks) == seed % 2


def test_masks_change_just_when_the_parts_in_view_do():
    rig = Rig(**waved(DEFAULT_RIG.mounts, 0, legs=[100])[0].settings["rig"])
    for legs, changed in ([100], False), ([100, 20], True), ([], True):
        result, _ = waved(DEFAULT_RIG.mounts, 1, legs=legs, rig=rig)
        assert not result.problems and bool(result.settings) == changed, legs


@pytest.mark.parametrize(
    "truths",
    [
        {"belly": {"position_m": (0.02, 0.05, 0.22), "rotation_deg": (8, -14, 60), "model": "d455"}},
        pytest.param(
            {
                name: {"position_m": (0.15 * math.cos(way), 0.15 * math.sin(way), 0.1), "rotation_deg": (0, -20, turn)}
                for name, turn in zip("abcd", (45, 135, -135, -45), strict=True)
                for way in [math.radians(turn)]
            },
            marks=pytest.mark.long,
        ),
    ],
    ids=["one tilted D455", "four that look outward"],
)
def test_any_mounting_is_found_from_a_wrong_guess_and_legs_too_near_to_range_are_masked(truths):
    guess = Rig(
        cameras={name: each | {"position_m": (0, 0, 0.17), "rotation_deg": (0, 0, 0)} for name, each in truths.items()}
    )
    result, _ = waved(Rig(cameras=truths).mounts, 0, legs=[115], rig=guess, leg_mm=0)
    assert not result.problems
    for name, truth in truths.items():
        found = CameraMount(**result.settings["rig"]["cameras"][name])
        assert math.dist(found.position_m, truth["position_m"]) < 0.01
        assert math.dist(found.rotation_deg, truth["rotation_deg"]) < 1
        found.blank(shown := np.ones((80, 141), bool))
        assert not shown[10, 120:126].any() and shown[:, :100].all()


def test_without_motion_capture_only_the_masks_are_found():
    rig = Rig(cameras={"belly": {"position_m": (0, 0, 0.17), "rotation_deg": (0, 0, 90)}})
    position, angles = waving(0)
    rng = np.random.default_rng(0)
    camera, arena = Camera(rig.mounts[0]), paper_arena(rng)
    frames = [camera.capture(arena, time, position, quaternion_from_euler(*angles), rng) for time in range(30)]
    assert not cameras.solve(rig, [], {"belly": frames}).problems
    for frame in frames:
        frame.depth[:20, 100:110] = 170
    found = CameraMount(**cameras.solve(rig, [], {"belly": frames}).settings["rig"]["cameras"]["belly"])
    found.blank(shown := np.ones((80, 141), bool))
    assert not shown[:20, 100:110].any() and found.rotation_deg == (0, 0, 90)


def test_swapped_cameras_are_noticed_and_a_timid_carry_is_not_trusted():
    result, _ = waved(DEFAULT_RIG.mounts[::-1], 0)
    assert "swapped" in result.problems[0] and not result.settings
    result, _ = waved(DEFAULT_RIG.mounts, 0, lambda time: (waving(time)[0], np.zeros(3)))
    assert len(result.problems) == 2 and not result.settings


SLUGGISH = Response(*(axis._replace(lag_s=0.28) for axis in DEFAULT_RESPONSE.delayed(0.3)))


@pytest.mark.parametrize(
    "response, parameters, coasting_s",
    [(TUNED_RESPONSE, {}, 0.69), (SLUGGISH, {"PSC_JERK_XY": 5, "PSC_JERK_Z": 5, "WPNAV_ACCEL_Z": 100}, 1.3)],
)
def test_the_fence_is_fitted_to_a_slow_flight_and_then_holds(stack, site, tmp_path, response, parameters, coasting_s):
    bench = Bench(stack, parameters, response)
    writer = FlightWriter(tmp_path, Header(format=VERSION, software="test", models=None, config={}))
    bench.watchers.append(lambda tick, output: writer.write(tick, output, Traffic(packets=[])))
    bench.take_off()
    for stick in [(0.4, 0, 0), (0, 0, 0), (-0.4, 0.3, 0), (0, -0.4, 0), (0, 0, 0), (0.3, 0, 0)]:
        bench.run(1.5, stick=stick)
    writer.close()
    config = site / "basestation.toml"
    found = calibrate_response(writer.path, tmp_path / "none.toml")
    fence = FenceConfig(**found.settings["fence"])
    assert found.conclude(config, write=True)[2] and not calibrate_response(writer.path, config).settings
    assert fence.coasting_s == pytest.approx(coasting_s, abs=0.12)
    assert hostile_flights(fence, response, count=12, seed=0, most_delay_s=0.1).min() > 0


@pytest.mark.parametrize("what", ["axes", pytest.param("cameras", marks=pytest.mark.long)])
def test_the_command_mends_a_wrong_configuration_against_the_simulator(room, simulated, stack, what):
    services, path = simulated("companion", options=["--carry", what]), room.basestation_path
    wrong = tomlkit.parse(path.read_text())
    if what == "axes":
        wrong["mocap"].update(axes=["y", "-x", "z"], scale=10, marker_heading_deg=45)
    else:
        wrong["rig"] = {"front": {"position_m": [0.1, 0.03, 0.2], "rotation_deg": [4, 0, 9], "delay_s": 0.05}}
    path.write_text("# Our room\n" + tomlkit.dumps(wrong))
    services.start("basestation")
    command = [sys.executable, "-m", "alight_tools", "calibrate", what, "--config", path, "--write", "--json"]
    calibrate = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    )
    stack.callback(calibrate.kill)
    for line in calibrate.stderr:
        if line.startswith("2 of 6"):
            services.sim.stdin.write(b"\n")
            services.sim.stdin.flush()
    assert json.loads(calibrate.stdout.read() or pytest.fail(line))["written"] and calibrate.wait() == 0
    mended = BaseStationConfig.load(path)
    assert path.read_text().startswith("# Our room") and len(list(path.parent.glob("basestation.toml.*"))) == 1
    assert (mended.mocap.axes, mended.mocap.scale) == (("x", "y", "z"), 1) and abs(mended.mocap.marker_heading_deg) < 1
    front = mended.rig.cameras["front"]
    assert (
        math.dist(front.position_m, (0.15, 0, 0.17)) < 0.01
        and math.hypot(*front.rotation_deg) < 1
        and abs(front.delay_s) < 0.01
    )


@pytest.mark.long
def test_the_command_finds_no_masks_on_a_clear_camera_without_motion_capture(tmp_path, stack):
    mount = {"position_m": (0, 0, 0.17), "masks": [(0.5, 0.5, 0.9, 0.9)]}
    room = Room(tmp_path, position="gps", rig=Rig(cameras={"belly": mount}), gamepad=False)
    command = [sys.executable, "-m", "alight_tools", "sim", tmp_path, "--carry", "cameras"]
    sim = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE))
    stack.callback(sim.terminate)
    assert any(b"running" in line for line in iter(sim.stderr.readline, b""))
    services = stack.enter_context(closing(Services(room)))
    services.start("companion")
    services.start("basestation")
    finished = alight("calibrate", "cameras", "--config", room.basestation_path, "--seconds", 8, "--write")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert BaseStationConfig.load(room.basestation_path).rig == Rig(cameras={"belly": mount | {"masks": []}})


@pytest.mark.parametrize("answer, confirmed", [("Yes \n", True), ("no\n", False), ("", False)])
def test_the_fence_is_confirmed_only_by_a_yes(tmp_path, monkeypatch, capsys, answer, confirmed):
    path = tmp_path / "basestation.toml"
    path.write_text("[fence]\npolygon_m = [[-1, -2], [4, -2], [4, 3], [-1, 3]]\n")
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert confirm_fence(path).conclude(path, write=True)[2] == confirmed
    assert "from x = -1.0 to 4.0, and from y = -2.0 to 3.0" in capsys.readouterr().err
    assert BaseStationConfig.load(path).unconfirmed == ["heading"] + ["fence"] * (not confirmed)
