"""Simulated depth, beside MuJoCo's of the same scene."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import numpy as np

from alight.camera import MIN_HEIGHT, MIN_WIDTH
from alight.rig import DEFAULT_RIG
from alight_tools.bench.row import Row, rates, twice
from alight_tools.sim import solids as s
from alight_tools.sim.arena import Arena, paper_arena
from alight_tools.sim.cameras import DEPTH_FIELD_DEG, Camera

_POSITION, _LEVEL = np.array([0.5, 0.6, 1.4]), np.array([0, 0, 0, 1.0])


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    arena, camera = paper_arena(rng), Camera(DEFAULT_RIG.mounts[0])
    jobs: list[Callable[[], object]] = [lambda: camera.capture_depth(arena, _POSITION, _LEVEL, rng)]
    with ExitStack() as stack:
        try:
            jobs.append(_mujoco(arena, stack))
            peer = "MuJoCo through EGL, without noise"
        except Exception as error:  # its OpenGL fails in many ways
            peer = f"MuJoCo is missing or cannot render ({error}); install the bench extra and libegl1"
        ours, *theirs = rates(jobs, seconds=4)
    yield twice("Simulated depth, 141x80", ours, "frames/s", theirs[0] if theirs else None, peer)


def _mujoco(arena: Arena, stack: ExitStack) -> Callable[[], object]:
    os.environ.setdefault("MUJOCO_GL", "egl")
    import mujoco

    spec = mujoco.MjSpec()
    spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(7, 7, 20))
    for solid in arena.solids:
        half = solid[s.HALF_X], solid[s.HALF_Y], solid[s.HEIGHT] / 2
        heading = np.arctan2(solid[s.SIN], solid[s.COS]) / 2
        turn = np.cos(heading), 0, 0, np.sin(heading)
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, size=half, pos=(solid[s.X], solid[s.Y], half[2]), quat=turn
        )
    spec.worldbody.add_camera(pos=_POSITION + DEFAULT_RIG.mounts[0].position_m, fovy=DEPTH_FIELD_DEG[1])
    model = spec.compile()
    mujoco.mj_forward(model, state := mujoco.MjData(model))
    renderer = stack.enter_context(mujoco.Renderer(model, MIN_HEIGHT, MIN_WIDTH))
    renderer.enable_depth_rendering()
    return lambda: renderer.update_scene(state, 0) or renderer.render()
