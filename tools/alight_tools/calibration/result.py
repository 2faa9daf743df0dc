"""What a calibration found, and how it gets into the configuration."""

import itertools
import stat
import sys
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from alight.config import describe, read_toml, read_toml_text
from alight.errors import AlightError
from alight.files import ANY_CONTENT, Purpose, writing
from alight_tools.calibration.toml_edit import edited
from basestation.config import BaseStationConfig

_CONFIGURATION = Purpose("a configuration", ANY_CONTENT, suffixes=(".toml",))
_COPY = Purpose("a copy of a configuration")


def prompt(text: str) -> None:
    """With a bell, since whoever carries the drone is not at the screen."""
    print(f"\a{text}" if sys.stderr.isatty() else text, file=sys.stderr, flush=True)


@dataclass
class Calibration:
    """What was measured, what is wrong, and which settings must change."""

    findings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # that no setting of basestation.toml can mend
    settings: dict[str, Any] = field(default_factory=dict)  # those that must change, nested as in that file

    def conclude(self, config: Path, write: bool) -> tuple[dict[str, Any], str, bool]:
        """As data and in words, and whether nothing is left to do."""
        if self.problems:  # whatever was found beside a problem may be wrong because of it
            self.findings = []
            self.settings = {}
        self.settings = _spelled_as_in(config, self.settings)
        lines = [*self.findings, *self.problems]
        written = False
        if self.settings and write:
            try:
                lines.append(f"Wrote {config}, and kept the old one as {_write(config, self.settings).name}.")
                lines.append("Restart the base station to use it.")
                written = True
            except AlightError as error:
                lines.append(str(error))
        if self.settings and not written:
            again = "" if write else ", or run this again with --write"
            lines.append(f"Put this into {config}{again}:\n\n{tomlkit.dumps(self.settings)}")
        elif not (self.settings or self.problems):
            lines.append("The configuration is right.")
        result = {"findings": self.findings, "problems": self.problems, "settings": self.settings, "written": written}
        return result, "\n".join(lines), not self.problems and (written or not self.settings)


def _spelled_as_in(config: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """A rig without a `cameras` table has the usual pair, whose tables are [rig.front] and [rig.back]."""
    if "cameras" not in settings.get("rig", {}) or "cameras" in read_toml(config).get("rig", {}):
        return settings
    return settings | {"rig": settings["rig"]["cameras"]}


def _write(config: Path, settings: dict[str, Any]) -> Path:
    """Comments and layout stay. Returns the copy of what was there."""
    try:
        text = edited(read_toml_text(config), settings)
        BaseStationConfig.model_validate(tomllib.loads(text))
    except ValueError as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise AlightError(f"Cannot write {config}: {cause}.") from error
    stamped = f"{config.name}.{time.strftime('%Y-%m-%d_%H-%M-%S')}"
    copies = (config.with_name(f"{stamped}-{number}" if number else stamped) for number in itertools.count())
    copy = next(path for path in copies if not path.exists())
    with writing() as outputs:
        outputs.write(copy, _COPY, config.read_bytes(), stat.S_IMODE(config.stat().st_mode))
        outputs.write(config, _CONFIGURATION, text.encode(errors="surrogateescape"))
    return copy
