"""Commands that fly, for real or in simulation."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from alight.errors import AlightError
from alight.service import log_to_stderr, stop_on_signal
from alight_tools.cli.common import BASE_STATION, Config, Json, ModelFolder, ModeName, Seed, finish

app = typer.Typer()
Faults = Annotated[list[str] | None, typer.Option(metavar="NAME@WHEN", help="Rehearse one: pose@descent, say.")]
CourseFile = Annotated[
    str | None, typer.Option(metavar="FILE", help='A TOML course, or "paper" for the paper\'s study.')
]
PilotName = Annotated[str | None, typer.Option(help="The pilot's, for recordings and to keep their place in a course.")]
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
    from basestation.cockpit.window import has_display
    from basestation.course.messages import Enrolment

    if physics and not autopilot:
        raise AlightError("--physics needs a SITL to fly it. Add --autopilot tcp:127.0.0.1:5760.")
    if swap_every and autopilot and not physics:
        raise AlightError("The battery of a SITL's own model cannot be swapped. Leave out --swap-every.")
    window = not headless and has_display()
    human = pilot == "human" or (pilot is None and window)
    faults = [PlannedFault.parse(text, possible_faults(human, window, bool(autopilot))) for text in fault or ()]
    enrolment = Enrolment.typed(name or ("you" if human else "simulated"), course, first)
    landings = landings or (None if human or course else 3)
    log_to_stderr("demo")
    plan = DemoPlan(
        record, enrolment, human, window, landings, seed, faults, models, autopilot, swap_every, bool(physics)
    )
    result = run_demo(replace(plan, lesson=lesson and human and window), stop_on_signal())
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
    carry: Annotated[
        Literal["axes", "cameras"] | None, typer.Option(help="Carry the drone about as this calibration asks.")
    ] = None,
) -> None:
    """Run the simulated drone, cameras and Vicon alone, for the services to connect to."""
    from alight_tools.live import hand
    from alight_tools.live.faults import WORLD_FAULTS, PlannedFault
    from alight_tools.live.world import run_alone
    from basestation.course.plan import Course

    log_to_stderr("sim")
    faults = [PlannedFault.parse(text, WORLD_FAULTS) for text in fault or ()]
    run_alone(
        folder, seed, faults, Course.named(course), hand.for_calibrating(carry) if carry else None, stop_on_signal()
    )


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
