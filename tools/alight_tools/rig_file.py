"""Reads the rig that a `--rig` option names."""

from pathlib import Path

from pydantic import ValidationError

from alight.config import describe, read_toml
from alight.errors import AlightError
from alight.rig import DEFAULT_RIG, Rig


def load_rig(path: Path | None) -> Rig:
    """The [rig] table of any TOML file, such as a basestation.toml or a recipe. Without a file, the default."""
    if not path:
        return DEFAULT_RIG
    document = read_toml(path)
    if "rig" not in document:
        raise AlightError(f"{path} has no [rig] table. Name a file that has one, such as your basestation.toml.")
    try:
        return Rig.model_validate(document["rig"])
    except ValidationError as error:
        raise AlightError(f"{path}, in [rig]: {describe(error, Rig)}. Correct it and try again.") from error
