"""Carries out the base station's commands while they are fresh, and stops and lands the drone when they are not."""

import logging
import math
from typing import Protocol

from alight.every import Every
from alight.geometry import Vector
from alight.link.messages import GUIDED, STILL, AutopilotState, Command, Landed, Pose, Request

log = logging.getLogger(__name__)

STOP_AFTER_S = 0.24  # so that the stop is on the wire within 0.3 s
LAND_AFTER_S = 1.0  # without poses the autopilot drifts, and takes 8 s to notice
_POSE_LIFE_S = 0.15  # the longest that a pose is carried forward by its velocity
_SETPOINT_PERIOD_S = 0.03  # the slowest; each new command goes out at once
_RETRY_S = 0.3


class Autopilot(Protocol):
    def offer_pose(self, pose: Pose, pose_time: float, now: float) -> None: ...
    def fly(self, velocity: Vector, face_forward: bool = False) -> None: ...
    def arm(self) -> None: ...
    def disarm(self) -> None: ...
    def take_off(self, climb_m: float) -> None: ...
    def land(self) -> None: ...


class Watchdog:
    def __init__(self, autopilot: Autopilot, now: float) -> None:
        self.stopped = True  # after a start or a stop, nothing moves until the base station has asked for stillness
        self.stale = 0  # commands dropped
        self._autopilot = autopilot
        self._command = Command()
        self._pose: Pose | None = None
        self._started = now
        self._command_time = self._pose_time = self._setpoint_time = -math.inf
        self._may_arm = self._launching = False
        self._retry = Every(_RETRY_S)

    def accept(self, command: Command, made_at: float, now: float) -> None:
        """`made_at` is on this machine's clock. A command that waited in a queue is dropped."""
        if not (max(self._command_time, now - STOP_AFTER_S) < made_at < now + STOP_AFTER_S):
            self.stale += 1
            return
        self._command, self._command_time, self._setpoint_time = command, min(made_at, now), -math.inf
        if command.pose:
            self._pose, self._pose_time = command.pose, self._command_time
            self.stopped &= not (command.velocity == STILL and command.request is not Request.TAKE_OFF)

    def step(self, state: AutopilotState | None, now: float) -> None:
        if self._pose and now - self._pose_time < _POSE_LIFE_S:
            self._autopilot.offer_pose(self._pose, self._pose_time, now)
        # Poses ride in commands, so one timer covers a lost link, a dead base station and lost tracking.
        if not self.stopped and now - self._pose_time > STOP_AFTER_S:
            self.stopped, self._setpoint_time = True, -math.inf
            if state and state.armed:
                log.warning("no command with a pose for %.2f s: stopping", now - self._pose_time)
        if not state:
            self._may_arm = False
        elif not state.armed:
            self._on_the_ground(state, now)
        elif state.mode == GUIDED:
            self._in_control(state, now)
        else:
            self._may_arm = self._launching = False

    def _on_the_ground(self, state: AutopilotState, now: float) -> None:
        """Arm only for a request that began while this process watched the drone stand disarmed."""
        wanted = self._command.request is Request.TAKE_OFF
        self._may_arm = not self.stopped and (self._may_arm or not wanted)
        self._launching = wanted and self._may_arm and state.mode == GUIDED
        if self._launching and self._retry.due(now):
            self._autopilot.arm()

    def _in_control(self, state: AutopilotState, now: float) -> None:
        request, grounded = self._command.request, state.landed is Landed.ON_GROUND
        self._may_arm = False
        self._launching &= request is Request.TAKE_OFF and not self.stopped
        if self._launching:
            # Any setpoint, even zero, would cancel the take-off.
            if grounded and self._retry.due(now):
                self._autopilot.take_off(self._command.climb_m)
            return

        moving = not self.stopped and request in (Request.FLY, Request.SETTLE)
        if now - self._setpoint_time > _SETPOINT_PERIOD_S:
            self._setpoint_time = now
            velocity = self._command.velocity if moving else STILL
            self._autopilot.fly(velocity, face_forward=velocity != STILL and self._command.may_turn)
        if now - max(self._pose_time, self._started) > LAND_AFTER_S:
            if self._retry.due(now):
                log.warning("no command with a pose for over %.0f s: commanding LAND", LAND_AFTER_S)
                self._autopilot.land()
        elif moving and request is Request.SETTLE and grounded and self._retry.due(now):
            self._autopilot.disarm()
