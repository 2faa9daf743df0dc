"""Finds faults. What is done about each is in faults.py."""

import math
from collections.abc import Iterator

import numpy as np

from alight.link.messages import GUIDED, AutopilotState, Upset
from basestation.assistant.frame_synchronizer import FRAME_LIFE_S
from basestation.mocap.filter import LONGEST_GAP_S
from basestation.pose_source import ESTIMATE_LIFE_S
from basestation.supervisor.faults import Fault, Finding
from basestation.supervisor.fence import Fence
from basestation.supervisor.preflight import MIN_FREE_MB, check_aircraft, check_installation
from basestation.supervisor.situation import LINK_LIMIT_S, Situation

_CONTROLS_GONE_S = 5
_BATTERY_LOW, _BATTERY_EMPTY = 25, 12
_AGREEMENT_M = {False: 0.15, True: 0.5}  # disarmed and armed; in flight the autopilot's report lags
_LINK_GAP_S = 0.1  # the drone reports several times in this
_UPSETS: dict[Upset, Fault] = {
    "reset": Fault.ESTIMATE_RESET,
    "gps_jump": Fault.GPS_JUMP,
    "gps_glitch": Fault.GPS_GLITCH,
    "ground_step": Fault.GROUND_STEP,
}
_DRIFT_SLACK_M = 0.1


def detect(situation: Situation, fence: Fence) -> Iterator[Finding]:
    yield from _controls(situation)
    if situation.telemetry and situation.sources_differ:
        needed = 'cannot be "none"' if situation.own_estimate else 'must be "none"'
        yield Fault.SOURCES_DIFFER, (situation.telemetry.position_source, f"mocap.system {needed}")
    else:
        yield from _own_estimate(situation, fence) if situation.own_estimate else _tracking(situation)
    if situation.pose and (room := fence.room(np.array(situation.pose.position))) < 0:
        yield Fault.OUTSIDE_FENCE, (-room,)
    if situation.recording_problem:
        yield Fault.RECORDING, (situation.recording_problem,)
    if situation.vitals and (free := situation.vitals.free_mb) is not None and free < MIN_FREE_MB:
        yield Fault.DISK_LOW, (free, MIN_FREE_MB)
    if not situation.armed:
        yield from check_installation(situation)
    if situation.cockpit_stalled:
        yield Fault.COCKPIT, ()
    alone_s = max(situation.silence_s("telemetry"), situation.silence_s("pose"))
    if situation.armed and situation.guided and alone_s > situation.source.alone_s:
        yield Fault.LANDING_ALONE, (situation.source.alone_s,)
    limit_s = _LINK_GAP_S if situation.own_estimate and not situation.pose else LINK_LIMIT_S
    if not situation.telemetry or situation.silent("telemetry", limit_s):
        shown_limit_s = ESTIMATE_LIFE_S if situation.own_estimate else LINK_LIMIT_S
        silence = situation.silence_s("telemetry"), shown_limit_s
        yield (Fault.LINK_LOST, silence) if situation.armed else (Fault.DRONE_OFF, ())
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


def _tracking(situation: Situation) -> Iterator[Finding]:
    if not situation.pose:
        yield Fault.POSE_LOST, (situation.silence_s("pose"), LONGEST_GAP_S)
        if situation.vitals and situation.vitals.tracking_problem:
            yield Fault.TRACKING_SYSTEM, (situation.vitals.tracking_problem,)


def _own_estimate(situation: Situation, fence: Fence) -> Iterator[Finding]:
    if situation.arena_losses:
        yield Fault.ARENA_LOST, ()
    if not (situation.telemetry and (state := situation.telemetry.autopilot)):
        return
    if not situation.pose and not situation.silent("telemetry", _LINK_GAP_S):
        lost_flow = situation.by_flow and state.armed and state.estimator_healthy is False
        yield Fault.FLOW_LOST if lost_flow else Fault.NO_ESTIMATE, ()
    if situation.pose and state.estimate:
        yield from ((_UPSETS[upset], ()) for upset in state.estimate.upsets)
        room_m = fence.room_beside(np.array(situation.pose.position))
        if state.armed and 0 <= room_m < fence.drift_m - _DRIFT_SLACK_M:
            yield Fault.DRIFT_AT_FENCE, (fence.drift_m, room_m)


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
    if situation.pose and state.position and not (situation.own_estimate or situation.sources_differ):
        apart, limit = math.dist(state.position, situation.pose.position), _AGREEMENT_M[state.armed]
        if apart > limit:
            yield Fault.POSITIONS_DIFFER, (apart, limit)
