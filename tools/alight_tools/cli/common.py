"""Options and endings that several commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from alight_tools.setup.service_config import INSTALLED

BASE_STATION = INSTALLED / "basestation.toml"
ModeName = Literal["assist", "horizontal", "manual"]

Config = Annotated[Path, typer.Option("--config", help="The TOML configuration file.")]
ModelFolder = Annotated[Path | None, typer.Option("--models", help="A model folder, in place of the shipped one.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1)]


def finish(result: dict[str, Any], words: str, as_json: bool, passed: bool = True) -> None:
    print(json.dumps(result) if as_json else words)
    for line in result.get("refused", ()):  # some of many files, which did not stop the rest
        print("alight:", line, file=sys.stderr)
    raise typer.Exit(2 if result.get("refused") else 0 if passed else 1)
