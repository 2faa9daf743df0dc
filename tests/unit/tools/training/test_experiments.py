import itertools
import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from conftest import alight, complaint, eventually

from alight_tools.ablation.studies import STUDIES, Budget, Run
from alight_tools.training.recipe import Recipe
from alight_tools.training.scenes import render_scenes

torch, distributed = pytest.importorskip("torch"), pytest.importorskip("distributed")
from alight_tools.training.branches import STATE_SIZE  # noqa: E402
from alight_tools.training.policy import Policy  # noqa: E402
from alight_tools.training.replay_buffer import Batch  # noqa: E402
from alight_tools.training.td3 import Agent  # noqa: E402

TINY = "perception_steps = 2\nscenes = 4\nrounds = 2\nflights = 2\nupdates = 2\nbatch = 2\nlandings = 3\n"


@pytest.fixture
def cluster(stack, tmp_path):
    """A scheduler on loopback, and two workers that nothing restarts."""
    options = {"n_workers": 0, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    scheduler = stack.enter_context(distributed.LocalCluster(**options))
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--no-nanny"]
    command += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard", f"--local-directory={tmp_path}"]
    workers = [stack.enter_context(subprocess.Popen([*command, f"--name=w{n}"])) for n in range(2)]
    for worker in workers:
        stack.callback(worker.kill)
    eventually(lambda: len(scheduler.scheduler.workers) == 2, 60)
    return scheduler, workers


def with_a_worker_killed(cluster, stack, job, *arguments):
    """The first worker dies once it has finished something and is busy with a job of this name."""
    scheduler, workers = cluster
    command = [sys.executable, "-m", "alight_tools", *map(str, arguments), "--cluster", scheduler.scheduler_address]
    running = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(running.kill)
    victim = next(state for state in scheduler.scheduler.workers.values() if state.name == "w0")
    eventually(lambda: victim.has_what and any(job in str(task.key) for task in list(victim.processing)), 120)
    workers[0].kill()
    output = running.communicate(timeout=300)[0]
    assert running.returncode == 0
    return json.loads(output)


def test_a_cluster_that_loses_a_worker_evaluates_as_the_local_cores_do(cluster, stack):
    arguments = "evaluate", "--landings", 50, "--condition", "arena", "--json"
    assert with_a_worker_killed(cluster, stack, "fly_chunk", *arguments) == json.loads(alight(*arguments).stdout)


@pytest.fixture
def budget(tmp_path):
    (path := tmp_path / "budget.toml").write_text(TINY)
    return path


def test_a_study_is_published_and_its_folder_keeps_its_budget(budget, tmp_path):
    arguments = "ablate", "--config", budget, "--study", "architecture", "--seeds", 1, "--json", "--out", tmp_path
    assert list(json.loads(alight(*arguments).stdout)["studies"]["architecture"]) == list(STUDIES["architecture"])
    assert "0.042 m" in (tmp_path / "results.md").read_text()
    assert [path.name for path in tmp_path.glob("*.png")] == ["architecture.png"]
    budget.write_text(TINY.replace("rounds = 2", "rounds = 3"))
    assert "other settings" in complaint(*arguments)


@pytest.mark.long
def test_a_cluster_that_loses_a_worker_ablates_as_the_local_cores_do(budget, cluster, stack, tmp_path):
    arguments, local = ("ablate", "--config", budget, "--seeds", 1, "--json", "--out"), tmp_path / "local"
    spread = with_a_worker_killed(cluster, stack, "train_and_measure", *arguments, tmp_path / "spread")
    assert {study: list(variants) for study, variants in spread["studies"].items()} == {
        study: list(variants) for study, variants in STUDIES.items()
    }
    assert spread == json.loads(alight(*arguments, local).stdout)
    assert {path.name for path in local.glob("*.png")} == {"architecture.png", "costs.png"}

    # Run again, it trains only what is missing.
    (local / "architecture" / "proposed-0" / "result.json").unlink()
    again = alight(*arguments, local)
    assert json.loads(again.stdout) == spread and again.stderr.count("is done") == 1


def test_an_address_that_is_no_scheduler_gets_one_line():
    assert "Dask scheduler" in complaint("evaluate", "--cluster", "nonsense")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "Dask scheduler" in complaint("evaluate", "--cluster", f"127.0.0.1:{deaf.getsockname()[1]}")


def agent_of(variant):
    recipe = Run("architecture", variant, 0).recipe(Budget())
    torch.manual_seed(0)
    return Agent(Policy(recipe.network), recipe.td3)


def copies_of_a_flight(count, ticks):
    widths = {"state": STATE_SIZE, "taught": 3, "action": 3, "previous_action": 3, "goal": 3, "aim": 2, "flags": 3}
    fields = {name: torch.rand(1, ticks, width).repeat(count, 1, 1) for name, width in widths.items()}
    return Batch(fields | {"valid": torch.ones(count, ticks), "timed_out": torch.zeros(count, ticks)})


@pytest.mark.parametrize(
    ("variant", "actor_knows", "critic_knows", "has_lstm"),
    [
        ("proposed", False, True, True),
        ("no-lstm", False, True, False),
        ("no-critic-goal", False, False, True),
        ("oracle", True, True, True),
    ],
)
def test_each_architecture_learns_from_just_what_it_should(variant, actor_knows, critic_knows, has_lstm):
    agent, batch, action = agent_of(variant), copies_of_a_flight(2, ticks=5), torch.rand(2, 5, 3)
    elsewhere = Batch(batch | {name: batch[name] + 1 for name in ("goal", "aim", "flags")})
    assert torch.equal(batch.through(agent.actor).action, elsewhere.through(agent.actor).action) != actor_knows
    critic = agent.critics.first
    estimates = [critic(each.seen_by(critic), each["state"], action) for each in (batch, elsewhere)]
    assert torch.equal(*estimates) != critic_knows

    twin = agent_of(variant)
    agent._update_actor(batch, batch.seen_by(critic).detach())
    twin._update_actor(elsewhere, elsewhere.seen_by(twin.critics.first).detach())
    assert [network.branches.lstm is not None for network in (agent.actor, critic)] == [has_lstm] * 2
    assert all(map(torch.equal, agent.actor.parameters(), twin.actor.parameters())) != critic_knows


def test_the_critics_with_and_without_the_goal_are_one_network():
    knowing, ignorant = (agent_of(variant).critics.state_dict() for variant in ("proposed", "no-critic-goal"))
    assert list(knowing) == list(ignorant) and all(map(torch.equal, knowing.values(), ignorant.values()))


def test_the_critics_count_a_reward_that_is_still_rare():
    agent, batch = agent_of("proposed"), copies_of_a_flight(5, ticks=1)
    batch["cost"] = torch.tensor([[5.0], [5.0], [5.0], [5.0], [-5.0]])
    for number in range(150):
        agent.update(batch, number, critics_only=True)
    for critic in agent.critics:
        assert critic(batch.seen_by(critic), batch["state"], batch["action"]).mean().item() == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("variant", STUDIES["architecture"])
def test_the_papers_networks_have_no_gate_to_shut(variant):
    agent, batch = agent_of(variant), copies_of_a_flight(1, ticks=5)
    before = batch.through(agent.actor).action
    agent.actor.action_head[-1].bias.data[3:5] = -100
    assert torch.equal(batch.through(agent.actor).action, before)


def test_runs_share_a_folder_just_when_they_share_a_recipe():
    runs = [Run(study, variant, seed) for study in STUDIES for variant in STUDIES[study] for seed in (0, 1)]
    for one, other in itertools.combinations(runs, 2):
        assert (one.name == other.name) == (one.recipe(Budget()) == other.recipe(Budget())), (one, other)


def test_each_cost_variant_leaves_out_its_one_cost():
    costs = {name: Run("costs", name, 0).recipe(Budget()).td3.costs.model_dump() for name in STUDIES["costs"]}
    every = costs.pop("all")
    for name, weights in costs.items():
        assert weights == every | {name.removeprefix("no-").replace("-", "_"): 0} != every


def test_the_poorer_scenes_are_poorer():
    full, limited, clean = (render_scenes(np.random.default_rng(0), Recipe(), 80, k) for k in STUDIES["perception"])
    roughness = [np.median(np.abs(np.diff(s.views[:, :, 0])[s.views[:, :, 1, :, 1:] > 0])) for s in (full, clean)]
    assert roughness[1] < roughness[0] / 2
    darkest = [np.quantile(s.views[:, :, 2:].max(axis=(1, 2, 3, 4)), 0.03) for s in (full, limited)]
    assert darkest[0] < darkest[1]


def test_a_policy_that_cannot_fly_is_refused_before_training(tmp_path):
    (recipe := tmp_path / "oracle.toml").write_text("[network]\ngoal = 'told'")
    assert "alight ablate" in complaint("train", "--config", recipe, "--out", tmp_path / "run")
