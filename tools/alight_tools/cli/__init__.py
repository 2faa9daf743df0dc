"""The `alight` command. Each subcommand imports what it needs, so that the drone never loads the ground's libraries."""

import functools
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from alight import __version__
from alight.errors import needs_whole_install, one_line_errors
from alight_tools.cli import courses, debrief, flying, models, setup
from alight_tools.cli.common import finish


def _expand_home(value: Any) -> Any:
    if isinstance(value, list):
        return [_expand_home(each) for each in value]
    return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111 (it keeps an unknown ~name)


def _with_home_expanded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(**{name: _expand_home(value) for name, value in arguments.items()})

    return run


def _expand_home_in_paths(group: typer.Typer) -> None:
    """A shell leaves `~` as it is within quotes, and after `--option=`."""
    for command in group.registered_commands:
        command.callback = command.callback and _with_home_expanded(command.callback)
    for inner in group.registered_groups:
        if inner.typer_instance:
            _expand_home_in_paths(inner.typer_instance)


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (flying, setup, courses, debrief, models):
    app.add_typer(commands.app)
_expand_home_in_paths(app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a degree sign or a name must not fail in an ASCII terminal
        sys.stdout.reconfigure(errors="replace")
    with one_line_errors(), needs_whole_install():
        app(prog_name="alight")


@app.callback(invoke_without_command=True)
def about(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """A landing assistant for drone pilots."""
    if version:
        finish({}, __version__, as_json=False)
