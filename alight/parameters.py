"""The ArduPilot Copter parameters that Alight depends on, and the values that are safe indoors."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

# Copter 4.7 renamed these and moved them to metres: the new name gives the old name and a factor to the old unit.
RENAMED = {
    "WP_ACC": ("WPNAV_ACCEL", 100),
    "WP_ACC_Z": ("WPNAV_ACCEL_Z", 100),
    "PSC_NE_JERK": ("PSC_JERK_XY", 1),
    "PSC_D_JERK": ("PSC_JERK_Z", 1),
    "LAND_SPD_MS": ("LAND_SPEED", 100),
    "WP_SPD_UP": ("WPNAV_SPEED_UP", 100),
    "PILOT_SPD_UP": ("PILOT_SPEED_UP", 100),
    "PILOT_SPD_DN": ("PILOT_SPEED_DN", 100),
    "MAV_GCS_SYSID": ("SYSID_MYGCS", 1),
}
SWITCHES = {channel: f"RC{channel}_OPTION" for channel in range(5, 17)}
EMERGENCY_STOP, INTERLOCK, ARM_OR_STOP = 31, 32, 165
_SLOWEST_RESPONSE = 2.0  # jerk over acceleration, per second: ArduPilot's default, which the fence brakes for


class Rule(NamedTuple):
    name: str
    wanted: float | None  # None is for the technician to choose
    reason: str
    also_safe: Callable[[float], bool] = lambda _: False
    optional: bool = False  # it exists only with some feature switched on


def _rules(values: Mapping[str, float], system_id: int) -> list[Rule]:
    least_jerk = [_SLOWEST_RESPONSE * values.get(name, 0) / 100 for name in ("WPNAV_ACCEL", "WPNAV_ACCEL_Z")]
    climbs = "this failsafe must not return to launch, which climbs into the ceiling"
    braking = "the fence needs the drone to brake at least as ArduPilot's defaults do"
    radio_first = "GUIDED must not go on without the radio, nor the companion's failsafe overrule the safety pilot"
    tracking = "the autopilot must navigate by motion capture"
    radio_options = int(values.get("RC_OPTIONS", 0))
    return [
        Rule("RC_OPTIONS", radio_options & ~32, "it must arm with the throttle centred, ready for a takeover"),
        Rule("PILOT_SPEED_DN", 50, "a takeover with the throttle down must not drop it", lambda v: 20 <= v <= 50.01),
        Rule("PILOT_SPEED_UP", 100, "a takeover must not reach the ceiling", lambda v: 20 <= v <= 100.01),
        Rule("WPNAV_SPEED_UP", 50, "a faster take-off climbs past its height", lambda v: 49.99 <= v <= 100.01),
        Rule("GUID_TIMEOUT", 0.3, "the drone must stop soon after setpoints do", lambda v: 0.2 <= v <= 0.5),
        Rule("SYSID_MYGCS", system_id, "the ground-station failsafe must watch the companion"),
        Rule("FS_GCS_ENABLE", 5, "the drone must land if the companion dies"),
        Rule("FS_GCS_TIMEOUT", 2, "the drone drifts until it lands", lambda v: 1 <= v <= 3),
        Rule("FS_THR_ENABLE", 3, "the drone must land, not return to launch, if the radio is lost"),
        Rule("FS_OPTIONS", 16, radio_first, lambda v: int(v) & (16 | 4) == 16),
        Rule("FS_EKF_ACTION", 1, "the drone must react to losing its position", lambda v: v == 2),
        Rule("FS_DR_ENABLE", 1, climbs, lambda v: v == 0, optional=True),
        Rule("BATT_FS_LOW_ACT", 0, "Alight lands a low battery on firm ground, and never overrules the safety pilot"),
        Rule("BATT_LOW_VOLT", None, "the battery failsafe needs a voltage; set about 3.5 V a cell", lambda v: v > 0),
        Rule("BATT_FS_CRT_ACT", 1, climbs, lambda v: v == 0, optional=True),
        Rule("FENCE_ENABLE", 0, "ArduPilot's fence cannot fit a room, and trims setpoints", optional=True),
        Rule("ARMING_CHECK", 1, "the autopilot's own checks must run", lambda v: v != 0, optional=True),
        Rule("ARMING_SKIPCHK", 0, "the autopilot's own checks must run", lambda v: v != -1, optional=True),
        Rule("GUID_OPTIONS", 0, "velocity must stay stabilised", lambda v: not int(v) & 32),
        Rule("LAND_SPEED", 30, "a failsafe landing must be soft", lambda v: 0 < v <= 50.01),
        Rule("VISO_TYPE", 1, "other types turn poses away from the arena's axes"),
        *(Rule(f"EK3_SRC1_{axis}", 6, tracking) for axis in ("POSXY", "POSZ", "YAW")),
        *(Rule(f"EK3_SRC1_{axis}", 6, tracking, lambda v: v == 0) for axis in ("VELXY", "VELZ")),
        Rule("WPNAV_ACCEL", 250, braking, lambda v: v >= 249.9),
        Rule("WPNAV_ACCEL_Z", 250, braking, lambda v: v >= 99.9),
        Rule("PSC_JERK_XY", max(20, least_jerk[0]), braking, lambda v: v >= least_jerk[0] - 1e-3),
        Rule("PSC_JERK_Z", max(20, least_jerk[1]), braking, lambda v: v >= max(least_jerk[1], 5) - 1e-3),
    ]


_NAMES = [*(rule.name for rule in _rules({}, 0)), *SWITCHES.values(), "THR_DZ", *RENAMED]


def names_to_read(values: Mapping[str, float]) -> list[str]:
    """Some depend on the values of others."""
    throttle = [f"RC{values.get('RCMAP_THROTTLE', 3):.0f}_{part}" for part in ("MIN", "MAX", "DZ", "REVERSED")]
    switches = [f"RC{channel}_REVERSED" for channel, name in SWITCHES.items() if values.get(name)]
    return ["RCMAP_THROTTLE", *throttle, *switches, *_NAMES]


class Change(NamedTuple):
    """In the names and units that this firmware uses."""

    name: str
    value: float | None  # None is not reported
    wanted: float | None
    reason: str

    def words(self, missing: str) -> str:
        state = missing if self.value is None else f"is {self.value:g}"
        return f"{self.name} {state}{'' if self.wanted is None else f'; set it to {self.wanted:g}'}: {self.reason}"


def in_older_names(reported: Mapping[str, float]) -> dict[str, float]:
    return {**reported, **{old: reported[new] * factor for new, (old, factor) in RENAMED.items() if new in reported}}


def changes_needed(reported: Mapping[str, float], system_id: int) -> Iterator[Change]:
    values = in_older_names(reported)
    renamed = any(new in reported for new in RENAMED)
    newer = {old: (new, factor) for new, (old, factor) in RENAMED.items() if renamed and old not in reported}
    for rule in _rules(values, system_id):
        name, factor = newer.get(rule.name, (rule.name, 1))
        value = values.get(rule.name)
        if not (rule.optional if value is None else value == rule.wanted or rule.also_safe(value)):
            yield Change(name, reported.get(name), None if rule.wanted is None else rule.wanted / factor, rule.reason)
    if not any(values.get(name) in (EMERGENCY_STOP, ARM_OR_STOP) for name in SWITCHES.values()):
        yield Change("RCn_OPTION", 0, None, "no switch on the radio stops the motors; set a spare channel's to 31")
