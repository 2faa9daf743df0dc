"""Teaches the policy which platform recorded people mean. Only its goal head learns, so it flies as it did before."""

import copy
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import stats

from alight_tools.fitting.landing import MeasuredLanding
from alight_tools.training.curriculum import fitted_episode
from alight_tools.training.losses import belief_loss, is_goal, optimizer_step
from alight_tools.training.policy import Policy
from alight_tools.training.recipe import Recipe
from alight_tools.training.replay_buffer import Batch, ReplayBuffer
from alight_tools.training.rollout import Trace, roll_out
from alight_tools.training.stage import Stage

_FLYING, _SAMPLING, _VALIDATING, _SPLITTING = 7, 8, 9, 10  # random streams
_HELD_BACK_SHARE = 0.2  # of the recorded landings, which only validation sees
_TEACHER_SHARE = 0.5  # of the flights
_FLIGHTS_PER_JOB = 25
_SIGNIFICANCE = 0.05
_TICK_FIELDS = ("state", "goal", "aim", "flags", "valid")


def learn_choice(
    policy: Policy,
    landings: Sequence[MeasuredLanding],
    sight_onnx: bytes,
    recipe: Recipe,
    folder: Path,
    workers: Executor,
) -> tuple[Policy, dict[str, Any]]:
    """Returns the result or, unless it clearly chooses better, the policy as it came; and that comparison."""
    settings, student = recipe.choice, copy.deepcopy(policy)
    shuffled = [landings[n] for n in np.random.default_rng([recipe.seed, _SPLITTING]).permutation(len(landings))]
    held_back = max(1, round(_HELD_BACK_SHARE * len(landings)))

    def fly(people: list[MeasuredLanding], count: int, stream: list[int], teacher_share: float) -> list[Trace]:
        job = partial(_fly, people, recipe, sight_onnx, copy.deepcopy(student), stream, teacher_share)
        jobs = [range(first, min(first + _FLIGHTS_PER_JOB, count)) for first in range(0, count, _FLIGHTS_PER_JOB)]
        return [trace for traces in workers.map(job, jobs) for trace in traces]

    optimizer = torch.optim.AdamW(student.goal_head.parameters(), betas=(0.9, 0.99), weight_decay=0.0, fused=True)
    kept = ReplayBuffer(settings.rounds * settings.flights)
    stage = Stage(folder, "choice", settings.rounds, {"policy": student, "optimizer": optimizer, "flights": kept})
    for turn in stage.steps():
        traces = fly(shuffled[held_back:], settings.flights, [_FLYING, turn], _TEACHER_SHARE if turn else 1.0)
        wrong_share = float(_chooses_wrongly(student, traces).mean())
        kept.add(traces)
        ticks = _ticks(student, kept)
        rng, losses = np.random.default_rng([recipe.seed, _SAMPLING, turn]), []
        for update in range(settings.updates):
            stage.anneal(optimizer, settings.learning_rate, update / settings.updates)
            rows = torch.from_numpy(rng.integers(len(ticks["state"]), size=settings.batch))
            batch = Batch({name: values[rows][None] for name, values in ticks.items()})
            loss = belief_loss(student.goal_head(batch["features"], batch["state"]), batch)
            optimizer_step(optimizer, loss)
            losses.append(loss.item())
        stage.log(belief_loss=float(np.mean(losses)), wrong_choice=wrong_share)

    traces = fly(shuffled[:held_back], settings.validation_flights, [_VALIDATING], teacher_share=1.0)
    comparison = compare_choices(_chooses_wrongly(policy, traces), _chooses_wrongly(student, traces))
    return (student if comparison["kept"] else policy), comparison


def compare_choices(wrong_before: np.ndarray, wrong_after: np.ndarray) -> dict[str, Any]:
    """A one-sided sign test, on the flights in which only one of the two policies chose wrongly."""
    won, lost = int((wrong_before & ~wrong_after).sum()), int((wrong_after & ~wrong_before).sum())
    return {
        "flights": len(wrong_before),
        "wrong_before": int(wrong_before.sum()),
        "wrong_after": int(wrong_after.sum()),
        "kept": bool(stats.binom.sf(won - 1, won + lost, 0.5) < _SIGNIFICANCE),
    }


def _fly(
    people: Sequence[MeasuredLanding],
    recipe: Recipe,
    sight_onnx: bytes,
    policy: Policy,
    stream: list[int],
    teacher_share: float,
    indices: range,
) -> list[Trace]:
    rng = np.random.default_rng([recipe.seed, *stream, indices.start])
    episodes = [fitted_episode(rng, recipe, people) for _ in indices]
    taught = rng.random((len(episodes), 1)) < teacher_share
    flown = roll_out(episodes, recipe.rig, sight_onnx, policy, lambda rows, own, its: np.where(taught[rows], its, own))
    return [trace for trace, _ in flown]


@torch.no_grad()
def _ticks(policy: Policy, flights: ReplayBuffer) -> dict[str, torch.Tensor]:
    """Every tick on its own, with the features that the goal head is given. It has no memory, so that is enough."""
    parts = []
    for batch in flights.in_order():
        fields = {name: batch[name] for name in _TICK_FIELDS}
        fields["features"] = policy.branches(batch["state"], batch.previous)[0]
        parts.append({name: values[batch["valid"] > 0] for name, values in fields.items()})
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


@torch.no_grad()
def _chooses_wrongly(policy: Policy, traces: list[Trace]) -> np.ndarray:
    """For each flight, at the tick at which the teacher takes the goal: the steering has not yet given it away."""
    flights = ReplayBuffer(len(traces))
    flights.add(traces)
    wrong = []
    for batch in flights.in_order():
        captured = batch["flags"][..., 1] > 0
        first = captured & (captured.cumsum(dim=1) == 1)
        wrong.append((first & ~is_goal(batch.through(policy).goal, batch["goal"])).any(dim=1))
    return torch.cat(wrong).numpy()
