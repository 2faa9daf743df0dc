"""Simulated pilots who fly a course into MCAP recordings."""

from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from alight import __version__
from alight.geometry import as_vector
from alight.link.messages import Command, Pose
from alight_tools.evaluation.courses import course_episode, target_of
from alight_tools.evaluation.families import families_of
from alight_tools.fitting.simulated import fly_unassisted
from alight_tools.sim.arena import staggered_arena
from alight_tools.sim.pilots.base import PERIOD_S
from basestation.assistant.decision import Mode
from basestation.course.messages import Briefing
from basestation.messages import Phase, Tick
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.writer import FlightWriter
from bench import Bench
from school import CLASSICAL, GROUNDED, LEVEL

_LIMIT_S = 45
_NO_TRAFFIC = Traffic(packets=[])


def crowded_course(path, seed):
    """Writes a course of sixteen platforms at random, 0.8 m apart or more, each the target three times."""
    rng = np.random.default_rng(seed)
    places = staggered_arena(rng).platforms[:, :2].round(3).tolist()
    platforms = [f'{{ name = "{number}", position_m = {place} }}' for number, place in enumerate(places)]
    landings = [f'{{ target = "{number}" }}' for _ in range(3) for number in rng.permutation(len(places))]
    path.write_text(f'name = "crowded"\nplatforms = [{", ".join(platforms)}]\nlandings = [{", ".join(landings)}]\n')
    return path


def record_assisted(folder, course, pilots, seed, indices):
    """From take-off, through the core, the companion and MAVLink. Returns each true aim, from its target."""
    errors = []
    for index in indices:
        episode = course_episode(course, families_of(pilots), seed, index)
        errors.append(episode.pilot.aim - episode.pilot.goal[:2])
        with ExitStack() as stack:
            bench = Bench(stack, arena=episode.arena)
            bench.position[:] = target_of(course, index - 1).top
            models = bench.core.assistant.models.version
            writer = _open(folder, bench.config, models, _briefing(course, pilots, index))
            stack.callback(writer.close)
            bench.watchers.append(partial(writer.write, traffic=_NO_TRAFFIC))
            _land(bench.take_off(), episode.pilot)
    return np.array(errors)


def record_unassisted(folder, course, pilots, seed, indices, **briefed):
    """Some fifty times quicker: the batched simulator flies, and only its poses and sticks are written."""
    flights, world = fly_unassisted([course_episode(course, families_of(pilots), seed, index) for index in indices])
    still = np.zeros(3)
    for index, flight, end in zip(indices, flights, world.vehicles.position, strict=True):
        briefing = _briefing(course, pilots, index).model_copy(update=briefed)
        with closing(_open(folder, CLASSICAL, None, briefing)) as writer:
            for period, row in enumerate(zip(flight.position, flight.velocity, flight.stick, strict=True)):
                _write(writer, period, Phase.FLYING, *row)
            _write(writer, len(flight.position), Phase.SETTLE, end, still, still)


def _briefing(course, pilots, index):
    where = {"course": course.name, "target": target_of(course, index), "platforms": course.platforms}
    return Briefing(id=f"{index:04}", pilot=pilots, simulated_pilot=True, **where)


def _open(folder, config, models, briefing):
    settings = config.model_dump(mode="json")
    return FlightWriter(
        folder, Header(format=VERSION, software=__version__, models=models, config=settings, briefing=briefing)
    )


def _write(writer, period, phase, position, velocity, stick):
    fields = {
        "time": period * PERIOD_S,
        "armed": True,
        "phase": phase,
        "mode": Mode.MANUAL,
        "pose": Pose(position=as_vector(position), velocity=as_vector(velocity), attitude=LEVEL),
        "stick": as_vector(stick),
        "command": Command(velocity=as_vector(stick)),
    }
    writer.write(Tick(time=fields["time"], mode=Mode.MANUAL), GROUNDED.model_copy(update=fields), _NO_TRAFFIC)


def _land(bench, pilot):
    for _ in range(round(_LIMIT_S / PERIOD_S)):
        if bench.output.phase in (Phase.SETTLE, Phase.GROUND):
            break
        stick = pilot.stick(bench.position, bench.vehicles.velocity[0], np.array(bench.output.command.velocity))
        bench.run(PERIOD_S, stick=as_vector(stick))
    bench.run(0.5)
