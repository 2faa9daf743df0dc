"""How a rule for one of ArduPilot's parameters is written."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

Values = Mapping[str, float]


class Rule(NamedTuple):
    """What one parameter must be."""

    name: str
    wanted: float | None  # None is for the technician to choose
    reason: str
    also_safe: Callable[[float], bool] = lambda _: False
    optional: bool = False  # it exists only in some versions, or with some feature switched on


def within(minimum: float, maximum: float) -> Callable[[float], bool]:
    return lambda value: minimum <= value <= maximum


def switched_off(reason: str, *names: str) -> Iterator[Rule]:
    return (Rule(name, 0, reason, optional=True) for name in names)


def with_bits(values: Values, name: str, reason: str, on: int = 0, off: int = 0) -> Rule:
    """The other bits are the technician's, and are kept."""
    return Rule(name, int(values.get(name, 0)) & ~off | on, reason)


def positive(value: float) -> bool:
    return value > 0
