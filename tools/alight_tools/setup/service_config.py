"""Loads either service's configuration, without importing the other's libraries."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from basestation.config import BaseStationConfig
    from companion.config import CompanionConfig

SERVICES = ("companion", "basestation")


def load(service: str, path: Path) -> "CompanionConfig | BaseStationConfig":
    if service == "companion":
        from companion.config import CompanionConfig

        return CompanionConfig.load(path)
    from basestation.config import BaseStationConfig

    return BaseStationConfig.load(path)


def keys_of(service: str) -> list[str]:
    """The key files that its machine needs."""
    if service == "companion":
        return ["companion.secret", "basestation.public"]
    return ["basestation.secret", "basestation.public", "companion.public", "cockpit.secret", "cockpit.public"]
