"""What the world map makes of frames, with no guard and no flight."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from alight.rig import DEFAULT_RIG, LOOKING_DOWN
from alight_tools.sim import furniture
from alight_tools.sim.depth_noise import DepthNoise
from alight_tools.sim.solids import Finish, solid
from basestation import CameraFrame, CameraMount, Intrinsics, Observation, Rig
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.footing import Footing
from basestation.assistant.mapping.sweeps import highest
from basestation.assistant.perception import Perception
from flying import PLATFORM
from watcher import STILL, Watcher


def top(terrain, image, x, y, radius_m=0.06):
    cell = terrain.window.cell((x, y))
    return highest(image, cell, cell, radius_m / CELL_M, np.inf)


def test_a_top_seen_from_above_is_known_and_one_out_of_view_reaches_the_ceiling():
    terrain = Watcher().look([solid(0.6, 0, (0.15, 0.15, 0.5)), solid(-0.6, 0, (0.15, 0.15, 1.8))], (0, 0, 1.4))
    assert top(terrain, terrain.tops.feared, 0.6, 0, 0.15) == pytest.approx(0.5, abs=0.04)
    assert top(terrain, terrain.tops.certain, -0.55, 0) == np.inf
    assert top(terrain, terrain.tops.unseen, -1.0, 0) == np.inf  # behind it, anything may stand
    assert top(terrain, terrain.tops.unseen, 0.85, 0) < 0.6  # but not behind the low one


def test_a_patch_without_depth_is_no_ground_and_differs_from_what_was_never_in_view():
    terrain = Watcher().look([solid(0.3, 0, (0.4, 0.4, 0.1), finish=Finish.BLACK)], (0, 0, 1.2))
    dark = terrain.window.dark.astype(np.float32)
    assert (top(terrain, dark, 0.3, 0), top(terrain, dark, 0, 1.4)) == (1, 0)
    assert terrain.footing(np.array([0.3, 0]))[0] is terrain.footing(np.array([0, 1.4]))[0] is Footing.UNMEASURED
    assert terrain.footing(np.array([0.05, 0]))[0] is Footing.UNEVEN


def test_stereo_shadows_a_near_limit_and_masks_are_not_taken_for_dark_things():
    masked = CameraMount(position_m=(0.15, 0, 0.17), masks=((0.7, 0.3, 0.9, 0.6),))
    watcher = Watcher(rig=Rig(front=masked), noise=DepthNoise(nearest_m=0.28))
    tall = [solid(0, 0, (0.4, 0.4, 0.7))]
    for height in np.arange(1.8, 0.7, -0.05):
        terrain = watcher.look(tall, (0, 0, height), frames=2)
    assert terrain.underfoot[0] is Footing.FIRM


def test_black_walls_round_a_corner_of_floor_are_not_taken_for_the_ground():
    walls = [solid(0.55, 0, (0.1, 4, 2.5), finish=Finish.BLACK), solid(0, 0.45, (4, 0.1, 2.5), finish=Finish.BLACK)]
    terrain = Watcher().look(walls, (0, -0.1, 0.9), frames=10)
    assert top(terrain, terrain.tops.feared, 0.6, 0) == np.inf


def test_holes_at_random_never_add_up_to_a_dark_thing():
    terrain = Watcher(noise=DepthNoise(missing=0.15)).look([solid(0, 0, (0.5, 0.5, 0.4))], (0.55, 0, 1.2), frames=100)
    assert terrain.footing(STILL, 0.07)[0] is Footing.FIRM


def test_things_come_and_go():
    watcher, box = Watcher(), solid(0.1, 0, (0.2, 0.2, 0.3))
    assert not watcher.look([PLATFORM], (0, 0, 1.2)).disturbed(STILL)
    terrain = watcher.look([PLATFORM, box], (0, 0, 1.2), frames=1)
    assert terrain.disturbed(STILL) and terrain.underfoot[0] is not Footing.FIRM
    terrain = watcher.look([PLATFORM], (0, 0, 1.2), frames=20)
    assert not terrain.disturbed(STILL) and terrain.underfoot == (Footing.FIRM, pytest.approx(0.12, abs=0.01))


def test_a_table_stays_when_the_floor_under_it_is_seen_and_a_person_leaves_its_side():
    watcher, table = Watcher(), furniture.table(np.array([0.9, 0]), (0.8, 1.4, 0.75), 0)
    watcher.look([*table, *furniture.person(np.array([0.3, 0.6]), 0)], (0.3, -0.1, 1.7))
    watcher.look(table, (0, 0, 1.3))
    terrain = watcher.look(table, (0, 0, 0.5), frames=20)
    assert top(terrain, terrain.window.heights, 0.6, 0, 0.03) == pytest.approx(0, abs=0.02)
    assert all(top(terrain, terrain.tops.seen, 0.6, y) >= 0.72 for y in (-0.2, 0, 0.2))


@settings(max_examples=15)
@given(st.floats(-2, 2), st.floats(0, 0.6), st.floats(0.38, 0.95), st.floats(0.08, 0.4), st.floats(0, 3))
def test_a_platform_is_found_on_the_ground_round_it_and_keeps_its_identity(ground_m, stage_m, side, height, heading):
    solids = [solid(0.2, 0.1, (side, side, height), heading, base=stage_m), solid(0, 0, (5, 5, stage_m))]
    watcher = Watcher(ground_m)
    seen = [watcher.look(solids, (x, 0, stage_m + 1.5), frames=3) for x in (-0.3, 0.0, 0.3, 0.6)]
    assert {tuple(platform.id for platform in terrain.platforms) for terrain in seen} == {(0,)}
    assert seen[-1].platforms[0].top.middle == pytest.approx((0.2, 0.1, ground_m + stage_m + height), abs=0.02)
    assert seen[-1].ground_m == pytest.approx(ground_m + stage_m, abs=0.02)


def test_neither_a_ramp_nor_a_table_that_carries_a_platform_is_one():
    assert not Watcher().look([furniture.ramp(np.zeros(2), 0.6, 0.6, 0, 10, base=0.1)], (0, 0, 1.4)).platforms
    solids = [solid(0, 0, (0.4, 0.4, 0.1), base=0.7), *furniture.table(np.zeros(2), (1.0, 0.9, 0.7), 0)]
    (platform,) = Watcher().look(solids, (0, 0, 1.9)).platforms
    assert platform.top.middle[2] == pytest.approx(0.8, abs=0.02)


def test_real_posed_frames_show_one_cabinet_and_no_phantom(data):
    """Sturm et al.'s fr3/cabinet. The camera is put where the front one is on a drone."""
    folder, lens = data / "depth_with_poses", Intrinsics(535.4, 539.2, 320.1, 247.6)
    perception, found = Perception(DEFAULT_RIG), []
    for row, path in zip(np.loadtxt(folder / "groundtruth.txt"), sorted((folder / "depth").iterdir()), strict=True):
        body = Rotation.from_quat(row[4:]) * Rotation.from_matrix(LOOKING_DOWN).inv()
        depth = (np.array(Image.open(path)) // 5).astype(np.uint16)
        frame = CameraFrame(row[0], depth, np.zeros((*depth.shape, 3), np.uint8), lens, lens)
        position = row[1:4] - body.apply(DEFAULT_RIG.cameras["front"].position_m)
        found += perception.update(Observation(row[0], position, STILL, body.as_quat(), STILL, frame)).platforms
    assert len(found) == 57 and {platform.id for platform in found} == {0}  # the first frame alone is not believed
    errors = np.array([platform.top.middle - (-1.523, 0.456, 0.561) for platform in found])
    assert np.hypot(*errors[:, :2].T).max() < 0.03 and np.abs(errors[:, 2]).max() < 0.02


def test_no_kernel_is_first_compiled_in_flight():
    """That would stall the base station for seconds. In a process of its own, since other tests compile kernels."""
    program = """
import sys
from numba.core.dispatcher import Dispatcher
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.evaluation.landings import fly
from basestation import Assistant

def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("basestation.")]
    kernels = {kernel for module in modules for kernel in vars(module).values() if isinstance(kernel, Dispatcher)}
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

assistants = [Assistant() for _ in range(5)]
ready = signatures()
fly([CONDITIONS["hazards"](7, index) for index in (1, 6, 9, 13, 21)], assistants)
assert ready and signatures() == ready, signatures() - ready
"""
    subprocess.run([sys.executable, "-c", program], check=True)
