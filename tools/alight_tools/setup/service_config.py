"""What either service is configured with, found without importing the other's libraries."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import alight_systemd

if TYPE_CHECKING:
    from basestation.config import BaseStationConfig
    from companion.config import CompanionConfig

INSTALLED, TEMPLATES = Path("/etc/alight"), Path(alight_systemd.__file__).parent
SERVICES = ("companion", "basestation")


def load(service: str, path: Path) -> "CompanionConfig | BaseStationConfig":
    if service == "companion":
        from companion.config import CompanionConfig

        return CompanionConfig.load(path)
    from basestation.config import BaseStationConfig

    return BaseStationConfig.load(path)


def unit_template(service: str) -> str:
    return (TEMPLATES / f"alight-{service}.service").read_text()


def groups_of(service: str) -> list[str]:
    """The device groups that its user needs."""
    return re.findall(r"SupplementaryGroups=(.*)", unit_template(service))[0].split()


def keys_of(service: str) -> list[str]:
    """The key files that its machine needs."""
    if service == "companion":
        return ["companion.secret", "basestation.public"]
    return ["basestation.secret", "basestation.public", "companion.public", "cockpit.secret", "cockpit.public"]
