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


def alight(*arguments, cwd=None):
    command = [sys.executable, "-m", "alight_tools", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=400, cwd=cwd)


def eventually(probe, timeout_s=15):
    """The first true result of `probe`."""
    deadline = time.monotonic() + timeout_s
    while not (result := probe()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
    return result
