"""The values of ArduPilot Copter's parameters that are safe for Alight. docs/autopilot.md lists them for people."""

from collections.abc import Iterator

from alight.link.messages import PositionSource
from alight.parameter_rule import Rule, Values, positive, switched_off, with_bits, within
from alight.parameter_sources import navigation_rules

SWITCHES = {channel: f"RC{channel}_OPTION" for channel in range(5, 17)}
EMERGENCY_STOP, INTERLOCK, ARM_OR_STOP = 31, 32, 165
# Modes that climb, roam, need poses or give the throttle directly; and changes to the estimator, fence or avoidance.
_UNSAFE_SWITCHES = {2, 4, 16, 17, 37, 42, 52, 56, 57, 60, 68, 69, 71, 72, 73, 76, 99, 151}
_UNSAFE_SWITCHES |= {11, 38, 40, 80, 90, 100, 101, 110, 112, 159}
_SENSOR_SWITCHES = {62, 65, 103, 104, 105, 158, 171}  # these disable, reset or calibrate what an own estimate needs
_POSITIONS = [f"FLTMODE{position}" for position in range(1, 7)]
_ALT_HOLD, _GUIDED, _LAND = 2, 4, 9
_SLOWEST_RESPONSE = 2.0  # jerk over acceleration, per second: ArduPilot's default, which the fence brakes for
_EMPTY_SHARE = 0.72  # of a pack's voltage; no lithium cell is safe below it
FULL_DESCENT_MPS = 1.5


def rules(
    values: Values, system_id: int, pack_volts: float = 0.0, position: PositionSource = "mocap"
) -> Iterator[Rule]:
    yield from navigation_rules(values, position)
    yield from _arming(values)
    yield from _radio(values, position)
    yield from _failsafes(values, system_id, pack_volts)
    yield from _motion(values)


def _arming(values: Values) -> Iterator[Rule]:
    checks = "all of the autopilot's own checks must run"
    yield Rule("FRAME_CLASS", None, "choose the frame, and finish ArduPilot's first set-up", positive)
    yield Rule("ARMING_CHECK", 1, checks, lambda v: int(v) % 2 == 1, optional=True)
    yield Rule("ARMING_SKIPCHK", 0, checks, optional=True)
    yield from switched_off(
        "it would wait for the safety button; the motor-stop switch does that job", "BRD_SAFETY_DEFLT"
    )
    locked_out = "it would ignore your ground station, and listen only to the companion"
    yield from switched_off(locked_out, "SYSID_ENFORCE")
    yield with_bits(values, "MAV_OPTIONS", locked_out, off=1)._replace(optional=True)


def _radio(values: Values, position: PositionSource) -> Iterator[Rule]:
    centred = "it must heed the radio, and arm with every stick centred, ready for a takeover"
    yield with_bits(values, "RC_OPTIONS", centred, off=1 | 4 | 32 | 64)
    yield Rule("THR_DZ", 100, "the throttle needs a centre that a hand can find", within(50, 200))
    yield Rule("PILOT_SPEED_DN", 50, "a takeover with the throttle down must not drop the drone", within(20, 50))
    yield Rule("PILOT_SPEED_UP", 100, "a takeover with the throttle up must not hit the ceiling", within(50, 100))
    yield Rule("FLTMODE_CH", 5, "the safety pilot needs a mode switch", within(5, 16))
    # A switch with two or three positions reaches the first and the last.
    modes = [values.get(name) for name in _POSITIONS]
    fixed = {} if _GUIDED in modes else {_POSITIONS[-1]: _GUIDED}
    if not any(mode not in (_GUIDED, _LAND) for name, mode in zip(_POSITIONS, modes, strict=True) if name not in fixed):
        fixed = {_POSITIONS[0]: _ALT_HOLD, _POSITIONS[-1]: _GUIDED}
    for name in _POSITIONS:
        if name in fixed:
            yield Rule(name, fixed[name], "the mode switch needs both ALT_HOLD (2) and GUIDED (4)")
        else:
            takeover = "a takeover must hold its height and need no poses, which ALT_HOLD does"
            yield Rule(name, _ALT_HOLD, takeover, lambda v: v in (_GUIDED, _LAND))
    unsafe = _UNSAFE_SWITCHES if position == "mocap" else _UNSAFE_SWITCHES | _SENSOR_SWITCHES
    for name in SWITCHES.values():
        if values.get(name) == INTERLOCK:
            yield Rule(name, None, "with an interlock it arms only while the motors are stopped; use 31")
        else:
            yield Rule(name, 0, "this switch is not safe with Alight", lambda v: v not in unsafe, optional=True)


def _failsafes(values: Values, system_id: int, pack_volts: float) -> Iterator[Rule]:
    yield Rule("GUID_TIMEOUT", 0.3, "the drone must stop soon after setpoints do", within(0.2, 0.5))
    watch = "the ground-station failsafe must watch the companion alone"
    yield Rule("SYSID_MYGCS", system_id, watch)
    yield Rule("MAV_GCS_SYSID_HI", 0, watch, lambda v: v <= system_id, optional=True)
    yield Rule("FS_GCS_ENABLE", 5, "the drone must land if the companion dies")
    yield Rule("FS_GCS_TIMEOUT", 2, "the drone drifts until it lands", within(1, 3))
    yield Rule("FS_THR_ENABLE", 3, "the drone must land, not return to launch, if the radio is lost")
    yield Rule("RC_FS_TIMEOUT", 1, "a lost radio must be noticed soon", within(0.1, 1), optional=True)
    radio_first = "GUIDED must not go on without the radio, nor the companion's failsafe overrule the safety pilot"
    yield with_bits(values, "FS_OPTIONS", radio_first, on=16, off=4)
    yield Rule("FS_EKF_ACTION", 1, "with no position it must land, but never overrule the safety pilot")
    yield Rule("FS_EKF_THRESH", 0.8, "it must notice that it has lost its position", within(0.6, 1))
    yield from switched_off("it would cut short the companion's landing when poses stop", "FS_DR_ENABLE")
    yield Rule("FS_CRASH_CHECK", 1, "the motors must stop if it tips over")
    yield Rule("FS_VIBE_ENABLE", 1, "vibration must not make it climb away")
    yield Rule("BATT_MONITOR", None, "set up a battery monitor that measures voltage and current", positive)
    min_volts = _EMPTY_SHARE * max(pack_volts, values.get("MOT_BAT_VOLT_MAX", 0))
    too_low = "this must tell when the pack is empty; set about 3.5 V a cell"
    yield Rule("BATT_LOW_VOLT", None, too_low, lambda v: v > min_volts, optional=not values.get("BATT_MONITOR"))
    yield Rule("BATT_LOW_TIMER", 10, "a low voltage must be noticed soon", within(1, 10), optional=True)
    ours = "Alight lands an empty battery on firm ground, and this would overrule it and the safety pilot"
    yield from switched_off(ours, "BATT_FS_LOW_ACT", "BATT_FS_CRT_ACT")
    yield Rule("LAND_SPEED", 30, "a failsafe landing must be soft", within(30, 40))
    yield Rule("LAND_ALT_LOW", 1000, "above this height a failsafe landing is fast", lambda v: v >= 500)


def _motion(values: Values) -> Iterator[Rule]:
    yield with_bits(
        values,
        "GUID_OPTIONS",
        "it must hold its place and height, and only Alight may arm it",
        off=1 | 8 | 16 | 32 | 128,
    )
    yield Rule("WPNAV_SPEED_DN", 100 * FULL_DESCENT_MPS, "it scales the last descent of a landing without poses")
    yield Rule("WPNAV_SPEED_UP", 50, "a faster take-off climbs past its height", within(50, 100))
    yield from switched_off("it must hold its place from the start of a take-off", "WP_NAVALT_MIN")
    yield from switched_off(
        "a rangefinder that loses the floor in take-off would start a climb to 15 m", "WPNAV_RFND_USE"
    )
    yield from switched_off("a rangefinder would make a takeover jump at each platform", "SURFTRAK_MODE")
    yield from switched_off(
        "ArduPilot's fence cannot fit a room, and trims setpoints", "FENCE_ENABLE", "FENCE_AUTOENABLE"
    )
    others = "AVOID_ENABLE", "OA_TYPE", "AVD_ENABLE", "PLND_ENABLED", "SCR_ENABLE"
    yield from switched_off("nothing but Alight and the safety pilot may steer the drone", *others)
    braking = "the fence needs the drone to brake at least as ArduPilot's defaults do"
    yield Rule("ANGLE_MAX", 3000, braking, lambda v: v >= 2000)
    yield Rule("PSC_ANGLE_MAX", 0, braking, lambda v: v >= 20)
    yield Rule("WPNAV_ACCEL", 250, braking, lambda v: v >= 250)
    yield Rule("WPNAV_ACCEL_Z", 250, braking, lambda v: v >= 100)
    for jerk, acceleration in {"PSC_JERK_XY": "WPNAV_ACCEL", "PSC_JERK_Z": "WPNAV_ACCEL_Z"}.items():
        min_jerk = max(5, round(_SLOWEST_RESPONSE * values.get(acceleration, 0) / 100, 2))
        yield Rule(jerk, max(20, min_jerk), braking, within(min_jerk, float("inf")))
