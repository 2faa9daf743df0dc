"""TD3's target, and that it learns."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from alight_tools.training.branches import STATE_SIZE, platforms_in  # noqa: E402
from alight_tools.training.policy import Policy  # noqa: E402
from alight_tools.training.recipe import Network, Td3Recipe  # noqa: E402
from alight_tools.training.replay_buffer import Batch  # noqa: E402
from alight_tools.training.scenes import ANCHORS_M  # noqa: E402
from alight_tools.training.td3 import Agent  # noqa: E402
from basestation.assistant.policy_inputs import STICK  # noqa: E402


def agent_with(**settings):
    torch.manual_seed(0)
    return Agent(Policy(Network(goal="none")), Td3Recipe(**settings))


def flights(costs, timed_out=False):
    """Padded to the longest, with everything else at zero."""
    shape = len(costs), max(map(len, costs))
    widths = {"state": STATE_SIZE, "action": 3, "previous_action": 3, "goal": 3, "taught": 3, "aim": 2}
    batch = Batch({name: torch.zeros(*shape, width) for name, width in widths.items()})
    batch["valid"] = torch.tensor([[float(tick < len(row)) for tick in range(shape[1])] for row in costs])
    batch["cost"] = torch.tensor([[*row, *[0.0] * (shape[1] - len(row))] for row in costs])
    batch["timed_out"] = batch["valid"] * timed_out
    return batch


def make_constant(critics, values):
    probe = flights([[0.0]])
    for critic, value in zip(critics, values, strict=True):
        last = critic.head[-1][-1]
        last.weight.data.zero_()
        last.bias.data.fill_(1.0)
        last.bias.data.fill_(value / critic(probe.seen_by(critic), probe["state"], probe["action"]).item())


@pytest.mark.parametrize("twins", [(10.0, 4.0), (4.0, 10.0)])
def test_the_target_bootstraps_from_the_worse_of_the_slow_twins_and_stops_at_a_landing(twins):
    agent = agent_with(discount=0.5, n_step=1)
    make_constant(agent.target_critics, twins)
    make_constant(agent.critics, (99.0, 99.0))
    targets = agent.targets(flights([[1.0, 2.0, 3.0], [1.0, 2.0]]))
    assert targets.numpy() == pytest.approx(np.array([[6, 7, 3], [6, 2, 0]]))


def test_a_longer_n_step_discounts_each_real_cost():
    agent = agent_with(discount=0.5, n_step=2)
    make_constant(agent.target_critics, (8.0, 8.0))
    assert agent.targets(flights([[1.0, 2.0, 4.0, 8.0]]))[0].tolist() == pytest.approx([4, 6, 8, 8])


def test_a_time_limit_is_not_learned_as_an_ending():
    agent, costs = agent_with(n_step=2), [[1.0] * 5, [1.0] * 3]
    assert agent.learnable(flights(costs)).tolist() == [[1] * 5, [1, 1, 1, 0, 0]]
    assert agent.learnable(flights(costs, timed_out=True)).tolist() == [[1, 1, 1, 0, 0], [1, 0, 0, 0, 0]]
    losses = [agent_with(n_step=2).update(flights([[1.0, 1.0, last]], timed_out=True), 1) for last in (0.0, 50.0)]
    assert losses[0] == losses[1]


def test_the_actor_and_the_slow_copies_move_at_every_second_update():
    agent = agent_with(tau=0.25)
    networks = agent.actor, agent.target_actor, agent.critics, agent.target_critics

    def weights():
        return [torch.nn.utils.parameters_to_vector(network.parameters()).detach() for network in networks]

    before = weights()
    agent.update(flights([[1.0, 2.0]]), 1)
    assert list(map(torch.equal, before, weights())) == [True, True, False, True]
    agent.update(flights([[1.0, 2.0]]), 2)
    actor, slow_actor = weights()[:2]
    assert not torch.equal(actor, before[0]) and torch.allclose(slow_actor, before[0].lerp(actor, 0.25))


def test_it_learns_to_act_on_what_it_saw_earlier_for_a_cost_that_comes_later():
    """The stick gives a cue in the first tick. The third tick's action must match it, and is paid for in the fourth."""
    agent = agent_with(n_step=2, tau=0.2)
    for optimizer in (agent.actor_optimizer, agent.critic_optimizer):
        optimizer.param_groups[0]["lr"] = 1e-3 if optimizer is agent.critic_optimizer else 2e-4

    def batch_and_cues():
        batch, cues = flights([[0.0] * 4] * 32), torch.randint(2, (32,)) - 0.5
        batch["state"][:, 0, STICK.start] = cues
        batch["action"][:, 2] = torch.rand(32, 3) * 2.4 - 1.2
        batch["cost"][:, 3] = 5 * (batch["action"][:, 2, 0] - cues).square()
        batch["previous_action"][:, 3] = batch["action"][:, 2]
        return batch, cues

    def miss():
        batch, cues = batch_and_cues()
        return (batch.through(agent.actor).action[:, 2, 0] - cues).abs().mean().item()

    assert miss() > 0.45
    for number in range(600):
        agent.update(batch_and_cues()[0], number, critics_only=number < 250)
    assert miss() < 0.2


@pytest.mark.parametrize("axis", [0, 1])
def test_a_mirrored_flight_keeps_each_platform_at_its_anchor(axis):
    batch = flights([[0.0]])
    places = platforms_in(batch["state"])[0]
    places[..., :2] = torch.from_numpy(ANCHORS_M) + 0.1
    batch["state"][..., STICK] = batch["action"][:] = batch["goal"][:] = 1.0
    mirrored, signs = batch.mirrored(axis), np.where(np.arange(3) == axis, -1.0, 1.0)
    assert platforms_in(mirrored["state"])[0][0, 0, :, :2].numpy() == pytest.approx(
        ANCHORS_M + 0.1 * signs[:2], abs=1e-6
    )
    for vector in (mirrored["state"][..., STICK], mirrored["action"], mirrored["goal"]):
        assert vector[0, 0].tolist() == signs.tolist()
