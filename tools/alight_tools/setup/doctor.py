"""Checks whichever services are configured on this machine."""

import importlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from alight.config import read_toml
from alight.errors import AlightError
from alight_tools.setup.checks import Check
from alight_tools.setup.service_config import SERVICES

_CHECKS = {"companion": "alight_tools.setup.drone_checks", "basestation": "alight_tools.setup.ground_checks"}


def examine(where: Path) -> tuple[dict[str, Any], str]:
    """The result as data, and in words."""
    if where.is_dir():
        installed = filter(find_spec, SERVICES)  # the drone's light install has no base station
        files = {service: path for service in installed if (path := where / f"{service}.toml").exists()}
    else:
        files = {"companion" if "autopilot" in read_toml(where) else "basestation": where} if where.exists() else {}
    if not files:
        raise AlightError(f"There is no configuration at {where}. Give --config, as `alight init` wrote it.")
    rows, lines = [], []
    for service, path in files.items():
        checks: list[Check] = list(
            importlib.import_module(_CHECKS[service]).check(path)
        )  # the drone loads only its own
        rows += [{"service": service, **check._asdict()} for check in checks]
        lines += [str(path), *(f"  {check.status.upper():5}{check.part:19}{check.detail}" for check in checks)]
    failed = sum(row["status"] == "fail" for row in rows)
    lines.append(f"{failed} failed. Mend the first, since others may follow from it." if failed else "Nothing failed.")
    return {"passed": not failed, "checks": rows}, "\n".join(lines)
