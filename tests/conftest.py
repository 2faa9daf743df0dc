import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from alight_tools.live.room import Room

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

OUTSIDE_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture
def data():
    """Real recordings, which are not ours to ship."""
    if not OUTSIDE_DATA.is_dir():
        pytest.skip(f"no real recordings in {OUTSIDE_DATA}")
    return OUTSIDE_DATA


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path, gamepad=False)


@pytest.fixture
def display(stack, monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24"]
    server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(server.terminate)
    monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)


def alight(*arguments, cwd=None):
    command = [sys.executable, "-m", "alight_tools", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=cwd)


def demo(folder, *arguments, window=False):
    finished = alight("demo", "--pilot=simulated" if window else "--headless", "--json", "--record", folder, *arguments)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return json.loads(finished.stdout)


def eventually(probe, timeout_s=15):
    """The first true result of `probe`."""
    deadline = time.monotonic() + timeout_s
    while not (result := probe()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
    return result
