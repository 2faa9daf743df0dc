"""Puts surveyed platforms into a course's file, and keeps their names and everything else in it."""

import hashlib
import math
import tomllib
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple

import shapely
import tomlkit
from pydantic import ValidationError

from alight.config import describe, read_toml, read_toml_text
from alight.errors import AlightError
from alight.files import ANY_CONTENT, Purpose, writing
from basestation.course.plan import MAX_PLATFORMS, Course, Platform

COURSE = Purpose("a course", ANY_CONTENT, suffixes=(".toml",))
_COPY = Purpose("a copy of a course")
MAX_MOVE_M = 0.5  # a platform that is found further from its place in the file is taken for another
_UNCHANGED_M = 0.04  # at its outline; a survey is no more exact, and any change makes it a different course
Change = Literal["new", "updated", "unchanged", "not_seen"]


class Update(NamedTuple):
    """What a survey did to a course's file."""

    platforms: list[tuple[Platform, Change]]  # in the file's order, as it now has them
    written: bool
    copy: Path | None  # of the file as it was


def listed_platforms(path: Path) -> list[Platform]:
    """Those in the file, which may be new or have none yet. Anything but a course is refused."""
    table = read_toml(path) if path.exists() else {}
    if foreign := table.keys() - Course.model_fields.keys():
        raise AlightError(
            f"{path} is not a course, since it has the key {min(foreign)!r}. Name a course or a new file."
        )
    if not isinstance(listed := table.get("platforms", []), list):
        raise AlightError(f"{path}: platforms is not a list. Correct it or remove it, and try again.")
    try:
        return [Platform.model_validate(each) for each in listed]
    except ValidationError as error:
        raise AlightError(f"{path}: in a platform, {describe(error)}. Correct it and try again.") from error


def update_course(path: Path, surveyed: Sequence[Platform]) -> Update:
    """Writes the file only if a platform is new or has changed, and then keeps a copy of what was there."""
    changes = _changes(listed_platforms(path), surveyed)
    if len(changes) > MAX_PLATFORMS:
        raise AlightError(f"That makes {len(changes)} platforms (limit {MAX_PLATFORMS}). Survey a part of the room.")
    if not any(change in ("new", "updated") for _, change in changes):
        return Update(changes, written=False, copy=None)
    text = read_toml_text(path) if path.exists() else ""
    if not tomllib.loads(text):
        name, targets = path.stem[:60], [platform.name for platform, _ in changes]
        text += tomlkit.dumps({"name": name, "landings": targets})
    edited = _with_platforms(text, changes)
    before, after = tomllib.loads(text), tomllib.loads(edited)
    reads_back = [Platform.model_validate(each) for each in after.get("platforms", [])] == [p for p, _ in changes]
    if not reads_back or before | {"platforms": None} != after | {"platforms": None}:
        raise AlightError(f"{path} cannot be edited in its present form. Survey into a new file, and copy from that.")
    copy = None
    with writing() as outputs:
        if path.exists():  # a pilot can resume a course only from the file that they began with
            content = path.read_bytes()
            copy = path.with_name(f"{path.name}.{hashlib.sha256(content).hexdigest()[:8]}")
            outputs.write(copy, _COPY, content)
        outputs.write(path, COURSE, edited.encode(errors="surrogateescape"))
    return Update(changes, written=True, copy=copy)


def _changes(listed: Sequence[Platform], surveyed: Sequence[Platform]) -> list[tuple[Platform, Change]]:
    matches = _match(listed, surveyed)
    changes: list[tuple[Platform, Change]] = []
    for index, platform in enumerate(listed):
        if not (found := matches.get(index)):
            changes.append((platform, "not_seen"))
        elif _alike(platform, found):
            changes.append((platform, "unchanged"))
        else:
            changes.append((found.model_copy(update={"name": platform.name}), "updated"))
    free_names = (str(n) for n in count(1) if str(n) not in {platform.name for platform in listed})
    new = [found for found in surveyed if found not in matches.values()]
    return changes + [(found.model_copy(update={"name": next(free_names)}), "new") for found in new]


def _with_platforms(text: str, changes: list[tuple[Platform, Change]]) -> str:
    document = tomlkit.parse(text)
    tables = document.setdefault("platforms", tomlkit.array().multiline(True))
    for index, (platform, change) in enumerate(changes):
        if change == "updated":
            _fill(tables[index], platform)
        elif change == "new":
            table = tomlkit.table() if isinstance(tables, tomlkit.items.AoT) else tomlkit.inline_table()
            table["name"] = platform.name
            _fill(table, platform)
            tables.append(table)
    return tomlkit.dumps(document)


def _match(listed: Sequence[Platform], surveyed: Sequence[Platform]) -> dict[int, Platform]:
    """By the index in the file, the nearest pairs first."""
    pairs = [(math.dist(old.top, new.top), index, new) for index, old in enumerate(listed) for new in surveyed]
    matches: dict[int, Platform] = {}
    for apart_m, index, new in sorted(pairs, key=lambda pair: pair[0]):
        if apart_m < MAX_MOVE_M and index not in matches and new not in matches.values():
            matches[index] = new
    return matches


def _alike(old: Platform, new: Platform) -> bool:
    apart_m = shapely.Polygon(old.outline()).hausdorff_distance(shapely.Polygon(new.outline()))
    return apart_m < _UNCHANGED_M and abs(old.height_m - new.height_m) < _UNCHANGED_M / 2


def _fill(table: Any, platform: Platform) -> None:
    for key, value in platform.model_dump(mode="json", exclude={"name"}).items():
        if key in table or key not in ("heading_deg", "round") or value:
            table[key] = value
