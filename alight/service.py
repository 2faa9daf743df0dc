"""What a long-running program needs: a clean stop, logs, and word to systemd."""

import argparse
import contextlib
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from alight.errors import one_line_errors


def stop_on_signal() -> threading.Event:
    """An event that Ctrl-C, SIGTERM or closing the terminal sets."""
    stop = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as `nohup` leaves it
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda *_: stop.set())
    return stop


def log_to_stderr(name: str) -> None:
    logging.basicConfig(level=logging.INFO, format=f"{name}: %(message)s")


def notify_systemd(state: str) -> None:
    """Send READY=1 or WATCHDOG=1, if systemd listens."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        # A systemd that is busy or restarting must not end a flight.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)


def run_as_module(serve: Callable[[Path], None]) -> None:
    parser = argparse.ArgumentParser(description=serve.__doc__)
    parser.add_argument("--config", type=Path, required=True)
    with one_line_errors():
        serve(parser.parse_args().config)
