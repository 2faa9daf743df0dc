"""Fits the simulated vehicle's tracking of its setpoints to velocity steps that a real autopilot flew."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from alight.errors import AlightError
from alight.geometry import Array
from alight.parameter_names import in_older_names
from alight.rig import DEFAULT_RIG
from alight_tools.fitting.columns import read_columns
from alight_tools.output import markdown_table
from alight_tools.setup import parameter_files
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, STEP_S, Airframe, Response, Vehicles

COLUMNS = ("t_boot_s", "cmd_vn", "cmd_ve", "cmd_vd", "true_vn", "true_ve", "true_vd")
MAX_DURATION_S, _MAX_GAP_S, _MAX_SPEED_MPS, _MIN_STEP_MPS = 600.0, 0.2, 10.0, 0.1
_SHAPER = ("WPNAV_ACCEL", "WPNAV_ACCEL_Z", "PSC_JERK_XY", "PSC_JERK_Z")
_FITTED = ("delay_s", "lag_s", "velocity_gain", "position_gain")
_FIRST_GUESS = (0.15, 0.2, 2.0, 0.5)  # not the simulator's own constants, which the fit is to check
_LOWER, _UPPER = (0.0, 0.02, 0.0, 0.0), (0.6, 1.0, 8.0, 4.0)
_AXES = {"horizontal": slice(0, 2), "vertical": slice(2, 3)}
_ALTITUDE_M = 1e4  # out of reach of the floor


class Steps(NamedTuple):
    """One flight, a row for each STEP_S. The model is symmetric, so north, east and down serve as x, y and z."""

    commands: Array
    velocities: Array
    shaper: Response  # its accelerations and jerks are this flight's


def read_steps(path: Path, parameters_path: Path) -> Steps:
    """Up to the last command to stand still. What follows may be a landing, which the ground cuts short."""
    table = read_columns(path, COLUMNS)
    times, gaps = table[:, 0], np.diff(table[:, 0])
    if gaps.min() <= 0 or gaps.max() > _MAX_GAP_S or times[-1] - times[0] > MAX_DURATION_S:
        raise AlightError(
            f"In {path}, t_boot_s must rise by up to {_MAX_GAP_S} s a row, for at most {MAX_DURATION_S:.0f} s. "
            "Give one unbroken flight, in seconds."
        )
    if (fastest := np.abs(table[:, 1:]).max()) > _MAX_SPEED_MPS:
        raise AlightError(f"{path} holds a velocity of {fastest:g}, over {_MAX_SPEED_MPS:g}. Give them in m/s.")
    values = in_older_names(parameter_files.read(parameters_path).values)
    if missing := [name for name in _SHAPER if values.get(name, 0) <= 0]:
        raise AlightError(f"{parameters_path} gives no {missing[0]}. Save all of the autopilot's parameters to it.")
    across, up, *jerks = (values[name] for name in _SHAPER)
    if not len(still := np.flatnonzero(~table[:, 1:4].any(axis=1))):
        raise AlightError(f"In {path} the command is never zero. Fly steps, and stop after each.")
    grid = np.arange(times[0], times[still[-1]] + STEP_S / 2, STEP_S)
    rows = np.column_stack([np.interp(grid, times, column) for column in table.T[1:]])
    return Steps(rows[:, :3], rows[:, 3:], DEFAULT_RESPONSE.shaped((across / 100, up / 100), (jerks[0], jerks[1])))


def fit_vehicle(flights: Sequence[Steps]) -> tuple[dict[str, Any], str]:
    """Least squares on the velocity, over all flights at once. Returns the figures, and the same in words."""
    commands = np.vstack([flight.commands for flight in flights])
    for name, axes in _AXES.items():
        if np.ptp(commands[:, axes], axis=0).max() < _MIN_STEP_MPS:
            raise AlightError(f"No flight has a {name} step of {_MIN_STEP_MPS} m/s. Add one that has.")
    ours = np.array([[getattr(axis, name) for name in _FITTED] for axis in DEFAULT_RESPONSE])
    best = least_squares(
        lambda constants: _errors(flights, constants.reshape(2, -1)).ravel(),
        _FIRST_GUESS * 2,
        bounds=(_LOWER * 2, _UPPER * 2),
        x_scale=_FIRST_GUESS * 2,
        diff_step=0.02,  # the shaper is not smooth, so finer differences are noise
        ftol=1e-4,
    ).x.reshape(2, -1)
    figures: dict[str, Any] = {}
    for title, constants in (("fitted", best), ("simulator", ours)):
        errors = _errors(flights, constants)
        figures[title] = {
            name: dict(zip(_FITTED, own.tolist(), strict=True)) | {"rms_mps": _rms(errors[:, axes])}
            for (name, axes), own in zip(_AXES.items(), constants, strict=True)
        }
    rows = [
        [f"{axis} {key}", *(f"{figures[title][axis][key]:.3f}" for title in figures)]
        for axis in _AXES
        for key in (*_FITTED, "rms_mps")
    ]
    return figures, markdown_table(["", "Fitted", "In the simulator"], rows)


def simulate(flights: Sequence[Steps], constants: Array) -> list[Array]:
    """Each flight's velocities, given the four constants of each axis.

    The velocities are shifted in place of the simulator's delay, which has whole steps and so no gradient.
    """
    steps = np.arange(max(len(flight.commands) for flight in flights))
    commands, airframes = np.zeros((len(steps), len(flights), 3)), []
    for row, flight in enumerate(flights):
        commands[: len(flight.commands), row] = flight.commands
        undelayed = (
            axis._replace(**dict(zip(_FITTED, (0.0, *own[1:]), strict=True)))
            for axis, own in zip(flight.shaper, constants, strict=True)
        )
        airframes.append(Airframe(Response(*undelayed), gust_mps=0.0, ground_effect_mps=0.0))
    rooms = [solid(0, 0, (1, 1, 0))[None]] * len(flights)
    vehicles = Vehicles(airframes, rooms, DEFAULT_RIG, np.random.default_rng(0).spawn(len(flights)))
    vehicles.position[:, 2] = _ALTITUDE_M
    velocities = np.empty_like(commands)
    for step in steps:
        vehicles.step(commands[step])
        velocities[step] = vehicles.velocity
    for row, axis in np.ndindex(len(flights), 3):
        delay_s = constants[0 if axis < 2 else 1, 0]
        velocities[:, row, axis] = np.interp(steps - delay_s / STEP_S, steps, velocities[:, row, axis])
    return [velocities[: len(flight.commands), row] for row, flight in enumerate(flights)]


def _errors(flights: Sequence[Steps], constants: Array) -> Array:
    return np.vstack(simulate(flights, constants)) - np.vstack([flight.velocities for flight in flights])


def _rms(errors: Array) -> float:
    return float(np.sqrt(np.square(errors).sum(axis=1).mean()))
