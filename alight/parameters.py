"""Judges an ArduPilot Copter's parameters, whether they come from a file or from the autopilot."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from alight.link.messages import PositionSource
from alight.parameter_names import RENAMED, in_its_names, in_older_names
from alight.parameter_rules import ARM_OR_STOP, EMERGENCY_STOP, SWITCHES, rules

_ANY_SWITCH = "RCn_OPTION"


@cache
def _ruled_names(position: PositionSource) -> list[str]:
    names = [rule.name for rule in rules({}, 0, position=position)]
    return [*names, *(name for name, (usual, _) in RENAMED.items() if usual in names)]


def names_to_read(values: Mapping[str, float], position: PositionSource) -> list[str]:
    """Some depend on the values of others."""
    throttle = [f"RC{values.get('RCMAP_THROTTLE', 3):.0f}_{part}" for part in ("MIN", "MAX", "DZ", "REVERSED")]
    switches = [f"RC{channel}_REVERSED" for channel, name in SWITCHES.items() if values.get(name)]
    return ["RCMAP_THROTTLE", *throttle, *switches, *_ruled_names(position)]


class Change(NamedTuple):
    """In the names and units that this firmware uses."""

    name: str
    value: float | None  # None is not reported
    wanted: float | None
    reason: str

    def words(self, missing: str) -> str:
        if self.name == _ANY_SWITCH:
            return f"No {self.name} is {EMERGENCY_STOP}: {self.reason}"
        state = missing if self.value is None else f"is {self.value:g}"
        return f"{self.name} {state}{'' if self.wanted is None else f'; set it to {self.wanted:g}'}: {self.reason}"


def changes_needed(
    reported: Mapping[str, float], system_id: int, pack_volts: float = 0.0, position: PositionSource = "mocap"
) -> Iterator[Change]:
    values, its_names = in_older_names(reported), in_its_names(reported)
    for rule in rules(values, system_id, pack_volts, position):
        name, factor = its_names.get(rule.name, (rule.name, 1))
        value = values.get(rule.name)
        if not (rule.optional if value is None else value == rule.wanted or rule.also_safe(value)):
            yield Change(name, reported.get(name), None if rule.wanted is None else rule.wanted / factor, rule.reason)
    if not any(values.get(name) in (EMERGENCY_STOP, ARM_OR_STOP) for name in SWITCHES.values()):
        yield Change(_ANY_SWITCH, None, None, "no switch on the radio stops the motors; give a spare channel that job")
