"""Flies landings through the public API, as a user's program would."""

import itertools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.console import Console
from rich.progress import track

from alight.errors import AlightError
from alight.geometry import as_vector
from alight.rig import DEFAULT_RIG, CameraMount, Rig
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.evaluation.courses import course_episode
from alight_tools.evaluation.families import NOVICES, PilotMaker
from alight_tools.evaluation.knock_outs import NearestPlatform, WithoutAction, WithoutMemory
from alight_tools.evaluation.observer import Landing, Observer
from alight_tools.evaluation.own_policy import OwnPolicy, Proposer
from alight_tools.evaluation.redirecting import Redirector
from alight_tools.sim.cameras import Camera
from alight_tools.sim.episode import Episode
from alight_tools.sim.flights import Flights
from alight_tools.workers import core_count
from basestation import Assistant
from basestation.assistant.models import Models, Setup
from basestation.course.plan import Course


class System(NamedTuple):
    """How to make the assistant that flies."""

    arguments: dict[str, Any] | None  # the Assistant's; None flies the stick
    models: type[Models] = Models


SYSTEMS = {
    "unassisted": System(None),
    "classical": System({"policy": "classical"}),
    "policy": System({"guard": False}),
    "shipped": System({}),
    "no-memory": System({}, WithoutMemory),
    "no-action": System({}, WithoutAction),
    "nearest": System({"policy": NearestPlatform}),
}
MAX_LANDINGS = 100_000
_MAX_CHUNK, _MIN_CHUNKS_PER_CORE = 10, 4  # smaller chunks let the cores finish together


@dataclass(frozen=True)
class Trial:
    """One system under one condition."""

    system: str
    condition: str
    seed: int
    rate_hz: int = 10
    models: Path | None = None
    setup: Setup | None = None  # by default, what the models were trained for
    course: Course | None = None  # flown in place of the condition, by these families of pilots
    families: tuple[PilotMaker, ...] = NOVICES
    policy: Callable[[], Proposer] | None = None  # a user's own, in place of the system's

    def check(self) -> None:
        """Fail now, rather than in a worker."""
        if not self.course and self.condition not in CONDITIONS:
            raise AlightError(f"There is no condition {self.condition!r}. Use one of {', '.join(CONDITIONS)}.")
        Models(self.models)


def fly(
    episodes: Sequence[Episode], assistants: Sequence[Assistant | None], rate_hz: int = 10, rig: Rig = DEFAULT_RIG
) -> list[Landing]:
    flights = Flights(episodes, 1 / rate_hz, rig)
    observers = [Observer(episode, rate_hz) for episode in episodes]
    redirectors = [Redirector(episode.pilot, episode.redirect_after_s) for episode in episodes]
    while observations := flights.observe():
        commands = {}
        for row, observation in observations.items():
            assistant = assistants[row]
            decision = assistant.step(observation) if assistant else None
            commands[row] = decision.velocity if decision else observation.stick
            observers[row].note(observation, decision)
            if assistant and decision:
                redirectors[row].watch(observation.time, decision, assistant)
        flights.advance(commands)
    ends = flights.vehicles.position
    return [observer.landing(flights.outcomes[row], ends[row]) for row, observer in enumerate(observers)]


def collect(trial: Trial, count: int, executor: Executor) -> list[Landing]:
    """The same landings in the same order, however the executor spreads them."""
    size = min(_MAX_CHUNK, math.ceil(count / (_MIN_CHUNKS_PER_CORE * core_count())))
    chunks = [range(first, min(first + size, count)) for first in range(0, count, size)]
    job = partial(
        _fly_chunk, replace(trial, models=trial.models and trial.models.absolute()), Models(trial.models).version
    )
    flown, console = executor.map(job, chunks), Console(stderr=True)
    title = f"{trial.condition}, {trial.system}"
    shown = track(flown, title, len(chunks), console=console, transient=True, disable=not console.is_terminal)
    return [landing for landings in shown for landing in landings]


def _fly_chunk(trial: Trial, version: str, indices: range) -> list[Landing]:
    arguments, load = SYSTEMS[trial.system]
    if (models := load(trial.models)).version != version:
        raise AlightError(f"A worker has other models in {models.folder}. Copy these there, and run again.")
    setup = trial.setup or models.manifest
    episodes = [_episode(trial, setup, index) for index in indices]
    if arguments is None:
        return fly(
            [episode.without_cameras() for episode in episodes], [None] * len(episodes), trial.rate_hz, setup.rig
        )
    if trial.policy:
        arguments = arguments | {"policy": partial(OwnPolicy, trial.policy)}
    return fly(episodes, [Assistant(models, rig=setup.rig, **arguments) for _ in episodes], trial.rate_hz, setup.rig)


def _episode(trial: Trial, setup: Setup, index: int) -> Episode:
    if trial.course:  # its platforms keep their sizes, whatever the models were trained for
        return _set_up(course_episode(trial.course, trial.families, trial.seed, index), Setup(rig=setup.rig))
    return _set_up(CONDITIONS[trial.condition](trial.seed, index), setup)


def _set_up(episode: Episode, setup: Setup) -> Episode:
    made = itertools.cycle(zip(episode.cameras, DEFAULT_RIG.mounts, strict=True))
    cameras = tuple(
        camera and _remounted(camera, usual, mount)
        for mount, (camera, usual) in zip(setup.rig.mounts, made, strict=False)
    )
    return replace(episode, cameras=cameras, arena=episode.arena.with_platforms_for(setup.platform_width_m))


def _remounted(camera: Camera, usual: CameraMount, mount: CameraMount) -> Camera:
    """The camera on another rig, and as far from true there as it was on the default one."""
    position = np.subtract(camera.mount.position_m, usual.position_m) + mount.position_m
    rotation = np.subtract(camera.mount.rotation_deg, usual.rotation_deg) + mount.rotation_deg
    true = mount.model_copy(update={"position_m": as_vector(position), "rotation_deg": as_vector(rotation)})
    return replace(camera, mount=true)
