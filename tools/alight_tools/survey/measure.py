"""Finds the platforms that a flight passed over, with the assistant's own world map."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from alight.errors import AlightError
from alight.every import Every
from alight.geometry import Array, planar_norm
from alight.link.frames import unpack_all
from alight.link.messages import PackedFrame
from basestation.assistant.mapping.cells import CELL_M
from basestation.assistant.mapping.surfaces import RAISED_M, Surface
from basestation.assistant.mapping.window import Window
from basestation.assistant.observation import Observation
from basestation.assistant.perception import Perception
from basestation.course.plan import Platform
from basestation.recording.reader import Recording

_FRAME_PERIOD_S, _LOOK_PERIOD_S = 0.09, 0.25
_MAX_OFFSET_M, _MIN_CLEARANCE_M = 0.6, 0.5  # of the drone from a platform, so that all of it is well in view
_SAME_PLATFORM_M = 0.2
_MIN_LOOKS = 3
_MIN_ROUND_SHARE = 0.955  # of a top, within a disc of its area; for a square that share is 0.91
_EDGE_BLUR_M = 0.02  # a cell that an edge crosses counts as part of the top, which makes it this much wider
_SAME_ROW_M = 0.3
_HEADINGS_RAD = np.radians(np.arange(-45, 45))


class _Look(NamedTuple):
    """One sight of a platform's top."""

    middle: Array  # x, y and height
    cells: Array  # (n, 2), from the middle


def measure_platforms(recording: Recording) -> list[Platform]:
    """Numbered from 1, the nearest to the pilot first and from their left to their right."""
    if recording.config.own_estimate:
        raise AlightError(
            f"{recording.path} was flown without motion capture, so its positions drift and begin again at each "
            "take-off. Survey a flight that was tracked."
        )
    groups: list[list[_Look]] = []
    for look in _looks(recording):
        near = (group for group in groups if math.dist(group[-1].middle, look.middle) < _SAME_PLATFORM_M)
        if group := next(near, None):
            group.append(look)
        else:
            groups.append([look])
    platforms = [_fit(group) for group in groups if len(group) >= _MIN_LOOKS]
    if not platforms:
        raise AlightError(
            f"{recording.path} shows no platform. Fly slowly over each one, about 1 m above it, and try again."
        )
    return [platform.model_copy(update={"name": str(n)}) for n, platform in enumerate(_in_rows(platforms), 1)]


def _looks(recording: Recording) -> Iterator[_Look]:
    perception = Perception(recording.config.rig)
    frames: dict[str, PackedFrame] = {}
    map_timer, look_timer = Every(_FRAME_PERIOD_S), Every(_LOOK_PERIOD_S)
    for tick, output in recording.steps():
        frames.update(tick.frames)
        if not (output.armed and (pose := output.pose)):
            continue
        fresh = {}
        if frames and map_timer.due(tick.time):
            fresh, frames = unpack_all(frames), {}
        observation = Observation.at_pose(tick.time, pose, np.zeros(3), fresh)
        if not fresh:
            perception.synchronizer.update(observation)  # every pose counts, to place the next frames
            continue
        terrain = perception.update(observation)
        for platform in terrain.platforms if look_timer.due(tick.time) else ():
            offset = pose.position - platform.top.middle
            in_view = planar_norm(offset) < _MAX_OFFSET_M and offset[2] > _MIN_CLEARANCE_M and not platform.top.cut_off
            if in_view and (look := _look_at(platform.top, terrain.window)):
                yield look


def _look_at(top: Surface, window: Window) -> _Look | None:
    labels, _ = ndimage.label(np.abs(window.heights - top.middle[2]) < RAISED_M)
    i, j = np.clip(np.round(window.cell(top.middle)).astype(int), 0, len(labels) - 1)
    if not labels[i, j]:  # something lies on its middle
        return None
    cells = window.corner + np.argwhere(ndimage.binary_fill_holes(labels == labels[i, j])) * CELL_M
    middle = cells.mean(axis=0)
    return _Look(np.append(middle, top.middle[2]), cells - middle)


def _fit(looks: list[_Look]) -> Platform:
    """Early looks miss a part, so only the larger half count."""
    looks = sorted(looks, key=lambda look: len(look.cells))[len(looks) // 2 :]
    x, y, height = np.median([look.middle for look in looks], axis=0)
    cells = looks[len(looks) // 2].cells
    turned = (cells[:, 0] + 1j * cells[:, 1]) * np.exp(-1j * _HEADINGS_RAD[:, None])
    # High moments are least along a rectangle's sides, and one stray cell moves them less than it does the extremes.
    best = int(np.argmin((turned.real**6).mean(axis=1) * (turned.imag**6).mean(axis=1)))
    sides = np.sqrt(12 * np.array([turned[best].real.var(), turned[best].imag.var()]) + CELL_M**2)
    area_m2 = len(cells) * CELL_M**2
    diameter = 2 * math.sqrt(area_m2 / math.pi)
    in_disc = np.mean(np.abs(turned[best]) < diameter / 2)
    is_round = in_disc > _MIN_ROUND_SHARE
    if is_round:
        sides = np.full(2, diameter)
    sides -= _EDGE_BLUR_M
    return Platform(
        name="?",
        position_m=(round(x, 2) + 0.0, round(y, 2) + 0.0),
        size_m=(round(sides[0], 2), round(sides[1], 2)),
        height_m=max(round(height, 2), 0.0),
        heading_deg=0.0 if is_round else round(math.degrees(_HEADINGS_RAD[best])),
        round=is_round,
    )


def _in_rows(platforms: list[Platform]) -> list[Platform]:
    rows: list[list[Platform]] = []
    for platform in sorted(platforms, key=lambda each: each.position_m[0]):
        if not rows or platform.position_m[0] - rows[-1][0].position_m[0] > _SAME_ROW_M:
            rows.append([])
        rows[-1].append(platform)
    return [platform for row in rows for platform in sorted(row, key=lambda each: -each.position_m[1])]
