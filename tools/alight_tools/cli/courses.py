"""Commands that prepare a course."""

from pathlib import Path
from typing import Annotated

import typer

from alight_tools.cli.common import Json, finish

app = typer.Typer()
_LINE = (
    "Platform {name}: at ({position_m[0]:.2f}, {position_m[1]:.2f}) m, {size_m[0]:.2f} x {size_m[1]:.2f} m, "
    "{height_m:.2f} m high; {words}"
)
_CHANGES = {
    "new": "new",
    "updated": "updated",
    "unchanged": "as the file had it",
    "not_seen": "not seen, so left as the file had it",
}


@app.command()
def survey(
    flight: Annotated[Path, typer.Argument(metavar="FLIGHT.mcap", help="A flight that passed over each platform.")],
    course: Annotated[Path, typer.Option(metavar="FILE", help="The TOML course to write or update.")],
    as_json: Json = False,
) -> None:
    """Measure the platforms under a recorded flight, and put them into a course."""
    from alight.files import check_output
    from alight_tools.survey.course_file import COURSE, listed_platforms, update_course
    from alight_tools.survey.measure import measure_platforms
    from basestation.recording.reader import Recording

    check_output(course, COURSE)
    listed = listed_platforms(course)  # before the long work, since it refuses any other kind of file
    update = update_course(course, measure_platforms(Recording(flight)))
    platforms = [platform.model_dump() | {"change": change} for platform, change in update.platforms]
    lines = [_LINE.format(**platform, words=_CHANGES[platform["change"]]) for platform in platforms]
    lines.append(f"Wrote {course}." if update.written else f"{course} is unchanged.")
    if update.copy:
        lines.append(f"The old file is kept as {update.copy}.")
    if update.written and listed:
        lines.append("It is now a different course: pilots begin it again, and reports keep it apart from the old one.")
    copy = str(update.copy) if update.copy else None
    result = {"course": str(course), "platforms": platforms, "written": update.written, "copy": copy}
    finish(result, "\n".join(lines), as_json)
