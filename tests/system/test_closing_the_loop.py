"""Record people, train on them, and compare. With -s, this prints the figures of docs/training.md."""

import json
import time

import pytest
from conftest import alight

from basestation.course.plan import Course
from recorded_pilots import crowded_course, record_assisted, record_unassisted

pytest.importorskip("torch")
pytestmark = pytest.mark.long

RECORDED, ASSISTED, FLOWN = 200, 20, 150
SEED = 70  # nothing was developed on this seed, or on the next


def run(*arguments):
    finished = alight(*arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def before_and_after(folder, pilots):
    """The comparison flies platforms that no recording holds."""
    recording = folder / "flights", Course.load(crowded_course(folder / "recorded.toml", SEED)), pilots, SEED
    record_assisted(*recording, range(ASSISTED))
    record_unassisted(*recording, range(ASSISTED, RECORDED))
    (folder / "recipe.toml").write_text('recordings = "flights"\n')
    began = time.monotonic()
    trained = run("train", "--config", folder / "recipe.toml", "--out", folder / "run")
    minutes = (time.monotonic() - began) / 60
    print(f"\n{pilots}: {minutes:.1f} min, {trained['choice']}, {trained['fit']['recorded']}")
    assert minutes < 20

    course = crowded_course(folder / "unseen.toml", SEED + 1)
    flying = "--course", course, "--pilots", pilots, "--landings", FLOWN, "--seed", SEED + 1
    result = run("evaluate", *flying, "--models", trained["models"], "--against", "shipped")
    print("before", result["against"], "\nafter", result["shipped"])
    return trained["fit"]["recorded"], result["against"], result["shipped"]


def test_training_on_biased_pilots_halves_their_wrong_platforms(tmp_path):
    fit, before, after = before_and_after(tmp_path, "biased")
    assert fit["steady_bias"]
    assert before["wrong_platforms"] >= 10, "too few to show a halving"
    assert after["wrong_platforms"] <= before["wrong_platforms"] / 2
    assert 1 - after["safe_share"] <= (1 - before["safe_share"]) / 2  # so none were traded for other failures


def test_training_on_pilots_with_no_steady_bias_does_no_harm(tmp_path):
    fit, before, after = before_and_after(tmp_path, "unsteady")
    assert not fit["steady_bias"]
    assert after["wrong_platforms"] <= before["wrong_platforms"] + 1  # one close call may fall either way
    assert after["safe_share"] >= before["safe_share"] - 1.01 / FLOWN
    assert after["mean_duration_s"] < before["mean_duration_s"] + 0.2
