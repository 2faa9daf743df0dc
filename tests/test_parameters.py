"""The rules for ArduPilot's settings, and the doctor's review of a parameter file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink import mavparm

from alight.errors import AlightError
from alight.parameters import changes_needed
from alight_tools.live.flight_controller import PARAMETERS
from alight_tools.setup import parameter_files
from conftest import alight


def test_copter_4_7_names_and_units_are_understood():
    newer = {k: v for k, v in PARAMETERS.items() if k not in ("LAND_SPEED", "WPNAV_ACCEL")}
    assert not list(changes_needed(newer | {"LAND_SPD_MS": 0.3, "WP_ACC": 2.5}, 200))
    (complaint,) = changes_needed(newer | {"LAND_SPD_MS": 1.0, "WP_ACC": 2.5}, 200)
    assert complaint.words("").startswith("LAND_SPD_MS is 1; set it to 0.3")


def test_ardupilots_own_defaults_are_refused(data):
    values = {
        name: float(value)
        for name, value in (line.split(",") for line in (data / "sitl/default.param").read_text().split())
    }
    refused = {change.name for change in changes_needed(values, 200)}
    assert refused >= {"GUID_TIMEOUT", "FS_THR_ENABLE", "FS_GCS_ENABLE", "FS_DR_ENABLE", "SYSID_MYGCS"}


@pytest.mark.parametrize(
    "name", ["00_default.param", "14_mp_setup_mandatory_hardware.param", "Copter3.6.OfflineEditing.params", "mav.parm"]
)
def test_each_ground_stations_file_gets_changes_that_load_and_mend_it(data, tmp_path, name):
    source, out = data / "ardupilot" / name, tmp_path / name
    finished = alight("doctor", "--params", source, "--out", out)
    assert (
        finished.returncode == 1 and "GUID_TIMEOUT" in finished.stdout and "set it to 0.3: the drone" in finished.stdout
    )
    changes = parameter_files.read(out).values
    left = changes_needed(parameter_files.read(source).values | changes, 200)
    assert all(change.wanted is None for change in left) and "BATT_LOW_VOLT" not in changes
    if out.suffix != ".params":
        (loaded := mavparm.MAVParmDict()).load(str(out), use_excludes=False)
        assert dict(loaded) == changes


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
