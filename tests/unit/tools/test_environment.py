import runpy
import subprocess
import sys
import warnings

import numpy as np
import pytest

from alight.rig import MAX_SPEED_MPS
from basestation.assistant.policy_inputs import DISPLACEMENT, STICK
from places import ROOT

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

ID = "alight_tools:Alight/Landing-v0"
EXAMPLES = ROOT / "docs" / "examples"
NO_COSTS = dict.fromkeys(
    ["action_difference", "landing_error", "safe_position", "horizontal_speed", "vertical_speed"], 0
)


class Dropper:
    """Pushes straight down, wherever the drone is."""

    def __init__(self, goal, rng):
        pass

    def stick(self, position, velocity, flown):
        return [0, 0, -1.2]


def fly(env, seed, act):
    """The rewards, and the last step's flags and info."""
    observation, info = env.reset(seed=seed)
    rewards, terminated, truncated = [], False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(act(observation, info))
        rewards.append(reward)
    return np.array(rewards), terminated, truncated, info


def the_stick(observation, info):
    return observation[STICK] / MAX_SPEED_MPS


def oracle(observation, info):
    goal = info["goal"]
    wanted = np.append(np.clip(goal[:2], -0.8, 0.8), -0.3 if np.hypot(*goal[:2]) < 0.1 else 0.0)
    return (2 * wanted - observation[STICK]) / MAX_SPEED_MPS


def test_it_passes_gymnasiums_checker_without_a_warning():
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ID).unwrapped)


@pytest.mark.parametrize(
    "program",
    [
        "import alight_tools.cli; assert 'gymnasium' not in sys.modules; import gymnasium; gymnasium.spec(ID[13:])",
        "sys.modules['gymnasium'] = None; import alight_tools; assert 'numpy' not in sys.modules",
        "import gymnasium; gymnasium.make(ID); assert 'torch' not in sys.modules",
    ],
    ids=["imported first", "without Gymnasium", "without PyTorch"],
)
def test_imports(program):
    subprocess.run(
        [sys.executable, "-W", "error", "-c", f"import sys; ID = {ID!r}; {program}"], check=True, timeout=120
    )


def test_an_agent_that_knows_the_goal_lands_and_earns_more_than_the_stick():
    env = gymnasium.make(ID)
    (guided, terminated, truncated, info), alone = fly(env, 1, oracle), fly(env, 1, the_stick)
    assert terminated and not truncated and info["is_success"] and info["error_m"] < 0.1
    assert not alone[3]["is_success"] and guided[-1] > 0 > alone[0][-1]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(3))


def test_rewards_are_the_papers_costs_and_a_time_limit_is_no_landing():
    env = gymnasium.make(ID, pilot=Dropper, max_episode_steps=5)
    rewards, terminated, truncated, info = fly(env, 0, lambda *_: np.array([0, 0, 1], np.float32))
    assert truncated and not terminated and "result" not in info
    assert rewards == pytest.approx([-0.375 * 2.4] * 5)  # it hovers, so only the action's difference costs

    env = gymnasium.make(ID, pilot=Dropper, costs=NO_COSTS | {"landing_error": 12, "safe_position": 5})
    rewards, _, _, info = fly(env, 0, the_stick)
    assert info["result"] == "wrong surface"  # the platform that it started over, whose four feet earn the reward
    assert not rewards[:-1].any() and rewards[-1] == pytest.approx(5 - 12 * info["error_m"])


def test_the_vector_form_flies_what_single_environments_do_across_both_kinds_of_ending():
    options = {"pilot": Dropper, "max_episode_steps": 14, "num_envs": 2}
    batched, singles = gymnasium.make_vec(ID, **options), gymnasium.make_vec(ID, vectorization_mode="sync", **options)
    assert type(batched).__name__ == "LandingVectorEnv"
    np.testing.assert_allclose(batched.reset(seed=3)[0], singles.reset(seed=3)[0], atol=1e-3)
    actions, endings, ended = np.array([(0, 0, -1), (0.1, 0, 1)], np.float32), np.zeros((2, 2)), np.zeros(2, bool)
    for _ in range(32):
        ours, theirs = batched.step(actions), singles.step(actions)
        for part in range(4):
            np.testing.assert_allclose(ours[part], theirs[part], atol=1e-3)
        np.testing.assert_allclose(ours[4]["goal"], theirs[4]["goal"])
        assert not ours[0][ended][:, DISPLACEMENT].any()
        ended = ours[2] | ours[3]
        endings += ours[2:4]
    assert endings[0, 0] >= 2 and endings[0, 1] == 0 and endings[1, 1] == 2


@pytest.mark.parametrize("action", [[0, np.nan, 0], [0, 0]])
def test_a_bad_action_is_refused(action):
    env = gymnasium.make(ID, course="paper").unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="three finite numbers"):
        env.step(np.array(action))


def test_the_example_trains_with_stable_baselines3(capsys):
    pytest.importorskip("stable_baselines3")
    agent = runpy.run_path(EXAMPLES / "train_with_sb3.py")["main"](steps=110, flights=1)
    assert agent.actor.optimizer.state and "of 1 landings were safe" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["train_with_sb3", "own_pilot", "python_policy"])
def test_each_example_is_under_40_lines(name):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) < 40
