"""What must hold before take-off. `alight doctor` shows these same findings."""

import math
import re
from collections.abc import Iterator

import numpy as np

from alight import __version__
from alight.geometry import tilt
from alight.link.messages import GUIDED, AutopilotState, Landed
from basestation.messages import TICK_S, Vitals
from basestation.mocap.filter import LONGEST_GAP_S, REFUSALS_KEPT_S
from basestation.supervisor.faults import Fault, Finding
from basestation.supervisor.fence import Fence
from basestation.supervisor.launch import MIN_CLIMB_M
from basestation.supervisor.situation import CENTRED_MPS, Situation
from basestation.supervisor.stillness import STILL_S

MIN_FREE_MB = 1000
MAX_STEP_S = TICK_S
OLDEST_FIRMWARE = (4, 5)
_MAX_ROUND_TRIP_S = 0.15  # with a tick at each end, the fence's 0.2 s
_MIN_POSE_HZ, _MIN_FRAME_HZ, _MIN_FILL = 25, 10, 0.3
_FLOOR_SLACK_M, _CARRIED_M = 0.05, 0.5
_MAX_TILT_DEG, _MAX_REFUSALS = 8, 2
_UNCONFIRMED = {"heading": Fault.HEADING_UNPROVEN, "fence": Fault.FENCE_UNCONFIRMED}


def check_installation(situation: Situation) -> Iterator[Finding]:
    if situation.telemetry and situation.telemetry.software != __version__:
        yield Fault.VERSIONS, (situation.telemetry.software, __version__)
    on_board = situation.telemetry.cameras if situation.telemetry else []
    if on_board and set(on_board) != set(situation.cameras):
        yield Fault.CAMERA_NAMES, (", ".join(on_board), ", ".join(situation.cameras))
    yield from ((_UNCONFIRMED[what], ()) for what in situation.unconfirmed)
    if situation.refused_poses > _MAX_REFUSALS:
        yield Fault.POSES_JUMP, (situation.refused_poses, REFUSALS_KEPT_S)
    if situation.rig_misfit:
        yield Fault.RIG, (situation.rig_misfit,)
    if situation.course_wait:
        yield Fault.COURSE, (situation.course_wait,)
    if situation.vitals:
        yield from _rates(situation.vitals)
    if situation.vitals and not situation.own_estimate:  # whose rate is a stream's, and whose floor is anywhere
        yield from _pose_rate(situation.vitals)
        yield from _floor(situation, situation.vitals)


def check_aircraft(situation: Situation, state: AutopilotState, fence: Fence) -> Iterator[Finding]:
    if state.firmware and tuple(map(int, re.findall(r"\d+", state.firmware))) < OLDEST_FIRMWARE:
        yield Fault.FIRMWARE, (state.firmware, *OLDEST_FIRMWARE)
    yield from ((Fault.UNSAFE_SETTING, (change,)) for change in state.unsafe_settings)
    reports = state.checks_pass, state.origin_set, state.position, state.estimator_healthy
    sensing = state.position_sensor_healthy or not situation.own_estimate
    if state.silent_streams:
        yield Fault.STREAMS, (state.silent_streams[0],)
    if not (all(reports) and sensing and state.landed is Landed.ON_GROUND):
        yield Fault.AUTOPILOT_NOT_READY, ()
    if state.checks_pass is not None and state.battery_percent is None:  # one message brings both
        yield Fault.BATTERY_UNKNOWN, ()
    if state.mode != GUIDED:
        yield Fault.NOT_GUIDED, (state.mode,)
    if situation.pose and (headroom := fence.highest_m - situation.pose.position[2]) < MIN_CLIMB_M:
        yield Fault.NO_HEADROOM, (headroom, MIN_CLIMB_M)
    yield from _stance(situation, state)
    if not situation.centred:
        yield Fault.STICKS, (np.abs(situation.stick).max(), CENTRED_MPS)


def _stance(situation: Situation, state: AutopilotState) -> Iterator[Finding]:
    """Either of the tracking and the autopilot's own sensors may show a tilt."""
    if not situation.pose:
        return
    felt = math.hypot(*state.attitude[:2]) if state.attitude else 0.0
    if (tilt_deg := math.degrees(max(tilt(situation.pose.attitude), felt))) > _MAX_TILT_DEG:
        yield Fault.TILTED, (tilt_deg, _MAX_TILT_DEG)
    if not situation.stillness.check():
        yield Fault.MOVING, (STILL_S,)


def _rates(vitals: Vitals) -> Iterator[Finding]:
    if (vitals.round_trip_s or 0) > _MAX_ROUND_TRIP_S:
        yield Fault.LINK_SLOW, (vitals.round_trip_s, _MAX_ROUND_TRIP_S)
    if (vitals.step_s or 0) > MAX_STEP_S:
        yield Fault.MACHINE_SLOW, (1000 * (vitals.step_s or 0), 1000 * MAX_STEP_S)
    if vitals.cameras and (best := max(camera.rate_hz for camera in vitals.cameras.values())) < _MIN_FRAME_HZ:
        yield Fault.FRAMES_SPARSE, (best, _MIN_FRAME_HZ)


def _pose_rate(vitals: Vitals) -> Iterator[Finding]:
    if vitals.pose_gap_s is not None and (vitals.pose_rate_hz < _MIN_POSE_HZ or vitals.pose_gap_s > LONGEST_GAP_S):
        yield Fault.POSE_SPARSE, (vitals.pose_rate_hz, _MIN_POSE_HZ, vitals.pose_gap_s, LONGEST_GAP_S)


def _floor(situation: Situation, vitals: Vitals) -> Iterator[Finding]:
    """A standing drone may be on a platform, and too near it to range. Only one held in the air shows the floor."""
    if not (pose := situation.pose):
        return
    if pose.position[2] < -_FLOOR_SLACK_M:
        yield Fault.FLOOR_HEIGHT, ("The feet are", pose.position[2], _FLOOR_SLACK_M)
    for name, camera in vitals.cameras.items():
        ground_m = camera.ground_m
        if pose.position[2] - (ground_m or 0) > _CARRIED_M and np.abs(pose.velocity).max() < 0.1:
            if ground_m is not None and abs(ground_m) > _FLOOR_SLACK_M:
                yield Fault.FLOOR_HEIGHT, (f"The {name} camera sees the floor", ground_m, _FLOOR_SLACK_M)
            if camera.fill < _MIN_FILL:
                yield Fault.DEPTH_FILL, (name, camera.fill, _MIN_FILL)
