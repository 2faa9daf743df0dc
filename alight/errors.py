"""Failures that users can fix, and how they are shown."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class AlightError(Exception):
    """Bad input or a missing part. The message names the cause and the remedy."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of a part that is installed on request."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise AlightError(f'This needs {error.name}. In the checkout, run: pip install ".[{extra}]"') from error


@contextmanager
def needs_whole_install() -> Iterator[None]:
    """Around any command, since the drone's light install lacks the ground's libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise AlightError(
            f"This needs {error.name}, which is not installed. If this is the drone, run the command on the base "
            "station. Otherwise, in the checkout, run: pip install ."
        ) from error


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the program with one line and status 2 instead of a traceback."""
    try:
        yield
    except (AlightError, OSError) as error:
        print("alight:", *str(error).split(), file=sys.stderr)
        raise SystemExit(2) from None
