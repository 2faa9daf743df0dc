"""Frozen, validated settings, read from TOML."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from alight.errors import AlightError

MAX_FILE_BYTES = 1_000_000
_TOML_MISTAKES = (  # by what the line that failed looks like
    (r"\x00|[\udc80-\udcff]", "Save it as UTF-8."),
    (r"[“”‘’]", 'Use straight quotes, as in "text".'),  # noqa: RUF001
    (r"\xa0", "That line has a non-breaking space. Type it again."),
    (r"=\s*0\d", 'A number cannot begin with 0. Put a serial number in quotes, as in "017322070251".'),
    (r"=\s*-?\d+,\d+\s*(#|$)", "Write a decimal point, as in 2.5."),
    (r"=\s*-?[\d.]+ ?[a-z]+\s*(#|$)", "Give the number alone, in the unit that ends the key's name."),
    (r"=\s*([A-Za-z~/.]|\d+\.\d+\.)", "Put text in quotes, and write true and false in small letters."),
)


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder = info.context if isinstance(info.context, Path) else Path()
    return folder / Path(os.path.expanduser(path))  # noqa: PTH111 (it leaves an unknown ~name as it is)


ConfigPath = Annotated[Path, AfterValidator(_beside_the_file)]


def matching(pattern: str, wanted: str) -> AfterValidator:
    """Checks a text, and says in words what it should be."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {wanted}")
        return text

    return AfterValidator(check)


Host = Annotated[str, matching(r"[\w.-]+", "an IPv4 address or a host name, without a port")]


def describe(error: ValidationError, root: type[BaseModel] | None = None) -> str:
    """Each problem with its place, on one line. With the file's `root` class, a misplaced key is told its table."""
    return "; ".join(_describe_one(problem, root) for problem in error.errors()[:5])


def _describe_one(problem: ErrorDetails, root: type[BaseModel] | None) -> str:
    """People count the items of a list from 1."""
    steps = [step for step in problem["loc"] if step != "[key]"]
    place = "".join(f" (item {step + 1})" if isinstance(step, int) else f".{step}" for step in steps)
    text = problem["msg"].removeprefix("Value error, ")
    given = problem["input"]
    if problem["type"] == "unknown_key":
        key = problem["ctx"]["key"]
        if homes := [_home(table) for *table, name in _keys_of(root) if name == key]:
            text = f"{key} is in the wrong table; move it {' or '.join(homes)}"
    elif problem["type"] == "string_unicode":
        text = "this text is not UTF-8; save the file as UTF-8"
    elif problem["type"] != "value_error" and isinstance(given, str | int | float):
        text += f", not {given!r:.40}"
    return f"{place.removeprefix('.')}: {text}" if place else text


def _keys_of(kind: Any, table: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The whole name of every key that a type can hold."""
    if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield *table, name
            yield from _keys_of(field.annotation, (*table, name))
    for part in get_args(kind):
        yield from _keys_of(part, (*table, "NAME") if get_origin(kind) is dict else table)


def _home(table: list[str]) -> str:
    return f"under [{'.'.join(table)}]" if table else "to the top of the file, above every [table]"


def read_toml_text(path: Path) -> str:
    """Bytes that are not UTF-8 are carried along, so that a comment in an older encoding does no harm."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise AlightError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_FILE_BYTES:
        raise AlightError(f"{path} is over {MAX_FILE_BYTES} bytes, so it is no configuration; check the path.")
    return re.sub(r"\r(?!\n)", "\n", content.decode("utf-8-sig", "surrogateescape"))  # TOML takes no lone CR


def read_toml(path: Path) -> dict[str, Any]:
    text = read_toml_text(path)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AlightError(f"{path} is not valid TOML: {error}. {_toml_remedy(text, str(error))}") from error


def _toml_remedy(text: str, error: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    return next((remedy for pattern, remedy in _TOML_MISTAKES if re.search(pattern, line)), "Correct it and try again.")


def _holds_a_switch(value: object) -> bool:
    return isinstance(value, bool) or (isinstance(value, list | tuple) and any(map(_holds_a_switch, value)))


def _takes_a_switch(kind: Any) -> bool:
    return kind in (bool, Any) or isinstance(kind, bool) or any(map(_takes_a_switch, get_args(kind)))


class Settings(BaseModel):
    """A table of a file that people write. It refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: object) -> object:
        for key, value in values.items() if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                choices = difflib.get_close_matches(key, cls.model_fields, n=1) or list(cls.model_fields)
                details = {"key": key.encode(errors="replace").decode(), "choices": " or ".join(choices)}
                raise PydanticCustomError("unknown_key", "unknown key '{key}' (use {choices})", details)
            if _holds_a_switch(value) and not _takes_a_switch(cls.model_fields[key].annotation):
                raise ValueError(f"{key} cannot be true or false; give it a value")  # pydantic would take true for 1
        return values

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a TOML file. Relative paths in it start from its folder."""
        try:
            return cls.model_validate(read_toml(path), context=path.absolute().parent)
        except ValidationError as error:
            raise AlightError(f"{path}: {describe(error, cls)}. Correct it and try again.") from error
