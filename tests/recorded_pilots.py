"""Simulated pilots who fly a course through the core, the companion and MAVLink, into real recordings."""

from contextlib import ExitStack

import numpy as np

from alight import __version__
from alight.geometry import as_vector
from alight_tools.evaluation.courses import course_episode, target_of
from alight_tools.evaluation.families import families_of
from alight_tools.sim.arena import staggered_arena
from alight_tools.sim.pilots.base import PERIOD_S
from basestation.assistant.decision import Mode
from basestation.course.messages import Briefing
from basestation.course.plan import Course
from basestation.messages import Phase
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.writer import FlightWriter
from basestation.sticks.selector import Selector
from bench import Bench

_LIMIT_S = 45


def crowded_course(path, seed):
    """Writes a course of sixteen platforms at random, 0.8 m apart or more, each the target three times."""
    rng = np.random.default_rng(seed)
    places = staggered_arena(rng).platforms[:, :2].round(3).tolist()
    platforms = [f'{{ name = "{number}", position_m = {place} }}' for number, place in enumerate(places)]
    landings = [f'{{ target = "{number}" }}' for _ in range(3) for number in rng.permutation(len(places))]
    path.write_text(f'name = "crowded"\nplatforms = [{", ".join(platforms)}]\nlandings = [{", ".join(landings)}]\n')
    return path


def record(folder, course_path, pilots, seed, indices, modes=(Mode.MANUAL, Mode.ASSIST)):
    """One recording for each index. Returns where each pilot truly aimed, from the target."""
    course, errors = Course.load(course_path), []
    for index in indices:
        episode = course_episode(course, families_of(pilots), seed, index)
        briefing = Briefing(
            id=f"{pilots}-{seed}-{index}",
            pilot=pilots,
            simulated_pilot=True,
            course=course.name,
            target=target_of(course, index),
            platforms=course.platforms,
        )
        errors.append(episode.pilot.aim - episode.pilot.goal[:2])
        with ExitStack() as stack:
            bench = Bench(stack, arena=episode.arena)
            bench.selector = Selector(modes[index % len(modes)])
            bench.position[:] = target_of(course, index - 1).top
            _start_recording(stack, bench, folder, briefing)
            _land(bench.take_off(), episode.pilot)
    return np.array(errors)


def _start_recording(stack, bench, folder, briefing):
    models = bench.core.assistant.models.version
    config = bench.config.model_dump(mode="json")
    header = Header(format=VERSION, software=__version__, models=models, config=config, briefing=briefing)
    writer = FlightWriter(folder, header)
    stack.callback(writer.close)
    bench.watchers.append(lambda tick, output: writer.write(tick, output, Traffic(packets=[])))


def _land(bench, pilot):
    for _ in range(round(_LIMIT_S / PERIOD_S)):
        if bench.output.phase in (Phase.SETTLE, Phase.GROUND):
            break
        stick = pilot.stick(bench.position, bench.vehicles.velocity[0], np.array(bench.output.command.velocity))
        bench.run(PERIOD_S, stick=as_vector(stick))
    bench.run(0.5)
