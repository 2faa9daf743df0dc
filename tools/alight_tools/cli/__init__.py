"""The `alight` command. Each subcommand imports what it needs, so that the drone never loads the ground's libraries."""

import io
import sys
from typing import Annotated

import typer

from alight import __version__
from alight.errors import one_line_errors
from alight_tools.cli import debrief, flying, models, setup
from alight_tools.cli.common import finish

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (flying, setup, debrief, models):
    app.add_typer(commands.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a degree sign or a name must not fail in an ASCII terminal
        sys.stdout.reconfigure(errors="replace")
    with one_line_errors():
        app(prog_name="alight")


@app.callback(invoke_without_command=True)
def about(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """A landing assistant for drone pilots."""
    if version:
        finish({}, __version__, as_json=False)
