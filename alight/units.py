"""Limits for the lengths and times that people type. A refusal names the unit that they probably used."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import AfterValidator, ValidationInfo

MAX_ROOM_M = 200.0  # across a fence, and from the origin to anything in it
MAX_HEIGHT_M = 50.0
MAX_DRONE_M = 1.0  # from midway between the feet to any part of the drone

# The validation context for what Alight stored, such as a recording's header. It opens as it was flown.
STORED = object()

_LENGTHS = {"centimetres": 100, "millimetres": 1000}
_TIMES = {"milliseconds": 1000}


def unless_stored(check: Callable[[Any], object]) -> AfterValidator:
    """A field's check of whether a value can be meant. It raises ValueError."""

    def validate(value: Any, info: ValidationInfo) -> Any:
        if value is not None and info.context is not STORED:
            check(value)
        return value

    return AfterValidator(validate)


def metres(low: float, high: float) -> AfterValidator:
    """For `Annotated`, on a number, a point or a list of points. Each number must lie within the limits."""
    return unless_stored(lambda value: check_metres(value, low, high))


def seconds(low: float, high: float) -> AfterValidator:
    return unless_stored(lambda value: _check(value, low, high, "s", "seconds", _TIMES))


def check_metres(value: Any, low: float, high: float, what: str = "") -> None:
    """`what` names a length that follows from those that were typed, as in "its width of"."""
    _check(value, low, high, "m", "metres", _LENGTHS, what)


def _check(value: Any, low: float, high: float, symbol: str, unit: str, others: dict[str, int], what: str = "") -> None:
    numbers = np.ravel(value)
    outside = numbers[(numbers < low) | (numbers > high)]
    if not outside.size:
        return
    worst = max(outside, key=abs)
    problem = f"{what} {worst:g} is outside {low:g} to {high:g} {symbol}".strip()
    for name, factor in others.items():
        if low <= numbers.min() / factor and numbers.max() / factor <= high:
            raise ValueError(f"{problem}; if that is in {name}, give it in {unit}, as {worst / factor:g}")
    raise ValueError(f"{problem}; give it in {unit}")
