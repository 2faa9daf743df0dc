"""Fits the vehicle model to a gentle flight, and reads from it how far the drone coasts from full speed."""

import itertools
from pathlib import Path

import numpy as np

from alight.errors import AlightError
from alight.geometry import Array
from alight.link.messages import Request
from alight.parameters import in_older_names
from alight.rig import DEFAULT_RIG, MAX_SPEED_MPS
from alight_tools.calibration.result import Calibration
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import DEFAULT_RESPONSE, STEP_S, Airframe, Response, Vehicles
from basestation.config import BaseStationConfig
from basestation.recording.reader import Recording
from basestation.stopping import MIN_COASTING_S

_DELAYS_S, _LAGS_S = (
    np.arange(-0.06, 0.5, STEP_S),
    (0.05, 0.09, 0.138, 0.2, 0.28, 0.4, 0.55),
)  # beyond SITL's; in place of it
_AIRBORNE_M, _LONGEST_S, _SETTLING_S = 0.4, 90.0, 1.5
_MIN_STIR_MPS, _MAX_MISFIT = 0.12, 0.3
_MARGIN_S = 0.15  # for a link that is slower on another day
_HOW = "Fly for 20 s at about 0.4 m/s, over 0.4 m up, starting and stopping sharply."


def calibrate_response(path: Path, config: Path) -> Calibration:
    commands, velocities, parameters = _longest_stretch(Recording(path))
    if (stir := np.linalg.norm(velocities[:, :2].std(axis=0))) < _MIN_STIR_MPS:
        return Calibration(problems=[f"Its speed varied by {stir:.2f} m/s (least {_MIN_STIR_MPS}). {_HOW}"])
    try:
        accelerations = parameters["WPNAV_ACCEL"] / 100, parameters["WPNAV_ACCEL_Z"] / 100
        shaped = DEFAULT_RESPONSE.shaped(accelerations, (parameters["PSC_JERK_XY"], parameters["PSC_JERK_Z"]))
    except KeyError as error:
        raise AlightError(f"{path} lacks the autopilot's {error}. Use a flight that began on the ground.") from error
    candidates = [
        Response(*(axis._replace(lag_s=lag) for axis in shaped.delayed(delay)))
        for delay, lag in itertools.product(_DELAYS_S.tolist(), _LAGS_S)
    ]
    errors = (_fly(candidates, commands) - velocities[:, None])[round(_SETTLING_S / STEP_S) :, :, :2]
    misfits = np.sqrt(np.square(errors).sum(axis=2).mean(axis=0))
    best = candidates[misfits.argmin()]
    if misfits.min() > _MAX_MISFIT * stir:
        remedy = "Check `alight calibrate axes` and the autopilot's tuning."
        return Calibration(problems=[f"No response fits: {misfits.min():.2f} m/s is left of {stir:.2f}. {remedy}"])

    # The limits on acceleration and jerk, which a gentle flight never meets, come from the autopilot's parameters.
    braking = _fly([best], np.repeat([(MAX_SPEED_MPS, 0, MAX_SPEED_MPS), (0, 0, 0)], 400, axis=0))[400:, 0]
    stopping_m = float((braking.cumsum(axis=0) * STEP_S).max())
    coasting_s = max(MIN_COASTING_S, round(stopping_m / MAX_SPEED_MPS + _MARGIN_S, 2))
    findings = [
        f"It answers after {best.horizontal.delay_s:.2f} s, with a lag of {best.horizontal.lag_s:.2f} s.",
        f"That explains the flight to within {misfits.min():.3f} m/s.",
        f"From {MAX_SPEED_MPS} m/s it would stop in {stopping_m:.2f} m.",
    ]
    if config.exists() and 0 <= BaseStationConfig.load(config).fence.coasting_s - coasting_s < _MARGIN_S:
        return Calibration(findings)
    return Calibration(findings, settings={"fence": {"coasting_s": coasting_s}})


def _longest_stretch(recording: Recording) -> tuple[Array, Array, dict[str, float]]:
    """Of free flight under Alight's setpoints, on an even clock; and the autopilot's parameters."""
    stretches: list[list[tuple[float, ...]]] = [[]]
    parameters: dict[str, float] = {}
    for tick, output in recording.steps():
        if tick.telemetry and tick.telemetry.autopilot:
            parameters |= tick.telemetry.autopilot.parameters
        command = output.command
        if command.request is Request.FLY and output.pose and output.pose.position[2] > _AIRBORNE_M:
            stretches[-1].append((output.time, *command.velocity, *output.pose.velocity))
        elif stretches[-1]:
            stretches.append([])
    rows = np.array(max(stretches, key=len))
    if len(rows) * STEP_S < 2 * _SETTLING_S:
        raise AlightError(f"{recording.path} holds too little free flight. {_HOW}")
    clock = np.arange(rows[0, 0], min(rows[-1, 0], rows[0, 0] + _LONGEST_S), STEP_S)
    even = np.column_stack([np.interp(clock, rows[:, 0], column) for column in rows.T[1:]])
    return even[:-1, :3], even[1:, 3:], in_older_names(parameters)


def _fly(responses: list[Response], commands: Array) -> Array:
    """(steps, responses, 3) velocities, in still air."""
    count = len(responses)
    airframes, nothing = [Airframe(response, 0, 0) for response in responses], [solid(0, 0, (1, 1, 0))[None]] * count
    vehicles = Vehicles(airframes, nothing, DEFAULT_RIG, [np.random.default_rng(0)] * count)
    vehicles.position[:, 2] = 1000
    velocities = np.empty((len(commands), count, 3))
    for command, out in zip(commands, velocities, strict=True):
        vehicles.step(command)
        out[:] = vehicles.velocity
    return velocities
