"""Finds how the tracking system's frame, the autopilot's and the pilot's lie to each other, from a carried drone."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from alight.errors import AlightError
from alight.geometry import Array, Vector, wrap_angle
from alight_tools.calibration.result import Calibration, prompt
from alight_tools.calibration.watch import tracked_ticks
from basestation.config import BaseStationConfig
from basestation.confirmations import Confirmed
from basestation.mocap.config import Axis, MocapConfig, Placement, axes_matrix

_AXES: tuple[Axis, ...] = ("x", "y", "z", "-x", "-y", "-z")
_SCALES = (0.001, 0.01, 0.1, 1, 10, 100, 1000, 0.0254, 0.3048, 25.4, 304.8)  # inches and feet as metres or millimetres
_STILL_S, _STILL_SHARE, _STEP_LIMIT_S = 1.0, 0.04, 90.0
_TOLERANCES = {
    "scale": 0,
    "heading_deg": 0.7,
    "marker_heading_deg": 0.7,
    "marker_offset_m": 0.006,
}  # of a hand's placing


class Station(NamedTuple):
    """The tracked object, in the system's own frame and units."""

    time: float
    position: Array
    rotation: Rotation
    autopilot: Vector | None  # its roll, pitch and yaw


def _far(a: Station, b: Station) -> float:
    return math.dist(a.position, b.position)


def _turned_deg(a: Station, b: Station) -> float:
    return math.degrees((a.rotation.inv() * b.rotation).magnitude())


def _tilted_deg(done: list[Station], here: Station) -> float:
    up = (done[4].position - done[3].position) / _far(done[4], done[3])
    return math.degrees(math.acos(min(1, here.rotation.inv().apply(up) @ done[4].rotation.inv().apply(up))))


# Each is over when the drone is still, and this says that it has been done. The unit may be anything.
STEPS: tuple[tuple[str, Callable[[list[Station], Station], bool]], ...] = (
    ("Leave it there for a second.", lambda done, here: True),
    ("Carry it 1 m away from the pilot, and set it down facing the same way.", lambda done, here: True),
    (
        "Set it down 1 m to the pilot's left of where it began, facing the same way.",
        lambda done, here: min(_far(done[0], here), _far(done[1], here)) > _far(*done) / 2,
    ),
    ("Turn it to face the pilot, on that same spot.", lambda done, here: _turned_deg(done[2], here) > 120),
    ("Lift it about 1 m, and hold it level and still.", lambda done, here: _far(done[3], here) > _far(*done[:2]) / 2),
    ("Dip its nose by about 30°, and hold it there.", lambda done, here: _tilted_deg(done, here) > 15),
)


def calibrate_axes(config_path: Path) -> Calibration:
    config = BaseStationConfig.load(config_path)
    if config.own_estimate:
        return Calibration(['With mocap.system = "none" there are no axes to find. Each take-off sets them.'])
    placement = Placement(config.mocap)
    prompt("Stand the drone on the floor, not on a platform, with its nose straight away from the pilot. Press Enter.")
    sys.stdin.readline()
    with closing(tracked_ticks(config)) as ticks:
        moments = (
            Station(tick.time, *placement.raw(tick.samples[-1]), state.attitude if state else None)
            for tick in ticks
            for state in [tick.telemetry.autopilot if tick.telemetry else None]
        )
        result = solve(config.mocap, list(follow(moments)))
    mended = MocapConfig(**config.mocap.model_dump() | result.settings.get("mocap", {}))
    if (code := Confirmed.of(mended, config.fence).heading) != config.confirmed.heading:
        result.findings.append("The autopilot felt the same dip as the tracking saw, which proves the heading.")
        result.settings["confirmed"] = {"heading": code}
    return result


def follow(moments: Iterable[Station]) -> Iterator[Station]:
    """Prompts for each step, and yields where the drone came to rest."""
    moments, done, noise = iter(moments), list[Station](), 0.0
    for number, (words, is_done) in enumerate(STEPS, 1):
        prompt(f"{number} of {len(STEPS)}: {words}")
        window, began = deque[Station](), math.inf
        for here in moments:
            window.append(here)
            if here.time - (began := min(began, here.time)) > _STEP_LIMIT_S:
                raise AlightError(
                    f"Step {number} was not seen in {_STEP_LIMIT_S:.0f} s. Start again, and pause after each."
                )
            if here.time - window[0].time < _STILL_S:
                continue
            positions, first = np.array([moment.position for moment in window]), window.popleft()
            wobble = float(np.linalg.norm(positions.std(axis=0)))
            metre = _far(done[0], done[1] if number > 2 else here) if done else math.inf
            still = metre > 300 * noise and 3 * wobble < _STILL_SHARE * metre and _turned_deg(first, here) < 3
            if still and is_done(done, here):
                noise = noise or wobble
                done.append(here._replace(position=positions.mean(axis=0)))
                yield done[-1]
                break


def solve(config: MocapConfig, stations: list[Station]) -> Calibration:
    start, away, left, about, lifted, dipped = stations
    moves = np.array([away.position - start.position, left.position - start.position, lifted.position - about.position])
    lengths = np.linalg.norm(moves, axis=1)
    scale = min(_SCALES, key=lambda each: abs(math.log(each * lengths[:2].mean())))
    if np.abs(scale * lengths[:2] - 1).max() > 0.25:
        seen = " and ".join(f"{length * config.scale:.3g} m" for length in lengths[:2])
        return Calibration(problems=[f"The two carries of 1 m were tracked as {seen}. Mark them with tape and repeat."])
    if (handedness := np.linalg.det(moves / lengths[:, None])) < 0.8:
        wrong = "make a mirror image" if handedness < -0.8 else "are not at right angles"
        return Calibration(
            problems=[f"Away, left and up {wrong}. Repeat; left is the pilot's. If so again, check the system's axes."]
        )

    if max(_turned_deg(start, away), _turned_deg(start, left)) > 6:
        return Calibration(
            problems=["It faced different ways at its first three places. Keep its nose away, and repeat."]
        )

    def nearest(direction: Array) -> Axis:
        return _AXES[int(np.argmax(np.r_[direction, -direction]))]

    up = axes_matrix([nearest(moves[2])])[0]
    if np.abs(moves[:2] @ up).max() * scale > 0.04:
        return Calibration(
            problems=["Its first three places were at different heights. Use the bare floor, and repeat."]
        )
    forward = nearest(moves[0] - up * (up @ moves[0]))
    axes = forward, nearest(np.cross(up, axes_matrix([forward])[0])), nearest(up)
    (ax, ay, _), (lx, ly, _) = moves[:2] @ axes_matrix(axes).T
    heading = math.degrees(math.atan2(ay - lx, ax + ly))
    found = config.model_copy(
        update={
            "axes": axes,
            "scale": scale,
            "heading_deg": round(heading, 1) * (abs(heading) > _TOLERANCES["heading_deg"]),
        }
        | {"marker_heading_deg": 0.0, "marker_offset_m": (0.0, 0.0, 0.0)}
    )

    def placed(station: Station) -> tuple[Array, Rotation]:
        sample = Placement(found).sample(0, tuple(station.position), tuple(station.rotation.as_quat()))
        return np.array(sample.position), Rotation.from_quat(sample.attitude)

    roll, pitch, yaw = (
        Rotation.concatenate([placed(each)[1] for each in stations[:3]]).mean().as_euler("xyz", degrees=True)
    )
    if math.hypot(roll, pitch) > 4:
        remedy = "Define it again in the tracking system, with the drone standing level."
        return Calibration(problems=[f"The object is tilted by {math.hypot(roll, pitch):.0f}° on the floor. {remedy}"])
    found = found.model_copy(update={"marker_heading_deg": round(-yaw, 1)})
    (before, facing), (after, faced) = placed(left), placed(about)
    offset = np.linalg.solve((faced.as_matrix() - facing.as_matrix())[:2, :2], (after - before)[:2])
    found = found.model_copy(
        update={"marker_offset_m": tuple(np.append(offset, placed(start)[0][2]).round(3).tolist())}
    )

    result = _differences(config, found)
    x, y, _ = placed(start)[0]
    result.findings.append(
        f"It began {x:.2f} m beyond the fence's origin and {y:.2f} m left of it; if not, correct mocap.origin_m."
    )
    if not -0.02 < found.marker_offset_m[2] < 0.6:
        height = found.marker_offset_m[2]
        result.problems.append(
            f"Its markers stood {height:.2f} m over the origin. Put mocap.origin_m on the floor, and repeat."
        )
    result.problems += _compare_tilts((placed(lifted)[1].inv() * placed(dipped)[1]).as_rotvec(), lifted, dipped)
    return result


def _differences(config: MocapConfig, found: MocapConfig) -> Calibration:
    words = {
        "axes": "The axes are swapped: away, left and up are {}.",
        "scale": "The units are wrong: distances must be multiplied by {}.",
        "heading_deg": "The pilot looks {}° left of the system's axis.",
        "marker_heading_deg": "The object was defined with the nose {}° left of away.",
        "marker_offset_m": "The markers are {} m from midway between the feet: forward, left, up.",
    }
    changes: dict[str, Any] = {}
    for name in words:
        was, now = getattr(config, name), getattr(found, name)
        gap = was != now if name == "axes" else np.abs(np.subtract(was, now)).max()
        if (abs(math.remainder(gap, 360)) if name.endswith("_deg") else gap) > _TOLERANCES.get(name, 0):
            changes[name] = list(now) if isinstance(now, tuple) else now
    findings = [words[name].format(value) for name, value in changes.items()]
    return Calibration(findings, settings={"mocap": changes} if changes else {})


def _compare_tilts(tracked: Array, level: Station, dipped: Station) -> list[str]:
    """The autopilot takes its heading from the tracking, so only a tilt can show how it is mounted."""
    if abs(math.atan2(-tracked[0], tracked[1])) > math.radians(35):
        return ["What dipped was not the end that pointed away in step 1. Decide which is the nose, and repeat."]
    if not (level.autopilot and dipped.autopilot):
        return ["The autopilot was silent, so its mounting is unchecked. Power it, and repeat."]
    roll, pitch, _ = np.subtract(dipped.autopilot, level.autopilot)
    turned = math.degrees(wrap_angle(math.atan2(tracked[1], tracked[0]) - math.atan2(pitch, roll)))
    if math.hypot(roll, pitch) < np.linalg.norm(tracked[:2]) / 2:
        return ["The autopilot did not feel the dip. Check that mocap.object is this drone."]
    if abs(turned) > 25:
        side = "left" if turned > 0 else "right"
        return [
            f"The autopilot points {abs(turned):.0f}° {side} of the nose. Correct its AHRS_ORIENTATION, and repeat."
        ]
    return []
