"""What the doctor's checks on both machines share."""

import socket
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from alight.errors import AlightError
from alight.link.endpoint import BULK, Endpoint
from alight.link.keys import read_key
from alight_tools.setup.service_config import keys_of


class Check(NamedTuple):
    """One line of the doctor's report."""

    part: str
    status: Literal["ok", "note", "fail"]
    detail: str  # what was found and, unless all is well, what to do


def attempt(part: str, look: Callable[[], str | Check]) -> Check:
    """`look` says what it found, or raises what is wrong."""
    try:
        found = look()
    except (AlightError, OSError) as error:
        return Check(part, "fail", str(error))
    return found if isinstance(found, Check) else Check(part, "ok", found)


def key_files(folder: Path, service: str) -> str:
    for path in (folder / name for name in keys_of(service)):
        try:
            read_key(path)
        except AlightError as error:
            if isinstance(error.__cause__, PermissionError):
                raise AlightError(f"{path} is another user's. Run the doctor with sudo.") from error
            raise
        if path.suffix == ".secret" and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            raise AlightError(f"Others can read {path}. Run: chmod 600 {path}")
    return f"all in {folder}, the secrets private"


def listens(endpoint: Endpoint) -> bool:
    """Both services have a stream on the port after their own, which on the drone is for datagrams."""
    try:
        socket.create_connection((endpoint.host, endpoint.port + BULK), timeout=2).close()
    except OSError:
        return False
    return True


def running(service: str, endpoint: Endpoint) -> str:
    if not listens(endpoint):
        raise AlightError(
            f"Nothing listens on {endpoint.host}:{endpoint.port}. Check that address, and start it: "
            f"`sudo systemctl restart alight-{service}`, or `alight {service} --config FILE`."
        )
    return f"listening on {endpoint.host}:{endpoint.port}"
