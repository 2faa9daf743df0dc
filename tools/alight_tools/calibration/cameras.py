"""Finds each camera's mounting and delay: those with which the floor stays flat and a platform stays put."""

import math
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation, Slerp

from alight.camera import CameraFrame
from alight.errors import AlightError
from alight.geometry import Array, as_vector
from alight.link.frames import unpack
from alight.rig import LOOKING_DOWN, MAX_MASKS, CameraMount, Rig
from alight_tools.calibration.result import Calibration, prompt
from alight_tools.calibration.sighting import Sighting, masks_over, own_pixels, sight
from alight_tools.calibration.watch import tracked_ticks
from basestation.config import BaseStationConfig
from basestation.messages import Sample

_HELD_M, _FRAMES, _LEAST_SIGHTINGS, _LIFT_LIMIT_S = 0.6, 200, 25, 90.0
_POSITION, _ANGLES, _DELAY, _PLATFORM, _SCALE = slice(0, 3), slice(3, 6), 6, slice(7, 10), 10
_TILT_NOISE_RAD, _RANGE_NOISE_M, _PLATFORM_NOISE_M, _SCALE_NOISE = 0.004, 0.003, 0.006, 0.01
_WANTED = np.r_[[0.01] * 3, [math.radians(1)] * 3, 0.01]  # metres, radians and seconds
_NEEDLESS_MASK_SHARE = 0.01
_HOW = "Carry it 1 m over a platform on a clear floor. Sway and tilt it briskly, and turn it 90° each way."


def calibrate_cameras(config_path: Path, seconds: float) -> Calibration:
    config = BaseStationConfig.load(config_path)
    samples: dict[float, Sample] = {}
    frames: dict[str, list[CameraFrame]] = {name: [] for name in config.rig.cameras}
    prompt(f"Lift the drone. {_HOW}")
    asked_at = lifted_at = math.inf
    with closing(tracked_ticks(config)) as ticks:
        for tick in ticks:
            asked_at, held = min(asked_at, tick.time), tick.samples[-1].position[2] > _HELD_M
            lifted_at = min(lifted_at, tick.time) if held else lifted_at
            if tick.time - lifted_at > seconds:
                break
            if lifted_at == math.inf and tick.time - asked_at > _LIFT_LIMIT_S:
                raise AlightError(f"The drone never rose {_HELD_M} m. If it did, run `alight calibrate axes` first.")
            samples |= {sample.time: sample for sample in tick.samples}
            for name, packed in tick.frames.items():
                kept = frames.setdefault(name, [])
                due = held and (not kept or packed.time - kept[-1].time > seconds / _FRAMES)
                if due and (frame := unpack(packed)):
                    kept.append(frame.decimated())
    prompt("Set it down.")
    return solve(config.rig, [samples[time] for time in sorted(samples)], frames)


def solve(rig: Rig, samples: Sequence[Sample], frames: dict[str, list[CameraFrame]]) -> Calibration:
    result, found, rng = Calibration(), dict[str, CameraMount](), np.random.default_rng(0)
    own: dict[str, Array] = {}
    for side, pictures in frames.items():
        if len(pictures) < _LEAST_SIGHTINGS:
            result.problems.append(
                f"Only {len(pictures)} frames came from the {side} camera. `alight doctor` says why."
            )
            continue
        own[side] = own_pixels(pictures)
        sightings = [each for frame in pictures if (each := sight(frame, own[side], rng))]
        sightings = [each for each in sightings if samples[0].time + 0.2 < each.time < samples[-1].time - 0.2]
        if (seen := sum(np.isfinite(each.platform[0]) for each in sightings)) < _LEAST_SIGHTINGS:
            result.problems.append(
                f"The {side} camera saw a whole platform {seen} times (least {_LEAST_SIGHTINGS}). {_HOW}"
            )
        elif len(masks := tuple(masks_over(own[side]))) > MAX_MASKS:
            result.problems.append(
                f"The {side} camera sees the drone in {len(masks)} places. Mount it clear of cables."
            )
        elif (x := _fit(samples, sightings)) is None:
            result.problems.append(
                f"The {side} camera's views do not fix its mounting. Check `alight calibrate axes`, and repeat. {_HOW}"
            )
        else:
            position, angles = as_vector(x[_POSITION].round(3) + 0), as_vector(np.degrees(x[_ANGLES]).round(1) + 0)
            found[side] = CameraMount(
                position_m=position, rotation_deg=angles, delay_s=round(x[_DELAY], 3) + 0, masks=masks
            )
    if {"front", "back"} <= found.keys() and found["front"].position_m[0] < found["back"].position_m[0]:
        result.problems.append(
            "The front and back cameras are swapped. Exchange their serials in companion.toml, and repeat."
        )
        return result
    for side, mount in found.items():
        result.findings.append(
            f"The {side} camera is at {list(mount.position_m)} m, turned by {list(mount.rotation_deg)}°, and "
            f"{1000 * mount.delay_s:.0f} ms late." + " It sees part of the drone." * bool(mount.masks)
        )
        configured = rig.cameras[side]
        if _moved(mount, configured) or _masked_wrongly(own[side], mount, configured):
            result.settings.setdefault("rig", {"cameras": {}})["cameras"][side] = mount.model_dump(mode="json")
    return result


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

    def misfits(x: Array) -> Array:
        body = attitude_at(stamps - x[_DELAY])
        origins = position_at(stamps - x[_DELAY]) + body.apply(x[_POSITION])
        camera = body * Rotation.from_euler("xyz", x[_ANGLES]) * Rotation.from_matrix(LOOKING_DOWN)
        platform = origins[whole] + camera[whole].apply(middles[whole] * x[_SCALE]) - x[_PLATFORM]
        return np.r_[
            camera.apply(downs)[:, :2].ravel() / _TILT_NOISE_RAD,
            (origins[:, 2] - ranges * x[_SCALE]) / _RANGE_NOISE_M,
            platform.ravel() / _PLATFORM_NOISE_M,
            (x[_SCALE] - 1) / _SCALE_NOISE,
        ]

    bounds = np.array([[-np.inf], [np.inf]]).repeat(11, axis=1)
    bounds[:, _DELAY] = -0.1, 0.15
    below = np.median(position_at(stamps), axis=0) * (1, 1, 0)
    starts = [np.r_[0, 0, 0.15, 0, 0, yaw, 0, below, 1] for yaw in np.radians([0, 90, 180, -90])]
    fits = [
        least_squares(misfits, start, bounds=bounds, loss="soft_l1", x_scale="jac", max_nfev=40) for start in starts
    ]
    best = min(fits, key=lambda fit: fit.cost)
    scatter = 1.5 * np.median(np.abs(best.fun))
    doubts = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac + 1e-6 * np.eye(11)))) * max(scatter, 1)
    best.x[_ANGLES] = Rotation.from_euler("xyz", best.x[_ANGLES]).as_euler("xyz")
    return best.x if scatter < 3 and (2 * doubts[:7] < _WANTED).all() else None
