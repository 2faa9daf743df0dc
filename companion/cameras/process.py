"""Runs the cameras in a child process, since their library can hold the GIL or crash."""

import contextlib
import logging
import os
import subprocess
import sys

from pydantic import TypeAdapter

from alight.every import Every
from alight.rig import SIDES
from companion.config import CompanionConfig

log = logging.getLogger(__name__)
_PROBLEMS = TypeAdapter(dict[str, str])


class CameraProcess:
    def __init__(self, config: CompanionConfig) -> None:
        self._command = [sys.executable, "-m", "companion.cameras", config.model_dump_json()]
        self._child: subprocess.Popen[bytes] | None = None
        self._problems: dict[str, str] = {}
        self._restart = Every(2.0)

    def problems(self, now: float) -> dict[str, str]:
        """By side. Call it regularly: it also keeps the child running."""
        while self._child and self._child.stdout and (line := self._child.stdout.readline()):
            with contextlib.suppress(ValueError):  # the library may print too
                self._note(_PROBLEMS.validate_json(line))
        if self._restart.due(now) and (not self._child or self._child.poll() is not None):
            self.close()
            self._child = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            if self._child.stdout:
                os.set_blocking(self._child.stdout.fileno(), False)
        return self._problems

    def close(self) -> None:
        if child := self._child:
            try:
                child.communicate(timeout=3)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
        self._child = None

    def _note(self, problems: dict[str, str]) -> None:
        for side in SIDES:
            if problems.get(side) != self._problems.get(side):
                log.warning("%s camera: %s", side, problems.get(side, "streaming again"))
        self._problems = problems
