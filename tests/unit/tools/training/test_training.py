import json
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import alight

from alight.errors import AlightError
from alight.rig import DEFAULT_RIG
from alight_tools.sim.costs import Costs
from basestation.assistant.models import SHIPPED, Models

torch = pytest.importorskip("torch")
from alight_tools.training import export, stage  # noqa: E402
from alight_tools.training.recipe import Recipe  # noqa: E402
from alight_tools.training.train import learn, train  # noqa: E402

TINY = """
[perception]
steps = 4
batch = 4
[imitation]
rounds = 2
flights = 3
updates = 2
batch = 2
[td3]
rounds = 2
flights = 3
updates = 2
batch = 2
validation_flights = 0  # so that the models are TD3's
"""


def test_the_shipped_onnx_is_the_shipped_pytorch_over_whole_flights():
    assert export.largest_difference(SHIPPED) < export.TOLERANCE


def test_an_interrupted_run_ends_with_the_models_of_an_unbroken_one(tmp_path, monkeypatch):
    (recipe := tmp_path / "tiny.toml").write_text(TINY)
    unbroken = json.loads(alight("train", "--config", recipe, "--out", tmp_path / "a", "--json").stdout)
    assert {path.stem for path in (tmp_path / "a").glob("*.png")} == {"perception", "imitation", "td3"}

    save = stage.Stage._save

    def save_and_stop_halfway(self):
        save(self)
        if self.done == self.total // 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(stage, "_CHECKPOINT_S", -1)
    monkeypatch.setattr(stage.Stage, "_save", save_and_stop_halfway)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            train(Recipe.load(recipe), tmp_path / "b")
    resumed = train(Recipe.load(recipe), tmp_path / "b")
    assert Models(resumed["models"]).version == Models(unbroken["models"]).version

    refused = alight("train", "--config", recipe, "--out", tmp_path / "a", "--seed", 1)
    assert refused.returncode == 2 and "other settings" in refused.stderr


def test_td3_is_kept_only_if_it_validates_better(tmp_path):
    harmful = {
        "rounds": 2,
        "flights": 2,
        "updates": 10,
        "batch": 2,
        "validation_flights": 4,
        "actor_learning_rate": 0.1,
        "warm_up_share": 0,
    }
    stages = {"perception": {"steps": 0}, "imitation": {"rounds": 0}, "td3": harmful}
    _, policy = learn(Recipe.model_validate({"adapt": True, **stages}), tmp_path, spare_cores=0)
    assert all(map(torch.equal, policy.parameters(), export.load_weights(SHIPPED)[1].parameters()))


def test_weights_of_release_0_1_keep_their_perception_and_take_the_shipped_policy(tmp_path):
    shipped = torch.load(SHIPPED / export.WEIGHTS)
    perception = {name: values + 1 for name, values in shipped.items() if name.startswith("cmvae.")}
    torch.save(perception | {"policy.steering.0.weight": torch.zeros(128, 154)}, tmp_path / export.WEIGHTS)
    model, policy = export.load_weights(tmp_path)
    assert all(torch.equal(perception[f"cmvae.{name}"].to(v.dtype), v) for name, v in model.state_dict().items())
    assert all(map(torch.equal, policy.parameters(), export.load_weights(SHIPPED)[1].parameters()))


def test_training_never_overwrites_models_that_are_not_its_own(tmp_path):
    (tmp_path / "models").mkdir()
    with pytest.raises(AlightError, match="would be overwritten"):
        train(Recipe(), tmp_path)


def test_a_recipe_keeps_its_networks_and_its_simulator_in_step(tmp_path):
    late = {"front": {"position_m": (0.15, 0, 0.17), "delay_s": 0.08}}
    recipe = Recipe.model_validate({"rig": late, "perception_from": tmp_path})
    assert recipe.policy_from == tmp_path and recipe.rig == DEFAULT_RIG
    with pytest.raises(ValueError, match="stays random"):
        Recipe.model_validate({"perception": {"steps": 0}})


@pytest.mark.parametrize(
    ("weight", "by_tick"),
    [
        ("action_difference", [0.25, 0, 0]),
        ("horizontal_speed", [0, 0.5 * 0.5 * 0.2**2, 0.5 * 0.1**2]),
        ("vertical_speed", [0, 0.5 * 0.5 * 0.4**2, 0.5 * 0.7**2]),
        ("landing_error", [0, 0, 0.05]),
        ("safe_position", [0, 0, -1]),
    ],
)
def test_each_of_the_papers_costs_on_a_flight_of_three_ticks(weight, by_tick):
    flight = np.array([(0.3, 0.4, 0), (0, 0, 0), (0, 0, 0)]), np.tile((0, 0.2, -0.4), (3, 1)), np.array([1.0, 0.5, 0.2])
    too_fast = SimpleNamespace(sideways_mps=0.1, down_mps=0.7, error_m=0.05, on_a_platform=True, safe=False)
    alone = dict.fromkeys(list(Costs.model_fields)[:5], 0) | {weight: 1}
    assert Costs(**alone, four_feet_suffice=True).of_flight(*flight, too_fast) == pytest.approx(by_tick)
    assert Costs(**alone).of_flight(*flight, too_fast)[-1] == pytest.approx(abs(by_tick[-1]))
