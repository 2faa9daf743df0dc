"""Commands for the technician."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from alight.errors import AlightError
from alight.link.messages import PositionSource
from alight_tools.cli.common import BASE_STATION, Config, Json, finish
from alight_tools.setup.service_config import INSTALLED

if TYPE_CHECKING:
    from alight_tools.calibration.result import Calibration

app = typer.Typer()
calibrate = typer.Typer(
    no_args_is_help=True, help="Measure the room, the fence, the cameras, the response or a gamepad."
)
Write = Annotated[bool, typer.Option("--write", help="Put the result into the configuration, keeping a copy of it.")]


@app.command()
def init(
    folder: Path,
    drone: Annotated[str, typer.Option(metavar="ADDRESS", help="The drone's, on its network.")] = "127.0.0.1",
    vicon: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The base station's, on Vicon's network.")
    ] = "127.0.0.1",
    position: Annotated[PositionSource, typer.Option(help="What the autopilot navigates by. RTK is gps.")] = "mocap",
    origin: Annotated[
        str | None, typer.Option(metavar="LATITUDE,LONGITUDE", help="For flow: where you fly, in degrees.")
    ] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Once for each camera, up to four. By default front and back."),
    ] = None,
) -> None:
    """Write companion.toml, basestation.toml and keys."""
    from alight_tools.setup.init import init as write

    write(folder, drone, vicon, position, origin, camera or ())
    print(f"Wrote {folder}. Read through both TOML files. Set each camera's serial number, and measure the rig.")


@app.command()
def install(
    service: Literal["companion", "basestation"],
    config: Annotated[Path | None, typer.Option(help=f"Copied to {INSTALLED} with its keys, the first time.")] = None,
    root: Annotated[Path | None, typer.Option(help="Write the files under this folder, and run nothing.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done.")] = False,
    uninstall: Annotated[bool, typer.Option("--uninstall", help="Keeps configuration and recordings.")] = False,
) -> None:
    """Set up, upgrade or remove a systemd service."""
    from alight_tools.setup.install import Installer

    installer = Installer(service, root, dry_run)
    if uninstall:
        installer.uninstall()
    else:
        installer.install(config)


@app.command()
def doctor(
    config: Annotated[
        Path | None, typer.Option(help=f"Either TOML file, or their folder. By default {INSTALLED}.")
    ] = None,
    params: Annotated[Path | None, typer.Option(help="Instead, check an ArduPilot parameter file.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the changes that --params finds as this file.")] = None,
    position: Annotated[
        PositionSource | None, typer.Option(help="Whose rules --params checks. By default the configuration's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check every part, and give the remedy for each that fails."""
    if params:
        from alight_tools.setup.parameter_files import review

        result, words = review(params, out, config, position)
        finish(result, words, as_json, not result["changes"])
    if out or position:
        raise AlightError("--out and --position are for checking a parameter file. Name that file with --params.")
    from alight_tools.setup.doctor import examine

    result, words = examine(config or INSTALLED)
    finish(result, words, as_json, result["passed"])


def _conclude(calibration: "Calibration", config: Path, write: bool, as_json: bool) -> None:
    result, words, passed = calibration.conclude(config, write)
    finish(result, words, as_json, passed)


@calibrate.command()
def axes(config: Config = BASE_STATION, write: Write = False, as_json: Json = False) -> None:
    """Carry the drone as prompted, to prove its heading, and find swapped axes or wrong units."""
    from alight_tools.calibration.axes import calibrate_axes

    _conclude(calibrate_axes(config), config, write, as_json)


@calibrate.command()
def fence(config: Config = BASE_STATION, write: Write = False, as_json: Json = False) -> None:
    """Confirm that the fence fits this room. Take-off is refused until someone has."""
    from alight_tools.calibration.fence import confirm_fence

    _conclude(confirm_fence(config), config, write, as_json)


@calibrate.command()
def cameras(
    config: Config = BASE_STATION,
    seconds: Annotated[float, typer.Option(min=8, max=120, help="For how long the drone is carried.")] = 25,
    write: Write = False,
    as_json: Json = False,
) -> None:
    """Carry the drone over a platform, to find each camera's mounting and delay, and legs in view."""
    from alight_tools.calibration.cameras import calibrate_cameras

    _conclude(calibrate_cameras(config, seconds), config, write, as_json)


@calibrate.command()
def response(flight: Path, config: Config = BASE_STATION, write: Write = False, as_json: Json = False) -> None:
    """Fit the fence's braking to a slow first flight."""
    from alight_tools.calibration.response import calibrate_response

    _conclude(calibrate_response(flight, config), config, write, as_json)


@calibrate.command()
def gamepad(config: Config = BASE_STATION, as_json: Json = False) -> None:
    """Map a joystick or a USB radio transmitter, and put the map into the configuration."""
    from alight_tools.calibration.gamepad import calibrate_gamepad

    _conclude(calibrate_gamepad(config), config, True, as_json)


app.add_typer(calibrate, name="calibrate")
