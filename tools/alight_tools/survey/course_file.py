"""Puts surveyed platforms into a course's file, and keeps their names and everything else in it."""

import math
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import shapely
import tomlkit
from pydantic import ValidationError

from alight.config import describe, read_toml
from alight.errors import AlightError
from alight.files import ANY_CONTENT, Purpose, write_file
from basestation.course.plan import MAX_PLATFORMS, Course, Platform

COURSE = Purpose("a course", ANY_CONTENT, suffixes=(".toml",))
MAX_MOVE_M = 0.5  # a platform that is found further from its place in the file is taken for another
_UNCHANGED_M = 0.04  # at its outline; a survey is no more exact, and any change makes it a different course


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


def update_course(path: Path, surveyed: Sequence[Platform]) -> list[dict[str, Any]]:
    """Returns each platform as the file now has it, with its `change`: new, updated, unchanged or not_seen."""
    listed = listed_platforms(path)
    try:
        document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    except UnicodeDecodeError as error:
        raise AlightError(f"{path} is not UTF-8, so an edit could spoil it. Save it as UTF-8.") from error
    blank = not document
    if blank:
        document["name"] = path.stem[:60]
    tables = document.setdefault("platforms", tomlkit.array().multiline(True))
    matches = _match(listed, surveyed)
    changes = []
    for index, platform in enumerate(listed):
        if not (found := matches.get(index)):
            changes.append((platform, "not_seen"))
        elif _alike(platform, found):
            changes.append((platform, "unchanged"))
        else:
            changes.append((found.model_copy(update={"name": platform.name}), "updated"))
            _fill(tables[index], found)
    names = (str(n) for n in count(1) if str(n) not in {platform.name for platform in listed})
    for found in surveyed:
        if found not in matches.values():
            changes.append((new := found.model_copy(update={"name": next(names)}), "new"))
            table = tomlkit.table() if isinstance(tables, tomlkit.items.AoT) else tomlkit.inline_table()
            table["name"] = new.name
            _fill(table, new)
            tables.append(table)
    if len(changes) > MAX_PLATFORMS:
        raise AlightError(f"That makes {len(changes)} platforms (limit {MAX_PLATFORMS}). Survey a part of the room.")
    if blank:
        document["landings"] = [platform.name for platform, _ in changes]
    if any(change in ("new", "updated") for _, change in changes):
        write_file(path, COURSE, tomlkit.dumps(document))
    return [platform.model_dump() | {"change": change} for platform, change in changes]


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
