"""Frozen, validated settings, read from TOML."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from alight.errors import AlightError

MAX_FILE_BYTES = 1_000_000


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or Path()) / Path(os.path.expanduser(path))  # noqa: PTH111 (it leaves an unknown ~name as it is)


ConfigPath = Annotated[Path, AfterValidator(_beside_the_file)]


def matching(pattern: str, wanted: str) -> AfterValidator:
    """Checks a text, and says in words what it should be."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {wanted}")
        return text

    return AfterValidator(check)


Host = Annotated[str, matching(r"[\w.-]+", "an IPv4 address or a host name, without a port")]


def describe(error: ValidationError) -> str:
    """Each problem with its place, on one line."""
    return "; ".join(map(_describe_one, error.errors()[:5]))


def _describe_one(problem: ErrorDetails) -> str:
    """People count the items of a list from 1."""
    place = "".join(f" (item {step + 1})" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    text, given = problem["msg"].removeprefix("Value error, "), problem["input"]
    if problem["type"] != "value_error" and isinstance(given, str | int | float):
        text += f", not {given!r:.40}"
    return f"{place.removeprefix('.')}: {text}" if place else text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AlightError(f"{path} is over {MAX_FILE_BYTES} bytes, so it is no configuration; check the path.")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise AlightError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise AlightError(f"{path} is not valid TOML: {error}. Correct it and save it as UTF-8.") from error


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _suggest_known_keys(cls, values: object) -> object:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                choices = difflib.get_close_matches(key, cls.model_fields, n=1) or list(cls.model_fields)
                raise ValueError(f"unknown key {key!r} (use {' or '.join(choices)})")
        return values

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a TOML file. Relative paths in it start from its folder."""
        try:
            return cls.model_validate(read_toml(path), context=path.absolute().parent)
        except ValidationError as error:
            raise AlightError(f"{path}: {describe(error)}. Correct it and try again.") from error
