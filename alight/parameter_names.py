"""What ArduPilot Copter calls its parameters, from 4.5 to 4.7. Alight uses the names and units of 4.6."""

from collections.abc import Mapping

# Another version's name gives the name in 4.6, and the factor to its unit there.
_IN_4_5 = {"GPS_TYPE": ("GPS1_TYPE", 1), "GPS_TYPE2": ("GPS2_TYPE", 1)}
_IN_4_7_0 = {"PSC_JERK_NE": ("PSC_JERK_XY", 1), "PSC_JERK_D": ("PSC_JERK_Z", 1)}
_SINCE_4_7 = {
    "ATC_ANGLE_MAX": ("ANGLE_MAX", 100),
    "LAND_ALT_LOW_M": ("LAND_ALT_LOW", 100),
    "LAND_SPD_MS": ("LAND_SPEED", 100),
    "MAV_GCS_SYSID": ("SYSID_MYGCS", 1),
    "PILOT_SPD_DN": ("PILOT_SPEED_DN", 100),
    "PILOT_SPD_UP": ("PILOT_SPEED_UP", 100),
    "PSC_D_JERK": ("PSC_JERK_Z", 1),
    "PSC_NE_JERK": ("PSC_JERK_XY", 1),
    "RNGFND1_GNDCLR": ("RNGFND1_GNDCLEAR", 100),
    "RNGFND1_MAX": ("RNGFND1_MAX_CM", 100),
    "RNGFND1_MIN": ("RNGFND1_MIN_CM", 100),
    "WP_ACC": ("WPNAV_ACCEL", 100),
    "WP_ACC_Z": ("WPNAV_ACCEL_Z", 100),
    "WP_RFND_USE": ("WPNAV_RFND_USE", 1),
    "WP_SPD_DN": ("WPNAV_SPEED_DN", 100),
    "WP_SPD_UP": ("WPNAV_SPEED_UP", 100),
}
RENAMED = _IN_4_5 | _IN_4_7_0 | _SINCE_4_7


def in_older_names(reported: Mapping[str, float]) -> dict[str, float]:
    """Rounded, since MAVLink's 32-bit 0.3 is not quite 0.3."""
    renamed = {usual: reported[name] * factor for name, (usual, factor) in RENAMED.items() if name in reported}
    return {name: round(value, 4) for name, value in {**reported, **renamed}.items()}


def in_its_names(reported: Mapping[str, float]) -> dict[str, tuple[str, int]]:
    """Where this firmware differs from 4.6: its name for each, and the factor from its unit."""
    missing = _SINCE_4_7 if any(name in reported for name in _SINCE_4_7) else {}
    guessed = {usual: (name, factor) for name, (usual, factor) in missing.items() if usual not in reported}
    return guessed | {usual: (name, factor) for name, (usual, factor) in RENAMED.items() if name in reported}
