"""Finds each camera's mounting and delay: those with which the floor stays flat and a platform stays put."""

import math
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from scipy import ndimage
from scipy.interpolate import make_interp_spline
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation, Slerp

from alight.camera import CameraFrame
from alight.errors import AlightError
from alight.geometry import Array, as_vector
from alight.link.frames import unpack, unpack_all
from alight.rig import LOOKING_DOWN, MAX_MASKS, CameraMount, Rig
from alight_tools.calibration.result import Calibration, prompt
from alight_tools.calibration.sighting import Sighting, masks_over, own_pixels, sight
from alight_tools.calibration.watch import camera_ticks, tracked_ticks
from basestation.config import BaseStationConfig
from basestation.messages import Sample, Tick

_HELD_M, _FRAMES, _MIN_SIGHTINGS, _LIFT_LIMIT_S = 0.6, 200, 25, 90.0
_POSITION, _ANGLES, _DELAY, _PLATFORM, _SCALE = slice(0, 3), slice(3, 6), 6, slice(7, 10), 10
_TILT_NOISE_RAD, _RANGE_NOISE_M, _PLATFORM_NOISE_M, _SCALE_NOISE = 0.004, 0.003, 0.006, 0.01
_WANTED = np.r_[[0.01] * 3, [math.radians(1)] * 3, 0.01]  # metres, radians and seconds
_SAME_PLATFORM_M = 0.5
_NEEDLESS_MASK_SHARE, _MAX_OWN_SHARE = 0.01, 0.6
_OPPOSITES = ("front", "back"), ("left", "right")  # names that say where a camera is, along x and along y
_HOW = "Carry it 1 m over a platform on a clear floor. Sway and tilt it briskly, and turn it 90° each way."


def calibrate_cameras(config_path: Path, seconds: float) -> Calibration:
    config = BaseStationConfig.load(config_path)
    samples: dict[float, Sample] = {}
    frames: dict[str, list[CameraFrame]] = {name: [] for name in config.rig.cameras}
    prompt(f"Lift the drone. {_HOW}")
    asked_at = lifted_at = math.inf
    with closing(camera_ticks(config) if config.own_estimate else tracked_ticks(config)) as ticks:
        for tick in ticks:
            asked_at = min(asked_at, tick.time)
            held = _ground_is_far(tick) if config.own_estimate else tick.samples[-1].position[2] > _HELD_M
            lifted_at = min(lifted_at, tick.time) if held else lifted_at
            if tick.time - lifted_at > seconds:
                break
            if lifted_at == math.inf and tick.time - asked_at > _LIFT_LIMIT_S:
                remedy = "run `alight doctor`" if config.own_estimate else "run `alight calibrate axes` first"
                raise AlightError(f"The drone never rose {_HELD_M} m. If it did, {remedy}.")
            samples |= {sample.time: sample for sample in tick.samples}
            for name, packed in tick.frames.items():
                kept = frames[name]
                due = held and (not kept or packed.time - kept[-1].time > seconds / _FRAMES)
                if due and (frame := unpack(packed)):
                    kept.append(frame.decimated())
    prompt("Set it down.")
    return solve(config.rig, [samples[time] for time in sorted(samples)], frames)


def _ground_is_far(tick: Tick) -> bool:
    return any(np.median(frame.depth) > 1000 * _HELD_M for frame in unpack_all(tick.frames).values() if frame)


def solve(rig: Rig, samples: Sequence[Sample], frames: dict[str, list[CameraFrame]]) -> Calibration:
    """Without samples from motion capture, it finds only the masks."""
    result = Calibration()
    found: dict[str, CameraMount] = {}
    changed = {}
    for name, configured in rig.cameras.items():
        try:
            found[name], own = _calibrate_one(configured, samples, frames[name])
        except AlightError as problem:
            result.problems.append(f"The {name} camera {problem}")
            continue
        result.findings.append(f"The {name} camera {_in_words(found[name], measured=bool(samples))}")
        if _moved(found[name], configured) or _masked_wrongly(own, found[name], configured):
            changed[name] = found[name].model_dump(mode="json", exclude={"model"})
    for axis, (one, other) in enumerate(_OPPOSITES):
        if {one, other} <= found.keys() and found[one].position_m[axis] < found[other].position_m[axis]:
            result.problems.append(
                f"The {one} and {other} cameras are swapped. Exchange their serials in companion.toml, and repeat."
            )
    if changed and not result.problems:
        result.settings = {"rig": {"cameras": changed}}
    return result


def _calibrate_one(
    configured: CameraMount, samples: Sequence[Sample], frames: list[CameraFrame]
) -> tuple[CameraMount, Array]:
    """Its mount, and the pixels that show the drone. An error's text follows the camera's name."""
    if len(frames) < _MIN_SIGHTINGS:
        raise AlightError(f"sent only {len(frames)} frames. `alight doctor` says why.")
    baseline_m = configured.build.baseline_m
    own = own_pixels(frames, baseline_m)
    if own.mean() > _MAX_OWN_SHARE:
        raise AlightError(f"is blind in {own.mean():.0%} of its view. Clean it, and mount it clear of the drone.")
    if len(masks := tuple(masks_over(own))) > MAX_MASKS:
        raise AlightError(f"sees the drone in {len(masks)} places. Mount it clear of cables.")
    if not samples:
        return configured.model_copy(update={"masks": masks}), own

    rng = np.random.default_rng(0)
    sightings = [each for frame in frames if (each := sight(frame, own, baseline_m, rng))]
    sightings = [each for each in sightings if samples[0].time + 0.2 < each.time < samples[-1].time - 0.2]
    if (seen := sum(np.isfinite(each.platform[0]) for each in sightings)) < _MIN_SIGHTINGS:
        raise AlightError(f"saw a whole platform {seen} times, and needs {_MIN_SIGHTINGS}. {_HOW}")
    if (x := _fit(samples, sightings)) is None:
        raise AlightError(f"gave views that do not fix its mounting. Check `alight calibrate axes`, and repeat. {_HOW}")
    position = as_vector(x[_POSITION].round(3) + 0)  # adding 0 turns -0.0 into 0.0
    try:
        return CameraMount(
            position_m=position,
            rotation_deg=as_vector(np.degrees(x[_ANGLES]).round(1) + 0),
            delay_s=round(x[_DELAY], 3) + 0,
            model=configured.model,
            masks=masks,
        ), own
    except ValidationError as error:
        raise AlightError(f"seems to be off the drone, at {list(position)} m. Calibrate the axes again.") from error


def _in_words(mount: CameraMount, measured: bool) -> str:
    view = "sees part of the drone." if mount.masks else "sees nothing of the drone."
    if not measured:
        return f"{view} Without motion capture, measure its position and rotation by hand."
    place = f"is at {list(mount.position_m)} m, turned by {list(mount.rotation_deg)}°"
    return f"{place}, and {1000 * mount.delay_s:.0f} ms late. It {view}"


def _moved(found: CameraMount, configured: CameraMount) -> bool:
    turns = np.remainder(np.subtract(found.rotation_deg, configured.rotation_deg) + 180, 360) - 180
    gaps = np.r_[
        np.subtract(found.position_m, configured.position_m), np.radians(turns), found.delay_s - configured.delay_s
    ]
    return bool((np.abs(gaps) > 0.7 * _WANTED).any())


def _masked_wrongly(own: Array, found: CameraMount, configured: CameraMount) -> bool:
    """Whether the drone shows past the configured masks, or they hide much that it no longer covers."""
    clear, shown = np.ones((2, *own.shape), bool)
    found.blank(clear)
    configured.blank(shown)
    core = ndimage.binary_erosion(own, np.ones((3, 3)), border_value=1)  # half the margin may be used up
    return bool((core & shown).any() or (clear & ~shown).mean() > _NEEDLESS_MASK_SHARE)


def _fit(samples: Sequence[Sample], sightings: Sequence[Sighting]) -> Array | None:
    """None unless it both explains the views and is as sure as is wanted."""
    times = [sample.time for sample in samples]
    position_at = make_interp_spline(times, [sample.position for sample in samples], k=1)
    attitude_at = Slerp(times, Rotation.from_quat([sample.attitude for sample in samples]))
    stamps, downs, ranges, middles = map(np.array, zip(*sightings, strict=True))
    whole = np.isfinite(middles[:, 0])

    def placed(x: Array) -> tuple[Array, Rotation]:
        body = attitude_at(stamps - x[_DELAY])
        origins = position_at(stamps - x[_DELAY]) + body.apply(x[_POSITION])
        return origins, body * Rotation.from_euler("xyz", x[_ANGLES]) * Rotation.from_matrix(LOOKING_DOWN)

    def misfits(x: Array, used: Array) -> Array:
        origins, camera = placed(x)
        platform = origins[used] + camera[used].apply(middles[used] * x[_SCALE]) - x[_PLATFORM]
        return np.r_[
            camera.apply(downs)[:, :2].ravel() / _TILT_NOISE_RAD,
            (origins[:, 2] - ranges * x[_SCALE]) / _RANGE_NOISE_M,
            platform.ravel() / _PLATFORM_NOISE_M,
            (x[_SCALE] - 1) / _SCALE_NOISE,
        ]

    bounds = np.array([[-np.inf], [np.inf]]).repeat(11, axis=1)
    bounds[:, _DELAY] = -0.1, 0.15
    fit = partial(least_squares, misfits, bounds=bounds, loss="soft_l1", x_scale="jac", max_nfev=40)
    below = np.median(position_at(stamps), axis=0) * (1, 1, 0)
    starts = [np.r_[0, 0, 0.15, 0, 0, yaw, 0, below, 1] for yaw in np.radians([0, 90, 180, -90])]
    rough = min((fit(start, args=(whole,)) for start in starts), key=lambda each: each.cost).x

    # A tilted camera also sees other platforms. They spoil the position but not the angles, which tell them apart.
    rough[_POSITION] = starts[0][_POSITION]
    origins, camera = placed(rough)
    places = origins + camera.apply(middles)
    together = np.linalg.norm(places[:, None] - places, axis=2) < _SAME_PLATFORM_M
    most_seen = together[together.sum(axis=1).argmax()]
    rough[_PLATFORM] = places[most_seen].mean(axis=0)
    best = fit(rough, args=(most_seen,))
    scatter = 1.5 * np.median(np.abs(best.fun))
    doubts = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac + 1e-6 * np.eye(11)))) * max(scatter, 1)
    best.x[_ANGLES] = Rotation.from_euler("xyz", best.x[_ANGLES]).as_euler("xyz")
    return best.x if scatter < 3 and (2 * doubts[:7] < _WANTED).all() else None
