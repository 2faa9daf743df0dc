"""Flies training episodes through the flight code's own frame handling, with the networks run as one batch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from alight.geometry import Array
from alight.rig import Rig
from alight_tools.sim.flights import Episode, Flights
from alight_tools.sim.outcome import Outcome
from alight_tools.training.branches import PLATFORM_COUNT
from alight_tools.training.policy import MEMORY_SIZE, Policy
from alight_tools.training.teacher import Teacher
from basestation.assistant.frame_synchronizer import FrameSynchronizer
from basestation.assistant.models import open_network
from basestation.assistant.policy_inputs import PolicyInputs, action_for, blend
from basestation.assistant.views import ground_views


class Trace(NamedTuple):
    """One flight, a row for each tick."""

    state: Array
    previous_action: Array
    action: Array  # the one flown
    taught: Array  # the teacher's velocity
    goal: Array  # in the form of the policy's output
    aim: Array
    flags: Array  # the teacher's


# From the flights' indices, the policy's actions and the teacher's, the actions to fly.
Chooser = Callable[[Array, Array, Array], Array]


@torch.no_grad()
def roll_out(
    episodes: Sequence[Episode], rig: Rig, sight_onnx: bytes, policy: Policy, choose: Chooser | None = None
) -> list[tuple[Trace, Outcome]]:
    flights, sight = Flights(episodes, rig=rig), open_network(sight_onnx)
    synchronizers, teachers = [FrameSynchronizer(rig) for _ in episodes], [Teacher(episode) for episode in episodes]
    inputs, memory = PolicyInputs(len(episodes), 4 * PLATFORM_COUNT), torch.zeros(len(episodes), MEMORY_SIZE)
    ticks: list[list[tuple[Array, ...]]] = [[] for _ in episodes]
    while observations := flights.observe():
        rows = np.array(list(observations))
        for row, observation in observations.items():
            synchronizers[row].update(observation)
        position = np.array([observation.position for observation in observations.values()])
        velocity = np.array([observation.velocity for observation in observations.values()])
        stick = flights.sticks[rows]
        views = ground_views([synchronizers[row].clouds for row in rows], position)
        platforms = sight.run(None, {"views": views, "altitude": position[:, 2:].astype(np.float32)})[0]
        state, previous = inputs.tick(rows, position, velocity, stick, platforms, flights.commands[rows])
        goals = np.array([episodes[row].pilot.goal for row in rows] - position * (1, 1, 0), np.float32)
        now, before, true_goal = (torch.from_numpy(values[:, None]) for values in (state, previous, goals))
        outputs = policy(now, before, memory[rows], true_goal)
        memory[rows] = outputs.memory

        truth = zip(rows, flights.vehicles.position[rows], flights.vehicles.velocity[rows], stick, strict=True)
        taught = action_for(stick, np.array([teachers[row].velocity(*facts) for row, *facts in truth]))
        own = outputs.action[:, 0].numpy()
        action = choose(rows, own, taught) if choose else own
        for n, row in enumerate(rows):
            goal, aim, flags = goals[n], episodes[row].pilot.aim - position[n, :2], teachers[row].flags
            ticks[row].append((state[n], previous[n, -3:], action[n], blend(stick[n], taught[n]), goal, aim, flags))
        flights.advance(dict(zip(observations, blend(stick, action), strict=True)))
    traces = [Trace(*(np.array(column, np.float32) for column in zip(*rows, strict=True))) for rows in ticks]
    return [(trace, flights.outcomes[row]) for row, trace in enumerate(traces)]
