"""What each install holds."""

import importlib.metadata
import json
import subprocess
import sys
import tomllib
from fnmatch import fnmatch

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from places import ROOT

WHOLE, LIGHT = (tomllib.loads((ROOT / name).read_text()) for name in ("pyproject.toml", "drone/pyproject.toml"))

# Runs the command line as if the modules in the first argument were not installed.
WITHOUT = """
import json, runpy, sys
sys.modules.update(dict.fromkeys(json.loads(sys.argv.pop(1)), None))
import companion.cameras.__main__, companion.cameras.realsense, companion.service
runpy.run_module("alight_tools", run_name="__main__")
"""


def installed_with(requirements):
    found = set()
    waiting = list(requirements)
    while waiting:
        requirement = Requirement(waiting.pop())
        name = canonicalize_name(requirement.name)
        if name not in found and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            found.add(name)
            waiting += importlib.metadata.requires(name) or []
    return found


@pytest.fixture(scope="module")
def on_the_drone():
    pytest.importorskip("pyrealsense2")
    present = installed_with(LIGHT["project"]["dependencies"])
    modules = importlib.metadata.packages_distributions()
    absent = {module for module, owners in modules.items() if not present & set(map(canonicalize_name, owners))}
    absent |= WHOLE["tool"]["setuptools"]["package-dir"].keys()
    absent -= LIGHT["tool"]["setuptools"]["package-dir"].keys() | sys.stdlib_module_names

    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT, json.dumps(sorted(absent)), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    return run


def test_the_drones_commands_need_only_the_light_install(on_the_drone, site, tmp_path):
    config = site / "companion.toml"
    config.write_text(config.read_text().replace("/dev/ttyACM0", str(site / "unplugged")))
    installed = on_the_drone("install", "companion", "--config", config, "--root", tmp_path / "image")
    assert installed.returncode == 0, installed.stderr
    assert "Check its cable" in on_the_drone("companion", "--config", config).stderr
    checks = json.loads(on_the_drone("doctor", "--config", config, "--json").stdout)["checks"]
    assert {"keys", "front camera", "speed"} <= {check["part"] for check in checks}


def test_a_ground_command_on_the_drone_says_where_to_run_it(on_the_drone):
    finished = on_the_drone("evaluate")
    assert finished.returncode == 2
    assert "run the command on the base station" in finished.stderr


def test_both_installs_ask_for_the_same_versions():
    whole = WHOLE["project"]["dependencies"] + WHOLE["project"]["optional-dependencies"]["companion"]
    assert set(LIGHT["project"]["dependencies"]) < set(whole)


@pytest.mark.parametrize("project, folder", [(WHOLE, ROOT), (LIGHT, ROOT / "drone")], ids=["whole", "light"])
def test_every_data_file_is_packaged(project, folder):
    settings = project["tool"]["setuptools"]
    patterns = ["*.py", *settings["package-data"]["*"]]
    for package in settings["package-dir"].values():
        for path in (folder / package).rglob("*.*"):
            if "__pycache__" not in path.parts and not path.name.startswith("."):
                assert any(fnmatch(path.name, pattern) for pattern in patterns), path
