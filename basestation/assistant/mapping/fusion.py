"""Takes a frame's points into the map: each cell's surface, and what rises above it."""

import math
from typing import Any

import numpy as np
from numba import njit

from alight.geometry import Array
from basestation.assistant.mapping.cells import (
    CELL_M,
    LASTING_DARK_VOTES,
    MAX_PEAK_VOTES,
    MAX_VOTES,
    NEVER,
    PEAK_M,
    REACH_CELLS,
    TRUSTED_PEAK_VOTES,
    TRUSTED_VOTES,
    UNBOUNDED,
    View,
    claim,
    locate,
    noise_at,
)

_SIDE = 2 * REACH_CELLS + 1
_SETTLED_SIGMA_M = 0.006  # it averages only as many frames as this needs, so that a change shows soon
_MIN_FRAMES, _MAX_FRAMES = 2, 12
_BAND_M, _FACE_BANDS = 0.05, 4  # points in this many neighbouring bands of height are a side, and no false depth
_WILD_SHARE = 0.15  # of the range
_OVERHANG_M = 0.25
_CHANGE_M = 0.03

# What one frame shows of one cell.
_TALLY = np.dtype(
    [
        ("bands", "u8"),  # a bit for each band of height, counted down from the camera
        ("index", "u4"),
        *[(name, "f4") for name in ("expected", "gate", "sigma", "low", "high")],
        *[(name, "f4") for name in ("agreeing", "agreeing_sum", "others", "others_sum")],
    ],
    align=True,
)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def fuse(cells: Array, points: Array, lift: float, view: View, rival_frames: int) -> float:
    """`rival_frames` in a row replace a height. Returns the share of trusted cells that got a wild depth."""
    wild = trusted = 0
    for tally in _tally(cells, points, lift, view):
        cell = cells[tally.index]
        if cell.votes >= TRUSTED_VOTES:
            trusted += 1
            too_far = _WILD_SHARE * (view.origin[2] - cell.height)
            wild += tally.others > tally.agreeing and cell.height - tally.others_sum / tally.others > too_far
        _update_surface(cell, tally, view.time, rival_frames)
        _update_peak(cell, tally, view.origin[2], rival_frames)
        cell.frame = view.number
        if cell.dark_votes < LASTING_DARK_VOTES:
            cell.dark_votes = 0
        elif cell.votes > TRUSTED_VOTES:  # a stray point at its edge does not remove a black thing
            cell.dark_votes, cell.departed_at = 0, view.time
    return 2 * wild / max(trusted, 1)  # only depths below the ground are surely false, and as many lie above it


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _tally(cells: Array, points: Array, lift: float, view: View) -> Array:
    f = np.float32
    slots, tallies, count = np.zeros(_SIDE * _SIDE, np.uint16), np.empty(min(len(points), _SIDE**2) + 1, _TALLY), 0
    eye_x, eye_y, eye_z = f(view.origin[0]), f(view.origin[1]), f(view.origin[2])
    axis_x, axis_y, axis_z = f(view.ahead[0]), f(view.ahead[1]), f(view.ahead[2])
    first_i, first_j = math.floor(eye_x / CELL_M) - REACH_CELLS, math.floor(eye_y / CELL_M) - REACH_CELLS
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2] + f(lift)
        i, j = math.floor(x * f(1 / CELL_M)), math.floor(y * f(1 / CELL_M))
        if (np.uint64(i - first_i) >= _SIDE) | (np.uint64(j - first_j) >= _SIDE):
            continue
        slot = np.uint64((i - first_i) * _SIDE + j - first_j)
        if slots[slot] == 0:
            count += 1
            slots[slot] = count
            index, lap = locate(i, j)
            cell, tally = cells[index], tallies[count]
            claim(cell, lap)
            # Judged by the range to what the map believes, so that a false near point is not taken for a precise one.
            tally.expected = cell.height if cell.votes else z
            depth = (x - eye_x) * axis_x + (y - eye_y) * axis_y + (tally.expected - eye_z) * axis_z
            tally.sigma = noise_at(depth, view.noise_at_1m)
            tally.gate = f(0.015**2) + f(7) * (tally.sigma * tally.sigma + f(1) / cell.weight) if cell.votes else f(0)
            tally.index = index
            tally.low = tally.high = z
            tally.bands = tally.agreeing = tally.agreeing_sum = tally.others = tally.others_sum = 0
        tally = tallies[slots[slot]]
        agrees = f((z - tally.expected) * (z - tally.expected) < tally.gate)
        tally.agreeing += agrees
        tally.agreeing_sum += agrees * z
        tally.others += f(1) - agrees
        tally.others_sum += (f(1) - agrees) * z
        tally.low, tally.high = min(tally.low, z), max(tally.high, z)
        tally.bands |= np.uint64(1) << np.uint64(min(max((eye_z - z) * f(1 / _BAND_M), f(0)), f(62)))
    return tallies[1 : count + 1]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _update_surface(cell: Any, tally: Any, time: float, rival_frames: int) -> None:
    """Each frame votes, so false depths are outvoted and a moved platform is soon believed."""
    weight = 1 / (tally.sigma * tally.sigma)
    if tally.agreeing >= tally.others:
        total = cell.weight + weight
        cell.height += (tally.agreeing_sum / tally.agreeing - cell.height) * weight / total
        frames = min(max(0.5 / (weight * _SETTLED_SIGMA_M**2), _MIN_FRAMES), _MAX_FRAMES)
        cell.weight = min(total, max(0.9 * cell.weight, frames * weight))
        cell.votes = min(cell.votes + 1, MAX_VOTES)
        cell.sigma, cell.rival_votes, cell.eclipsed = tally.sigma, 0, False
        return
    height = tally.others_sum / tally.others
    if cell.votes > rival_frames and cell.height - height > _OVERHANG_M and cell.peak_votes < TRUSTED_PEAK_VOTES:
        # Seeing the floor under a table does not remove the table. Only a ray through its top does.
        cell.peak = cell.foot = cell.solid_from = cell.height
        cell.peak_votes, cell.capped = TRUSTED_PEAK_VOTES, True
    if cell.rival_votes and (height - cell.rival) ** 2 < tally.gate:
        cell.rival_votes += 1
        cell.rival += (height - cell.rival) / cell.rival_votes
    else:
        cell.rival, cell.rival_votes = height, 1
    if cell.votes > 1 and cell.rival_votes < rival_frames:
        cell.votes -= 1
        return
    if cell.votes > TRUSTED_VOTES and abs(cell.rival - cell.height) > _CHANGE_M:
        cell.changed_at = time
    cell.height, cell.rival = cell.rival, cell.height
    cell.weight, cell.sigma = weight * cell.rival_votes, tally.sigma
    cell.votes, cell.rival_votes, cell.clear = cell.rival_votes, 0, UNBOUNDED


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _update_peak(cell: Any, tally: Any, camera_height: float, rival_frames: int) -> None:
    """A side that shows itself whole is believed at once, since a walking person is never twice in one cell."""
    hit, lowest = tally.high - 2 * tally.sigma, tally.low + 2 * tally.sigma
    if hit - min(cell.height, lowest) < PEAK_M + tally.sigma:
        cell.hit, cell.growth_votes = NEVER, 0
        return
    cell.hit = hit
    if cell.peak_votes and hit < cell.peak + PEAK_M / 2:
        cell.peak_votes = min(cell.peak_votes + (hit > cell.peak - PEAK_M), MAX_PEAK_VOTES)
        cell.growth_votes = 0
    else:
        if rival_frames > _MIN_FRAMES and abs(hit - cell.growth) > 2 * PEAK_M:
            cell.growth_votes = 0  # a noisy camera puts false depths under itself in most frames, at any height
        cell.growth = min(cell.growth, hit) if cell.growth_votes else hit
        cell.growth_votes += 1
    first, last = _highest_side(tally.bands, _FACE_BANDS + 2 * (rival_frames - 2))
    reached, solid_from = min(hit, camera_height - _BAND_M * first), camera_height - _BAND_M * last
    if cell.growth_votes > rival_frames:
        if cell.growth > reached + PEAK_M:
            reached = solid_from = cell.growth
        cell.growth_votes = 0
    if cell.peak_votes:
        cell.foot = min(cell.foot, lowest)
    if reached > (cell.peak if cell.peak_votes else lowest - PEAK_M):
        cell.capped = cell.capped and cell.peak_votes > 0 and reached < cell.peak + PEAK_M
        cell.foot = cell.foot if cell.peak_votes else lowest
        cell.solid_from = solid_from
        cell.peak, cell.peak_votes = reached, max(cell.peak_votes, TRUSTED_PEAK_VOTES)


@njit(cache=True, nogil=True)
def _highest_side(bands: np.uint64, min_bands: int) -> tuple[float, float]:
    """The first and last band of the highest side that fills this many; one empty band does not break it."""
    first = last = filled = 0
    for band in range(63):
        ahead = bands >> np.uint64(band)
        if ahead & np.uint64(1):
            first, last, filled = first if filled else band, band, filled + 1
        elif not ahead & np.uint64(2):
            if filled >= min_bands or not ahead:
                break
            filled = 0
    return (first, last) if filled >= min_bands else (UNBOUNDED, UNBOUNDED)
