import json

import pytest

from basestation.assistant.models import SHIPPED, Models
from conftest import alight

torch = pytest.importorskip("torch")
from alight_tools.training import export, stage  # noqa: E402
from alight_tools.training.recipe import Recipe  # noqa: E402
from alight_tools.training.train import train  # noqa: E402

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
validation_flights = 2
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
