"""Flies landings through the public API, as a user's program would."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from alight.errors import AlightError
from alight.geometry import Array, as_vector
from alight.rig import DEFAULT_RIG, CameraMount, Rig
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.sim.cameras import Camera
from alight_tools.sim.episode import Episode
from alight_tools.sim.flights import Flights
from alight_tools.sim.outcome import Outcome
from basestation import Assistant, Reason
from basestation.assistant.models import Models, Setup
from basestation.assistant.parameters import DESCENDING_MPS

# The Assistant's arguments for each; None flies the stick.
SYSTEMS: dict[str, dict | None] = {
    "unassisted": None,
    "classical": {"policy": "classical"},
    "policy": {"guard": False},
    "shipped": {},
}
_CHUNK = 10
_WARNING_WINDOW_S = 5.0  # a warning from longer before the contact was about something else


@dataclass(frozen=True)
class Trial:
    """One system under one condition."""

    system: str
    condition: str
    seed: int
    rate_hz: int = 10
    models: Path | None = None
    setup: Setup | None = None  # by default, what the models were trained for

    def check(self) -> None:
        """Fail now, rather than in a worker."""
        if self.condition not in CONDITIONS:
            raise AlightError(f"There is no condition {self.condition!r}. Use one of {', '.join(CONDITIONS)}.")
        Models(self.models)


@dataclass(frozen=True, eq=False)
class Landing:
    """One flight's outcome, and what the assistant did on the way."""

    outcome: Outcome
    early_interference_mps: float  # the mean change to the stick before the pilot first pushes it down
    path: Array  # (ticks, 3)
    floor_warning_s: float  # for how long a floor landing was announced, shortly before the end


def fly(
    episodes: Sequence[Episode], assistants: Sequence[Assistant | None], rate_hz: int = 10, rig: Rig = DEFAULT_RIG
) -> list[Landing]:
    flights = Flights(episodes, 1 / rate_hz, rig)
    paths: list[list[Array]] = [[] for _ in episodes]
    changes: list[list[float]] = [[] for _ in episodes]
    warned_at: list[list[float]] = [[] for _ in episodes]
    started_down = [False] * len(episodes)
    while observations := flights.observe():
        commands = {}
        for row, observation in observations.items():
            assistant = assistants[row]
            decision = assistant.step(observation) if assistant else None
            commands[row] = decision.velocity if decision else observation.stick
            if decision and decision.reason is Reason.FLOOR:
                warned_at[row].append(observation.time)
            paths[row].append(observation.position)
            started_down[row] |= observation.stick[2] < -DESCENDING_MPS
            if not started_down[row]:
                changes[row].append(float(np.linalg.norm(commands[row] - observation.stick)))
        flights.advance(commands)
    landings = []
    for row, (episode, end) in enumerate(zip(episodes, flights.vehicles.position, strict=True)):
        outcome = flights.outcomes[row]
        path = np.array([*paths[row], episode.datum.reported_position(end) if episode.datum else end], np.float32)
        warnings = sum(time >= outcome.duration_s - _WARNING_WINDOW_S for time in warned_at[row])
        landings.append(Landing(outcome, float(np.mean(changes[row] or [0.0])), path, warnings / rate_hz))
    return landings


def collect(trial: Trial, count: int, executor: Executor) -> list[Landing]:
    """The same landings in the same order, however the executor spreads them."""
    chunks = [range(first, min(first + _CHUNK, count)) for first in range(0, count, _CHUNK)]
    job = partial(
        _fly_chunk, replace(trial, models=trial.models and trial.models.absolute()), Models(trial.models).version
    )
    flown, console = executor.map(job, chunks), Console(stderr=True)
    title = f"{trial.condition}, {trial.system}"
    shown = track(flown, title, len(chunks), console=console, transient=True, disable=not console.is_terminal)
    return [landing for landings in shown for landing in landings]


def _fly_chunk(trial: Trial, version: str, indices: range) -> list[Landing]:
    if (models := Models(trial.models)).version != version:
        raise AlightError(f"A worker has other models in {models.folder}. Copy these there, and run again.")
    setup = trial.setup or models.manifest
    episodes = [_set_up(CONDITIONS[trial.condition](trial.seed, index), setup) for index in indices]
    if (arguments := SYSTEMS[trial.system]) is None:
        return fly(
            [episode.without_cameras() for episode in episodes], [None] * len(episodes), trial.rate_hz, setup.rig
        )
    return fly(episodes, [Assistant(models, rig=setup.rig, **arguments) for _ in episodes], trial.rate_hz, setup.rig)


def _set_up(episode: Episode, setup: Setup) -> Episode:
    front, back = (
        camera and _remounted(camera, usual, mount)
        for camera, usual, mount in zip(episode.cameras, DEFAULT_RIG.mounts, setup.rig.mounts, strict=True)
    )
    return replace(episode, cameras=(front, back), arena=episode.arena.with_platforms_for(setup.platform_width_m))


def _remounted(camera: Camera, usual: CameraMount, mount: CameraMount) -> Camera:
    """The camera on another rig, and as far from true there as it was on the default one."""
    position = np.subtract(camera.mount.position_m, usual.position_m) + mount.position_m
    rotation = np.subtract(camera.mount.rotation_deg, usual.rotation_deg) + mount.rotation_deg
    true = mount.model_copy(update={"position_m": as_vector(position), "rotation_deg": as_vector(rotation)})
    return replace(camera, mount=true)
