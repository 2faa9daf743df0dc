"""A site is a folder with both machines' configuration and keys."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from alight.errors import AlightError
from alight.files import Purpose, writing
from alight.link.keys import add_key_pair

PROGRAMS = "companion", "basestation", "cockpit"
_CONFIGURATION = Purpose("a configuration", suffixes=(".toml",))


def write_site(folder: Path, companion: str, basestation: str, programs: Sequence[str] = PROGRAMS) -> None:
    """Writes the two files' texts, and a key pair for each program: everything, or nothing."""
    texts = {folder / "companion.toml": companion, folder / "basestation.toml": basestation}
    keys = folder / "keys"
    for path in (*texts, keys):
        if os.path.lexists(path):
            raise AlightError(f"{path} exists, and is never overwritten. Name another folder.")
    new_folders = [path for path in (keys, *keys.parents) if not path.exists()]
    try:
        with writing() as outputs:
            for path, text in texts.items():
                outputs.write(path, _CONFIGURATION, text)
            for program in programs:
                add_key_pair(outputs, keys, program)
    except BaseException:
        for path in new_folders:
            with suppress(OSError):
                path.rmdir()
        raise
