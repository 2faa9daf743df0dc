"""Finds faults. What is done about each is in faults.py."""

import math
from collections.abc import Iterator

import numpy as np

from alight.link.messages import GUIDED, AutopilotState
from alight.refuge import RIDE_THROUGH_S
from basestation.assistant.senses import FRAME_LIFE_S
from basestation.mocap.filter import LONGEST_GAP_S
from basestation.supervisor.faults import Fault, Finding
from basestation.supervisor.fence import Fence
from basestation.supervisor.preflight import LEAST_FREE_MB, check_aircraft, check_installation
from basestation.supervisor.situation import LINK_LIMIT_S, Situation

_CONTROLS_GONE_S = 5
_BATTERY_LOW, _BATTERY_EMPTY = 25, 12
_AGREEMENT_M = {False: 0.15, True: 0.5}  # disarmed and armed; in flight the autopilot's report lags


def detect(situation: Situation, fence: Fence) -> Iterator[Finding]:
    yield from _controls(situation)
    yield from _tracking(situation, fence)
    if situation.recording_problem:
        yield Fault.RECORDING, (situation.recording_problem,)
    if situation.vitals and (free := situation.vitals.free_mb) is not None and free < LEAST_FREE_MB:
        yield Fault.DISK_LOW, (free, LEAST_FREE_MB)
    if not situation.armed:
        yield from check_installation(situation)
    if situation.cockpit_stalled:
        yield Fault.COCKPIT, ()
    alone_s = max(situation.silence_s("telemetry"), situation.silence_s("pose"))
    if situation.armed and situation.guided and alone_s > RIDE_THROUGH_S:
        yield Fault.LANDING_ALONE, (RIDE_THROUGH_S,)
    if not situation.telemetry or situation.silent("telemetry", LINK_LIMIT_S):
        yield (
            (Fault.LINK_LOST, (situation.silence_s("telemetry"), LINK_LIMIT_S))
            if situation.armed
            else (Fault.DRONE_OFF, ())
        )
        return
    yield from _cameras(situation, situation.telemetry.camera_problems)
    if situation.telemetry.stopped and situation.armed and situation.pose:
        yield Fault.WATCHDOG, ()
    if situation.telemetry.closing:
        yield Fault.COMPANION_CLOSING, ()
    if not (state := situation.telemetry.autopilot):
        yield Fault.AUTOPILOT_SILENT if situation.armed else Fault.AUTOPILOT_OFF, ()
        return
    yield from _autopilot(situation, state)
    if not situation.armed:
        yield from check_aircraft(situation, state, fence)


def _controls(situation: Situation) -> Iterator[Finding]:
    if situation.unmapped_device and not situation.armed:
        yield Fault.UNMAPPED, (situation.unmapped_device,)
    if situation.pad and situation.pad.unfocused:
        yield Fault.UNFOCUSED, ()
    if not situation.pad:
        yield Fault.CONTROLS_LOST, ()
        if situation.armed and situation.silence_s("pad") > _CONTROLS_GONE_S:
            yield Fault.CONTROLS_GONE, (situation.silence_s("pad"), _CONTROLS_GONE_S)


def _tracking(situation: Situation, fence: Fence) -> Iterator[Finding]:
    if not situation.pose:
        yield Fault.POSE_LOST, (situation.silence_s("pose"), LONGEST_GAP_S)
        if situation.vitals and situation.vitals.tracking_problem:
            yield Fault.TRACKING_SYSTEM, (situation.vitals.tracking_problem,)
    elif (room := fence.room(np.array(situation.pose.position))) < 0:
        yield Fault.OUTSIDE_FENCE, (-room,)


def _cameras(situation: Situation, problems: dict[str, str]) -> Iterator[Finding]:
    quiet = [name for name in situation.cameras if situation.silent(f"{name} camera", FRAME_LIFE_S)]
    silent = dict.fromkeys(quiet, "no frames come; check its cable")
    if len(silent) == len(situation.cameras):
        yield Fault.BLIND, ("; ".join(dict.fromkeys(problems.values())) or "no frames come",)
    else:
        yield from ((Fault.CAMERA, finding) for finding in (silent | problems).items())


def _autopilot(situation: Situation, state: AutopilotState) -> Iterator[Finding]:
    if state.warning:
        yield Fault.AUTOPILOT_SAYS, (state.warning,)
    if state.armed and state.estimator_healthy is False:
        yield Fault.ESTIMATOR, ()
    if state.radio_live is False:
        yield Fault.RADIO_OFF, ()
    if state.battery_percent is not None and state.battery_percent <= _BATTERY_LOW:
        empty = state.battery_percent <= _BATTERY_EMPTY
        yield (
            Fault.BATTERY_EMPTY if empty else Fault.BATTERY_LOW,
            (state.battery_percent, _BATTERY_EMPTY if empty else _BATTERY_LOW),
        )
    if state.motors_stopped:
        yield Fault.MOTORS_STOPPED, ()
    if state.throttle_centred is False and (state.mode == GUIDED or not state.armed):
        yield Fault.THROTTLE, (state.throttle,)
    if situation.pose and state.position:
        apart, limit = math.dist(state.position, situation.pose.position), _AGREEMENT_M[state.armed]
        if apart > limit:
            yield Fault.POSITIONS_DIFFER, (apart, limit)
