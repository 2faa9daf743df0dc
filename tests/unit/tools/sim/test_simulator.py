import csv
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alight.geometry import quaternion_from_euler
from alight.rig import DEFAULT_RIG
from alight_tools.evaluation.landings import fly
from alight_tools.evaluation.sweep import SWEEP_SIZE, sweep_episode, sweep_proficiency
from alight_tools.sim.arena import furnish, paper_arena, random_arena
from alight_tools.sim.cameras import Camera
from alight_tools.sim.combined import combined_view
from alight_tools.sim.depth_noise import DepthNoise, measure
from alight_tools.sim.materials import materials
from alight_tools.sim.sightings import stopping_distance
from alight_tools.sim.solids import FLOOR, highest_near, solid
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, TUNED_RESPONSE, Airframe, Vehicles
from basestation.assistant.cloud import place

PERFECT = DepthNoise(sigma_at_1m=0, missing=0, false=0)


def one_vehicle(solids, position, airframe):
    vehicles = Vehicles([airframe], [np.array(solids)], DEFAULT_RIG, [np.random.default_rng(0)])
    vehicles.position[0] = position
    return vehicles


@given(st.integers(0, 10**6))
def test_every_rendered_point_lies_on_the_arena(seed):
    rng = np.random.default_rng(seed)
    arena, mount = random_arena(rng), DEFAULT_RIG.mounts[seed % 2]
    pose = rng.uniform((-2.5, -2.5, 0.7), (2.5, 2.5, 2)), quaternion_from_euler(*rng.uniform(-0.25, 0.25, 2), seed)
    points = place(Camera(mount, noise=PERFECT).capture(arena, 0, *pose, rng), mount, *pose).points
    assert len(points) > 7000
    for x, y, z in points[::53].astype(float):
        tops = [highest_near(arena.solids, x + dx, y + dy, 0.0)[0] for dx in (-0.005, 0.005) for dy in (-0.005, 0.005)]
        assert min(tops) - 0.003 < z < highest_near(arena.solids, x, y, 0.005)[0] + 0.003


def test_image_right_is_forward_and_image_down_is_right():
    rng = np.random.default_rng(0)
    arena = furnish(rng, [solid(0.65, -0.3, (0.2, 0.2, 0.17))], [])
    frame = Camera(DEFAULT_RIG.cameras["front"], noise=PERFECT).capture(
        arena, 0, np.array([0, 0, 1.0]), np.array([0, 0, 0, 1.0]), rng
    )
    lens = frame.depth_intrinsics
    assert frame.depth[round(lens.cy + 0.3 * lens.fy), round(lens.cx + 0.5 * lens.fx)] == 1000
    assert frame.depth[10, 70] == 1170


def test_depth_noise_is_a_real_d435s():
    rng = np.random.default_rng(0)
    walls = np.array(
        [measure(np.full((80, 141), 1.76, np.float32), 74.3, DepthNoise(missing=0, false=0), rng) for _ in range(20)]
    )
    assert not walls[:, :, :2].any() and walls[:, :, 3:].all()  # the blank band
    error = walls[:, :, 3:] / 1000 - 1.76
    assert error.std() == pytest.approx(0.026, rel=0.1)
    near, far = (np.corrcoef(error[..., :-lag].ravel(), error[..., lag:].ravel())[0, 1] for lag in (1, 4))
    assert near > 0.5 and abs(far) < 0.1


def test_there_are_over_500_distinct_materials():
    assert len({tile.tobytes() for tile in materials()[0]}) > 500


def test_the_combined_view_spans_both_cameras_and_marks_where_four_feet_fit():
    height, safe = combined_view(paper_arena(np.random.default_rng(0)), DEFAULT_RIG, np.array([0, 0, 0.95]))
    assert height.shape == (40, 80) and height == pytest.approx(height[:, ::-1], abs=1e-4)
    # 1 m below the cameras: the middle 9 columns span 0.3 m, the others 27 mm each, and the rows 28 mm.
    assert ((height[20] > 0.119).sum(), (height[:, 40] > 0.119).sum()) == (pytest.approx(17, abs=1), 18)
    assert (safe[20].sum(), safe[:, 40].sum()) == (pytest.approx(9, abs=1), 10)


@pytest.mark.parametrize("name, response", [("default", DEFAULT_RESPONSE), ("tuned", TUNED_RESPONSE)])
def test_the_vehicle_follows_ardupilots_step_responses(data, name, response):
    with (data / f"sitl/steps_{name}.csv").open() as file:
        rows = list(csv.DictReader(file))[:3375]
    vehicles, errors = one_vehicle([solid(99, 99, (1, 1, 1))], (0, 0, 9), Airframe(response, 0, 0)), []
    for row in rows:
        vehicles.step(np.array([[float(row["cmd_vn"]), 0, -float(row["cmd_vd"])]]))
        errors.append(vehicles.velocity[0, ::2] - (float(row["true_vn"]), -float(row["true_vd"])))
    assert np.sqrt(np.mean(np.square(errors), axis=0)).max() < 0.021


@pytest.mark.parametrize(
    "start, command, surface, feet",
    [
        ((0.14, 0, 0.5), (0, 0, -0.3), 0, 4),
        ((0.2, 0, 0.5), (0, 0, -0.3), 0, 2),
        ((0.2, 0.2, 0.5), (0, 0, -0.3), 0, 1),
        ((0.6, 0, 0.5), (0, 0, -0.3), FLOOR, 4),
        ((1, 0, 0.04), (-0.5, 0, 0), 0, 0),
    ],
)
def test_contact_is_by_four_feet(start, command, surface, feet):
    vehicles = one_vehicle([solid(0, 0, (0.5, 0.5, 0.12))], start, Airframe(gust_mps=0, ground_effect_mps=0))
    for _ in range(200):
        vehicles.step(np.array([command]))
    assert (vehicles.contacts[0].surface, vehicles.contacts[0].feet) == (surface, feet)


def test_ground_effect_shakes_a_low_drone():
    def shaking(height):
        vehicles = one_vehicle([solid(99, 99, (1, 1, 1))], (0, 0, height), Airframe())
        return np.std(
            [
                vehicles.step(np.array([[0, 0, 2 * (height - vehicles.position[0, 2])]])) or vehicles.velocity[0, 0]
                for _ in range(1500)
            ]
        )

    assert shaking(0.15) > 2 * shaking(1.5)


def test_the_unassisted_sweep_gives_the_papers_errors():
    episodes = [sweep_episode(0, index).without_cameras() for index in range(SWEEP_SIZE)]
    errors = np.array([landing.outcome.error_m for landing in fly(episodes, [None] * SWEEP_SIZE)])
    proficiency = np.array([sweep_proficiency(index) for index in range(SWEEP_SIZE)])
    assert len(set(proficiency)) == 51
    figures = errors[proficiency == 0].mean(), errors[proficiency == 1].mean(), errors.mean()
    assert figures == pytest.approx((0.518, 0.226, 0.362), rel=0.15)


def test_a_landing_does_not_depend_on_its_batch():
    def episode(index):
        return replace(sweep_episode(3, index), cameras=(None, None))

    alone, together = fly([episode(5)], [None])[0], fly([episode(4), episode(5)], [None] * 2)[1]
    assert alone.outcome == together.outcome and math.isfinite(alone.outcome.error_m)


@pytest.mark.parametrize("response", [DEFAULT_RESPONSE, TUNED_RESPONSE])
@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("speed", [0.3, 1.2])
def test_the_judges_stopping_distance_is_how_far_the_vehicle_coasts(response, axis, speed):
    vehicles, places = one_vehicle([solid(99, 99, (1, 1, 1))], (0, 0, 50), Airframe(response, 0, 0)), []
    for step in range(600):
        vehicles.step(np.eye(3)[None, axis] * (speed if step < 400 else 0))
        places.append(vehicles.position[0, axis])
    assert stopping_distance(speed, response[axis // 2]) == pytest.approx(max(places) - places[399], abs=0.04)
