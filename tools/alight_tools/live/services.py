"""Starts, stops and hurts the real programs."""

import contextlib
import signal
import subprocess
import sys
from collections.abc import Callable

import psutil

from alight.errors import AlightError
from alight_tools.live.room import Room

_MODULES = {
    "companion": ["companion"],
    "basestation": ["basestation"],
    "cockpit": ["alight_tools", "cockpit", "--practice"],
}


class Services:
    """Their logs go to the room's folder."""

    def __init__(self, room: Room) -> None:
        self._room, self._folder = room, room.companion_path.parent
        self._running: dict[str, psutil.Popen] = {}

    def start(self, name: str) -> None:
        if name in self._running:
            return
        config = self._room.config_of(name)
        with (self._folder / f"{name}.log").open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches the demo alone, which then stops each in turn.
            command = [sys.executable, "-m", *_MODULES[name], "--config", str(config.absolute())]
            self._running[name] = psutil.Popen(
                command, stdout=log, stderr=log, cwd=self._folder, start_new_session=True
            )

    def kill(self, name: str) -> None:
        if process := self._running.pop(name, None):
            process.kill()
            process.wait()

    def freeze(self, name: str, frozen: bool) -> None:
        if process := self._running.get(name):
            (process.suspend if frozen else process.resume)()

    def fill_disk(self, name: str, full: bool) -> None:
        """Writes to any file longer than its log fail, as on a full disk. Linux only."""
        if process := self._running.get(name):
            limit = (self._folder / f"{name}.log").stat().st_size + 20_000 if full else psutil.RLIM_INFINITY
            process.rlimit(psutil.RLIMIT_FSIZE, (limit, psutil.RLIM_INFINITY))

    def memory_mb(self) -> dict[str, float]:
        return self._with_children(lambda process: round(process.memory_info().rss / 1e6))

    def cpu_s(self) -> dict[str, float]:
        return self._with_children(lambda process: sum(process.cpu_times()[:2]))

    def _with_children(self, figure: Callable[[psutil.Process], float]) -> dict[str, float]:
        with contextlib.suppress(psutil.NoSuchProcess):
            return {name: sum(map(figure, [each, *each.children()])) for name, each in self._running.items()}
        return {}

    def log(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text(errors="replace")

    def all_running(self) -> bool:
        """False once one has ended in good order, as the cockpit does when its window is closed."""
        for name, process in self._running.items():
            if process.poll():
                last_line = (self.log(name).strip() or f"status {process.returncode}").splitlines()[-1]
                raise AlightError(f"The {name} stopped: {last_line.removeprefix('alight: ')}")
        return all(process.returncode is None for process in self._running.values())

    def close(self) -> None:
        for name, process in list(self._running.items()):
            if process.poll() is None:
                process.resume()
                process.send_signal(signal.SIGTERM)
                try:
                    process.wait(timeout=15)
                except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
                    self.kill(name)
        self._running.clear()
