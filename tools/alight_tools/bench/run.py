"""Runs the benchmarks that are asked for, one after another."""

import importlib.util
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alight_tools.bench import assistant, rendering, services
from alight_tools.bench.row import Row, twice

log = logging.getLogger(__name__)


def _td3() -> Iterator[Row]:
    if not importlib.util.find_spec("torch"):
        yield twice("TD3", None, "updates/s", None, "PyTorch and skrl are missing; install the train and bench extras")
        return
    from alight_tools.bench import td3

    yield from td3.measure()


def bench(only: str | None, models: Path | None, footage: Path | None) -> tuple[dict[str, Any], str]:
    """The result as data, and in words."""
    parts = {
        "assistant": assistant.measure(models),
        "services": services.measure(models, footage),
        "rendering": rendering.measure(),
        "td3": _td3(),
    }
    rows: list[Row] = []
    for name in [only] if only else parts:
        log.info("measuring %s", name)
        rows += parts[name]
    return {"rows": [row._asdict() for row in rows]}, "\n".join(map(_in_words, rows))


def _in_words(row: Row) -> str:
    ours, peer = (
        "" if figure is None else f"{figure:.{0 if figure >= 100 else 2}f}" for figure in (row.ours, row.peer)
    )
    verdict = {True: "met", False: "MISSED", None: "unjudged"}[row.met]
    return f"{row.name:34}{ours:>7} {row.unit:12}{verdict:9}{row.target:19}{peer:>6} {row.peer_name}".rstrip()
