"""Reviews an ArduPilot parameter file from Mission Planner, MAVProxy or QGroundControl, and writes the changes."""

import math
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from alight.config import MAX_FILE_BYTES
from alight.errors import AlightError
from alight.files import Purpose, write_file
from alight.link.messages import PositionSource
from alight.parameter_sources import GPS, SOURCE_NAMES
from alight.parameters import Change, changes_needed
from alight_tools.setup.service_config import INSTALLED
from companion.config import AutopilotConfig, CompanionConfig

_AUTOPILOT, _FLOAT = "1", "9"  # QGroundControl's component and type
_SAVE = "Save the parameters again from Mission Planner, MAVProxy or QGroundControl."
_NOT_COPTER = {  # by names that only it has
    "PX4": ("SYS_AUTOSTART", "MPC_XY_VEL_MAX", "COM_RC_LOSS_T", "EKF2_HGT_REF"),
    "ArduPilot Plane": ("TECS_CLMB_MAX", "PTCH2SRV_TCONST", "Q_ENABLE"),
    "ArduPilot Rover": ("CRUISE_SPEED", "ATC_STR_RAT_P"),
    "ArduPilot Sub": ("SURFACE_DEPTH", "JS_GAIN_DEFAULT"),
    "an ArduPilot helicopter": ("H_RSC_MODE",),
}
_TITLE = "# Changes for Alight"
_CHANGES = Purpose("a list of parameter changes", rb"^" + _TITLE.encode())
_STOCK_LOW_VOLTS = 10.5
_WHOLE_FILE, _SINCE_4_5 = 500, "FLTMODE_GCSBLOCK"  # parameters, and one that older versions lack


class ParameterFile(NamedTuple):
    """An autopilot's parameters, as a ground station saved them."""

    values: dict[str, float]
    system: str
    types: dict[str, str]


def read(path: Path) -> ParameterFile:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AlightError(f"{path} is over {MAX_FILE_BYTES} bytes, so it is no parameter file. {_SAVE}")
        lines = path.read_text("utf-8-sig", errors="replace").split("\n")  # a comment may be in any encoding
    except OSError as error:
        raise AlightError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    values: dict[str, float] = {}
    system, types = "1", {}
    for number, line in enumerate(lines, 1):
        fields = re.findall(r'[^\s,;="]+', line.partition("#")[0])
        if len(fields) == 5 and fields[0].isdecimal():
            if fields[1] != _AUTOPILOT:  # a gimbal's, say
                continue
            system, types[fields[2]], fields = fields[0], fields[4], fields[2:4]
        if not fields:
            continue
        name, value = fields[0].upper(), _number(fields[-1])
        if len(fields) != 2 or not re.fullmatch(r"[A-Z]\w{0,15}", name) or value is None:
            raise AlightError(f"{path}, line {number}: {line[:60]!r} is not NAME,VALUE with a decimal point. {_SAVE}")
        if values.setdefault(name, value) != value:
            raise AlightError(f"{path}, line {number}: {name} is {value:g} here and {values[name]:g} above. Keep one.")
    if not values:
        raise AlightError(f"{path} holds no parameters. {_SAVE}")
    return ParameterFile(values, system, types)


def _number(text: str) -> float | None:
    try:
        return value if math.isfinite(value := float(text)) else None
    except ValueError:
        return None


def review(
    path: Path, out: Path | None, config: Path | None, position: PositionSource | None = None
) -> tuple[dict[str, Any], str]:
    """Without `position`, the rules are those for the source that the companion's configuration names."""
    autopilot = _autopilot_config(config)
    position = position or autopilot.position
    source = read(path)
    _refuse_other_firmware(path, source.values)
    needed = partial(changes_needed, system_id=autopilot.companion_id, position=position)
    changes = {change.name: change for change in needed(source.values)}
    # One change can call for another, as a raised acceleration does for more jerk.
    for later in needed(source.values | _automatic(list(changes.values()))):
        changes[later.name] = later._replace(value=source.values.get(later.name))
    lines = [f"These are the rules for flying by {SOURCE_NAMES[position]}. --position chooses others."]
    lines += [change.words("is not in the file") for change in changes.values()] or ["Every setting is safe."]
    if any(change.value is None and change.wanted is not None for change in changes.values()):
        lines.append("Where names are missing, the file is partial, or their feature is off.")
    lines += _advice(source.values, position)
    if out:
        if out.exists() and out.samefile(path):
            raise AlightError(f"--out would overwrite {path}. Name a new file.")
        write_file(out, _CHANGES, _formatted(list(changes.values()), source, out.suffix))
        lines.append(f"Wrote {out}. Load it, reboot the autopilot, save its parameters and check them again.")
    return {"position": position, "changes": [change._asdict() for change in changes.values()]}, "\n".join(lines)


def _autopilot_config(config: Path | None) -> AutopilotConfig:
    if not config and os.access(INSTALLED / "companion.toml", os.R_OK):
        config = INSTALLED
    if not config:
        return AutopilotConfig(url="/dev/null")  # for its defaults
    return CompanionConfig.load(config / "companion.toml" if config.is_dir() else config).autopilot


def _advice(values: dict[str, float], position: PositionSource) -> Iterator[str]:
    """What a file cannot prove wrong."""
    if values.get("BATT_LOW_VOLT") == _STOCK_LOW_VOLTS:
        yield f"BATT_LOW_VOLT is {_STOCK_LOW_VOLTS}, which suits only three cells. Set about 3.5 V a cell."
    if position == "mocap" and values.get("VISO_POS_Z") == 0:
        yield "For steadier flight, set VISO_POS_Z to the autopilot's height above the feet, in metres."
    if position == "flow" and values.get("FLOW_FXSCALER") == values.get("FLOW_FYSCALER") == 0:
        yield "FLOW_FXSCALER and FLOW_FYSCALER are 0, so the flow sensor seems uncalibrated. Calibrate it."
    if position == "gps" and values.get("EK3_SRC1_POSZ") == GPS:
        yield "EK3_SRC1_POSZ takes the height from the GPS. That is safe only with an RTK fix; otherwise set it to 1."


def _refuse_other_firmware(path: Path, values: dict[str, float]) -> None:
    for firmware, names in _NOT_COPTER.items():
        if found := next((name for name in names if name in values), None):
            raise AlightError(
                f"{path} is from {firmware}, since it has {found}. Alight flies only multirotors with ArduPilot "
                "Copter. Install that, and save its parameters."
            )
    if len(values) > _WHOLE_FILE and _SINCE_4_5 not in values:
        raise AlightError(f"{path} is from a Copter older than 4.5. Update it, and save its parameters again.")


def _automatic(changes: list[Change]) -> dict[str, float]:
    return {change.name: change.wanted for change in changes if change.wanted is not None}


def _formatted(changes: list[Change], source: ParameterFile, suffix: str) -> str:
    """QGroundControl's for .params, MAVProxy's for .parm, and otherwise Mission Planner's."""
    form = {".params": "{system}\t1\t{name}\t{value:g}\t{type}", ".parm": "{name:16} {value:g}"}.get(
        suffix.lower(), "{name},{value:g}"
    )
    lines = [
        _TITLE,
        *(f"# By hand: {change.name}: {change.reason}" for change in changes if change.wanted is None),
    ]
    for name, value in _automatic(changes).items():
        lines.append(form.format(system=source.system, name=name, value=value, type=source.types.get(name, _FLOAT)))
    return "\n".join(lines) + "\n"
