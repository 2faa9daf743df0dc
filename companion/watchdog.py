"""Carries out the base station's commands while they are fresh, and stops and lands the drone when they are not.

It never changes the autopilot's mode, so it cannot overrule the safety pilot.
"""

import logging
import math
from enum import Enum, auto
from typing import Any, Protocol

from alight.every import Every
from alight.geometry import Vector
from alight.link.messages import (
    GUIDED,
    STILL,
    AutopilotState,
    Command,
    Estimate,
    Landed,
    Memory,
    Pose,
    PositionSource,
    Refuge,
    Request,
    Telemetry,
)
from alight.refuge import HOLD_ALONE_S, RIDE_THROUGH_S
from companion.lone_landing import LoneLanding

log = logging.getLogger(__name__)

STOP_AFTER_S = 0.24  # so that the stop is on the wire within 0.3 s
_POSE_LIFE_S = 0.07  # a velocity that is repeated for longer, while the drone accelerates, doubles the later drift
_SETPOINT_PERIOD_S = 0.03  # the slowest; each new command goes out at once
_AT_ONCE_S = 0.4
_RETRY_S, _DISARM_RETRY_S = 0.3, 0.1


class Autopilot(Protocol):
    """What the watchdog asks of the autopilot. Velocities are in the arena."""

    position_source: PositionSource
    min_setpoint_gap_s: float

    def offer_arena(self, last: Estimate | None) -> None: ...
    def offer_pose(self, pose: Pose, pose_time: float, now: float) -> None: ...
    def fly(self, velocity: Vector, face_forward: bool = False) -> None: ...
    def descend_level(self, speed_mps: float) -> None: ...
    def arm(self) -> None: ...
    def disarm(self) -> None: ...
    def take_off(self, climb_m: float) -> None: ...


class TakeOff(Enum):
    """It arms only for a request that began while this process watched the drone stand disarmed."""

    BARRED = auto()  # until the base station asks for something else
    ALLOWED = auto()
    ARMING = auto()
    LIFTING = auto()  # armed, and the autopilot flies its own take-off


class Watchdog:
    """The only part of Alight that commands the autopilot."""

    def __init__(self, autopilot: Autopilot, now: float) -> None:
        self.stopped = True  # after a start or a stop, nothing moves until the base station has asked for stillness
        self.stale = 0  # commands dropped
        self._autopilot = autopilot
        self._command = Command()
        self._pose: Pose | None = None
        self._started = self._pose_time = now
        self._located_at = now  # the last command from a base station that knew where the drone was
        self._alone_s = RIDE_THROUGH_S if autopilot.position_source == "mocap" else HOLD_ALONE_S
        self._arena_losses = 0  # of the arena in which the refuge was named
        self._command_time = self._setpoint_time = self._pose_expires = -math.inf
        self._sent_at = -math.inf  # the last setpoint; unlike _setpoint_time, no new command resets it
        self._pose_age_s = 0.0  # for which the base station had already carried it forward
        self._earlier_gaps_s = 0.0  # these shorten the next wait, so that a link that only flickers ends in a landing
        self._refuge: Refuge | None = None
        self._landing: LoneLanding | None = None
        self._height_m, self._stepped_at = 0.0, now
        self._take_off = TakeOff.BARRED
        self._armed = False  # as last heard
        self._coming_down = False  # so it must go on down, also if commands stop
        self._runs_away = False  # so its position must not be controlled, also if commands stop
        self._retry, self._disarm_retry = Every(_RETRY_S), Every(_DISARM_RETRY_S)

    def report(self, state: AutopilotState | None, now: float, **others: Any) -> Telemetry:
        """`others` are the fields that only the service knows."""
        if emergency := self._command.emergency:
            emergency = emergency.model_copy(update={"left_s": emergency.left_s - (now - self._command_time)})
        memory = Memory(pose=self._pose, refuge=self._refuge, emergency=emergency) if self._armed else None
        return Telemetry(
            time=now,
            position_source=self._autopilot.position_source,
            autopilot=state,
            stopped=self.stopped,
            unposed_s=now - self._pose_time,
            memory=memory,
            **others,
        )

    def accept(self, command: Command, made_at: float, now: float) -> None:
        """`made_at` is on this machine's clock. A command that waited in a queue is dropped."""
        if not (max(self._command_time, now - STOP_AFTER_S) < made_at < now + STOP_AFTER_S):
            self.stale += 1
            return
        if command.request is Request.LISTEN:
            return
        self._command, self._command_time, self._setpoint_time = command, min(made_at, now), -math.inf
        self._autopilot.offer_arena(command.estimate)
        if command.pose:
            self._pose, self._pose_time = command.pose, self._command_time
            self._pose_expires, self._height_m = now + _POSE_LIFE_S - command.pose_age_s, command.pose.position[2]
        if command.located:
            gap_s = self._command_time - self._located_at
            self._earlier_gaps_s = max(0.0, self._earlier_gaps_s + (gap_s if gap_s > STOP_AFTER_S else -gap_s))
            self._earlier_gaps_s = min(self._earlier_gaps_s, self._alone_s)
            self._located_at, self._pose_age_s = self._command_time, command.pose_age_s
            self._refuge, self._arena_losses = command.refuge, command.estimate.arena.losses if command.estimate else 0
            self._landing = self._landing if command.request is Request.LAND_ALONE else None
            self._coming_down = command.request in (Request.SETTLE, Request.LEVEL)
            self._runs_away = command.request is Request.LEVEL
            self.stopped &= not (command.velocity == STILL and command.request is not Request.TAKE_OFF)

    def step(self, state: AutopilotState | None, now: float) -> None:
        unflown_s = now - self._located_at
        if self._pose and now < self._pose_expires:
            self._autopilot.offer_pose(self._pose, self._pose_time, now)
        # One timer covers a lost link, a dead base station, and one that does not know where the drone is.
        if not self.stopped and unflown_s + self._pose_age_s > STOP_AFTER_S:
            self.stopped, self._setpoint_time = True, -math.inf
            if state and state.armed:
                log.warning("no usable command for %.2f s: stopping", unflown_s)
        if state and state.estimate:
            self._follow(state.estimate)
        elif state and state.velocity:
            # Without poses the autopilot's height follows its barometer, but its climb rate stays good for seconds.
            self._height_m += state.velocity[2] * (now - self._stepped_at)
        self._stepped_at = now
        self._armed = state.armed if state else self._armed
        if not state:  # it may have missed setpoints and stopped
            self._take_off, self.stopped = TakeOff.BARRED, True
        elif not state.armed:
            self._on_the_ground(state, now)
        elif state.mode == GUIDED:
            self._in_control(state, now)
        else:
            self._take_off = TakeOff.BARRED
            self._coming_down = self._runs_away = False
            self._refuge = self._landing = None  # the way there was clear from where the drone was

    def _follow(self, estimate: Estimate) -> None:
        self._height_m = estimate.pose.position[2]
        if self._refuge and estimate.arena.losses != self._arena_losses:  # its place no longer means anything
            self._refuge = self._landing = None

    def _on_the_ground(self, state: AutopilotState, now: float) -> None:
        wanted = self._command.request is Request.TAKE_OFF
        self._earlier_gaps_s = 0.0
        if self.stopped or (wanted and self._take_off in (TakeOff.BARRED, TakeOff.LIFTING)):
            self._take_off = TakeOff.BARRED
        else:
            self._take_off = TakeOff.ARMING if wanted and state.mode == GUIDED else TakeOff.ALLOWED
        if self._take_off is TakeOff.ARMING and self._retry.due(now):
            self._autopilot.arm()

    def _in_control(self, state: AutopilotState, now: float) -> None:
        if state.motors_stopped:  # it must not fly off if the switch is released
            self._refuge, self._coming_down = None, True
        wanted = self._command.request is Request.TAKE_OFF and not self.stopped
        lifting = wanted and self._take_off in (TakeOff.ARMING, TakeOff.LIFTING)
        self._take_off = TakeOff.LIFTING if lifting else TakeOff.BARRED
        # No setpoint goes to a drone that stands or is lifting off: even zero cancels a take-off, and late in the
        # spool-up it leaves the autopilot "in the air" on the floor.
        if state.landed is Landed.ON_GROUND:
            if lifting and self._retry.due(now):
                self._autopilot.take_off(self._command.climb_m)
            elif not lifting and self._disarm_retry.due(now):
                self._autopilot.disarm()
        elif state.landed is Landed.UNKNOWN and now - self._started < RIDE_THROUGH_S:
            return  # it has just restarted, perhaps in a spool-up
        elif not lifting and self._setpoint_is_due(now):
            self._setpoint_time = self._sent_at = now
            self._send_setpoint(state, now)

    def _setpoint_is_due(self, now: float) -> bool:
        line_is_free = now - self._sent_at >= self._autopilot.min_setpoint_gap_s
        return line_is_free and now - self._setpoint_time > _SETPOINT_PERIOD_S

    def _send_setpoint(self, state: AutopilotState, now: float) -> None:
        command, unflown_s = self._command, now - self._located_at
        if not self._landing and (command.request is Request.LAND_ALONE or unflown_s > self._patience_s(state)):
            log.warning("the base station cannot fly it (last usable command %.1f s ago): landing", unflown_s)
            self._landing = LoneLanding(self._refuge, now, may_brake=not self._coming_down)
        if self._landing:
            velocity = self._landing.velocity(state, self._height_m, now)
            level = self._landing.is_level(state)
        elif self.stopped or command.request in (Request.IDLE, Request.TAKE_OFF):
            velocity, level = STILL, self._coming_down and not state.estimate
        else:
            velocity, level = command.velocity, command.request is Request.LEVEL
        if level or self._runs_away:
            self._autopilot.descend_level(-velocity[2])
        else:
            self._autopilot.fly(velocity, face_forward=velocity != STILL and command.may_turn and not self._landing)

    def _patience_s(self, state: AutopilotState) -> float:
        """For how long it waits for the base station before it lands."""
        if self._coming_down:
            return STOP_AFTER_S
        navigates = state.estimate and state.position_sensor_healthy
        waiting_s = self._alone_s if navigates and not self._command.emergency else RIDE_THROUGH_S
        if self._refuge and self._refuge.at_once:
            waiting_s = _AT_ONCE_S
        return max(STOP_AFTER_S, waiting_s - self._earlier_gaps_s)
