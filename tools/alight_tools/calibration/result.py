"""What a calibration found, and how it gets into the configuration."""

import shutil
import sys
import time
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from basestation.config import BaseStationConfig


def prompt(text: str) -> None:
    """With a bell, since whoever carries the drone is not at the screen."""
    print("\a" * sys.stderr.isatty() + text, file=sys.stderr, flush=True)


@dataclass
class Calibration:
    findings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # that no setting of basestation.toml can mend
    settings: dict[str, Any] = field(default_factory=dict)  # those that must change, nested as in that file

    def conclude(self, config: Path, write: bool) -> tuple[dict[str, Any], str, bool]:
        """As data and in words, and whether nothing is left to do."""
        if self.problems:  # whatever was found beside a problem may be wrong because of it
            self.findings, self.settings = [], {}
        lines, written = [*self.findings, *self.problems], False
        if self.settings and write:
            try:
                lines.append(f"Wrote {config}, and kept the old one as {_write(config, self.settings).name}.")
                lines.append("Restart the base station to use it.")
                written = True
            except OSError as error:
                lines.append(f"Cannot write {config}: {error.strerror}.")
        if self.settings and not written:
            again = "" if write else ", or run this again with --write"
            lines.append(f"Put this into {config}{again}:\n\n{tomlkit.dumps(self.settings)}")
        elif not (self.settings or self.problems):
            lines.append("The configuration is right.")
        result = {"findings": self.findings, "problems": self.problems, "settings": self.settings, "written": written}
        return result, "\n".join(lines), not self.problems and (written or not self.settings)


def _write(config: Path, settings: dict[str, Any]) -> Path:
    """Comments and layout stay. Returns the copy of what was there."""
    document = tomlkit.parse(config.read_text("utf-8-sig"))
    _merge(document, settings)
    BaseStationConfig.model_validate(document.unwrap())
    copy = config.with_name(f"{config.name}.{time.strftime('%Y-%m-%d_%H-%M-%S')}")
    shutil.copy2(config, copy)
    config.write_text(tomlkit.dumps(document), "utf-8")
    return copy


def _merge(table: MutableMapping[str, Any], settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if isinstance(value, dict) and key in table:
            _merge(table[key], value)
        else:
            table[key] = value
