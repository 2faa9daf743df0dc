from alight.parameters import changes_needed
from alight_tools.live.flight_controller import PARAMETERS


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
