import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, closing

import pytest
from hypothesis import settings

from alight_tools.live.room import Room
from alight_tools.live.services import Services
from alight_tools.setup.init import init
from basestation.assistant.warm_up import warm_up
from places import OUTSIDE_DATA, SUPPORT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    """Compiles before any test runs, since flights in real time cannot wait for it."""
    warm_up()


@pytest.fixture
def data():
    """Real recordings, which are not ours to ship."""
    if not OUTSIDE_DATA.is_dir():
        pytest.skip(f"no real recordings in {OUTSIDE_DATA}")
    return OUTSIDE_DATA


@pytest.fixture(params=["learned", "classical"])
def policy(request):
    return request.param


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def position():
    """The room's source. A test chooses another by a parameter of this name."""
    return "mocap"


@pytest.fixture
def room(tmp_path, position):
    return Room(tmp_path, position=position, gamepad=False)


@pytest.fixture
def display(stack, monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1400x800x24"]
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


def complaint(*arguments, cwd=None):
    finished = alight(*arguments, cwd=cwd)
    assert finished.returncode == 2 and finished.stderr.count("\n") == 1, finished.stderr
    return finished.stderr


@pytest.fixture
def site(tmp_path):
    init(tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture(scope="session")
def flown(tmp_path_factory):
    """The result of a demo of two landings, with a battery swap between them."""
    return demo(tmp_path_factory.mktemp("flown"), "--landings", 2, "--swap-every", 1, "--name", "=<b>Zoë</b>")


@pytest.fixture
def simulated(room, stack):
    """Starts `alight sim` in the room, and then the programs named."""
    services = stack.enter_context(closing(Services(room)))

    def start(*programs, options=()):
        command = [sys.executable, "-m", "alight_tools", "sim", room.companion_path.parent, *options]
        services.sim = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE))
        stack.callback(services.sim.terminate)
        assert any(b"running" in line for line in iter(services.sim.stderr.readline, b""))
        for name in programs:
            services.start(name)
        return services

    return start


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """Has each process that is started as `python -m MODULE` run some code first."""

    def plant(module, code):
        (folder := tmp_path / "planted").mkdir()
        guard = f"import sys\nif sys.orig_argv[1:3] == ['-m', {module!r}]:\n"
        (folder / "sitecustomize.py").write_text(guard + textwrap.indent(textwrap.dedent(code), "    "))
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(SUPPORT)]), prepend=os.pathsep)

    return plant


def eventually(probe, timeout_s=15):
    """The first true result of `probe`."""
    deadline = time.monotonic() + timeout_s
    while not (result := probe()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
    return result
