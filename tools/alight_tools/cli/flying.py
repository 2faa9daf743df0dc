"""Commands that fly, for real or in simulation."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from alight.errors import AlightError
from alight.link.messages import PositionSource
from alight.service import log_to_stderr, stop_on_signal
from alight_tools.cli.common import BASE_STATION, Config, Json, ModelFolder, ModeName, Seed, finish

app = typer.Typer()
Faults = Annotated[list[str] | None, typer.Option(metavar="NAME@WHEN", help="Rehearse one: pose@descent, say.")]
CourseFile = Annotated[
    str | None, typer.Option(metavar="FILE", help='A TOML course, or "paper" for the paper\'s study.')
]
PilotName = Annotated[str | None, typer.Option(help="The pilot's, for recordings and to keep their place in a course.")]
RigFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Fly the [rig] of this TOML file.")]
First = Annotated[ModeName | None, typer.Option(help="Fly the course's landings in this mode first.")]


@app.command()
def demo(
    pilot: Annotated[
        Literal["human", "simulated"] | None, typer.Option(help="By default you, given a display.")
    ] = None,
    landings: Annotated[
        int | None, typer.Option(min=1, max=1000, help="By default 3, a course's, or yours until you close the window.")
    ] = None,
    seed: Seed = 0,
    headless: Annotated[bool, typer.Option("--headless", help="Open no window.")] = False,
    record: Annotated[Path, typer.Option(help="The folder for recordings.")] = Path("recordings"),
    lesson: Annotated[bool, typer.Option(help="Begin your practice with the two-minute lesson.")] = True,
    course: CourseFile = None,
    name: PilotName = None,
    first: First = None,
    fault: Faults = None,
    position: Annotated[PositionSource, typer.Option(help="What the autopilot navigates by.")] = "mocap",
    rig: RigFile = None,
    swap_every: Annotated[int | None, typer.Option(min=1, help="Swap the battery after this many landings.")] = None,
    autopilot: Annotated[str | None, typer.Option(metavar="URL", help="Fly your own ArduCopter SITL.")] = None,
    physics: Annotated[
        Literal["mujoco"] | None, typer.Option(help="Be the physics of that SITL, started with --model JSON:127.0.0.1.")
    ] = None,
    models: ModelFolder = None,
    as_json: Json = False,
) -> None:
    """Practise on a simulated drone, through the real companion and base station."""
    from alight_tools.live.demo import DemoPlan, run_demo, verdict
    from alight_tools.live.faults import PlannedFault, possible_faults
    from alight_tools.rig_file import load_rig
    from basestation.cockpit.window import has_display
    from basestation.course.messages import Enrolment

    if physics and not autopilot:
        raise AlightError("--physics needs a SITL to fly it. Add --autopilot tcp:127.0.0.1:5760.")
    if swap_every and autopilot and not physics:
        raise AlightError("The battery of a SITL's own model cannot be swapped. Leave out --swap-every.")
    if position != "mocap" and autopilot and not physics:
        raise AlightError(f"A SITL gets its sensors for --position {position} from the physics. Add --physics mujoco.")
    window = not headless and has_display()
    human = pilot == "human" or (pilot is None and window)
    names = possible_faults(human, window, bool(autopilot), position)
    faults = [PlannedFault.parse(text, names) for text in fault or ()]
    enrolment = Enrolment.typed(name or ("you" if human else "simulated"), course, first, simulated_pilot=not human)
    landings = landings or (None if human or course else 3)
    log_to_stderr("demo")
    plan = DemoPlan(
        record,
        enrolment,
        human,
        window,
        landings,
        seed,
        faults,
        models,
        autopilot,
        swap_every,
        bool(physics),
        lesson=lesson and human and window,
        position=position,
        rig=load_rig(rig),
    )
    result = run_demo(plan, stop_on_signal())
    words, passed = verdict(plan, result)
    finish(result, words, as_json, passed)


@app.command()
def sim(
    folder: Annotated[Path, typer.Argument(help="Holds the services' configuration; written if new.")] = Path(
        "alight-sim"
    ),
    seed: Seed = 0,
    course: Annotated[str, typer.Option(metavar="FILE", help="Build this course's platforms.")] = "paper",
    fault: Faults = None,
    position: Annotated[
        PositionSource | None, typer.Option(help="What the autopilot navigates by. By default the folder's, or mocap.")
    ] = None,
    rig: RigFile = None,
    carry: Annotated[
        Literal["axes", "cameras"] | None, typer.Option(help="Carry the drone about as this calibration asks.")
    ] = None,
) -> None:
    """Run the simulated drone, cameras and tracking alone, for the services to connect to."""
    from alight_tools.live import hand
    from alight_tools.live.faults import PlannedFault, world_faults
    from alight_tools.live.room import Room
    from alight_tools.live.world import run_alone
    from alight_tools.rig_file import load_rig
    from basestation.course.plan import Course

    log_to_stderr("sim")
    platforms, wanted_rig = Course.named(course), load_rig(rig)
    room = Room(folder, position=position or "mocap", rig=wanted_rig)
    if position not in (None, room.position) or (rig and wanted_rig != room.basestation.rig):
        raise AlightError(f"{folder} is already set up for another --position or --rig. Name a new folder.")
    faults = [PlannedFault.parse(text, world_faults(room.position)) for text in fault or ()]
    run_alone(room, seed, faults, platforms, hand.for_calibrating(carry) if carry else None, stop_on_signal())


@app.command()
def soak(
    minutes: Annotated[float, typer.Option(min=0.1, max=240)] = 60,
    seed: Seed = 0,
    models: ModelFolder = None,
    as_json: Json = False,
) -> None:
    """Fly the demo on and on with random faults. Fails on a crash, an escape, a hard landing or a leak."""
    from alight_tools.live.soak import soak as run

    log_to_stderr("soak")
    findings, passed = run(minutes, seed, models, stop_on_signal())
    finish(findings, "\n".join(f"{name}: {value}" for name, value in findings.items()), as_json, passed)


@app.command()
def companion(config: Config) -> None:
    """Run the drone's service."""
    from companion.service import serve

    serve(config)


@app.command()
def basestation(config: Config, models: ModelFolder = None) -> None:
    """Run the ground service."""
    from basestation.service import serve

    serve(config, models)


@app.command()
def cockpit(
    config: Config = BASE_STATION,
    name: PilotName = None,
    course: CourseFile = None,
    first: First = None,
    practice: Annotated[bool, typer.Option("--practice", help="Show the arena from where the pilot stands.")] = False,
    headless: Annotated[bool, typer.Option("--headless", help="Sounds and speech only.")] = False,
    say_choice: Annotated[bool, typer.Option(help="Say where it would land, whenever that changes.")] = True,
) -> None:
    """Open the pilot's window, given the base station's configuration."""
    from basestation.cockpit.cockpit import run
    from basestation.course.messages import Enrolment

    enrolment = Enrolment.typed(name, course, first) if name or course or first else None
    run(config, enrolment, practice, headless, say_choice)
