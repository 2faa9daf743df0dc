"""Makes a continuous pose in the arena from the autopilot's own estimate, and notices what upsets that estimate."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.geometry import (
    Array,
    as_quaternion,
    as_vector,
    planar_norm,
    quaternion_from_euler,
    rotation_matrix,
    wrap_angle,
)
from alight.link.messages import Arena, Estimate, Landed, Pose, Upset
from companion.autopilot.arena import ArenaFrame
from companion.autopilot.ned import flip

_GAP_S = 0.24  # after a longer silence, a step cannot be told from flight
_CLOCK_WINDOW_S = 1.0
_SETTLED_S = 0.5  # after a gap, until the news of arming and of lift-off has come too
_LINGER_S = 1.5  # after disarming, so that the landing is scored and recorded in the arena of its flight
_NEWS_S, _DRAG_S = 3.0, 5.0
# On SITL, a step differs from velocity times time by up to 0.027 m and 0.0015 rad.
_RESET_M, _RESET_RAD = 0.05, 0.02
_UNSEEN_MPS2, _UNSEEN_RAD_PER_S2 = 4.0, 10.0  # what may happen between two samples
_STRAY_M, _COASTING_S, _STRAY_S = 0.5, 0.75, 0.5  # through a gap, from where the drone would have stopped
_UNTRUSTED_S, _RESUME_S = 1.0, 1.0
# The GPS's disagreement, as a share of the gate at which it is rejected. Wander gives 0.09, and a jump of 2 m 0.5.
_JUMP_VARIANCE, _REJECTED_VARIANCE = 0.25, 1.0
_GROUND_STEP_M, _GROUND_STEP_S = 0.3, 0.3
# Of each metre of these, the share that may remain as an error. The first two are SITL's.
_DRAG_DOUBT, _GROUND_STEP_DOUBT, _RESET_DOUBT, _MAX_RESET_DOUBT_M = 0.25, 0.2, 0.5, 0.25


class _Reading(NamedTuple):
    """A position or three angles, with their rates, at a time on the autopilot's clock."""

    boot_s: float
    value: Array
    rate: Array

    def at(self, boot_s: float) -> Array:
        return self.value + self.rate * (boot_s - self.boot_s)

    def surprise(self, before: "_Reading") -> Array:
        """The part of the step from `before` that the rates do not explain. No message counts resets."""
        return self.value - before.value - (self.rate + before.rate) / 2 * (self.boot_s - before.boot_s)


class OwnEstimate:
    """The arena stays on the drone while it stands, and is fixed as it leaves the ground."""

    def __init__(self, height_m: float) -> None:
        self.frame: ArenaFrame | None = None
        self._height_m = height_m  # of the autopilot over the feet
        self._position: _Reading | None = None
        self._attitude: _Reading | None = None
        self._delays: deque[tuple[float, float]] = deque()  # each arrival, and that time less its stamp
        self._grounds: deque[tuple[float, float]] = deque()  # each range's arrival, and the height of what it met
        self._clearance_m = 0.0
        self._upset_until: dict[Upset, float] = {}
        self._variance = 0.0
        self._flown = False
        self._offered: Estimate | None = None
        self._resume_at = math.inf  # when it stops waiting for the base station's word
        self._armed_at = self._taken_at = self._gap_at = -math.inf
        self._untrusted_since = math.inf

    def offer(self, last: Estimate | None) -> None:
        """The last estimate of this flight that the base station has had. After a restart, the arena comes from it."""
        self._offered, self._resume_at = last, -math.inf

    def take(self, m: Any, now: float, armed: bool, landed: Landed, trusted: bool) -> None:
        """`trusted` is the estimator's own verdict. It goes on sending positions without that."""
        match m.get_type():
            case "ATTITUDE":
                self._take_attitude(_reading(m, "roll", "pitch", "yaw", "rollspeed", "pitchspeed", "yawspeed"), now)
            case "LOCAL_POSITION_NED" if not trusted:
                self._untrusted_since = min(self._untrusted_since, now)
            case "LOCAL_POSITION_NED":
                if (reading := _reading(m, "x", "y", "z", "vx", "vy", "vz")) and self._attitude:
                    self._take_position(reading, self._attitude, now, armed, landed)
            case "DISTANCE_SENSOR" if m.orientation == mavlink.MAV_SENSOR_ROTATION_PITCH_270:
                if m.current_distance < m.max_distance:
                    self._take_range(m.current_distance / 100, now)
            case "EKF_STATUS_REPORT":
                self._take_variance(m.pos_horiz_variance, now)

    def estimate(self, now: float) -> Estimate | None:
        frame, position, attitude = self.frame, self._position, self._attitude
        if not (frame and position and attitude) or now - self._taken_at > _GAP_S or self._untrusted_since < now:
            return None
        if abs(position.boot_s - attitude.boot_s) > _GAP_S:
            return None
        angles = attitude.at(position.boot_s)
        pose = Pose(
            position=as_vector(frame.place(self._feet(position, attitude))),
            velocity=as_vector(frame.from_local(position.rate)),
            attitude=as_quaternion(quaternion_from_euler(angles[0], angles[1], angles[2] - frame.heading)),
        )
        ranged = self._grounds and now - self._grounds[-1][0] < _GROUND_STEP_S
        return Estimate(
            time=position.boot_s + min(delay for _, delay in self._delays),  # delay only ever adds
            pose=pose,
            rates=as_vector(attitude.rate),
            clearance_m=self._clearance_m if ranged else None,
            upsets=[upset for upset, until in self._upset_until.items() if now < until],
            arena=frame.message,
        )

    def _feet(self, position: _Reading, attitude: _Reading) -> Array:
        up = rotation_matrix(quaternion_from_euler(*attitude.at(position.boot_s)))[:, 2]
        return position.value - self._height_m * up

    def _take_attitude(self, reading: _Reading | None, now: float) -> None:
        before, self._attitude = self._attitude, reading
        if not (reading and before and self.frame and self._position):
            return
        step_s, angle = reading.boot_s - before.boot_s, wrap_angle(reading.surprise(before)[2])
        # The rates are the body's, so a leaning drone's roll and pitch show in its heading too.
        leaning_rad = planar_norm(reading.value) * planar_norm(reading.rate) * step_s
        if 0 <= step_s < _GAP_S and abs(angle) > _RESET_RAD + _UNSEEN_RAD_PER_S2 * step_s**2 + leaning_rad:
            self.frame.turn(angle, self._position.value)
            self._upset_until["reset"] = now + _NEWS_S

    def _take_position(self, reading: _Reading, attitude: _Reading, now: float, armed: bool, landed: Landed) -> None:
        before, self._position, self._taken_at = self._position, reading, now
        untrusted_s, self._untrusted_since = now - self._untrusted_since, math.inf
        self._delays.append((now, now - reading.boot_s))
        while now - self._delays[0][0] > _CLOCK_WINDOW_S:
            self._delays.popleft()
        feet = self._feet(reading, attitude)
        if before and 0 <= reading.boot_s - before.boot_s < _GAP_S:
            self._take_step(reading, before, now)
        else:
            self._gap_at = now
            if before and self.frame and self._flown:
                self.frame.age_s += max(reading.boot_s - before.boot_s, 0.0)
                if untrusted_s > _UNTRUSTED_S or _strayed(reading.value, before.value, before.rate):
                    self.frame.lose(feet)

        self._armed_at = now if armed else self._armed_at
        airborne = landed not in (Landed.ON_GROUND, Landed.UNKNOWN)
        self._flown = armed and (self._flown or airborne)
        here = Arena(origin=as_vector(feet), heading=float(attitude.at(reading.boot_s)[2]))
        if armed and not self.frame:
            self._resume(here, landed, now)
        elif not self._flown and (armed or now - self._armed_at > _LINGER_S) and now - self._gap_at > _SETTLED_S:
            self.frame = ArenaFrame(here)

    def _take_step(self, reading: _Reading, before: _Reading, now: float) -> None:
        if not self.frame:
            return
        step_s, surprise = reading.boot_s - before.boot_s, reading.surprise(before)
        self.frame.age_s += step_s
        if (size_m := math.hypot(*surprise)) > _RESET_M + _UNSEEN_MPS2 * step_s**2:
            self.frame.shift(surprise)
            self.frame.add_doubt(min(_RESET_DOUBT * size_m, _MAX_RESET_DOUBT_M))
            self._upset_until["reset"] = now + _NEWS_S
        elif now < self._upset_until.get("gps_jump", -math.inf):  # its velocity is then far truer than its position
            self.frame.shift(surprise * (1, 1, 0))
            self.frame.doubt_m += _DRAG_DOUBT * planar_norm(surprise)

    def _resume(self, here: Arena, landed: Landed, now: float) -> None:
        """This process has started while the drone was armed. With no arena at all, it could not hold against wind."""
        self._resume_at = min(self._resume_at, now + _RESUME_S)
        if now < self._resume_at or landed is Landed.UNKNOWN:
            return
        last, feet = self._offered, np.array(here.origin)
        self.frame = frame = ArenaFrame(last.arena if last else here)
        if last:
            self._flown = True
            lost = _strayed(frame.place(feet), np.array(last.pose.position), np.array(last.pose.velocity))
        else:
            lost = self._flown
        if lost:
            frame.lose(feet)

    def _take_range(self, range_m: float, now: float) -> None:
        """Flow is scaled by the height over the ground, which the estimator takes to change only slowly."""
        if not (self.frame and self._position and self._attitude):
            return
        roll, pitch, _ = self._attitude.value
        self._clearance_m = range_m * math.cos(roll) * math.cos(pitch) - self._height_m
        ground_m = self.frame.place(self._position.value)[2] - self._clearance_m
        while self._grounds and now - self._grounds[0][0] > _GROUND_STEP_S:
            self._grounds.popleft()
        if self._flown and self._grounds and (step_m := abs(ground_m - self._grounds[0][1])) > _GROUND_STEP_M:
            self.frame.add_doubt(_GROUND_STEP_DOUBT * step_m)
            self._upset_until["ground_step"] = now + _NEWS_S
            self._grounds.clear()
        self._grounds.append((now, ground_m))

    def _take_variance(self, variance: float, now: float) -> None:
        """It follows a small jump of the GPS, and so flies the drone the other way. A large one it rejects for 10 s."""
        if variance > _REJECTED_VARIANCE:
            self._upset_until["gps_glitch"] = now + _NEWS_S
            self._upset_until.pop("gps_jump", None)
        elif variance > _JUMP_VARIANCE and not _JUMP_VARIANCE < self._variance <= _REJECTED_VARIANCE:
            self._upset_until["gps_jump"] = now + _DRAG_S
        self._variance = variance


def _reading(m: Any, *fields: str) -> _Reading | None:
    """From three values and their rates, in NED."""
    a, b, c, *rates = numbers = [getattr(m, name) for name in fields]
    if not math.isfinite(sum(numbers)):
        return None
    return _Reading(m.time_boot_ms / 1000, np.array(flip((a, b, c))), np.array(flip(tuple(rates))))


def _strayed(position: Array, last_position: Array, last_velocity: Array) -> bool:
    """Whether, after a gap, the drone is not where it would have stopped. Its height may change, as it may land."""
    miss_m = planar_norm(position - last_position - _COASTING_S * last_velocity)
    return miss_m > _STRAY_M + _STRAY_S * planar_norm(last_velocity)
