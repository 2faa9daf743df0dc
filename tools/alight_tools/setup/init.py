"""Writes a first configuration and keys for both machines."""

from pathlib import Path
from typing import Any

import tomlkit
from pydantic import TypeAdapter, ValidationError

from alight.config import Host, describe
from alight.errors import AlightError
from alight.link.keys import write_key_pair

_FILES = ("companion.toml", "basestation.toml")


def init(folder: Path, drone: str = "127.0.0.1", vicon: str = "127.0.0.1") -> None:
    try:
        TypeAdapter(dict[str, Host]).validate_python({"--drone": drone, "--vicon": vicon})
    except ValidationError as error:
        raise AlightError(f"{describe(error)}. Correct it and try again.") from error
    for name in (*_FILES, "keys"):
        if (folder / name).exists() or (folder / name).is_symlink():
            raise AlightError(f"{folder / name} exists, and is never overwritten. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("companion", "basestation", "cockpit"):
        write_key_pair(folder / "keys", name)
    for name in _FILES:
        document: Any = tomlkit.parse(Path(__file__).with_name(name).read_text("utf-8"))
        for table, host in (("link", drone), ("mocap", vicon)):
            if table in document:
                document[table]["host"] = host
        (folder / name).write_text(tomlkit.dumps(document), "utf-8")
