"""The rules that depend on where the autopilot's position comes from: motion capture, optical flow or GPS."""

from collections.abc import Iterator

from alight.link.messages import PositionSource
from alight.parameter_rule import Rule, Values, positive, switched_off, with_bits, within

SOURCE_NAMES: dict[PositionSource, str] = {"mocap": "motion capture", "flow": "optical flow", "gps": "GPS"}
# ArduPilot's numbers for the estimator's sources.
_NONE, _BAROMETER, GPS, _FLOW, _POSES = 0, 1, 3, 5, 6
_COMPASS, _TWO_ANTENNAS, _TWO_ANTENNAS_OR_COMPASS = 1, 2, 3
_UNUSED = {"POSXY": _NONE, "POSZ": _BAROMETER, "VELXY": _NONE, "VELZ": _NONE, "YAW": _NONE}
_DOWN = 25  # a rangefinder's orientation
_MIN_RANGE_CM = 300  # the default fence is 2.5 m high


def navigation_rules(values: Values, position: PositionSource) -> Iterator[Rule]:
    only_ekf3 = "Alight has flown only with EKF3"
    yield Rule("AHRS_EKF_TYPE", 3, only_ekf3)
    yield Rule("EK3_ENABLE", 1, only_ekf3)
    per_core = "every core of the estimator must use the first source set"
    yield with_bits(values, "EK3_SRC_OPTIONS", per_core, off=8)._replace(optional=True)
    match position:
        case "mocap":
            yield from _motion_capture()
        case "flow":
            yield from _optical_flow(values)
        case "gps":
            yield from _gps(values)


def _sources(reason: str, **allowed: tuple[int, ...]) -> Iterator[Rule]:
    """For each axis, the first source is the one to set."""
    for axis, sources in allowed.items():
        yield Rule(f"EK3_SRC1_{axis}", sources[0], reason, sources.__contains__)
    spare = "a spare source set must not ask for other sensors, nor mix them in"
    for number in (2, 3):
        for axis, unused in _UNUSED.items():
            yield Rule(f"EK3_SRC{number}_{axis}", unused, spare, (_NONE, *allowed[axis]).__contains__, optional=True)


def _motion_capture() -> Iterator[Rule]:
    yield from _sources("the autopilot must navigate by motion capture", **dict.fromkeys(_UNUSED, (_POSES,)))
    yield Rule("EK3_OGN_HGT_MASK", 4, "the barometer's drift would otherwise stay in its height")
    yield Rule("VISO_TYPE", 1, "it must take poses as they are; other types turn them away from the arena's axes")
    yield Rule("VISO_SCALE", 1, "poses must not be scaled", optional=True)
    yield from switched_off("poses are those of the point midway between the feet", "VISO_POS_X", "VISO_POS_Y")
    yield Rule(
        "VISO_POS_Z",
        0.15,
        "or better, measure the autopilot's height above the feet",
        within(0.03, 0.4),
        optional=True,
    )
    yield Rule("VISO_DELAY_MS", 10, "poses arrive with their delay already made up", within(0, 50), optional=True)
    yield Rule("VISO_QUAL_MIN", 0, "poses carry no quality, so all would be dropped", lambda v: v < 0, optional=True)
    for name, noise in {"VISO_POS_M_NSE": 0.2, "VISO_VEL_M_NSE": 0.1, "VISO_YAW_M_NSE": 0.2}.items():
        yield Rule(name, noise, "it must trust the poses", within(0.01, noise), optional=True)
    yield from _no_gps()
    compasses = "COMPASS_USE", "COMPASS_USE2", "COMPASS_USE3"
    yield from switched_off("steel in a building fails the compass's checks", *compasses)


def _optical_flow(values: Values) -> Iterator[Rule]:
    by_flow = "it must navigate by optical flow, the barometer and the compass"
    yield from _sources(by_flow, POSXY=(_NONE,), POSZ=(_BAROMETER,), VELXY=(_FLOW,), VELZ=(_NONE,), YAW=(_COMPASS,))
    yield Rule("FLOW_TYPE", None, "choose your flow sensor, and then calibrate it", positive)
    yield Rule("EK3_FLOW_USE", 1, "the estimator must take its velocity from the flow")
    yield from _rangefinder(values)
    yield from _own_estimate(values)
    yield from _compass(values)
    yield from _no_gps()


def _rangefinder(values: Values) -> Iterator[Rule]:
    yield Rule("RNGFND1_TYPE", None, "choose your rangefinder; flow gives no speed without one", positive)
    absent = not values.get("RNGFND1_TYPE")  # its other parameters appear only once it is chosen
    yield Rule("RNGFND1_ORIENT", _DOWN, "the rangefinder must look down", optional=absent)
    standing_cm = values.get("RNGFND1_GNDCLEAR", 0)
    measure = "measure what the rangefinder reads on the ground; it must be 5 cm or more"
    yield Rule("RNGFND1_GNDCLEAR", None, measure, lambda v: v >= 5, optional=absent)
    in_range = f"it must be less than the {standing_cm:g} cm that the rangefinder reads on the ground, or it never arms"
    yield Rule("RNGFND1_MIN_CM", None, in_range, lambda v: v < standing_cm, optional=absent)
    reach = f"the rangefinder must reach the floor from the top of the fence, and at least {_MIN_RANGE_CM / 100:g} m"
    yield Rule("RNGFND1_MAX_CM", None, reach, lambda v: v >= _MIN_RANGE_CM, optional=absent)
    follow = "it must follow a step in the ground quickly, or it misjudges its speed over a platform"
    yield Rule("EK3_TERR_GRAD", 0.2, follow)
    yield Rule("EK3_RNG_M_NSE", 0.01, follow, within(0.01, 0.1))
    yield Rule("EK3_RNG_I_GATE", 1000, follow)


def _gps(values: Values) -> Iterator[Rule]:
    yield from _sources(
        "it must navigate by GPS, the barometer and the compass",
        POSXY=(GPS,),
        POSZ=(_BAROMETER, GPS),
        VELXY=(GPS,),
        VELZ=(GPS,),
        YAW=(_COMPASS, _TWO_ANTENNAS, _TWO_ANTENNAS_OR_COMPASS),
    )
    yield Rule("GPS1_TYPE", 1, "the GPS must be switched on", positive)
    good_fix = "it must wait for a good fix"
    yield with_bits(values, "EK3_GPS_CHECK", good_fix, on=31)
    yield Rule("EK3_CHECK_SCALE", 100, good_fix, within(50, 100))
    yield Rule("GPS_HDOP_GOOD", 140, good_fix, within(50, 140))
    yield Rule("EK3_GLITCH_RAD", 25, "it must reject a jump of the GPS, and not fly after it", lambda v: v >= 25)
    yield from _own_estimate(values)
    if values.get("EK3_SRC1_YAW") != _TWO_ANTENNAS:
        yield from _compass(values)


def _own_estimate(values: Values) -> Iterator[Rule]:
    yield from switched_off("it would wait for poses, which Alight does not send without motion capture", "VISO_TYPE")
    steady = "its height must not follow the rangefinder, or the drone climbs over each platform"
    yield Rule("EK3_RNG_USE_HGT", -1, steady, lambda v: v <= 0)
    yield with_bits(values, "EK3_OGN_HGT_MASK", "the GPS must not shift its height in flight", off=1 | 2)


def _compass(values: Values) -> Iterator[Rule]:
    heading = "its heading comes from the compass, which you must also calibrate"
    yield Rule("COMPASS_ENABLE", 1, heading)
    yield Rule("COMPASS_USE", 1, heading, optional=not values.get("COMPASS_ENABLE"))


def _no_gps() -> Iterator[Rule]:
    return switched_off("it would wait for a GPS fix, which never comes indoors", "GPS1_TYPE", "GPS2_TYPE")
