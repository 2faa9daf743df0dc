"""Starts and stops the real programs."""

import subprocess
import sys
from pathlib import Path

from alight.errors import AlightError

_MODULES = {"companion": ["companion"], "basestation": ["basestation"], "cockpit": ["alight_tools", "cockpit"]}


class Services:
    """Their logs go to `folder`, and are read back only if one fails."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, config: Path) -> None:
        with (self._folder / f"{name}.log").open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches the demo alone, which then stops each in turn.
            command = [sys.executable, "-m", *_MODULES[name], "--config", str(config)]
            self._running[name] = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self._folder, start_new_session=True
            )

    def kill(self, name: str) -> None:
        process = self._running.pop(name)
        process.kill()
        process.wait()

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
        for process in self._running.values():
            process.terminate()
        for name, process in list(self._running.items()):
            try:
                process.wait(timeout=15)
            except subprocess.TimeoutExpired:
                self.kill(name)
