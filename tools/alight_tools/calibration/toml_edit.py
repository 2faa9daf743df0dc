"""Changes values in a TOML file, and keeps its comments and its way of spelling tables."""

import itertools
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

Keys = tuple[str, ...]


def edited(text: str, settings: dict[str, Any]) -> str:
    """`settings` is nested as the file is. Raises ValueError if the result would not read back as wanted."""
    windows = "\r\n" in text
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    for keys, value in _leaves(settings):
        text = _with_value(text, keys, value)
    return text.replace("\n", "\r\n") if windows else text


def _leaves(settings: dict[str, Any], table: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*table, key))
        else:
            yield (*table, key), value


def _with_value(text: str, keys: Keys, value: Any) -> str:
    """TOML lets a key be added only in the form that its table already has, so each form is tried and read back."""
    wanted = tomllib.loads(text)
    _put(wanted, keys, tomllib.loads(tomlkit.dumps({"value": value}))["value"])
    most_comments_first = sorted(_set_by_tomlkit(text, keys, value), key=lambda attempt: -attempt.count("#"))
    for attempt in itertools.chain(most_comments_first, _added_as_a_line(text, keys, value)):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(attempt) == wanted:
                return attempt
    raise ValueError(f"{'.'.join(keys)} cannot be changed in the form that the file gives it")


def _put(table: Any, keys: Keys, value: Any) -> None:
    while len(keys) > 1 and keys[0] in table:
        table = table[keys[0]]
        keys = keys[1:]
    for key in reversed(keys[1:]):
        value = {key: value}
    table[keys[0]] = value


def _set_by_tomlkit(text: str, keys: Keys, value: Any) -> Iterator[str]:
    for form in (value, _inline(value)):
        with suppress(TOMLKitError, ValueError):
            document = tomlkit.parse(text)
            _put(document, keys, form)
            yield tomlkit.dumps(document)


def _added_as_a_line(text: str, keys: Keys, value: Any) -> Iterator[str]:
    """As a dotted key, after each line that names a part of it."""
    lines = text.split("\n")
    for after in reversed(range(len(lines))):
        for start in range(len(keys)) if any(key in lines[after] for key in keys) else ():
            line = f"{'.'.join(keys[start:])} = {_inline(value).as_string()}"
            yield "\n".join([*lines[: after + 1], line, *lines[after + 1 :]])


def _inline(value: Any) -> Any:
    """An array's items are never spelled as tables with headers."""
    array = tomlkit.array()
    array.append(value)
    return array.item(0)
