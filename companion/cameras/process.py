"""Runs each camera in a child process, since their library can hold the GIL, hang or crash."""

import logging
import os
import select
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO

from pydantic import BaseModel

from companion.cameras.streamer import STARTING
from companion.config import CompanionConfig

log = logging.getLogger(__name__)
HUNG_S = 10.0  # finding and starting a camera takes seconds, with no heartbeat
RESET = "--reset"
_QUIET_S, _POLL_S, _REPLACE_S, _CLOSE_S = 3.0, 0.1, 1.0, 3.0
_IN_TURN_S = 2.0  # cameras that start together race each other on one USB hub


class _Heartbeat(BaseModel):
    problem: str


class CameraProcesses:
    """Keeps a process running for every camera. Only `close` ever waits."""

    def __init__(self, config: CompanionConfig) -> None:
        self.names, self._closing = list(config.cameras), threading.Event()
        on_usb = [name for name, camera in config.cameras.items() if camera.serial]
        delays_s = {name: turn * _IN_TURN_S for turn, name in enumerate(on_usb)}
        self._keepers = [_Keeper(config, name, delays_s.get(name, 0.0), self._closing) for name in config.cameras]
        for keeper in self._keepers:
            keeper.start()

    def problems(self, now: float) -> dict[str, str]:
        """By the camera's name. `now` is on `time.monotonic`."""
        return {keeper.name: problem for keeper in self._keepers if (problem := keeper.problem(now))}

    def close(self) -> None:
        self._closing.set()
        deadline = time.monotonic() + _CLOSE_S + 1  # a process that is stuck in the kernel outlasts even a kill
        for keeper in self._keepers:
            keeper.join(deadline - time.monotonic())


class _Keeper(threading.Thread):
    """Listens to one camera's process, and replaces it when it hangs or dies."""

    def __init__(self, config: CompanionConfig, name: str, delay_s: float, closing: threading.Event) -> None:
        super().__init__(name=name, daemon=True)
        self._command = [sys.executable, "-m", "companion.cameras", config.model_dump_json(), name]
        self._delay_s, self._closing = delay_s, closing
        self._problem, self._heard_at = STARTING, time.monotonic()

    def problem(self, now: float) -> str:
        quiet = now - self._heard_at > _QUIET_S and self._problem != STARTING
        return "its driver does not answer" if quiet else self._problem

    def run(self) -> None:
        wait_s, reset = self._delay_s, False
        while not self._closing.wait(wait_s):
            try:
                # Every other time, in case it is the reset that hangs.
                reset = self._run_process(reset) and not reset
            except OSError as error:
                self._note(f"its process did not start ({error.strerror})")
            wait_s = _REPLACE_S

    def _run_process(self, reset: bool) -> bool:
        """Returns whether it hung."""
        # In a session of its own, so that it goes on after a terminal's Ctrl-C while the companion lands.
        with subprocess.Popen(
            self._command + [RESET] * reset, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        ) as child:
            assert child.stdin and child.stdout
            if hung := self._listen(child.stdout):
                self._note(f"its driver hung for {HUNG_S:.0f} s; restarting it. If this stays, replug it")
            else:
                child.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_CLOSE_S)
            child.kill()
        if not (hung or self._closing.is_set()):
            self._note(f"its process ended with status {child.returncode}; restarting it")
        return hung

    def _listen(self, output: IO[bytes]) -> bool:
        """Until the process ends, hangs or is no longer wanted. Returns whether it hung."""
        self._heard_at, unfinished = time.monotonic(), b""
        while not self._closing.is_set():
            if select.select([output], [], [], _POLL_S)[0]:
                if not (chunk := os.read(output.fileno(), 1 << 16)):
                    break
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in lines:
                    with suppress(ValueError):  # the library may print too
                        self._note(_Heartbeat.model_validate_json(line).problem)
            if time.monotonic() - self._heard_at > HUNG_S:
                return True
        return False

    def _note(self, problem: str) -> None:
        before, self._problem, self._heard_at = self._problem, problem, time.monotonic()
        if problem != before:
            log.warning("%s camera: %s", self.name, problem or "streaming")
