"""The rules for ArduPilot's settings, and the doctor's review of a parameter file."""

import re

import numpy as np
import pytest
from conftest import alight, complaint
from hypothesis import given
from hypothesis import strategies as st
from pymavlink import mavparm

from alight.errors import AlightError
from alight.parameter_rules import rules
from alight.parameters import changes_needed, names_to_read
from alight_tools.live.flight_controller import PARAMETERS
from alight_tools.setup import parameter_files
from alight_tools.setup.init import init
from places import ROOT


def refused(values, **more):
    return {change.name: change for change in changes_needed(values, 200, **more)}


@pytest.mark.parametrize("jerks", [("PSC_JERK_NE", "PSC_JERK_D"), ("PSC_NE_JERK", "PSC_D_JERK")])
def test_copter_4_7_names_and_units_are_understood(jerks):
    gone = "LAND_SPEED", "WPNAV_ACCEL", "PILOT_SPEED_DN", "PSC_JERK_XY", "PSC_JERK_Z"
    newer = {name: value for name, value in PARAMETERS.items() if name not in gone}
    newer |= {"LAND_SPD_MS": float(np.float32(0.3)), "WP_ACC": 2.5, "PILOT_SPD_DN": 0.5} | dict.fromkeys(jerks, 20)
    assert not refused(newer)
    found = refused(newer | {"LAND_SPD_MS": 1.0, jerks[0]: 1})
    assert set(found) == {"LAND_SPD_MS", jerks[0]}
    assert found["LAND_SPD_MS"].words("").startswith("LAND_SPD_MS is 1; set it to 0.3")


LEFT_OVER = """AHRS_EKF_TYPE=2 EK3_ENABLE=0 EK3_SRC2_POSXY=3 EK3_SRC3_VELXY=5 EK3_OGN_HGT_MASK=0 VISO_TYPE=2
VISO_SCALE=1.2 VISO_POS_X=0.1 VISO_POS_Z=-0.1 VISO_DELAY_MS=200 VISO_QUAL_MIN=10 VISO_POS_M_NSE=3 ARMING_CHECK=72
ARMING_SKIPCHK=64 GPS_TYPE=1 GPS1_TYPE=9 COMPASS_USE2=1 BRD_SAFETY_DEFLT=1 SYSID_ENFORCE=1 RC_OPTIONS=32 RC_OPTIONS=4
PILOT_SPEED_DN=0 PILOT_SPEED_DN=60 THR_DZ=0 FLTMODE2=5 FLTMODE5=0 FLTMODE_CH=0 RC7_OPTION=4 RC7_OPTION=90 RC7_OPTION=32
MAV_GCS_SYSID_HI=255 FS_OPTIONS=20 FS_EKF_ACTION=3 FS_EKF_THRESH=0 FS_DR_ENABLE=1 FS_CRASH_CHECK=0 BATT_MONITOR=0
BATT_LOW_TIMER=0 BATT_FS_CRT_ACT=2 LAND_ALT_LOW=100 GUID_OPTIONS=16 WPNAV_RFND_USE=1 WPNAV_SPEED_UP=250 AVOID_ENABLE=3
FENCE_AUTOENABLE=1 PLND_ENABLED=1 SCR_ENABLE=1 PSC_ANGLE_MAX=5"""


def test_settings_left_from_other_uses_are_refused():
    assert not refused(PARAMETERS)
    for name, value in (setting.split("=") for setting in LEFT_OVER.split()):
        assert set(refused(PARAMETERS | {name: float(value)})) == {name}


def test_a_change_keeps_the_bits_that_are_not_ours():
    assert refused(PARAMETERS | {"RC_OPTIONS": 8192 | 256 | 32})["RC_OPTIONS"].wanted == 8192 | 256


def test_the_stock_low_voltage_protects_only_three_cells():
    stock = PARAMETERS | {"BATT_LOW_VOLT": 10.5}
    assert not refused(stock, pack_volts=12.6) and "BATT_LOW_VOLT" in refused(stock, pack_volts=15.2)
    assert "BATT_LOW_VOLT" in refused(stock | {"MOT_BAT_VOLT_MAX": 16.8})


def test_a_missing_motor_stop_is_not_called_a_missing_parameter():
    (change,) = refused(PARAMETERS | {"RC8_OPTION": 0}).values()
    assert change.words("is not in the file").startswith("No RCn_OPTION is 31")


@given(st.lists(st.sampled_from([0, 2, 4, 5, 6, 9]), min_size=6, max_size=6))
def test_the_mode_switch_ends_up_with_guided_and_a_safe_takeover(modes):
    values = PARAMETERS | {f"FLTMODE{n}": mode for n, mode in enumerate(modes, 1)}
    values |= {name: change.wanted for name, change in refused(values).items()}
    assert not refused(values) and {2, 4} <= {values[f"FLTMODE{n}"] for n in range(1, 7)} <= {2, 4, 9}


def test_the_manual_names_every_rule():
    manual = (ROOT / "docs/autopilot.md").read_text()
    every_rule = [rule for position in SAFE for rule in rules({}, 200, position=position)]
    names = {re.sub(r"^RC\d+|(?<=FLTMODE)\d|(?<=SRC)[23]_.*", "", rule.name) for rule in every_rule}
    assert not [name for name in names if name not in manual]


def test_ardupilots_own_defaults_are_refused(data):
    values = {
        name: float(value)
        for name, value in (line.split(",") for line in (data / "sitl/default.param").read_text().split())
    }
    assert set(refused(values)) >= {"GUID_TIMEOUT", "FS_THR_ENABLE", "FS_GCS_ENABLE", "FS_DR_ENABLE", "SYSID_MYGCS"}


@pytest.mark.parametrize("name", ["00_default.param", "14_mp_setup_mandatory_hardware.param", "mav.parm"])
def test_each_ground_stations_file_gets_changes_that_load_and_mend_it(data, tmp_path, name):
    source, out = data / "ardupilot" / name, tmp_path / name
    finished = alight("doctor", "--params", source, "--out", out)
    assert (
        finished.returncode == 1 and "GUID_TIMEOUT" in finished.stdout and "set it to 0.3: the drone" in finished.stdout
    )
    changes = parameter_files.read(out).values
    left = changes_needed(parameter_files.read(source).values | changes, 200)
    assert all(change.wanted is None for change in left) and "BATT_LOW_VOLT" not in changes
    (loaded := mavparm.MAVParmDict()).load(str(out), use_excludes=False)
    assert dict(loaded) == changes


def test_qgroundcontrols_file_is_read_and_an_old_copter_is_named(data):
    path = data / "ardupilot/Copter3.6.OfflineEditing.params"
    assert parameter_files.read(path).values["FS_THR_ENABLE"] == 1
    assert "older than 4.5" in complaint("doctor", "--params", path)


@pytest.mark.parametrize(
    "line, firmware",
    [("1\t1\tSYS_AUTOSTART\t4001\t6", "PX4"), ("TECS_CLMB_MAX,5", "Plane"), ("CRUISE_SPEED 2", "Rover")],
)
def test_another_firmwares_file_is_named_and_gets_no_changes(tmp_path, line, firmware):
    (path := tmp_path / "x.param").write_text(f"{line}\nARMING_CHECK,0\n")
    with pytest.raises(AlightError, match=f"is from .*{firmware}"):
        parameter_files.review(path, tmp_path / "out.param", None)
    assert not (tmp_path / "out.param").exists()


@given(
    st.dictionaries(st.sampled_from(sorted(PARAMETERS)), st.integers(0, 700), max_size=12),
    st.sampled_from([".param", ".parm", ".params"]),
)
def test_the_changes_leave_only_what_a_technician_must_choose(tmp_path_factory, spoilt, suffix):
    source, out = (tmp_path_factory.getbasetemp() / name for name in ("source.param", f"out{suffix}"))
    values = PARAMETERS | spoilt | {"GUID_TIMEOUT": 3}
    source.write_text("".join(f"{name},{value}\r\n" for name, value in values.items()), "utf-8-sig")
    parameter_files.review(source, out, None)
    assert all(change.wanted is None for change in changes_needed(values | parameter_files.read(out).values, 200))


@pytest.mark.parametrize(
    "text, words", [("GUID_TIMEOUT,0,3", "line 1"), ("A,1\nA,2", "Keep one"), ("# no", "no parameters")]
)
def test_an_ambiguous_parameter_file_is_refused(tmp_path, text, words):
    (path := tmp_path / "x.param").write_text(text)
    with pytest.raises(AlightError, match=words):
        parameter_files.read(path)


def example(*names):
    folder = ROOT / "docs/examples"
    return {key: value for name in names for key, value in parameter_files.read(folder / name).values.items()}


# ArduPilot's defaults for what only flow and GPS have rules on.
STOCK = {"EK3_FLOW_USE": 1, "EK3_RNG_USE_HGT": -1, "RNGFND1_ORIENT": 25, "COMPASS_ENABLE": 1, "EK3_GPS_CHECK": 31}
STOCK |= {"EK3_CHECK_SCALE": 100, "GPS_HDOP_GOOD": 140, "EK3_GLITCH_RAD": 25}
SAFE = {"mocap": PARAMETERS} | {name: PARAMETERS | STOCK | example(f"sitl-{name}.param") for name in ("flow", "gps")}
EITHER = "EK3_SRC1_POSZ=2 EK3_RNG_USE_HGT=70 EK3_OGN_HGT_MASK=5 VISO_TYPE=1 COMPASS_USE=0 COMPASS_ENABLE=0 "
EITHER += "EK3_SRC1_YAW=0 EK3_SRC2_POSXY=6 EK3_SRC_OPTIONS=8 RC7_OPTION=65 "
UNSAFE = {
    "flow": EITHER + "FLOW_TYPE=0 EK3_FLOW_USE=2 RNGFND1_TYPE=0 RNGFND1_ORIENT=0 RNGFND1_MIN_CM=20 RNGFND1_MAX_CM=200 "
    "EK3_RNG_M_NSE=0.5 GPS1_TYPE=1 EK3_SRC1_POSZ=3",
    "gps": EITHER
    + "GPS1_TYPE=0 EK3_GPS_CHECK=0 EK3_CHECK_SCALE=200 GPS_HDOP_GOOD=900 EK3_GLITCH_RAD=0 EK3_SRC2_VELXY=5",
}


def test_each_sources_settings_pass_its_own_rules_and_no_others():
    for position in SAFE:
        assert [name for name, values in SAFE.items() if not refused(values, position=position)] == [position]


@pytest.mark.parametrize("position", UNSAFE)
def test_settings_that_spoil_an_own_estimate_are_refused(position):
    for name, value in (setting.split("=") for setting in UNSAFE[position].split()):
        assert set(refused(SAFE[position] | {name: float(value)}, position=position)) == {name}


def test_rtk_may_give_the_height_and_two_antennas_need_no_compass():
    assert not refused(SAFE["gps"] | {"EK3_SRC1_POSZ": 3, "EK3_SRC1_YAW": 2, "COMPASS_USE": 0}, position="gps")


def test_copter_4_7_gives_the_rangefinders_limits_in_metres():
    newer = {name: value for name, value in SAFE["flow"].items() if not re.match("RNGFND1_(M|GND)", name)}
    newer |= {"RNGFND1_MIN": 0.05, "RNGFND1_MAX": 8, "RNGFND1_GNDCLR": 0.15}
    assert not refused(newer, position="flow")
    assert set(refused(newer | {"RNGFND1_MIN": 0.2}, position="flow")) == {"RNGFND1_MIN"}
    assert {"RNGFND1_MIN", "RNGFND1_MAX", "RNGFND1_GNDCLR"} < set(names_to_read({}, "flow"))


@given(st.sampled_from(sorted(SAFE)), st.sampled_from(sorted(SAFE)))
def test_the_changes_move_a_drone_between_sources_leaving_only_its_sensors_to_choose(tmp_path_factory, old, new):
    source, out = (tmp_path_factory.getbasetemp() / name for name in ("old.param", "new.param"))
    source.write_text("".join(f"{name},{value}\n" for name, value in (SAFE[old] | {"GUID_TIMEOUT": 3}).items()))
    parameter_files.review(source, out, None, new)
    left = refused(SAFE[old] | parameter_files.read(out).values, position=new)
    assert set(left) == ({"FLOW_TYPE", "RNGFND1_TYPE"} if new == "flow" != old else set())


def test_the_doctor_takes_the_source_from_the_configuration(tmp_path):
    init(tmp_path, position="gps")
    (path := tmp_path / "x.param").write_text("".join(f"{name},{value}\n" for name, value in SAFE["gps"].items()))
    assert parameter_files.review(path, None, tmp_path)[0] == {"position": "gps", "changes": []}
    assert parameter_files.review(path, None, tmp_path, "flow")[0]["changes"]


def test_the_changes_replace_earlier_changes_but_never_a_backup(tmp_path):
    source, backup, out = (tmp_path / name for name in ("drone.param", "backup.param", "changes.param"))
    source.write_bytes("# café\nGUID_TIMEOUT,3\n".encode("cp1252"))
    backup.write_text("GUID_TIMEOUT,2\n")
    with pytest.raises(AlightError, match="not a list of parameter changes"):
        parameter_files.review(source, backup, None)
    assert backup.read_text() == "GUID_TIMEOUT,2\n"
    for position, velocity_source in {"mocap": 6, "flow": 5}.items():
        parameter_files.review(source, out, None, position)
        assert parameter_files.read(out).values["EK3_SRC1_VELXY"] == velocity_source
