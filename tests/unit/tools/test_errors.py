"""Bad input gets one clear line."""

import shutil
import stat
import subprocess
import sys

import pytest
from conftest import complaint

from alight.errors import AlightError
from basestation.assistant.models import SHIPPED
from basestation.config import BaseStationConfig
from companion.config import CompanionConfig


def test_init_writes_files_that_load_and_never_overwrites(site):
    assert (
        CompanionConfig.load(site / "companion.toml").keys
        == BaseStationConfig.load(site / "basestation.toml").keys
        == site / "keys"
    )
    assert stat.S_IMODE((site / "keys/companion.secret").stat().st_mode) == 0o600
    assert "never overwritten" in complaint("init", site)


def test_a_file_saved_on_windows_is_the_same_configuration(site):
    path = site / "basestation.toml"
    clean = BaseStationConfig.load(path)
    path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert BaseStationConfig.load(path) == clean


@pytest.mark.parametrize(
    "text, words",
    [
        ("[fence]\ndiamter_m = 5", "fence: unknown key 'diamter_m' .use diameter_m"),
        ("[fence]\nheight_m = nan", "fence.height_m"),
        ("[fence]\ndiameter_m = 6800", "fence.diameter_m"),
        ("[fence]\nheight_m = 2,5", "line 2"),
        ("[[sticks.devices]]\nguid = 'x'", r"sticks.devices \(item 1\).away: Field required"),
        ("take_off_height_m = 'high'", "take_off_height_m: .* number.*, not 'high'"),
        ("mode = 'auto'", "'assist', 'horizontal' or 'manual'"),
    ],
)
def test_a_bad_configuration_names_its_place(tmp_path, text, words):
    (path := tmp_path / "basestation.toml").write_text(text)
    with pytest.raises(AlightError, match=words):
        BaseStationConfig.load(path)


def test_a_missing_autopilot_or_key(site):
    path = site / "companion.toml"
    path.write_text(path.read_text().replace("/dev/ttyACM0", str(site / "unplugged")))
    assert "Check its cable" in complaint("companion", "--config", path)
    (site / "keys/basestation.secret").write_text("oops")
    assert "does not hold a key" in complaint("basestation", "--config", site / "basestation.toml")


@pytest.mark.parametrize("command", [["demo", "--headless"], ["evaluate"]])
def test_a_damaged_model(tmp_path, command):
    shutil.copytree(SHIPPED, tmp_path / "m")
    (tmp_path / "m/encoder.onnx").write_bytes(b"half a file")
    assert "encoder.onnx is damaged" in complaint(*command, "--models", "m", cwd=tmp_path)


def test_other_bad_arguments(site, monkeypatch):
    assert "No such file" in complaint("basestation", "--config", site / "absent.toml")
    assert "not an Alight recording" in complaint("replay", site / "companion.toml")
    assert "NAME@WHEN" in complaint("demo", "--headless", "--fault", "link@soon")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    assert "desktop session" in complaint("cockpit", "--config", site / "basestation.toml")


@pytest.mark.parametrize(
    "module, unwanted",
    [("companion.service", "basestation numba onnxruntime scipy"), ("basestation.service", "torch alight_tools")],
)
def test_flight_code_loads_no_more_than_it_needs(module, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & set(unwanted.split())
